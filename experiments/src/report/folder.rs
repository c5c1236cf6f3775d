//! A folder of results: a CSV for each, `run.csv`, the charts and the page.
//!
//! Everything is rendered and written aside before anything is replaced, so a failure leaves the
//! earlier results as they were.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bloomlab::file::temporary_in;
use serde::{Deserialize, Serialize};

use super::chart::{Export, Medium};
use super::{Kind, Section, markdown, page, rows};
use crate::text;

const RUNS: &str = "run.csv";
const PAGE: &str = "report.html";

/// How one result was made. No cell starts with a user's text, which a spreadsheet might execute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub result: String,
    pub command: String,
    pub version: String,
    #[serde(default)]
    pub commit: String,
    pub cpu: String,
    pub kernel: String,
    pub seed: u64,
    pub input: String,
    #[serde(default)]
    pub checksums: String,
}

impl Run {
    /// Where and from what it ran.
    pub fn setting(&self) -> String {
        let Self { cpu, kernel, version, commit, seed, .. } = self;
        let commit = if commit.is_empty() { String::new() } else { format!(" at commit {commit}") };
        format!("{cpu}, {kernel} kernel, bloomlab {version}{commit}, seed {seed}")
    }
}

/// Is in a chart's file. It holds the name, so that a copy that the user made is never cleared away.
fn chart_signature(name: &str) -> String {
    format!("<!-- bloomlab {name} -->")
}

pub struct Folder<'a> {
    pub path: &'a Path,
    /// Every kind of result that it may hold, in the order of the page.
    pub kinds: &'a [Kind],
    /// The forms to save charts in, beside SVG.
    pub exports: &'a [Export],
}

impl Folder<'_> {
    pub fn page(&self) -> PathBuf {
        self.path.join(PAGE)
    }

    fn shown(&self, name: &str) -> String {
        text::path(&self.path.join(name))
    }

    fn unwritable(&self) -> String {
        format!("cannot write to the folder {}; choose another with --out", self.shown(""))
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.path.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", self.shown(name))),
        }
    }

    /// Whether a file has this text. In a PDF it is near the end.
    fn is_signed(&self, name: &str, signature: &str) -> bool {
        let (mut start, most) = (Vec::new(), if name.ends_with(".pdf") { 1 << 24 } else { 256 });
        let read = fs::File::open(self.path.join(name))
            .and_then(|file| file.take(most).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(signature)
    }

    /// Checks, before a long run, that its results can be written without replacing a stranger's file.
    pub fn prepare(&self, kind: Kind) -> Result<()> {
        fs::create_dir_all(self.path)
            .and_then(|()| temporary_in(self.path))
            .with_context(|| self.unwritable())?;
        let csv = format!("{}.csv", kind.name);
        let ours = [
            (
                csv.as_str(),
                self.read(&csv)?.is_none_or(|bytes| {
                    (kind.present)(&bytes).is_ok()
                        || self
                            .runs()
                            .is_ok_and(|runs| runs.iter().any(|run| run.result == kind.name))
                }),
            ),
            (RUNS, self.runs().is_ok()),
        ];
        ours.into_iter().try_for_each(|(name, ours)| self.ensure_ours(name, ours))?;
        self.ensure_page_is_ours()
    }

    fn is_free_or_signed(&self, name: &str, signature: &str) -> bool {
        !self.path.join(name).exists() || self.is_signed(name, signature)
    }

    fn ensure_page_is_ours(&self) -> Result<()> {
        self.ensure_ours(PAGE, self.is_free_or_signed(PAGE, page::SIGNATURE))
    }

    /// The page and, where there are studies and no other README, the gallery.
    fn pages(&self, results: &[(&str, Section)], runs: &[Run]) -> Result<Vec<(String, Vec<u8>)>> {
        self.ensure_page_is_ours()?;
        let mut files = vec![(PAGE.into(), page::render(results, runs)?.into())];
        let has_studies = results.iter().any(|(_, section)| !section.source.is_empty());
        let is_ours = |name| self.is_free_or_signed(name, markdown::SIGNATURE);
        if has_studies && markdown::PAGES.into_iter().all(is_ours) {
            let gallery = markdown::gallery(results, runs).map(String::into_bytes);
            files.extend(markdown::PAGES.map(String::from).into_iter().zip(gallery));
        }
        Ok(files)
    }

    /// An SVG's file in each form that was asked for, or that it already has.
    fn pictures(&self, name: &str, svg: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        for export in Export::ALL {
            let name = format!("{}.{}", name.trim_end_matches(".svg"), export.extension());
            let signature = chart_signature(&name);
            if export == Export::Svg
                || self.exports.contains(&export)
                || self.is_signed(&name, &signature)
            {
                self.ensure_ours(&name, self.is_free_or_signed(&name, &signature))?;
                files.push((name, export.convert(svg, &signature)?));
            }
        }
        Ok(files)
    }

    /// Writes one picture that belongs to no result, and returns its path.
    pub fn write_picture(&self, name: &str, svg: &str) -> Result<PathBuf> {
        fs::create_dir_all(self.path).with_context(|| self.unwritable())?;
        self.replace(self.pictures(name, svg)?, &[], Medium::Screen)?;
        Ok(self.path.join(name))
    }

    fn ensure_ours(&self, name: &str, ours: bool) -> Result<()> {
        ensure!(
            ours,
            "{} is not bloomlab's, and would be replaced; move it or use another folder",
            self.shown(name)
        );
        Ok(())
    }

    /// The record of how each result was made.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let runs = self.read(RUNS)?.map_or(Ok(Vec::new()), |bytes| rows::from_csv(&bytes));
        runs.with_context(|| format!("cannot read {}", self.shown(RUNS)))
    }

    fn present(&self, kind: Kind) -> Result<Option<Section>> {
        let name = format!("{}.csv", kind.name);
        let section = self.read(&name)?.map(|bytes| (kind.present)(&bytes)).transpose();
        section.with_context(|| format!("cannot read {}", self.shown(&name)))
    }

    /// Adds or replaces one result, and redraws the page with the others. Returns the result.
    pub fn publish(
        &self,
        kind: Kind,
        csv: Vec<u8>,
        run: Run,
        warn: &dyn Fn(&str),
    ) -> Result<Section> {
        let mut runs = self.runs()?;
        runs.retain(|earlier| earlier.result != kind.name);
        runs.push(run);
        let mut results = Vec::new();
        for &other in self.kinds {
            match if other.name == kind.name {
                Ok(Some((kind.present)(&csv)?))
            } else {
                self.present(other)
            } {
                Ok(section) => results.extend(section.map(|section| (other.name, section))),
                Err(error) => warn(&format!("left out of the page: {error:#}")),
            }
        }
        let place = results
            .iter()
            .position(|(name, _)| *name == kind.name)
            .context("an unlisted kind of result")?;
        let mut files =
            vec![(format!("{}.csv", kind.name), csv), (RUNS.into(), rows::to_csv(&runs)?)];
        files.extend(self.pages(&results, &runs)?);
        self.replace(files, &results[place..=place], Medium::Screen)?;
        Ok(results.swap_remove(place).1)
    }

    /// Every result in the folder.
    pub fn results(&self) -> Result<Vec<(&'static str, Section)>> {
        ensure!(
            self.path.is_dir(),
            "{} is not a folder; give one that --out wrote to",
            self.shown("")
        );
        let mut results = Vec::new();
        for &kind in self.kinds {
            results.extend(self.present(kind)?.map(|section| (kind.name, section)));
        }
        if results.is_empty() {
            bail!(
                "{} holds no results, such as compare.csv or fpr.csv; run compare or fpr first",
                self.shown("")
            );
        }
        Ok(results)
    }

    /// Draws the charts and the page of some results, which may come from another folder.
    pub fn redraw(&self, results: &[(&str, Section)], runs: &[Run], medium: Medium) -> Result<()> {
        fs::create_dir_all(self.path).with_context(|| self.unwritable())?;
        let files = if medium == Medium::Paper { Vec::new() } else { self.pages(results, runs)? };
        self.replace(files, results, medium)
    }

    /// Writes files and the charts of some results, and removes those results' outdated charts.
    fn replace(
        &self,
        mut files: Vec<(String, Vec<u8>)>,
        results: &[(&str, Section)],
        medium: Medium,
    ) -> Result<()> {
        for (result, section) in results {
            for chart in section.parts.iter().flat_map(|part| &part.charts) {
                files.extend(self.pictures(&chart.file_name(result), &chart.to_svg(medium)?)?);
            }
        }
        let write = || -> std::io::Result<()> {
            let mut written = Vec::new();
            for (name, bytes) in &files {
                let mut file = temporary_in(self.path)?;
                file.write_all(bytes)?;
                written.push((name, file.into_temp_path()));
            }
            for (name, file) in written {
                file.persist(self.path.join(name))?;
            }
            for entry in fs::read_dir(self.path)? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                let redrawn =
                    results.iter().any(|(result, _)| name.starts_with(&format!("{result}-")));
                let current = files.iter().any(|(written, _)| *written == name);
                if redrawn
                    && !current
                    && Export::ALL.iter().any(|it| name.ends_with(it.extension()))
                    && self.is_signed(&name, &chart_signature(&name))
                {
                    fs::remove_file(self.path.join(name))?;
                }
            }
            Ok(())
        };
        write().with_context(|| self.unwritable())
    }
}
