//! A range filter, or a plain filter that is asked for each value of the range.

use bloomlab::bloom::theory::at_least_once;
use bloomlab::catalog::{self, Entry, Target};
use bloomlab::compressed::GolombDesign;
use bloomlab::range::RangeDesign;
use bloomlab::{Abilities, Design, Request, Spec, text};
use serde::{Deserialize, Serialize};

use crate::candidates::balanced;
use crate::message::say;
use crate::{
    Aim, Answer, Building, Field, HIGHEST_USEFUL_FPR, Message, Needs, Repeats, Timings, Wishes,
};

/// Up to one range in four crosses the border of a block, and is looked up twice.
const LOOKUPS_A_RANGE: f64 = 1.25;

/// One way to answer for ranges of up to some length.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "they are the manual's columns")]
pub struct RangeRow {
    pub rank: usize,
    pub variant: String,
    pub design: String,
    pub n: u64,
    pub ranges: u64,
    pub bytes: u64,
    pub bits_per_key: f64,
    /// For an empty range of the longest length, as are the next two.
    pub predicted_fpr: f64,
    pub lookups: u64,
    pub time_ns: f64,
    /// Why it is the pick, in the first row.
    pub reason: String,
    /// The flags of `bloomlab build` that make it.
    pub flags: String,
    pub python: String,
}

impl RangeRow {
    /// The ways that meet the wishes, best first.
    pub fn ranked(entries: &[Entry], wishes: &Wishes, length: u64) -> Result<Vec<Self>, Message> {
        wishes.ensure_no_index()?;
        let needs = wishes.needs(entries)?;
        let odd =
            [(wishes.shape.is_given(), Field::Levels), (needs.aim == Aim::Cost, Field::MissCost)];
        if let Some((_, field)) = odd.into_iter().find(|it| it.0) {
            return Err(say!(Field::Ranges, " does not go with ", field, "; leave out one"));
        }
        let design = range_design(&needs, length);
        let fpr = needs.fpr.or(design.as_ref().ok().map(|it| it.fpr()));
        let plain = Self::plain(entries, wishes, length, fpr);
        let mut rows = match (design, plain) {
            (Ok(design), Some(plain)) => weighed([Self::range(design)?, plain], needs.aim).into(),
            (Ok(design), None) => {
                let reason =
                    "No plain filter can keep this rate for so many values within the limits.";
                vec![Self { reason: reason.into(), ..Self::range(design)? }]
            }
            (Err(cause), Some(plain)) => {
                let reason =
                    format!("A plain filter, asked for each value, is the only way: {cause}.");
                vec![Self { reason, ..plain }]
            }
            (Err(cause), None) => {
                let limit = if needs.abilities == Abilities::NONE {
                    Field::MaxMemory
                } else {
                    Field::Needs
                };
                let refusal = format!("{cause}, and no plain filter will do; lower ");
                return Err(say!(refusal, Field::Ranges, ", or leave out ", limit));
            }
        };
        rows.iter_mut().zip(1..).for_each(|(row, rank)| row.rank = rank);
        Ok(rows)
    }

    fn sized(n: u64, ranges: u64, bits: u64) -> Self {
        Self {
            n,
            ranges,
            bytes: bits.div_ceil(8),
            bits_per_key: bits as f64 / n as f64,
            ..Self::default()
        }
    }

    fn range(design: RangeDesign) -> bloomlab::Result<Self> {
        let (keys, length, fpr) = (design.keys(), design.length(), design.fpr());
        // In memory, a Golomb set is the same table.
        let request = Request::bits(keys, design.bits())?;
        let twin =
            catalog::find(GolombDesign::NAME)?.fit(&Spec::new(GolombDesign::NAME), request)?;
        let times = Timings::committed().estimate(&*twin, keys);
        Ok(Self {
            variant: RangeDesign::NAME.into(),
            design: design.to_string(),
            predicted_fpr: design.predict(length),
            lookups: 1,
            time_ns: LOOKUPS_A_RANGE * times.miss_ns,
            flags: format!("--ranges {length} --fpr {fpr:?}"),
            python: format!("bloomlab.Filter.from_keys(keys, fpr={fpr:?}, ranges={length})"),
            ..Self::sized(keys, length, design.bits())
        })
    }

    fn plain(entries: &[Entry], wishes: &Wishes, length: u64, fpr: Option<f64>) -> Option<Self> {
        let wishes = Wishes { fpr: fpr.map(|fpr| fpr / length as f64), ..wishes.clone() };
        let answer =
            Answer::new(entries, &wishes, &Repeats::default(), Timings::committed()).ok()?;
        let (pick, needs) = (answer.pick(), &answer.needs);
        let (building, predicted_fpr) = (
            Building::new(pick, needs, &Repeats::default()),
            at_least_once(pick.fpr, length as f64),
        );
        (fpr.is_some() || predicted_fpr <= HIGHEST_USEFUL_FPR).then(|| Self {
            variant: pick.variant().into(),
            predicted_fpr,
            lookups: length,
            time_ns: length as f64 * pick.times.miss_ns,
            flags: building.flags().join(" "),
            python: building.python(),
            design: building.design,
            ..Self::sized(needs.capacity, length, pick.bits)
        })
    }
}

/// The range filter that meets the needs, or why none does.
fn range_design(needs: &Needs, length: u64) -> Result<RangeDesign, String> {
    if needs.abilities != Abilities::NONE {
        return Err("a range filter is built once, and can only be asked".into());
    }
    let (keys, budget) = (needs.capacity, needs.max_bits.unwrap_or(u64::MAX));
    let at = |request: bloomlab::Result<Request>| RangeDesign::new(length, request?);
    let lowest = || {
        at(Request::bits(keys, budget))
            .map(|it| text::rounded_up(it.fpr().max(needs.lowest_fpr()), 3))
    };
    let fpr = needs.fpr.unwrap_or_else(|| lowest().unwrap_or(1.0).min(HIGHEST_USEFUL_FPR));
    let design = at(Target::Fpr(fpr).request(keys)).map_err(|cause| cause.to_string())?;
    if design.bits() > budget {
        let (memory, rate) = (text::bytes(design.bits() as f64 / 8.0), text::round_rate(fpr));
        return Err(format!("a range filter takes {memory} at a rate of {rate}"));
    }
    Ok(design)
}

/// The better of a range filter and a plain one first, with the reason.
fn weighed([range, plain]: [RangeRow; 2], aim: Aim) -> [RangeRow; 2] {
    let burden = |row: &RangeRow| match aim {
        Aim::Space | Aim::Wire => row.bytes as f64,
        Aim::Speed => row.time_ns,
        _ => balanced(row.time_ns, 8 * row.bytes),
    };
    let memory = text::change(plain.bytes as f64 / range.bytes as f64, "memory");
    let figures = format!("{memory}, and {}", text::change(plain.time_ns / range.time_ns, "time"));
    let (asked, plain_wins) =
        (text::counted(plain.lookups, "value"), burden(&plain) < burden(&range));
    let reason = match plain_wins {
        true => format!(
            "A plain filter, asked for {asked} in turn, does better than a range filter: {figures}."
        ),
        false => format!(
            "A range filter does better. A plain one, asked for {asked} in turn, takes {figures}."
        ),
    };
    let [first, second] = if plain_wins { [plain, range] } else { [range, plain] };
    [RangeRow { reason, ..first }, second]
}

#[test]
fn a_plain_filter_wins_only_short_ranges_and_what_a_range_filter_cannot_do() {
    let wishes = Wishes { keys: 1_000_000, ..Wishes::default() };
    let pick = |wishes: &Wishes, length| {
        let rows = RangeRow::ranked(catalog::entries(), wishes, length).unwrap();
        assert!(rows.iter().all(|it| it.predicted_fpr <= wishes.fpr.unwrap_or(0.25)), "{rows:?}");
        assert!(rows.iter().all(|it| it.bytes <= wishes.max_bytes.unwrap_or(u64::MAX)), "{rows:?}");
        rows[0].variant == RangeDesign::NAME
    };
    assert!(!pick(&wishes, 1) && [32, 1 << 20, u64::MAX].iter().all(|&it| pick(&wishes, it)));
    assert!(!pick(&Wishes { abilities: [bloomlab::Ability::Insert].into(), ..wishes.clone() }, 32));
    assert!(!pick(&Wishes { aim: Some(Aim::Space), ..wishes.clone() }, 32));
    let within = |bytes, fpr| Wishes { max_bytes: Some(bytes), fpr, ..wishes.clone() };
    assert!(pick(&within(2_000_000, None), 32) && !pick(&within(1_600_000, Some(0.01)), 32));
    assert!(RangeRow::ranked(catalog::entries(), &within(100_000, None), 32).is_err());
}
