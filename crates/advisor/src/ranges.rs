//! A range filter, or a plain filter that is asked for each value of the range.

use bloomlab::bloom::theory::at_least_once;
use bloomlab::catalog::{self, Entry, Target};
use bloomlab::compressed::GolombDesign;
use bloomlab::range::RangeDesign;
use bloomlab::{
    Abilities, Design, Error, KeyHasher, KeyType, RangeKeys, RangeLength, RangeRecipe, Request,
    Spec, text,
};
use serde::{Deserialize, Serialize};

use crate::building::range_building;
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
    /// The ways that meet the wishes, best first. With the keys themselves, the range filter's size is that
    /// of building it. Without, they are taken to be scattered, and timestamps to be whole seconds.
    pub fn ranked(
        entries: &[Entry],
        wishes: &Wishes,
        length: RangeLength,
        keys: Option<(&RangeKeys, KeyType)>,
    ) -> Result<Vec<Self>, Message> {
        wishes.ensure_no_index()?;
        let needs = wishes.needs(entries)?;
        let odd =
            [(wishes.shape.is_given(), Field::Levels), (needs.aim == Aim::Cost, Field::MissCost)];
        if let Some((_, field)) = odd.into_iter().find(|it| it.0) {
            return Err(say!(Field::Ranges, " does not go with ", field, "; leave out one"));
        }
        let range = Self::range(&needs, length, keys);
        let fpr = needs.fpr.or(range.as_ref().ok().map(|it| it.1));
        let plain = match length {
            RangeLength::Values(values) => Self::plain(entries, wishes, values, fpr),
            RangeLength::Time(_) => None,
        };
        let alone = |row, reason: String| vec![Self { reason, ..row }];
        let mut rows = match (range, plain) {
            (Ok((range, _)), Some(plain)) => weighed([range, plain], needs.aim).into(),
            (Ok((range, _)), None) if matches!(length, RangeLength::Time(_)) => {
                let size = if keys.is_none() {
                    " This size is for timestamps in whole seconds."
                } else {
                    ""
                };
                alone(
                    range,
                    format!("No plain filter can be asked for each moment of a range.{size}"),
                )
            }
            (Ok((range, _)), None) => alone(
                range,
                "No plain filter can keep this rate for so many values within the limits.".into(),
            ),
            (Err(cause), Some(plain)) => alone(
                plain,
                format!("A plain filter, asked for each value, is the only way: {cause}."),
            ),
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

    /// The range filter that meets the needs, with the rate that it promises, or why none does.
    fn range(
        needs: &Needs,
        length: RangeLength,
        keys: Option<(&RangeKeys, KeyType)>,
    ) -> bloomlab::Result<(Self, f64)> {
        if needs.abilities != Abilities::NONE {
            return Err(Error::Unreachable(
                "a range filter is built once, and can only be asked".into(),
            ));
        }
        let values = match length {
            RangeLength::Values(values) => values,
            RangeLength::Time(time) => time.as_secs().saturating_add(1),
        };
        let (count, budget) = (needs.capacity, needs.max_bits.unwrap_or(u64::MAX));
        let sized = |target: Target| match keys {
            None => RangeDesign::new(values, target.request(count)?)
                .map(|it| (it, it.bits(), it.predict(values))),
            Some((keys, key_type)) => {
                let built = RangeRecipe { length, target, hasher: KeyHasher::default() }
                    .build(keys, key_type)?;
                Ok((built.design(), built.bits(), built.implied_fpr()))
            }
        };
        let lowest =
            || sized(Target::BitsPerKey(budget as f64 / count as f64)).map_or(1.0, |it| it.0.fpr());
        let fpr = needs.fpr.unwrap_or_else(|| {
            text::rounded_up(lowest().max(needs.lowest_fpr()), 3).min(HIGHEST_USEFUL_FPR)
        });
        let (design, bits, predicted_fpr) = sized(Target::Fpr(fpr))?;
        if bits > budget {
            let (memory, rate) = (text::bytes(bits as f64 / 8.0), text::round_rate(fpr));
            return Err(Error::Unreachable(format!(
                "a range filter takes {memory} at a rate of {rate}"
            )));
        }
        // In memory, a Golomb set is the same table.
        let twin = catalog::find(GolombDesign::NAME)?
            .fit(&Spec::new(GolombDesign::NAME), Request::bits(count, bits)?)?;
        let (flags, python) = range_building(length, fpr);
        let row = Self {
            variant: RangeDesign::NAME.into(),
            design: design.to_string(),
            predicted_fpr,
            lookups: 1,
            time_ns: LOOKUPS_A_RANGE * Timings::committed().estimate(&*twin, count).miss_ns,
            flags,
            python,
            ..Self::sized(count, values, bits)
        };
        Ok((row, fpr))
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
        let rows = RangeRow::ranked(catalog::entries(), wishes, RangeLength::Values(length), None)
            .unwrap();
        assert!(rows.iter().all(|it| it.predicted_fpr <= wishes.fpr.unwrap_or(0.25)), "{rows:?}");
        assert!(rows.iter().all(|it| it.bytes <= wishes.max_bytes.unwrap_or(u64::MAX)), "{rows:?}");
        rows[0].variant == RangeDesign::NAME
    };
    assert!(!pick(&wishes, 1) && [32, 1 << 20, u64::MAX].iter().all(|&it| pick(&wishes, it)));
    assert!(!pick(&Wishes { abilities: [bloomlab::Ability::Insert].into(), ..wishes.clone() }, 32));
    assert!(!pick(&Wishes { aim: Some(Aim::Space), ..wishes.clone() }, 32));
    let within = |bytes, fpr| Wishes { max_bytes: Some(bytes), fpr, ..wishes.clone() };
    assert!(pick(&within(2_000_000, None), 32) && !pick(&within(1_600_000, Some(0.01)), 32));
    assert!(
        RangeRow::ranked(catalog::entries(), &within(100_000, None), RangeLength::Values(32), None)
            .is_err()
    );
}
