//! Adding and removing keys, once for each line. On an error the filter must be thrown away.

use anyhow::{Context, Result, anyhow, ensure};
use bloomlab::Labelled;
use bloomlab::batch::CHUNK;

use crate::input::{KeyFile, KeySink, Tally, hash_key};
use crate::text;

pub fn add(target: &mut Labelled, keys: &KeyFile) -> Result<Tally> {
    let (hasher, variant) = (target.label.hasher, target.filter.entry_name());
    let refusal =
        || format!("a {variant} filter takes no inserts; build it again from all its keys");
    let inserter = target.filter.as_insert().with_context(refusal)?;
    let (mut pending, mut done) = (Vec::with_capacity(CHUNK), 0);
    let mut flush = |pending: &mut Vec<u64>| {
        inserter.insert_all(pending).map_err(|refused| {
            let number = text::count(done + refused.accepted as u64 + 1);
            anyhow!("key {number} is refused, as {}. Nothing was saved. Given all the keys and no --capacity, filter build sizes the filter to them and drops repeats", refused.cause)
        })?;
        done += pending.drain(..).len() as u64;
        Result::<()>::Ok(())
    };
    let tally = keys.read(&mut |key: &[u8]| {
        pending.push(hash_key(keys.format.key_type, &hasher, key));
        if pending.len() == CHUNK { flush(&mut pending) } else { Ok(()) }
    })?;
    flush(&mut pending).with_context(|| keys.name())?;
    keys.ensure_column_was_read(&tally)?;
    Ok(tally)
}

struct Removal<F> {
    remove: F,
    absent: u64,
    first_absent: String,
}

impl<F: FnMut(&[u8]) -> bool> KeySink for Removal<F> {
    fn key(&mut self, number: u64, key: &[u8], written: &[u8]) -> Result<()> {
        if !(self.remove)(key) {
            self.absent += 1;
            if self.absent == 1 {
                self.first_absent = format!("{} on line {number}", text::quoted(written));
            }
        }
        Ok(())
    }
}

pub fn remove(target: &mut Labelled, keys: &KeyFile) -> Result<Tally> {
    let (hasher, variant) = (target.label.hasher, target.filter.entry_name());
    let refusal = || {
        format!(
            "a {variant} filter cannot remove keys; build it again without them, or use a variant that can"
        )
    };
    let remover = target.filter.as_remove().with_context(refusal)?;
    let remove = |key: &[u8]| remover.remove_hash(hash_key(keys.format.key_type, &hasher, key));
    let mut removal = Removal { remove, absent: 0, first_absent: String::new() };
    let tally = keys.read(&mut removal)?;
    keys.ensure_column_was_read(&tally)?;
    ensure!(
        removal.absent == 0,
        "nothing was removed, because {} of {} tested absent, first {}. The list has keys that were never added, or has one \
         more often than it was added, and any such key that tests present would evict a member. List only added keys",
        text::count(removal.absent),
        text::counted(tally.keys, "key"),
        removal.first_absent
    );
    Ok(tally)
}
