//! Standard output, and messages.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use bloomlab::text::printable;
use serde::Serialize;

use crate::flags::Format;

pub const UNWRITABLE: &str = "cannot write to standard output";

pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).context(UNWRITABLE)
}

/// Prints rows in the chosen format. `table` gives the form for people.
pub fn print_rows<T: Serialize>(
    rows: &[T],
    format: Format,
    table: impl FnOnce() -> String,
) -> Result<()> {
    print(&match format {
        Format::Table => table().into_bytes(),
        Format::Csv => to_csv(rows)?,
        Format::Json => (serde_json::to_string_pretty(rows)? + "\n").into_bytes(),
        Format::Markdown | Format::Latex => anyhow::bail!("this command prints table, csv or json"),
    })
}

fn to_csv<T: Serialize>(rows: &[T]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner()?)
}

pub fn print_completions(shell: clap_complete::Shell, mut command: clap::Command) -> Result<()> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    print(&script)
}

/// Writes a line to standard error. If that is closed there is nobody to tell.
pub fn say(message: &str) {
    _ = writeln!(io::stderr(), "{}", printable(message));
}

/// [`say`], for a line that shows a user's key: to a terminal, and never to a log.
pub fn confide(message: &str) {
    if io::stderr().is_terminal() {
        say(message);
    }
}

/// Words as a command that a shell will read back as those words.
pub fn shell_command(words: &[String]) -> Result<String> {
    let quote = |word: &String| {
        // Designs are full of these, and no shell acts on them outside braces.
        let plain = !word.is_empty()
            && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_./:,=%".contains(it))
            && !word.starts_with('=');
        if plain { Ok(word.clone()) } else { shlex::try_quote(&printable(word)).map(String::from) }
    };
    Ok(words.iter().map(quote).collect::<Result<Vec<_>, _>>()?.join(" "))
}
