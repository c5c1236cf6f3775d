//! A sequence of inserts, removals and queries, with the exact answers worked out as it is written.

use anyhow::{Context, Result, bail};
use bloomlab::KeyType;
use bloomlab_cli::reading;

use super::{KeyFile, KeyList, KeySet};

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
        let (mut known, mut trace) = (KeySet::new(key_type), Self::new(KeyList::new(key_type)));
        let mut key = KeyList::new(key_type);
        let tally = reading::each_batch(&lines, |batch| {
            batch.keys().iter().enumerate().try_for_each(|(place, line)| {
                let stepped = trace.step(line, &mut key, &mut known);
                stepped.with_context(|| reading::place(file, batch, place))
            })
        })?;
        if trace.count_of(&[Action::Enter]) == 0 {
            bail!("{} inserts no keys; write an insert as +key", file.name());
        }
        say(&file.describe(&tally, Some(known.keys.len() as u64)));
        Ok(Self { keys: known.keys, ..trace })
    }

    fn step(&mut self, line: &[u8], scratch: &mut KeyList, known: &mut KeySet) -> Result<()> {
        let [sign @ (b'+' | b'-' | b'?'), written @ ..] = line else {
            bail!("it does not start with + to insert, - to remove or ? to query");
        };
        anyhow::ensure!(!written.is_empty(), "no key follows the sign");
        scratch.clear();
        scratch.push_written(written).map_err(bloomlab::Error::from)?;
        let key = known.insert(scratch.get(0))?;
        self.counts.resize(known.keys.len(), 0);
        match sign {
            b'+' => self.insert(key),
            b'?' => self.query(key),
            _ if self.holds(key) => self.remove(key),
            _ => bail!("it removes a key which is not present"),
        }
        Ok(())
    }
}
