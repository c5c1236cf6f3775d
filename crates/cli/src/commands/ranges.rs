//! Reading the keys of a range filter, and the ranges that it is asked.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use bloomlab::range::RangeSet;
use bloomlab::{KeyType, Keys, Misspelling, RangeKeys, RangeRecipe, Refused, Value};
use bloomlab_keys::{Batch, Fault, KeyFile, KeyFormat};

use crate::flags::Reading;
use crate::machine::Growth;
use crate::reading::{self, Pass};

pub fn build(recipe: RangeRecipe, files: &[KeyFile]) -> Result<RangeSet> {
    let key_type = files[0].format.key_type;
    recipe.check(key_type)?;
    let (mut keys, mut growth) = (RangeKeys::default(), Growth::default());
    let add = |file: &KeyFile, batch: &Batch, ()| {
        if let Err(Refused { accepted, cause }) = keys.add(Keys::List(batch.keys())) {
            return Err(cause).context(reading::place(file, batch, accepted));
        }
        growth.reached(16 * keys.count())
    };
    let explain = |error: anyhow::Error| match error
        .downcast_ref::<bloomlab_keys::Error>()
        .map(|it| &it.fault)
    {
        Some(Fault::Misspelt(
            Misspelling::NotAnInteger | Misspelling::NotADate | Misspelling::NotATimestamp,
        )) => anyhow!(
            "{error:#}; mend it, or give --column NAME if it is a heading. Integers take a number as --ranges, timestamps \
             a time such as 1h, and dates also need --key-type date"
        ),
        _ => error,
    };
    reading::ensure_keys(
        &files[0],
        Pass::default().over_all(files, |_| (), add).map_err(explain)?,
    )?;
    Ok(recipe.build(&keys, key_type)?)
}

/// Two columns are a range's ends. One cell or line is a key, unless it is text like `7..9`.
pub fn files(filter: &RangeSet, paths: &[PathBuf], reading: &Reading) -> Result<Vec<KeyFile>> {
    let held = filter.label().key_type;
    if let Some(asked) = reading.key_type.filter(|it| it.fields().any(|field| field != held)) {
        return Err(bloomlab::Error::WrongKeyType { held, asked }.into());
    }
    ensure!(reading.column.len() <= 2, "give one --column of keys, or two for the ends of ranges");
    let typed = KeyType::of_fields(&vec![held; reading.column.len().max(1)])?;
    let mut files =
        Reading::files(paths, &KeyFormat { type_is_assumed: false, ..reading.format(typed)? })?;
    for file in &mut files {
        if typed == held
            && matches!(file.sample_values()?.as_deref(), None | Some([Value::Text(_)]))
        {
            (file.format.key_type, file.format.skips_empty_strings) = (KeyType::Text, true);
        }
    }
    Ok(files)
}
