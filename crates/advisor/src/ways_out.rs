//! A refusal, with only those remedies that were tried and gave an answer.

use crate::message::say;
use crate::{Message, Remedy, Wishes};

/// How many limits, one behind another, a remedy may have to lift.
const MOST_STEPS: u32 = 3;

/// Why a request has no answer, and the changes that would each remove that cause.
pub struct Impasse {
    pub cause: Message,
    pub proposals: Vec<Vec<Remedy>>,
}

impl<T: Into<Message>> From<T> for Impasse {
    fn from(cause: T) -> Self {
        Self { cause: cause.into(), proposals: Vec::new() }
    }
}

/// The answer that `attempt` gives, or else its cause and the nearest requests that it answers.
pub fn or_refusal<T>(
    wishes: &Wishes,
    attempt: impl Fn(&Wishes) -> Result<T, Impasse>,
) -> Result<T, Message> {
    attempt(wishes).map_err(|Impasse { cause, proposals }| {
        let ways = ways_out(wishes, proposals, &|wishes| attempt(wishes).err(), MOST_STEPS);
        match ways.is_empty() {
            true => cause,
            false => say!(
                cause,
                ". Ask again with ",
                Message::join(ways.into_iter().map(Into::into), "; or ")
            ),
        }
    })
}

/// The proposals that work as they are. If none does, each with what more it takes.
fn ways_out(
    wishes: &Wishes,
    proposals: Vec<Vec<Remedy>>,
    obstacle: &dyn Fn(&Wishes) -> Option<Impasse>,
    steps: u32,
) -> Vec<Vec<Remedy>> {
    let (mut ways, mut blocked) = (Vec::new(), Vec::new());
    for proposal in proposals.into_iter().filter(|it| !it.is_empty()) {
        match obstacle(&wishes.with(&proposal)) {
            None if !ways.contains(&proposal) => ways.push(proposal),
            Some(next) if steps > 1 => blocked.push((proposal, next.proposals)),
            _ => {}
        }
    }
    let completed = |(mut first, next): (Vec<Remedy>, _)| {
        let rest = ways_out(&wishes.with(&first), next, obstacle, steps - 1).into_iter().next()?;
        first.retain(|early| rest.iter().all(|late| late.field() != early.field()));
        Some([first, rest].concat())
    };
    if ways.is_empty() {
        ways.extend(blocked.into_iter().filter_map(completed));
        ways.dedup();
    }
    ways
}
