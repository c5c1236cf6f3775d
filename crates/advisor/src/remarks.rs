//! What someone must be told along with an answer.

use bloomlab::Ability;
use bloomlab_core::text;

use crate::Needs;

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
    pub fn cautions(&self, cap: Option<u64>, highest_fpr: f64) -> Vec<String> {
        let (highest, mut lines) = (text::rate(highest_fpr), Vec::new());
        let keys = text::counted(self.capacity, "key");
        if let Some(cap) = cap {
            lines.push(format!(
                "It doubles as it fills, up to a cap of {}, where its rate is {highest}. Soon after that it refuses keys. --grow-to sets the cap, and each doubling that is reserved costs about a bit a key.",
                text::counted(cap, "key")
            ));
        } else if self.has(Ability::Expire) {
            lines.push(format!("It always holds the last {}, repeats included, and forgets older ones. That rate is its worst.", text::counted(self.capacity, "insert")));
        } else if self.has(Ability::Grow) {
            lines.push(format!("Past {keys} it takes more memory, and its rate rises towards {highest} but stays under it."));
        } else if self.has(Ability::Insert) || self.has(Ability::Merge) {
            lines.push(match self.capacity.saturating_sub(self.keys) {
                0 => format!("There is no room past {keys}; --capacity leaves some."),
                room => format!(
                    "There is room for {} more than today's {}.",
                    text::count(room),
                    text::counted(self.keys, "key")
                ),
            });
        }
        if self.has(Ability::Remove) {
            lines.push("Remove only keys that were inserted: removing a stranger that tests present cannot be detected.".into());
        }
        lines
    }
}
