//! Loading a filter file, ours or another system's.

use std::any::Any;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bloomlab::catalog::{Entry, Target};
use bloomlab::format::Envelope;
use bloomlab::range::{RangeDesign, RangeSet};
use bloomlab::{
    Ability, Batched, Clock, KeyType, Label, RuntimeFilter, Seen, Spec, SystemFilter, SystemRecipe,
    Written, text,
};
use bloomlab_keys::{KeyFile, KeyFormat};
use clap::Args;

use crate::flags::{Hashing, Origin, Reading};
use crate::{machine, state};

pub type Native = RuntimeFilter<Written>;

/// The flags of `build` that a saved filter remembers. They are not shown, and may only agree with it.
#[derive(Args)]
#[command(mut_args(|flag| {
    let remembered = ["variant", "hash", "seed", "secret_file"].contains(&flag.get_id().as_str());
    if remembered { flag.hide(true) } else { flag }
}))]
pub struct Remembered {
    #[arg(long)]
    variant: Vec<Spec>,
    #[command(flatten)]
    hashing: Hashing,
}

/// How to load filter files.
pub struct Loader<'a> {
    pub entries: &'a [Entry],
    pub remembered: &'a Remembered,
    pub origin: Option<&'a Origin>,
    pub mapped: bool,
    /// The rate that merging another system's filters must keep.
    pub fpr: f64,
}

pub struct Loaded {
    pub filter: Box<dyn Batched>,
    /// Our format's version, or 0 for another system's.
    pub version: u16,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl<'a> Loader<'a> {
    pub fn new(
        entries: &'a [Entry],
        remembered: &'a Remembered,
        origin: Option<&'a Origin>,
    ) -> Self {
        Self { entries, remembered, origin, mapped: false, fpr: Target::DEFAULT_FPR }
    }

    /// A writer replaces the file whole, so this needs no lock.
    pub fn load(&self, path: &Path) -> Result<Loaded> {
        let Remembered { variant, hashing } = self.remembered;
        let name =
            || if is_standard_stream(path) { "standard input".into() } else { text::path(path) };
        if let Some((origin, system)) = self.origin.and_then(|origin| Some((origin, origin.from?)))
        {
            let extras = origin.extras(system, variant, hashing)?;
            let recipe = SystemRecipe { system, fpr: self.fpr, extras, has_own_sizing: false };
            return Self::load_foreign(path, &recipe).with_context(name);
        }
        let loaded = self.load_ours(path).with_context(name)?;
        let (own, label) = loaded.ours().expect("it is ours");
        hashing.ensure_agrees(label.hasher)?;
        ensure!(
            variant.iter().all(|spec| spec.variant() == own),
            "the filter is {own}, which it remembers; leave out --variant"
        );
        Ok(loaded)
    }

    fn load_ours(&self, path: &Path) -> Result<Loaded> {
        let envelope = match (is_standard_stream(path), self.mapped) {
            (true, true) => anyhow::bail!("only a file can be mapped; leave out --mmap"),
            (true, false) => Envelope::read(io::stdin().lock(), None)?,
            // SAFETY: by giving --mmap the user vouches that the file will not be changed in place.
            #[allow(unsafe_code)]
            (false, true) => opened(unsafe { Envelope::map(path) })?,
            (false, false) => {
                let envelope = opened(Envelope::of_file(path))?;
                machine::ensure_memory_or(
                    fs::metadata(path)?.len(),
                    "loading it",
                    "query it with --mmap",
                )?;
                envelope
            }
        };
        let version = envelope.version();
        if RangeSet::is_in(&envelope) {
            return Ok(Loaded { filter: Box::new(RangeSet::decode(envelope)?), version });
        }
        let mut filter = Native::decode_among(envelope, self.entries)?.following(Clock::system());
        filter.now();
        Ok(Loaded { filter: Box::new(filter), version })
    }

    fn load_foreign(path: &Path, recipe: &SystemRecipe) -> Result<Loaded> {
        let filter = if is_standard_stream(path) || !opened(fs::metadata(path))?.is_file() {
            let mut bytes = Vec::new();
            match is_standard_stream(path) {
                true => io::stdin().read_to_end(&mut bytes)?,
                false => opened(File::open(path))?.read_to_end(&mut bytes)?,
            };
            recipe.read(&bytes[..], bytes.len() as u64)?
        } else {
            let (file, length) = (opened(File::open(path))?, fs::metadata(path)?.len());
            machine::ensure_memory_or(length, "loading it", "use a machine with more")?;
            recipe.read(BufReader::new(file), length)?
        };
        Ok(Loaded { filter: Box::new(filter), version: 0 })
    }
}

/// Unwraps the library's own error, so that its remedy is found.
fn opened<T>(outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|error| match error.downcast::<bloomlab::Error>() {
        Ok(ours) => ours.into(),
        Err(error) => anyhow::anyhow!("cannot open it: {error}; check the path"),
    })
}

impl Loaded {
    /// Has a window by clock forget what is now old.
    pub fn keep_time(&mut self) {
        (&mut *self.filter as &mut dyn Any).downcast_mut::<Native>().map(Native::now);
    }

    pub fn native(&self) -> Option<&Native> {
        (&*self.filter as &dyn Any).downcast_ref()
    }

    pub fn ranges(&self) -> Option<&RangeSet> {
        (&*self.filter as &dyn Any).downcast_ref()
    }

    /// Its variant and label, unless it is another system's.
    pub fn ours(&self) -> Option<(&'static str, &Label)> {
        let native = self.native().map(|it| (it.variant(), it.label()));
        native.or(self.ranges().map(|it| (RangeDesign::NAME, it.label())))
    }

    /// Fails if it is ours, and lacks this ability.
    pub fn require(&self, ability: Ability) -> Result<(), bloomlab::Error> {
        match self.ranges() {
            Some(_) => Err(bloomlab::Error::Unable { variant: RangeDesign::NAME, ability }),
            None => self.native().map_or(Ok(()), |filter| filter.require(ability)),
        }
    }

    pub fn foreign(&self) -> Option<&SystemFilter> {
        (&*self.filter as &dyn Any).downcast_ref()
    }

    /// Key files, read as the type of key that the filter holds.
    pub fn key_files(&self, paths: &[PathBuf], reading: &Reading) -> Result<Vec<KeyFile>> {
        let Some(filter) = self.native() else { return reading.foreign_files(paths) };
        let label = filter.label();
        let key_type = reading.type_for(label.key_type)?;
        let mut format = KeyFormat {
            // Format 1 says `bytes` for a program's text too, and its keys were read past any mark.
            mark_is_ambiguous: self.version == 1
                && key_type == KeyType::Bytes
                && reading.key_type.is_none(),
            counted: self.filter.abilities().has(Ability::Count),
            predates_format_3: label.predates_format_3,
            skips_empty_strings: label.predates_format_3,
            ..reading.format(key_type)?
        };
        if format.column.is_none() && Seen::is_of(label, state::LINES) {
            format.lines = state::line_keys(label.key_type, Some(label));
        }
        Reading::files(paths, &format)
    }
}
