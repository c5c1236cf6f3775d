//! One suite that every variant must pass. Each check rules out a way in which filters have failed
//! their users. All are seeded, and a check of an ability passes a variant that lacks it.
//!
//! ```no_run
//! let failures = bloomlab::conformance::run(bloomlab::catalog::find("cuckoo")?);
//! assert!(failures.is_empty(), "{failures:#?}");
//! # Ok::<(), bloomlab::Error>(())
//! ```

mod bytes;
mod keys;
mod probing;
mod rates;
mod sizing;

use probing::Outcome;

use crate::catalog::Entry;

/// One named check.
pub struct Check {
    /// What it establishes.
    pub name: &'static str,
    check: fn(&Entry) -> Outcome,
}

impl Check {
    /// Runs the check, and says what went wrong if anything did.
    pub fn run(&self, entry: &Entry) -> Result<(), String> {
        (self.check)(entry).map_err(|fault| format!("{}: {}: {fault}", entry.name(), self.name))
    }
}

macro_rules! checks {
    ($($module:ident::$check:ident),* $(,)?) => {
        &[$(Check { name: stringify!($check), check: $module::$check }),*]
    };
}

/// Every check.
pub const CHECKS: &[Check] = checks![
    sizing::sizing_meets_the_rate,
    sizing::sizing_keeps_to_a_budget,
    sizing::degenerate_requests_work_or_fail,
    sizing::huge_requests_are_sized_or_refused,
    rates::the_model_matches_the_contents,
    rates::strict_tiny_filters_keep_their_rate,
    rates::the_rate_ignores_size_seed_and_pattern,
    rates::the_implied_rate_follows_the_contents,
    rates::growth_keeps_the_rate,
    rates::a_full_filter_is_within_its_key_limit,
    keys::every_size_holds_its_keys,
    keys::every_width_holds_its_keys,
    keys::batches_equal_single_calls,
    keys::refusals_lose_nothing,
    keys::a_repeated_key_is_harmless,
    keys::a_window_holds_the_latest_and_keeps_its_rate,
    keys::any_inserts_fit_and_every_copy_is_kept,
    keys::inserts_say_what_was_new,
    keys::changes_agree_with_an_exact_multiset,
    keys::counts_are_never_low,
    bytes::saved_filters_load_whole,
    bytes::damage_is_an_error,
    bytes::forgeries_are_harmless,
    bytes::only_like_filters_combine,
];

/// Runs every check, and returns the failures.
pub fn run(entry: &Entry) -> Vec<String> {
    CHECKS.iter().filter_map(|check| check.run(entry).err()).collect()
}
