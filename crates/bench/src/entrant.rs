//! One side of a race: its calls, and how each is timed.

use anyhow::{Result, ensure};

use crate::keys::{Keys, QUERIES};
use crate::rows::per_key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Build,
    Hit,
    Miss,
    Count,
    Remove,
    Merge,
    Load,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Batch,
    Single,
}

/// An [`Entrant`], whatever its filter's type.
pub trait Side<Q> {
    fn name(&self) -> &'static str;
    /// Its calls for an operation.
    fn apis(&self, operation: Operation) -> Vec<Api>;
    /// Nanoseconds a key for one of them. It must have built first. A wrong answer voids the race.
    fn time(&mut self, operation: Operation, api: Api, keys: &Keys<Q>) -> Result<f64>;
    /// Its bits, if it says, and the share of the misses that passed.
    fn size_and_rate(&self) -> (Option<u64>, Option<f64>);
}

type Build<'a, Q, F> = Box<dyn Fn(&[Q]) -> Result<F> + 'a>;
type Ask<'a, Q, F, T> = Box<dyn Fn(&F, &[Q], &mut [T]) + 'a>;
type Change<'a, Q, F> = Box<dyn Fn(&mut F, &[Q]) -> Result<usize> + 'a>;
type Merge<'a, F> = Box<dyn Fn(&mut F, &F) -> Result<()> + 'a>;
type Saving<'a, F> = (Box<dyn Fn(&F) -> Vec<u8> + 'a>, Box<dyn Fn(&[u8]) -> Result<F> + 'a>);

pub struct Entrant<'a, Q, F> {
    name: &'static str,
    bits: fn(&F) -> u64,
    builds: Vec<(Api, Build<'a, Q, F>)>,
    queries: Vec<(Api, Ask<'a, Q, F, bool>)>,
    counts: Vec<(Api, Ask<'a, Q, F, u64>)>,
    removals: Vec<(Api, Change<'a, Q, F>)>,
    /// It puts back what was removed, off the clock.
    refill: Option<Change<'a, Q, F>>,
    merge: Option<Merge<'a, F>>,
    saving: Option<Saving<'a, F>>,
    filters: Vec<F>,
    rate: Option<f64>,
}

/// Turns a one-key query into a loop, which the compiler is free to inline.
pub fn one_by_one<F, Q: Copy, T>(ask: impl Fn(&F, Q) -> T) -> impl Fn(&F, &[Q], &mut [T]) {
    move |filter, keys, answers| {
        answers.iter_mut().zip(keys).for_each(|(answer, &key)| *answer = ask(filter, key))
    }
}

/// [`one_by_one`] for a change, which gives the number that it succeeded for.
pub fn changing<F, Q: Copy>(
    change: impl Fn(&mut F, Q) -> bool,
) -> impl Fn(&mut F, &[Q]) -> Result<usize> {
    move |filter, keys| Ok(keys.iter().filter(|&&key| change(filter, key)).count())
}

impl<'a, Q: Copy + 'a, F: 'a> Entrant<'a, Q, F> {
    /// Its `bits` are 0 if it does not say.
    pub fn new(name: &'static str, bits: fn(&F) -> u64) -> Self {
        Self {
            name,
            bits,
            builds: Vec::new(),
            queries: Vec::new(),
            counts: Vec::new(),
            removals: Vec::new(),
            refill: None,
            merge: None,
            saving: None,
            filters: Vec::new(),
            rate: None,
        }
    }

    pub fn builds(mut self, api: Api, build: impl Fn(&[Q]) -> Result<F> + 'a) -> Self {
        self.builds.push((api, Box::new(build)));
        self
    }

    /// It starts `empty`, and takes one key at a time.
    pub fn inserts(
        mut self,
        empty: impl Fn() -> Result<F> + 'a,
        insert: impl Fn(&mut F, Q) -> bool + Copy + 'a,
    ) -> Self {
        self.refill = Some(Box::new(changing(insert)));
        self.builds(Api::Single, move |keys| {
            let mut filter = empty()?;
            ensure!(keys.iter().all(|&key| insert(&mut filter, key)), "a key was refused");
            Ok(filter)
        })
    }

    pub fn answers(mut self, api: Api, query: impl Fn(&F, &[Q], &mut [bool]) + 'a) -> Self {
        self.queries.push((api, Box::new(query)));
        self
    }

    pub fn answers_one(self, contains: impl Fn(&F, Q) -> bool + 'a) -> Self {
        self.answers(Api::Single, one_by_one(contains))
    }

    pub fn counts(mut self, api: Api, count: impl Fn(&F, &[Q], &mut [u64]) + 'a) -> Self {
        self.counts.push((api, Box::new(count)));
        self
    }

    pub fn removes(
        mut self,
        api: Api,
        remove: impl Fn(&mut F, &[Q]) -> Result<usize> + 'a,
    ) -> Self {
        self.removals.push((api, Box::new(remove)));
        self
    }

    pub fn merges(mut self, merge: impl Fn(&mut F, &F) -> Result<()> + 'a) -> Self {
        self.merge = Some(Box::new(merge));
        self
    }

    pub fn loads(
        mut self,
        save: impl Fn(&F) -> Vec<u8> + 'a,
        load: impl Fn(&[u8]) -> Result<F> + 'a,
    ) -> Self {
        self.saving = Some((Box::new(save), Box::new(load)));
        self
    }

    pub fn side(self) -> Box<dyn Side<Q> + 'a> {
        Box::new(self)
    }

    fn build(&mut self, api: Api, keys: &Keys<Q>) -> Result<f64> {
        self.filters.clear();
        let build = || keys.members.chunks(keys.n).map(call(&self.builds, api)).collect();
        let (filters, time): (Result<_>, _) = per_key(keys.members.len(), build);
        filters.map(|filters| self.filters = filters).map(|()| time)
    }

    /// The time, and how many queries had an answer other than `absent`.
    fn ask<T: Copy + PartialEq>(
        &self,
        ask: &Ask<Q, F, T>,
        keys: &[Q],
        [absent, fill]: [T; 2],
    ) -> (f64, usize) {
        let mut answers = vec![fill; keys.len()];
        let ((), time) = per_key(keys.len(), || ask(&self.filters[0], keys, &mut answers));
        (time, answers.into_iter().filter(|&answer| answer != absent).count())
    }

    /// A large filter gives up only its newest keys, and so stays nearly full.
    fn remove(&mut self, api: Api, keys: &Keys<Q>) -> Result<f64> {
        let leaving = keys.n.min(2 * QUERIES);
        let (total, filters) = (leaving * self.filters.len(), &mut self.filters);
        let mut each = |change: &Change<Q, F>| -> Result<usize> {
            let pairs = filters.iter_mut().zip(keys.members.chunks(keys.n));
            pairs.map(|(filter, members)| change(filter, &members[keys.n - leaving..])).sum()
        };
        let (removed, time) = per_key(total, || each(call(&self.removals, api)));
        ensure!(removed? == total, "{} did not remove every member", self.name);
        self.refill.as_ref().map(each).transpose()?;
        Ok(time)
    }

    /// Each filter is made again from two halves.
    fn merge(&self, merge: &Merge<F>, keys: &Keys<Q>) -> Result<f64> {
        let halves = keys.members.chunks(keys.n).flat_map(|all| all.chunks(keys.n.div_ceil(2)));
        let mut halves = halves.map(&self.builds[0].1).collect::<Result<Vec<F>>>()?;
        let (merged, time) = per_key(keys.members.len(), || {
            halves.as_chunks_mut().0.iter_mut().try_for_each(|[first, second]| merge(first, second))
        });
        merged.and_then(|()| self.ensure_holds(&halves[0], keys)).map(|()| time)
    }

    fn load(&self, (save, load): &Saving<F>, keys: &Keys<Q>) -> Result<f64> {
        let saved = Vec::from_iter(self.filters.iter().map(save));
        let load_all = || saved.iter().map(|bytes| load(bytes)).collect::<Result<Vec<F>>>();
        let (loaded, time) = per_key(keys.members.len(), load_all);
        self.ensure_holds(&loaded?[0], keys).map(|()| time)
    }

    fn ensure_holds(&self, filter: &F, keys: &Keys<Q>) -> Result<()> {
        let mut answers = [false; 1_000];
        self.queries[0].1(filter, &keys.hits[..answers.len()], &mut answers);
        ensure!(answers.iter().all(|&found| found), "{} lost a member", self.name);
        Ok(())
    }
}

fn call<T>(calls: &[(Api, T)], api: Api) -> &T {
    &calls.iter().find(|call| call.0 == api).expect("only listed calls are timed").1
}

impl<'a, Q: Copy + 'a, F: 'a> Side<Q> for Entrant<'a, Q, F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn apis(&self, operation: Operation) -> Vec<Api> {
        fn of<T>(calls: &[(Api, T)]) -> Vec<Api> {
            calls.iter().map(|call| call.0).collect()
        }
        match operation {
            Operation::Build => of(&self.builds),
            Operation::Hit | Operation::Miss => of(&self.queries),
            Operation::Count => of(&self.counts),
            Operation::Remove => of(&self.removals),
            Operation::Merge => self.merge.iter().map(|_| Api::Batch).collect(),
            Operation::Load => self.saving.iter().map(|_| Api::Batch).collect(),
        }
    }

    fn time(&mut self, operation: Operation, api: Api, keys: &Keys<Q>) -> Result<f64> {
        let (time, found) = match (operation, &self.merge, &self.saving) {
            (Operation::Build, ..) => return self.build(api, keys),
            (Operation::Remove, ..) => return self.remove(api, keys),
            (Operation::Merge, Some(merge), _) => return self.merge(merge, keys),
            (Operation::Load, _, Some(saving)) => return self.load(saving, keys),
            (Operation::Miss, ..) => {
                let (time, passed) = self.ask(call(&self.queries, api), keys.misses, [false, true]);
                self.rate = Some(passed as f64 / keys.misses.len() as f64);
                return Ok(time);
            }
            (Operation::Count, ..) => self.ask(call(&self.counts, api), keys.hits, [0, 1]),
            _ => self.ask(call(&self.queries, api), keys.hits, [false, true]),
        };
        ensure!(
            found == keys.hits.len(),
            "{} denied {} members",
            self.name,
            keys.hits.len() - found
        );
        Ok(time)
    }

    fn size_and_rate(&self) -> (Option<u64>, Option<f64>) {
        (self.filters.first().map(self.bits).filter(|&bits| bits > 0), self.rate)
    }
}
