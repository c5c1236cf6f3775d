//! What someone must be told along with an answer.

use bloomlab::Ability;
use bloomlab::text;

use crate::message::say;
use crate::{Candidate, Field, Message, Needs, Repeats};

/// What is assumed where no keys were given to count.
pub const COUNTS_OF_ONE: &str =
    "The sizes of the variants that count assume that every count is 1.";

impl Needs {
    /// The calls that [`time_ns`](Self::time_ns) is the time of.
    pub fn timed_calls(&self) -> String {
        let lookup = if self.has(Ability::Count) { "a count" } else { "a lookup" };
        let changes = [(Ability::Insert, "an insert"), (Ability::Remove, "a removal")].into_iter();
        let changes = changes.filter(|it| self.is_timed(it.0)).map(|it| it.1);
        match Vec::from_iter([lookup].into_iter().chain(changes)) {
            calls if calls.len() > 1 => format!("the mean of {}", text::list(&calls)),
            _ => lookup.into(),
        }
    }
}

impl Candidate {
    /// What someone must know before relying on it.
    pub fn cautions(&self, needs: &Needs, repeats: &Repeats) -> Vec<Message> {
        let (entry, mut lines) = (&self.setting.entry, Vec::from_iter(self.room(needs)));
        let takes_keys = needs.has(Ability::Insert) || needs.has(Ability::Merge);
        if entry.copies_take_room() && takes_keys && !needs.has(Ability::Expire) {
            lines.push("A key that is inserted again takes room again.".into());
        } else if needs.has(Ability::Count) && !repeats.are_known {
            let sized_for =
                if entry.has_rough_counts() || entry.copies_take_room() { "1" } else { "up to 30" };
            lines.push(
                format!("Its size is for counts of {sized_for}. Larger ones take more.").into(),
            );
        }
        if needs.has(Ability::Remove) {
            lines.push("Remove only keys that were inserted.".into());
        }
        lines
    }

    /// How many keys it takes, if it takes any once built.
    fn room(&self, needs: &Needs) -> Option<Message> {
        if let Some(cap) = self.cap(needs) {
            let (fullest, memory) = (needs.fullest(), text::bytes(self.full_bits() as f64 / 8.0));
            let end =
                if cap < 1 << 40 { text::count(cap) } else { format!("about {:.0e}", cap as f64) };
            return Some(say!(
                format!(
                    "Grown to {}, it takes {memory}, at a rate of at most {}. ",
                    text::counted(fullest, "key"),
                    text::rate(self.fpr)
                ),
                format!("It must stop at {end}; "),
                Field::GrowTo,
                " sets how far it has to go."
            ));
        }
        if needs.has(Ability::Expire) {
            let last = text::counted(needs.capacity, "insert");
            return Some(format!("It always holds the last {last}, repeats included, and forgets older ones. That rate is its worst.").into());
        }
        let today = text::counted(needs.keys, "key");
        (needs.has(Ability::Insert) || needs.has(Ability::Merge)).then(|| {
            match needs.capacity.saturating_sub(needs.keys) {
                0 => say!(
                    format!("There is no room past {today}; "),
                    Field::Capacity,
                    " leaves some."
                ),
                room => {
                    format!("There is room for {} more than today's {today}.", text::count(room))
                        .into()
                }
            }
        })
    }
}
