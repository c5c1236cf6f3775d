//! Running another program as a filter. `docs/contenders.md` has the protocol.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{Exam, Reply};
use crate::measure::{Progress, Target};
use crate::{machine, text};

/// A program that writes this much more than its answers is taken to be in a loop.
const MOST_OUTPUT: u64 = 16 << 20;
const REPLY: &str = r#"{"bits": 9585}"#;

pub struct Program {
    name: String,
    words: Vec<String>,
    timeout: Option<Duration>,
    /// Why it is not started again, once it has hung.
    hang: OnceLock<String>,
}

impl Program {
    pub fn new(name: &str, command: &str, timeout: Option<Duration>) -> Result<Self> {
        let words = shlex::split(command).context("a contender's command has an unclosed quote")?;
        ensure!(
            !words.is_empty(),
            "write a contender as NAME=COMMAND, as in 'mine=python3 mine.py'"
        );
        Ok(Self { name: name.into(), words, timeout, hang: OnceLock::new() })
    }

    pub(super) fn sit(&self, exam: &Exam, progress: &dyn Progress) -> Result<Reply> {
        if let Some(reason) = self.hang.get() {
            bail!("{reason}");
        }
        let mut private = tempfile::Builder::new();
        #[cfg(unix)]
        private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder =
            private.prefix("bloomlab").tempdir().context("cannot make a folder for its keys")?;
        let folder = folder.path();
        write_request(exam, folder).context("cannot write its keys")?;
        let mut child = Command::new(&self.words[0])
            .args(&self.words[1..])
            .stdin(File::open(folder.join("request"))?)
            .stdout(File::create(folder.join("reply"))?)
            .stderr(File::create(folder.join("errors"))?)
            .spawn()
            .context("it could not be started")?;
        let reply = self.wait(&mut child, exam, folder).and_then(|status| {
            ensure!(status.success(), "it crashed ({status})");
            read_reply(exam, folder)
        });
        // Its own words may hold a key, so they go in no result.
        if reply.is_err()
            && let Ok(errors) = fs::read(folder.join("errors"))
        {
            let end = String::from_utf8_lossy(&errors[errors.len().saturating_sub(600)..]);
            for line in end.lines().filter(|line| !line.is_empty()) {
                progress.remark(&format!("{}: {}", self.name, text::printable(line)));
            }
        }
        reply
    }

    fn wait(&self, child: &mut Child, exam: &Exam, folder: &Path) -> Result<ExitStatus> {
        let queries = exam.is_member.len() as u64;
        let usual = Duration::from_secs(10 + (exam.keys + queries) / 25_000);
        let (limit, start) = (self.timeout.unwrap_or(usual), Instant::now());
        let size = |name| fs::metadata(folder.join(name)).map_or(0, |it| it.len());
        let fault = loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if size("reply") + size("errors") + size("answers") > MOST_OUTPUT + 3 * queries {
                break "it printed nonsense, without end".into();
            }
            if start.elapsed() > limit {
                let seconds = limit.as_secs();
                let reason = format!(
                    "it hung, and timed out after {seconds} s; if it is only slow, raise --timeout"
                );
                break self.hang.get_or_init(|| reason).clone();
            }
            std::thread::sleep((start.elapsed() / 10).min(Duration::from_millis(20)));
        };
        machine::kill_descendants(child.id());
        child.kill().and_then(|()| child.wait())?;
        bail!("{fault}")
    }
}

fn write_request(exam: &Exam, folder: &Path) -> Result<()> {
    let path = |name| folder.join(name).to_string_lossy().into_owned();
    let mut request = json!({
        "members": path("members"),
        "queries": path("queries"),
        "answers": path("answers"),
        "key_type": if exam.are_integers { "int" } else { "text" },
        "n": exam.keys,
        "seed": exam.seed,
    });
    match exam.target {
        Target::Unstated => request["fpr"] = Target::DEFAULT_FPR.into(),
        Target::Fpr(fpr) => request["fpr"] = fpr.into(),
        Target::BitsPerKey(bits) => request["bits_per_key"] = bits.into(),
    }
    fs::write(folder.join("members"), &exam.members)?;
    fs::write(folder.join("queries"), &exam.queries)?;
    Ok(fs::write(folder.join("request"), format!("{request}\n"))?)
}

fn read_reply(exam: &Exam, folder: &Path) -> Result<Reply> {
    let is_sane = |it: &Reply| {
        [Some(it.bits), it.build_ns, it.query_ns]
            .iter()
            .flatten()
            .all(|it| (0.0..1e18).contains(it))
    };
    let reply = serde_json::from_slice(&fs::read(folder.join("reply"))?).ok().filter(is_sane);
    let reply = reply.with_context(|| {
        format!("it printed nonsense; its standard output must be one JSON object, such as {REPLY}")
    })?;
    let mut marks = fs::read(folder.join("answers")).context("it wrote no answers")?;
    marks.retain(|mark| !mark.is_ascii_whitespace());
    ensure!(
        marks.iter().all(|mark| b"01".contains(mark)),
        "its answers are nonsense; each must be 1 or 0"
    );
    let [given, asked] = [marks.len(), exam.is_member.len()].map(|it| it as u64);
    ensure!(
        given == asked,
        "it gave {} where {} were due",
        text::counted(given, "answer"),
        text::count(asked)
    );
    Ok(Reply { answers: marks.iter().map(|&mark| mark == b'1').collect(), ..reply })
}
