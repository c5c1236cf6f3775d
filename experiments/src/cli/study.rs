//! `study`.

use anyhow::{Result, ensure};
use bloomlab_core::design::unknown_name;
use clap::Args;
use serde::Serialize;

use super::inputs::Inputs;
use super::options::{Contenders, Format, distinct};
use super::terminal::Meter;
use super::{Session, terminal};
use crate::report::{Section, Table};
use crate::studies::{self, Lab, Record, Scale, Study};

#[derive(Args)]
pub struct Options {
    /// The studies to run, or `all`
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Use the papers' sizes, which takes many times longer
    #[arg(long)]
    full: bool,
    /// Use the smallest sizes that show each finding
    #[arg(long, conflicts_with = "full")]
    quick: bool,
    #[command(flatten)]
    pub contenders: Contenders,
}

#[derive(Serialize)]
struct Listing {
    study: &'static str,
    question: &'static str,
}

#[derive(Serialize)]
struct Tagged {
    study: &'static str,
    #[serde(flatten)]
    record: Record,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    if options.names.is_empty() {
        return list(session);
    }
    ensure!(
        session.common.variant.is_empty(),
        "each study chooses its own variants; leave out --variant"
    );
    let chosen = chosen(&options.names)?;
    ensure!(
        chosen.iter().any(|it| it.kind.name == studies::OF_CONTENDERS)
            != session.contenders.is_empty(),
        "the study {}, and no other, takes --contender; scripts/libraries.sh runs it on popular libraries",
        studies::OF_CONTENDERS
    );
    chosen.iter().try_for_each(|study| session.folder().prepare(study.kind))?;
    let scale = if options.full {
        Scale::Full
    } else if options.quick {
        Scale::Quick
    } else {
        Scale::Usual
    };

    let (mut all, mut whole) = (Vec::new(), Section::default());
    for (number, study) in (1..).zip(&chosen) {
        let meter = Meter::new(&format!("{} ({number} of {})", study.kind.name, chosen.len()));
        let records = (study.run)(&Lab {
            scale,
            seeding: session.seeding,
            entries: &session.entries,
            contenders: &session.contenders,
            progress: &meter,
        })?;
        drop(meter);
        // Each is saved as it ends, so an interrupted run keeps those that it finished.
        let mut section =
            session.save(study.kind, studies::to_csv(&records)?, Inputs::default())?;
        if session.common.format == Format::Table {
            section.parts.iter_mut().for_each(|part| {
                part.tables.retain(|table| chosen.len() == 1 && table.rows.len() <= 40)
            });
            terminal::print(
                format!("{}: {}\n\n{}\n", study.kind.name, section.title, section.to_text())
                    .as_bytes(),
            )?;
        }
        whole.parts.append(&mut section.parts);
        all.extend(records.into_iter().map(|record| Tagged { study: study.kind.name, record }));
    }
    match session.common.format {
        Format::Csv => terminal::print(&studies::to_csv(&all)?),
        Format::Table => Ok(()),
        _ => session.print(&all, &whole),
    }
}

fn chosen(names: &[String]) -> Result<Vec<&'static Study>> {
    let known: Vec<&str> =
        studies::ALL.iter().map(|study| study.kind.name).chain(["all"]).collect();
    let mut chosen = Vec::new();
    for name in names {
        ensure!(known.contains(&name.as_str()), unknown_name("study", name, &known));
        let is_named = |it: &str| it == name || name == "all" && it != studies::OF_CONTENDERS;
        chosen.extend((0..studies::ALL.len()).filter(|&index| is_named(known[index])));
    }
    Ok(distinct(chosen).into_iter().map(|index| &studies::ALL[index]).collect())
}

fn list(session: &Session) -> Result<()> {
    let listings = Vec::from_iter(
        studies::ALL
            .iter()
            .map(|study| Listing { study: study.kind.name, question: study.question }),
    );
    let table = Table::of(
        &listings,
        &[("study", &|it| Some(it.study.into())), ("question", &|it| Some(it.question.into()))],
    );
    session.print(
        &listings,
        &Section::of_table(
            table,
            "Run one with `study NAME`, or every one that needs no other program with `study all`.",
        ),
    )
}
