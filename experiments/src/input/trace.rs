//! A sequence of inserts, removals and queries, with the exact answers worked out as it is written.

use anyhow::{Context, Result, bail};
use bloomlab::KeyType;

use super::{KeyFile, KeyList, KeySet, KeySink, keys};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The first copy of a key comes in.
    Enter,
    /// A further copy comes in, which only the variants that count are told.
    Repeat,
    /// A copy goes, and others stay.
    Thin,
    /// The last copy goes.
    Leave,
    AskMember,
    AskStranger,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    /// A place in the trace's keys.
    pub key: u32,
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub keys: KeyList,
    pub steps: Vec<Step>,
    /// How many copies of each key are held after the last step.
    pub counts: Vec<u64>,
}

impl Trace {
    pub fn new(keys: KeyList) -> Self {
        Self { counts: vec![0; keys.len()], keys, steps: Vec::new() }
    }

    pub fn holds(&self, key: u32) -> bool {
        self.counts[key as usize] > 0
    }

    pub fn insert(&mut self, key: u32) {
        self.steps.push(Step {
            action: if self.holds(key) { Action::Repeat } else { Action::Enter },
            key,
        });
        self.counts[key as usize] += 1;
    }

    /// Removes a copy of a key that is held.
    pub fn remove(&mut self, key: u32) {
        self.counts[key as usize] -= 1;
        self.steps
            .push(Step { action: if self.holds(key) { Action::Thin } else { Action::Leave }, key });
    }

    pub fn query(&mut self, key: u32) {
        self.steps.push(Step {
            action: if self.holds(key) { Action::AskMember } else { Action::AskStranger },
            key,
        });
    }

    pub fn count_of(&self, actions: &[Action]) -> usize {
        self.steps.iter().filter(|step| actions.contains(&step.action)).count()
    }

    /// How many inserts come before any other step. A static filter can be built from those.
    pub fn opening(&self) -> usize {
        self.steps
            .iter()
            .take_while(|step| matches!(step.action, Action::Enter | Action::Repeat))
            .count()
    }

    /// The copies of each key at the last moment when the most distinct keys are held.
    pub fn counts_at_peak(&self) -> Vec<u64> {
        let (mut held, mut peak) = (0i64, (0, 0));
        for (index, step) in self.steps.iter().enumerate() {
            held +=
                i64::from(step.action == Action::Enter) - i64::from(step.action == Action::Leave);
            peak = peak.max((held, index + 1));
        }
        let mut counts = vec![0; self.keys.len()];
        for step in &self.steps[..peak.1] {
            match step.action {
                Action::Enter | Action::Repeat => counts[step.key as usize] += 1,
                Action::Thin | Action::Leave => counts[step.key as usize] -= 1,
                Action::AskMember | Action::AskStranger => {}
            }
        }
        counts
    }

    /// Reads `+key`, `-key` and `?key` lines.
    pub fn read(file: &KeyFile, say: &dyn Fn(&str)) -> Result<Self> {
        let key_type = file.format.key_type;
        let mut lines = file.clone();
        lines.format.key_type = if key_type == KeyType::Bytes { key_type } else { KeyType::Text };
        let mut reader = Reader {
            known: KeySet::new(key_type),
            trace: Self::new(KeyList::new(key_type)),
            scratch: Vec::new(),
        };
        let tally = lines.read(&mut reader)?;
        if reader.trace.count_of(&[Action::Enter]) == 0 {
            bail!("{} inserts no keys; write an insert as +key", file.name());
        }
        say(&file
            .describe(&tally, Some(reader.known.keys.len() as u64))
            .replace("first key", "first line"));
        Ok(Self { keys: reader.known.keys, ..reader.trace })
    }
}

struct Reader {
    known: KeySet,
    trace: Trace,
    scratch: Vec<u8>,
}

impl Reader {
    fn step(&mut self, line: &[u8]) -> Result<()> {
        let [sign @ (b'+' | b'-' | b'?'), written @ ..] = line else {
            bail!(
                "{} does not start with + to insert, - to remove or ? to query",
                text::quoted(line)
            );
        };
        anyhow::ensure!(!written.is_empty(), "no key follows the sign");
        let key = self.known.insert(keys::parse(
            self.known.keys.key_type,
            written,
            &mut self.scratch,
        )?)?;
        self.trace.counts.resize(self.known.keys.len(), 0);
        match sign {
            b'+' => self.trace.insert(key),
            b'?' => self.trace.query(key),
            _ if self.trace.holds(key) => self.trace.remove(key),
            _ => bail!("it removes {}, which is not present", text::quoted(written)),
        }
        Ok(())
    }
}

impl KeySink for Reader {
    fn key(&mut self, number: u64, line: &[u8], _written: &[u8]) -> Result<()> {
        self.step(line).with_context(|| format!("line {number}"))
    }
}
