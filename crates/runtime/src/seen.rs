//! Telling the first occurrence of each key in a stream from its repeats.

use std::time::Duration;

use bloomlab_core::{
    Ability, Design, Error, HashKind, KeyHasher, KeyList, KeyType, Label, Refused, Result, batch,
};
use bloomlab_window::WindowDesign;

use crate::catalog::{self, AnyDesign, Choice, Entry, Target};
use crate::clock::Clock;
use crate::filter::RuntimeFilter;
use crate::hashes::HashesDesign;
use crate::keys::{Keys, Written};
use crate::recipe::Recipe;

/// The keys in the first stage of a filter whose final size is not known.
const FIRST_STAGE: u64 = 1 << 20;

fn whole_hashes() -> Entry {
    catalog::whole_hashes().about("every key's whole hash")
}

/// What may be lost to save memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// The most that a new key's chance of being taken for a repeat may be.
    pub fpr: f64,
    /// The most distinct keys, if that is known. It saves more memory and time. A window by clock
    /// needs it, as the most keys in any one span.
    pub capacity: Option<u64>,
    /// How long a key is remembered after it last came, if not for ever.
    pub window: Option<Window>,
}

/// How far back repeats are noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// So many keys, repeats included.
    Keys(u64),
    /// So much of the time that [`Seen::advance`] is given, or of a [`Clock`].
    Time(Duration),
}

fn window_choice(window: Window, capacity: Option<u64>) -> Result<(Choice, u64)> {
    let entry = catalog::find("window")?;
    match (window, capacity) {
        (Window::Keys(keys), None) => Ok((entry.into(), keys)),
        (Window::Time(span), Some(keys)) => {
            Ok((Choice { entry: entry.clone(), spec: WindowDesign::lasting(span) }, keys))
        }
        (window, _) => Err(Error::WindowCapacity { is_needed: matches!(window, Window::Time(_)) }),
    }
}

/// The keys that have been seen. A repeat is never taken for new, unless it is beyond a window.
///
/// ```
/// use bloomlab::{KeyHasher, KeyList, KeyType, Seen};
///
/// let (mut seen, mut keys) = (Seen::new(KeyHasher::xxh3(7), KeyType::Text, None)?, KeyList::new(KeyType::Text));
/// ["a", "b", "a"].iter().for_each(|key| keys.push(key.as_bytes()));
/// let mut first = [false; 3];
/// seen.mark_first(&keys, &mut first)?;
/// assert_eq!(first, [true, true, false]);
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub struct Seen {
    filter: RuntimeFilter<Written>,
    design: Box<dyn AnyDesign>,
    /// The keys that it held when it was made or resumed, and those since.
    earlier: u64,
    added: u64,
}

impl Seen {
    /// None yet. With no `loss` it keeps each whole hash, in 9 to 19 bytes, and grows as it must.
    pub fn new(hasher: KeyHasher, key_type: KeyType, loss: Option<Loss>) -> Result<Self> {
        let (choice, capacity) = match loss {
            None => (Choice::from(&whole_hashes()), 1),
            Some(Loss { window: Some(window), capacity, .. }) => window_choice(window, capacity)?,
            Some(Loss { capacity: None, .. }) => (catalog::find("scalable")?.into(), FIRST_STAGE),
            Some(Loss { fpr, capacity: Some(keys), .. }) => {
                let [usual, other] = [catalog::find("standard")?, catalog::find("cuckoo")?];
                let least = usual.for_fpr(keys, fpr)?.bits(keys);
                // A cuckoo table's last inserts are its slowest by far, so it is given room to spare.
                let roomy = other
                    .for_fpr(keys.saturating_add(keys / 8), fpr)
                    .ok()
                    .filter(|it| it.bits(keys) < least);
                (
                    roomy.map_or(usual.into(), |it| Choice {
                        entry: other.clone(),
                        spec: it.spec(),
                    }),
                    keys,
                )
            }
        };
        let target = loss.map_or(Target::BitsPerKey(1e6), |loss| Target::Fpr(loss.fpr));
        Self::of(Recipe { choice, target, hasher, key_type: Some(key_type) }.empty(capacity)?)
    }

    /// Carries on from a state that [`filter`](Self::filter) gave.
    ///
    /// # Errors
    /// [`Error::NotAState`] for any other filter, whose false positives would be lost keys.
    pub fn resume(filter: RuntimeFilter<Written>) -> Result<Self> {
        Self::resume_accepting(filter, None)
    }

    /// [`resume`](Self::resume), where a `loss` that is given must be the state's own.
    ///
    /// Formats 1 and 2 did not mark a state as one. A file that shows no other sign of it is taken only
    /// with its `loss`.
    pub fn resume_accepting(filter: RuntimeFilter<Written>, loss: Option<Loss>) -> Result<Self> {
        let Label { hasher, key_type, predates_format_3, state, .. } = *filter.label();
        let has_random_seed = hasher.kind() != HashKind::SipHash && hasher.seed() >> 32 != 0;
        let shows_signs =
            filter.variant() == HashesDesign::NAME || key_type == KeyType::Bytes || has_random_seed;
        if state.is_none() && !(predates_format_3 && (shows_signs || loss.is_some())) {
            return Err(Error::NotAState);
        }
        let seen = Self::of(filter)?;
        if loss.is_some_and(|loss| Some(loss) != seen.loss()) {
            return Err(Error::Mismatch(
                "it was made for another rate, capacity or window, which it remembers".into(),
            ));
        }
        Ok(seen)
    }

    fn of(mut filter: RuntimeFilter<Written>) -> Result<Self> {
        filter.require(Ability::Insert)?;
        filter.set_state(filter.label().state.unwrap_or_default());
        let entry = catalog::find(filter.variant()).cloned().unwrap_or_else(|_| whole_hashes());
        let design = entry.fit(&filter.design(), Target::Unstated.request(1)?)?;
        Ok(Self { design, earlier: filter.estimated_keys() as u64, added: 0, filter })
    }

    /// The state, to save. It stores no repeats, so it refuses to remove a key.
    pub fn filter(&self) -> &RuntimeFilter<Written> {
        &self.filter
    }

    /// Records where in each record its keys are, such as a column's name, or fails if they were elsewhere.
    pub fn take_keys_from(&mut self, source: &str) -> Result<()> {
        if !Self::is_of(self.filter.label(), source) && self.filter.label().state != Some(0) {
            return Err(Error::Mismatch(
                "its keys came from another column, or from whole lines".into(),
            ));
        }
        self.filter.set_state(KeyHasher::default().hash(source));
        Ok(())
    }

    /// Whether this is the label of a state whose keys are [from that source](Self::take_keys_from).
    pub fn is_of(label: &Label, source: &str) -> bool {
        label.state == Some(KeyHasher::default().hash(source))
    }

    /// The loss that its filter promises to stay within, if it trades any.
    pub fn loss(&self) -> Option<Loss> {
        let grows = self.filter.abilities().has(Ability::Grow);
        let by_clock = self.filter.span().map(Window::Time);
        let by_count = self.design.window().filter(|_| by_clock.is_none()).map(Window::Keys);
        let promise = self.filter.label().promise?;
        let capacity = (!grows && by_count.is_none()).then_some(promise.capacity);
        Some(Loss { fpr: promise.fpr, capacity, window: by_clock.or(by_count) })
    }

    /// The same, reading this clock before each batch if it is a window by clock.
    #[must_use]
    pub fn following(self, clock: Clock) -> Self {
        Self { filter: self.filter.following(clock), ..self }
    }

    /// Tells a window by clock the time. To any other filter it is nothing.
    pub fn advance(&mut self, now: Duration) {
        _ = self.filter.advance(now);
    }

    /// Says of each key whether this is its first occurrence. On error that is said only of those accepted.
    ///
    /// # Panics
    /// If there is not one answer for each key.
    pub fn mark_first(&mut self, keys: &KeyList, first: &mut [bool]) -> Result<(), Refused> {
        let is_by_count = self.design.window().is_some() && self.filter.span().is_none();
        let outcome = match is_by_count || self.filter.abilities().has(Ability::Grow) {
            true => self.filter.insert_keys(Keys::List(keys), Some(first)),
            false => self.insert_each(keys, first),
        };
        let accepted = outcome.as_ref().err().map_or(keys.len(), |refused| refused.accepted);
        self.added += first[..accepted].iter().filter(|&&first| first).count() as u64;
        outcome
    }

    /// A batch insert would store every copy in a filter that removes, and run on past a promise.
    fn insert_each(&mut self, keys: &KeyList, first: &mut [bool]) -> Result<(), Refused> {
        assert_eq!(keys.len(), first.len(), "one answer for each key");
        self.filter.ensure_takes(Keys::List(keys))?;
        let feed = keys.feed(self.filter.label().hasher);
        let (ledger, filter) = self.filter.inserter()?;
        let (mut chunks, renews) = (first.chunks_mut(batch::CHUNK), self.design.window().is_some());
        batch::try_chunks::<Error>(keys.len(), &feed, |hashes| {
            let first = chunks.next().unwrap_or_default();
            filter.contains_hashes(hashes, first);
            for (accepted, (&hash, first)) in hashes.iter().zip(first).enumerate() {
                // An earlier key of this chunk may have been the same.
                let is_absent = !*first && !filter.contains_hash(hash);
                let stored =
                    if renews || is_absent { ledger.insert(filter, hash) } else { Ok(false) };
                *first = is_absent && matches!(stored, Ok(true) | Err(Error::Overfull(_)));
                stored
                    .map_err(|cause| Refused { accepted: accepted + usize::from(*first), cause })?;
            }
            Ok(())
        })
    }

    /// How many new keys are expected to have been taken for repeats since it was made or resumed.
    pub fn expected_loss(&self) -> f64 {
        const STEPS: u32 = 256;
        let lost_for_each_kept = |step| {
            let held = self.earlier as f64
                + self.added as f64 * (f64::from(step) + 0.5) / f64::from(STEPS);
            self.design.predict(held as u64).map_or(0.0, |it| it.fpr / (1.0 - it.fpr))
        };
        (0..STEPS).map(lost_for_each_kept).sum::<f64>() * self.added as f64 / f64::from(STEPS)
    }
}
