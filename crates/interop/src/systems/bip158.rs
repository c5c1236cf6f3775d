//! BIP 158's one setting.

use bloomlab_core::Error;

use super::advice::Advice;
use super::setting::{Recipe, Setting, Want};
use crate::bip158;

pub fn advise(want: Want) -> Advice {
    let fpr = 1.0 / bip158::M as f64;
    let text = format!("the basic filter, P=19 and M={}", bip158::M);
    let fixed = Setting {
        recipe: Some(Recipe::Bip158),
        ..Setting::new(text, (21.0524 * want.keys as f64 + 24.0) as u64, fpr)
    };
    let refusal = || Error::Unreachable(format!("BIP 158 has no knob, and its rate is {fpr:.3e}"));
    let notes = vec!["The rate is for each item queried: a wallet that watches w scripts falsely matches about w times as many blocks.".into()];
    Advice {
        advised: Some(fixed.clone()).filter(|it| it.meets(want)).ok_or_else(refusal),
        obvious: Ok(fixed),
        others: Vec::new(),
        notes,
    }
}
