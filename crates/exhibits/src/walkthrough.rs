//! A tiny filter, followed one key at a time.

use bloomlab::counting::CountingDesign;
use bloomlab::text;
use bloomlab::{
    Design, Error, Filter, KeyHasher, PartitionedDesign, Request, Result, Spec, StandardDesign,
};

/// The most cells that can be drawn.
pub const MOST_CELLS: u64 = 64;
/// The most probes.
pub const MOST_PROBES: u64 = 16;
/// The most keys and queries together.
pub const MOST_KEYS: usize = 32;
/// How many made-up keys are worth trying in search of a false positive.
pub const SEARCH_LIMIT: u64 = 5_000_000;

/// What came of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The key went in.
    Inserted,
    /// It was denied.
    Absent,
    /// It passed, and had gone in.
    Member,
    /// It passed, but had not.
    FalsePositive,
}

/// One insert or query, and the table after it.
#[derive(Clone, Debug)]
pub struct Step {
    /// The key.
    pub key: String,
    /// What came of it.
    pub outcome: Outcome,
    /// The cells that it probes.
    pub slots: Vec<u64>,
    /// The value of each cell.
    pub cells: Vec<u64>,
}

impl Step {
    /// `insert` or `query`.
    pub fn action(&self) -> &'static str {
        if self.outcome == Outcome::Inserted { "insert" } else { "query" }
    }

    /// What the filter answered, and why.
    pub fn answer(&self) -> String {
        let empty = self.slots.iter().find(|&&slot| self.cells[slot as usize] == 0);
        match self.outcome {
            Outcome::Inserted => String::new(),
            Outcome::Absent => {
                format!("cell {} is 0, so it is certainly absent", empty.unwrap_or(&0))
            }
            Outcome::Member => "no cell is 0, so it may be present, and it is".into(),
            Outcome::FalsePositive => {
                "no cell is 0, yet it was never inserted: a false positive".into()
            }
        }
    }

    /// The step in a line.
    pub fn caption(&self) -> String {
        let slots: Vec<String> = self.slots.iter().map(u64::to_string).collect();
        let caption = format!(
            "{} {} probes {}",
            self.action(),
            text::quoted(self.key.as_bytes()),
            text::list(&slots)
        );
        if self.outcome == Outcome::Inserted {
            caption
        } else {
            format!("{caption}: {}", self.answer())
        }
    }
}

/// A script that has been run.
#[derive(Clone, Debug)]
pub struct Walkthrough {
    /// The filter's design.
    pub design: Spec,
    /// The cells in each slice: all of them, unless the filter is partitioned.
    pub slice: usize,
    /// The inserts, the queries, and any false positive that was found.
    pub steps: Vec<Step>,
    /// The chance that a stranger passes at the end.
    pub implied_fpr: f64,
    /// How many made-up keys it took to find the last step's false positive, if one was found.
    pub tries: Option<u64>,
}

impl Walkthrough {
    /// The filter's rate, and how the search went.
    pub fn summary(&self) -> String {
        let search = match self.tries {
            Some(tries) => {
                format!("Trying key1, key2 and so on found one at try {}.", text::count(tries))
            }
            None => format!(
                "None turned up in {} tries; use fewer bits or more keys.",
                text::count(SEARCH_LIMIT)
            ),
        };
        format!(
            "A key never inserted passes this filter with a chance of {}. {search}",
            text::rate(self.implied_fpr)
        )
    }
}

/// What to do to the filter.
pub struct Script<'a> {
    /// The keys to insert.
    pub keys: &'a [String],
    /// The keys to ask about.
    pub queries: &'a [String],
    /// Their hash.
    pub hasher: KeyHasher,
    /// Whether to look for a false positive.
    pub searches: bool,
}

impl Script<'_> {
    /// Runs on a real filter with this many cells and probes.
    pub fn run(&self, spec: &Spec, cells: u64, probes: u64) -> Result<Walkthrough> {
        let ones = |array: &bloomlab_core::memory::BitArray, len| {
            (0..len).map(|bit| array.get(bit).into()).collect()
        };
        match spec.variant() {
            StandardDesign::NAME => {
                let design: StandardDesign = fixed(spec, cells, probes)?;
                self.follow(
                    &design,
                    cells,
                    |hash| design.scatter().slots_of(hash).collect(),
                    |it| ones(it.array(), cells),
                )
            }
            PartitionedDesign::NAME => {
                let design: PartitionedDesign = fixed(spec, cells, probes)?;
                let slice = cells / probes;
                self.follow(
                    &design,
                    slice,
                    |hash| design.bits_of(hash).collect(),
                    |it| ones(it.array(), slice * probes),
                )
            }
            CountingDesign::NAME => {
                let design: CountingDesign = fixed(spec, cells, probes)?;
                self.follow(
                    &design,
                    cells,
                    |hash| design.scatter().slots_of(hash).collect(),
                    |it| it.counters().collect(),
                )
            }
            other => Err(Error::Invalid(format!(
                "explain draws standard, partitioned and counting filters, not {other}"
            ))),
        }
    }

    fn follow<D: Design>(
        &self,
        design: &D,
        slice: u64,
        slots_of: impl Fn(u64) -> Vec<u64>,
        cells_of: impl Fn(&D::Filter) -> Vec<u64>,
    ) -> Result<Walkthrough> {
        let step = |key: &str, outcome, filter: &D::Filter| Step {
            key: key.into(),
            outcome,
            slots: slots_of(self.hasher.hash(key)),
            cells: cells_of(filter),
        };
        let hashes: Vec<u64> = self.keys.iter().map(|key| self.hasher.hash(key)).collect();
        let mut steps = Vec::new();
        for (done, key) in self.keys.iter().enumerate() {
            steps.push(step(key, Outcome::Inserted, &design.build(&hashes[..=done])?));
        }
        let filter = design.build(&hashes)?;
        let outcome = |key: &String| match (
            filter.contains_hash(self.hasher.hash(key)),
            self.keys.contains(key),
        ) {
            (false, _) => Outcome::Absent,
            (true, true) => Outcome::Member,
            (true, false) => Outcome::FalsePositive,
        };
        steps.extend(self.queries.iter().map(|key| step(key, outcome(key), &filter)));
        let mut made_up = (1..=SEARCH_LIMIT)
            .take_while(|_| self.searches)
            .map(|tries| (tries, format!("key{tries}")));
        let found = made_up.find(|(_, key)| outcome(key) == Outcome::FalsePositive);
        steps.extend(found.iter().map(|(_, key)| step(key, Outcome::FalsePositive, &filter)));
        let tries = found.map(|(tries, _)| tries);
        Ok(Walkthrough {
            design: design.spec(),
            slice: slice as usize,
            steps,
            implied_fpr: filter.implied_fpr(),
            tries,
        })
    }
}

fn fixed<D: Design>(spec: &Spec, cells: u64, probes: u64) -> Result<D> {
    D::fit_checked(
        &spec.clone().with(D::PARAMETERS[0], cells).with("k", probes),
        Request::fpr(1, 0.5)?,
    )
}
