//! Another system's settings, within a limit of memory, and the share of its data that a query reads.

use bloomlab::catalog::Target;
use bloomlab::interop::systems::{ADVISED, Advice, BRIN_PAGES, DEFAULT, Setting, System, Want};
use bloomlab::{Abilities, Error, text};
use bloomlab_core::bloom::theory::at_least_once;
use bloomlab_core::design::hash_floor;
use bloomlab_core::design::search::least;
use serde::Serialize;

use crate::impasse::HOPELESS_FPR;
use crate::message::say;
use crate::rates::lowest_that;
use crate::ways_out::{Impasse, or_refusal};
use crate::{Field, Message, Needs, Remedy, Wishes};

const BRIN_MOST_PAGES: u64 = 131_072;

/// A system's settings for one request.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The system.
    pub system: System,
    /// The keys in one filter.
    pub keys: u64,
    /// The rate to keep. For an index that skips data, it is the share that a query for absent values reads.
    pub target: f64,
    /// How many values such a query has.
    pub values: u64,
    /// The settings.
    pub advice: Advice,
}

/// One way to set another system's filter.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "they are the manual's columns")]
pub struct SettingRow {
    pub role: &'static str,
    pub setting: String,
    pub bytes: Option<u64>,
    pub predicted_fpr: Option<f64>,
    pub is_bound: bool,
    pub share_read: Option<f64>,
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Whether it surely misses the rate that is wanted.
    #[serde(skip)]
    pub misses: bool,
    /// Why the system has no setting for this role.
    #[serde(skip)]
    pub failure: Option<String>,
}

impl Settings {
    /// The settings for these wishes. A limit of memory chooses the rate, if none was asked.
    pub fn new(system: System, wishes: &Wishes) -> Result<Self, Message> {
        let mut unused = wishes.clone();
        unused.values_per_query.take_if(|_| system.skipped_unit().is_some());
        unused.pages_per_range.take_if(|_| system == System::PostgresBrin);
        unused.ensure_no_index()?;
        if [wishes.values_per_query, wishes.pages_per_range].contains(&Some(0)) {
            return Err(say!(
                Field::ValuesPerQuery,
                " and ",
                Field::PagesPerRange,
                " must be at least 1"
            ));
        }
        if wishes.pages_per_range > Some(BRIN_MOST_PAGES) {
            return Err(say!(Field::PagesPerRange, format!(" must be at most {BRIN_MOST_PAGES}")));
        }
        or_refusal(wishes, |wishes| Self::attempt(system, wishes))
    }

    /// The settings for a rate, whether or not one of them reaches it.
    pub fn at(system: System, wishes: &Wishes, target: f64) -> Result<Self, Message> {
        let Needs { capacity: keys, abilities, .. } = wishes.needs(&[])?;
        let (values, pages) = (wishes.values_per_query.unwrap_or(1), wishes.pages_per_range);
        let advise = |fpr| {
            system.advise_with_pages(Want { keys, fpr, abilities }, pages.unwrap_or(BRIN_PAGES))
        };
        let mut advice = advise(target)?;
        if values > 1 {
            let each = -((-target).ln_1p() / values as f64).exp_m1();
            let each = text::rounded_up(0.99 * each, 3);
            advice = Advice { obvious: advice.obvious, ..advise(each)? };
        }
        Ok(Self { system, keys, target, values, advice })
    }

    /// The share of the data that a query reads, where each filter has this rate.
    pub fn share_read(&self, fpr: f64) -> Option<f64> {
        self.system.skipped_unit().map(|_| at_least_once(fpr, self.values as f64))
    }

    /// Each setting, the advised one first.
    pub fn rows(&self) -> Vec<SettingRow> {
        let row = |(role, setting): (&'static str, bloomlab::Result<Setting>)| match setting {
            Err(cause) => {
                SettingRow { role, failure: Some(cause.to_string()), ..Default::default() }
            }
            Ok(Setting { text, modelled, is_bound, .. }) => {
                let fpr = modelled.map(|(_, fpr)| fpr);
                let share_read = fpr.and_then(|fpr| self.share_read(fpr));
                SettingRow {
                    role,
                    setting: text,
                    bytes: modelled.map(|(bits, _)| bits.div_ceil(8)),
                    predicted_fpr: fpr,
                    is_bound,
                    share_read,
                    notes: if role == ADVISED { self.advice.notes.clone() } else { Vec::new() },
                    misses: share_read.or(fpr) > Some(self.target * 1.000_001) && !is_bound,
                    failure: None,
                }
            }
        };
        self.advice.by_role().into_iter().map(row).collect()
    }

    fn setting(&self, role: &str) -> Option<Setting> {
        self.advice.by_role().into_iter().find(|it| it.0 == role)?.1.ok()
    }

    fn attempt(system: System, wishes: &Wishes) -> Result<Self, Impasse> {
        let (needs, name) = (wishes.needs(&[])?, system.name());
        let lacking = system.abilities().lacking(needs.abilities);
        if lacking != Abilities::NONE {
            let cause = format!("a {name} filter cannot {}", text::list(&lacking.names()));
            return Err(Impasse {
                cause: cause.into(),
                proposals: vec![wishes.needing_only(system.abilities())],
            });
        }
        let most_bits = needs.max_bits.unwrap_or(u64::MAX);
        let fitting = |role, wishes: &Wishes, rate| {
            Self::at(system, wishes, rate).ok()?.setting(role).filter(|it| it.bits() <= most_bits)
        };
        let lowest = |role, highest| {
            let floor = (4.0 * hash_floor(needs.capacity as f64)).max(1e-15);
            lowest_that(highest, floor, |rate| fitting(role, wishes, rate).is_some())
        };
        let chosen = needs.fpr.or_else(|| lowest(ADVISED, needs.highest_fpr()));
        let mut settings = Self::at(system, wishes, chosen.unwrap_or(needs.highest_fpr()))?;
        if settings.setting(ADVISED).is_none_or(|it| it.bits() > most_bits) {
            let mut impasse =
                settings.obstacle(wishes, |it| fitting(ADVISED, it, settings.target).is_some());
            let usual = (settings.target < Target::DEFAULT_FPR).then_some(Target::DEFAULT_FPR);
            impasse
                .proposals
                .extend(lowest(ADVISED, HOPELESS_FPR).or(usual).map(|it| vec![Remedy::Fpr(it)]));
            return Err(impasse);
        }
        let is_too_large = |it: &Setting| it.modelled.is_some() && it.bits() > most_bits;
        if let Some(bits) =
            settings.advice.obvious.iter().find(|it| is_too_large(it)).map(Setting::bits)
        {
            let memory = text::bytes(bits as f64 / 8.0);
            settings.advice.obvious =
                Err(Error::Unreachable(format!("it takes {memory}, over the limit")));
        }
        let within_limit = |(role, setting): (&'static str, Setting)| match is_too_large(&setting) {
            true if needs.fpr.is_none() && role != DEFAULT => {
                Some((role, fitting(role, wishes, lowest(role, needs.highest_fpr())?)?))
            }
            true => None,
            false => Some((role, setting)),
        };
        settings.advice.others =
            settings.advice.others.into_iter().filter_map(within_limit).collect();
        Ok(settings)
    }

    /// Why the advised setting will not do, and what would help, short of a higher rate.
    fn obstacle(&self, wishes: &Wishes, works: impl Fn(&Wishes) -> bool) -> Impasse {
        let (name, rate) = (self.system.name(), text::round_rate(self.target));
        let goal = match self.values {
            1 => format!("a rate of {rate} or better"),
            values => format!(
                "reading only {rate} of the data in a query for {} values",
                text::count(values)
            ),
        };
        let (cause, memory) = match &self.advice.advised {
            Err(cause) => (format!("{name} has no setting for {goal}: {cause}"), None),
            Ok(setting) => {
                let bytes = text::rounded_up(setting.bits().div_ceil(8) as f64, 3);
                let remedy = vec![Remedy::MaxMemory(bytes as u64)];
                (format!("{name} takes {} for {goal}", text::bytes(bytes)), Some(remedy))
            }
        };
        let most_that_works = |asked: u64, remedy: &dyn Fn(u64) -> Vec<Remedy>| {
            let failing = least(1, asked, |count| !works(&wishes.with(&remedy(count))))?;
            (failing > 1).then(|| remedy(failing - 1))
        };
        let fewer_values =
            most_that_works(self.values, &|it| vec![Remedy::Count(Field::ValuesPerQuery, it)]);
        let keys_field = if wishes.capacity.is_some() { Field::Capacity } else { Field::Keys };
        let pages = wishes.pages_per_range.unwrap_or(BRIN_PAGES);
        // A column whose values are unique has proportionally fewer in fewer pages.
        let in_fewer_pages = |fewer| {
            let keys = (self.keys as f64 * fewer as f64 / pages as f64).ceil() as u64;
            vec![Remedy::Count(Field::PagesPerRange, fewer), Remedy::Count(keys_field, keys)]
        };
        // ClickHouse sizes each filter to its values, so fewer do not help.
        let has_units = self.system.skipped_unit().is_some()
            && self.system != System::ClickHouse
            && memory.is_none();
        let smaller_units = (self.system == System::PostgresBrin)
            .then(|| most_that_works(pages, &in_fewer_pages))
            .flatten()
            .or_else(|| {
                has_units.then(|| {
                    most_that_works(self.keys, &|keys| vec![Remedy::Count(keys_field, keys)])
                })?
            });
        let proposals = [memory, smaller_units, fewer_values].into_iter().flatten().collect();
        Impasse { cause: cause.into(), proposals }
    }
}
