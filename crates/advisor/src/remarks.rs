//! What someone must be told along with an answer.

use bloomlab::Ability;
use bloomlab::text;

use crate::message::say;
use crate::{Field, Message, Needs};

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

    /// The limits of a design that meets these needs, given its [`cap`](crate::Candidate::cap) and its
    /// rate when fullest.
    pub fn cautions(&self, cap: Option<u64>, highest_fpr: f64) -> Vec<Message> {
        let (highest, mut lines) = (text::rate(highest_fpr), Vec::new());
        let keys = text::counted(self.capacity, "key");
        if let Some(cap) = cap {
            let cap = text::counted(cap, "key");
            lines.push(say!(
                format!("It doubles as it fills, up to a cap of {cap}, where its rate is {highest}. Soon after that it refuses keys. "),
                Field::GrowTo,
                " sets the cap, and each doubling that is reserved costs about a bit a key."
            ));
        } else if self.has(Ability::Expire) {
            let last = text::counted(self.capacity, "insert");
            lines.push(say!(format!("It always holds the last {last}, repeats included, and forgets older ones. That rate is its worst.")));
        } else if self.has(Ability::Grow) {
            lines.push(say!(format!("Past {keys} it takes more memory, and its rate rises towards {highest} but stays under it.")));
        } else if self.has(Ability::Insert) || self.has(Ability::Merge) {
            let today = text::counted(self.keys, "key");
            lines.push(match self.capacity.saturating_sub(self.keys) {
                0 => say!(
                    format!("There is no room past {keys}; "),
                    Field::Capacity,
                    " leaves some."
                ),
                room => {
                    format!("There is room for {} more than today's {today}.", text::count(room))
                        .into()
                }
            });
        }
        if self.has(Ability::Remove) {
            lines.push("Remove only keys that were inserted: removing a stranger that tests present cannot be detected.".into());
        }
        lines
    }
}
