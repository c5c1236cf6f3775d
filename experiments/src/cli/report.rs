//! `report`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::{Session, terminal};
use crate::report::chart::Medium;
use crate::report::markdown;

#[derive(Args)]
pub struct Options {
    /// A folder of results. The charts go there too, unless --out is given
    dir: PathBuf,
    /// Draw the charts for one column of a paper, in grey and without titles, into DIR/paper
    #[arg(long)]
    paper: bool,
    /// Only refresh the generated blocks of this Markdown file; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "paper")]
    fill: Vec<PathBuf>,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    let source = session.folder_at(&options.dir);
    let (results, runs) = (source.results()?, source.runs()?);
    if !options.fill.is_empty() {
        return options.fill.iter().try_for_each(|path| {
            let fill = || -> Result<()> {
                let filled = markdown::fill(&fs::read_to_string(path)?, &results)?;
                Ok(bloomlab::file::replace(path, |out| out.write_all(filled.as_bytes()))?)
            };
            fill().with_context(|| format!("cannot fill {}", path.display()))
        });
    }
    let (medium, beside) = match options.paper {
        true => (Medium::Paper, options.dir.join("paper")),
        false => (Medium::Screen, options.dir.clone()),
    };
    let folder = session.folder_at(session.common.out.as_ref().unwrap_or(&beside));
    folder.redraw(&results, &runs, medium)?;
    terminal::say(&match options.paper {
        true => format!("Wrote the charts to {}.", folder.path.display()),
        false => format!("Wrote {} and its charts.", folder.page().display()),
    });
    Ok(())
}
