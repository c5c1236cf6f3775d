//! `variants`.

use anyhow::Result;
use bloomlab::Ability;
use serde::Serialize;

use super::Session;
use crate::report::{Section, Table};

#[derive(Serialize)]
struct Listing {
    variant: &'static str,
    insert: bool,
    remove: bool,
    count: bool,
    merge: bool,
    intersect: bool,
    grow: bool,
    parameters: String,
    summary: &'static str,
    expire: bool,
}

pub fn run(session: &Session) -> Result<()> {
    let list = |choice: crate::measure::Choice| {
        let entry = choice.entry;
        let [insert, remove, count, merge, intersect, grow, expire] =
            Ability::ALL.map(|it| entry.abilities().has(it));
        let parameters = entry.parameters().join(" ");
        Listing {
            variant: entry.name(),
            insert,
            remove,
            count,
            merge,
            intersect,
            grow,
            parameters,
            summary: entry.summary(),
            expire,
        }
    };
    let listings: Vec<Listing> = session.choices()?.into_iter().map(list).collect();
    let mark = |has: bool| Some(if has { "yes" } else { "-" }.into());
    let table = Table::of(
        &listings,
        &[
            ("variant", &|it| Some(it.variant.into())),
            ("insert", &|it| mark(it.insert)),
            ("remove", &|it| mark(it.remove)),
            ("count", &|it| mark(it.count)),
            ("merge", &|it| mark(it.merge)),
            ("intersect", &|it| mark(it.intersect)),
            ("grow", &|it| mark(it.grow)),
            ("expire", &|it| mark(it.expire)),
            ("how it works", &|it| Some(it.summary.into())),
        ],
    );
    let warning = "Remove only keys that were inserted. Removing a stranger that tests present cannot be detected, and can make a member test absent.";
    session.print(&listings, &Section::of_table(table, warning))
}
