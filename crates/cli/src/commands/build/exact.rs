//! Reading the two lists of `build --exclude`.

use anyhow::{Context, Result, anyhow};
use bloomlab::ribbon::{Members, Sieve};
use bloomlab::{Exclusion, Recipe, Refused};
use bloomlab_keys::{Batch, Fault, KeyFile};

use crate::input::Native;
use crate::machine::Growth;
use crate::reading::{self, Pass};

pub fn build(
    recipe: &Recipe,
    is_closed: bool,
    members: &[KeyFile],
    excluded: &[KeyFile],
    is_log: bool,
) -> Result<Native> {
    let add_members = |all: &mut Members| {
        let mut growth = Growth::default();
        let add = |_: &KeyFile, batch: &Batch, ()| {
            all.add_list(batch.keys())?;
            growth.reached(all.building_bytes())
        };
        reading::ensure_keys(&members[0], Pass::default().over_all(members, |_| (), add)?)
    };
    let exclude = |sieve: &mut Sieve| {
        if is_log {
            sieve.skip_members();
        }
        let pass = Pass { hasher: Some(sieve.hasher()), ..Pass::default() };
        let sift = |file: &KeyFile, batch: &Batch, ()| {
            let Err(Refused { accepted, cause }) =
                sieve.exclude_list(batch.keys(), |key| batch.quoted_key(key))
            else {
                return Ok(());
            };
            Err(cause).context(reading::place(file, batch, accepted))
        };
        pass.over_all(excluded, |_| (), sift).map(drop)
    };
    let can_read_again = members.iter().chain(excluded).all(KeyFile::can_be_read_again);
    let built = recipe.build_exact(Exclusion { is_closed, can_read_again }, add_members, exclude);
    built.map_err(|error| match error.downcast_ref::<bloomlab_keys::Error>().map(|it| &it.fault) {
        Some(Fault::UndeclaredTable | Fault::NoHeader { .. } | Fault::NoSuchColumn { .. }) => {
            anyhow!("{error:#}; both lists are read with the same --column, so each needs that column, or else each a key on every line")
        }
        _ => error,
    })
}
