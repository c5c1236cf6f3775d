//! `sketch` and `diff`.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bloomlab::sync::{Digests, SketchReader, is_sketch};
use bloomlab::{HashKind, KeyType};
use bloomlab::{file, text};
use bloomlab_keys::{Batch, KeyFile, KeyFormat};
use clap::Args;

use crate::flags::{Hashing, Reading, up_to};
use crate::input::is_standard_stream;
use crate::machine::Growth;
use crate::output::ensure_plain_name;
use crate::reading::Pass;
use crate::terminal;

#[derive(Args)]
pub struct Sketch {
    /// Files or folders of keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(required = true)]
    keys: Vec<PathBuf>,
    /// The sketch file to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Size it for this many keys that only one side has [default: any number, for a reader that stops early]
    #[arg(long, value_name = "D", value_parser = up_to(u64::MAX))]
    differences: Option<u64>,
    #[command(flatten)]
    hashing: Hashing,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Diff {
    /// The other side's sketch; - is standard input
    sketch: PathBuf,
    /// Files or folders of our keys: lines, CSV, JSON lines or Parquet; - is standard input
    #[arg(required = true)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

/// Checks that nothing but a sketch would be lost.
fn ensure_replaceable(path: &Path) -> Result<()> {
    ensure_plain_name(path)?;
    let Ok(found) = fs::metadata(path) else { return Ok(()) };
    ensure!(found.is_file(), "it is not a plain file; name one, or - for a pipe");
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    ensure!(
        start.is_empty() || is_sketch(&start),
        "this is not a sketch, so it is left as it is; name another file"
    );
    Ok(())
}

pub fn sketch(options: &Sketch) -> Result<()> {
    let (output, is_piped) = (&options.output, is_standard_stream(&options.output));
    match is_piped {
        true => {
            ensure!(!io::stdout().is_terminal(), "a sketch is not text; pipe it, or name a file")
        }
        false => ensure_replaceable(output).with_context(|| text::path(output))?,
    }
    let files = options.reading.new_files(&options.keys, KeyType::Text)?;
    let (mut digests, mut growth) =
        (Digests::new(options.hashing.hasher()?, files[0].format.key_type), Growth::default());
    let pass = Pass { hasher: Some(digests.hasher()), ..Pass::default() };
    let add = |_: &KeyFile, batch: &Batch, ()| {
        digests.add_list(batch.keys())?;
        growth.reached(digests.working_bytes())
    };
    pass.over_all(&files, |_| (), add)?;
    if is_piped {
        let out = BufWriter::new(io::stdout().lock());
        return digests.write_sketch(options.differences, out).context(terminal::UNWRITABLE);
    }
    let has_secret = digests.hasher().kind() == HashKind::SipHash;
    file::replace_as(output, has_secret, |out| digests.write_sketch(options.differences, out))
        .with_context(|| format!("cannot write {}", text::path(output)))?;
    let reach = options
        .differences
        .map_or("any difference; --differences makes it smaller".into(), |most| {
            format!("up to {}", text::counted(most, "difference"))
        });
    let size = text::bytes(fs::metadata(output)?.len() as f64);
    terminal::say(&format!("Wrote {} ({size}), which shows {reach}.", text::path(output)));
    Ok(())
}

pub fn diff(options: &Diff) -> Result<ExitCode> {
    let (path, is_piped) = (&options.sketch, is_standard_stream(&options.sketch));
    let name = || if is_piped { "standard input".into() } else { text::path(path) };
    ensure!(
        !is_piped || !options.keys.iter().any(|it| is_standard_stream(it)),
        "standard input can be read only once; name a file of keys"
    );
    let source: Box<dyn Read> = match is_piped {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(
            File::open(path).with_context(|| format!("cannot open {}", name()))?,
        )),
    };
    let mut sketch = SketchReader::open(source).with_context(name)?;
    let is_old = sketch.version() == 1;
    let files = if sketch.is_empty() {
        options.reading.new_files(&options.keys, KeyType::Text)?
    } else {
        let format = options.reading.format(options.reading.type_for(sketch.key_type())?)?;
        Reading::files(
            &options.keys,
            &KeyFormat { predates_format_3: is_old, skips_empty_strings: is_old, ..format },
        )?
    };

    let (mut ours, mut growth) =
        (Digests::new(sketch.digests().hasher(), files[0].format.key_type), Growth::default());
    let (hasher, mut batches, mut kept_bytes) = (ours.hasher(), Vec::new(), 0);
    // A pipe cannot be read again, so its keys are kept as they were written.
    let (pass, keeps) = (
        Pass { hasher: Some(hasher), ..Pass::default() },
        !files.iter().all(KeyFile::can_be_read_again),
    );
    let add = |_: &KeyFile, batch: &Batch, written: Option<Written>| {
        ours.add_list(batch.keys())?;
        kept_bytes += written.as_ref().map_or(0, |it| it.text.len() + 16 * it.ends.len()) as u64;
        batches.extend(written);
        growth.reached(kept_bytes + ours.working_bytes())
    };
    pass.over_all(&files, |batch| keeps.then(|| Written::of(batch, hasher)), add)?;

    let difference = sketch.diff(&mut ours).with_context(name)?;
    if !is_piped && path.is_file() {
        sketch.check_rest().with_context(name)?;
    }
    let mut is_first_lacking = difference.first_lacking();
    let verdict = if difference.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    let mut print = |written: &Written| terminal::print(&written.lines_of(&mut is_first_lacking));
    let printed = if keeps || difference.only_ours.is_empty() {
        batches.iter().try_for_each(print)
    } else {
        let pass = Pass { prints: true, is_repeat: true, ..pass };
        pass.over_all(&files, |batch| Written::of(batch, hasher), |_, _, written| print(&written))
            .map(drop)
    };
    match printed {
        // A reader that has seen enough must not make different sets look equal.
        Err(error) if crate::is_closed_pipe(&error) => return Ok(verdict),
        printed => printed?,
    }
    let [ours, theirs] =
        [&difference.only_ours, &difference.only_theirs].map(|it| text::count(it.len() as u64));
    let finding = match difference.is_empty() {
        true => "The sets are equal".into(),
        false => format!(
            "The sketch's owner lacks {ours} of these keys, and has {theirs} that are not here"
        ),
    };
    terminal::say(&format!(
        "{finding}; that took {} of the sketch.",
        text::bytes(difference.bytes as f64)
    ));
    Ok(verdict)
}

/// A batch's keys as lines, with each one's digest and end.
struct Written {
    text: Vec<u8>,
    ends: Vec<(u64, usize)>,
}

impl Written {
    fn of(batch: &Batch, hasher: bloomlab::KeyHasher) -> Self {
        let (mut text, mut digests) = (Vec::new(), vec![0; batch.keys().len()]);
        batch.keys().feed(hasher)(0, &mut digests);
        let write = |(key, digest)| {
            batch.write_key(key, &mut text);
            text.push(b'\n');
            (digest, text.len())
        };
        let ends = digests.into_iter().enumerate().map(write).collect();
        text.shrink_to_fit();
        Self { text, ends }
    }

    fn lines_of(&self, mut is_wanted: impl FnMut(u64) -> bool) -> Vec<u8> {
        let (mut lines, mut start) = (Vec::new(), 0);
        for &(digest, end) in &self.ends {
            if is_wanted(digest) {
                lines.extend(&self.text[start..end]);
            }
            start = end;
        }
        lines
    }
}
