//! Which variants have what is needed, and are worth offering for it.

use bloomlab::catalog::{Choice, Entry, Purpose};
use bloomlab::{Ability, Spec, text};

use crate::message::say;
use crate::{Aim, Field, Message, Needs, Repeats, Wishes};

/// The parameter by which a design reserves growth that its variant does not have without limit.
const DOUBLINGS: &str = "doublings";

pub fn doublings_in(spec: &Spec) -> Option<u32> {
    spec.count(DOUBLINGS, 0..=63).ok().flatten()
}

/// The choice as it must be set to have the abilities, or what it lacks.
pub fn able(choice: &Choice, needs: &Needs) -> Result<Choice, Message> {
    let (mut abilities, mut spec) = (choice.entry.abilities(), choice.spec.clone());
    if let Some(most) = needs.grow_to.filter(|_| choice.entry.parameters().contains(&DOUBLINGS)) {
        let needed =
            most.div_ceil(needs.capacity).checked_next_power_of_two().map_or(64, u64::ilog2);
        let doublings = doublings_in(&spec).unwrap_or(needed);
        if doublings >= needed {
            (abilities, spec) = (abilities.with(Ability::Grow), spec.with(DOUBLINGS, doublings));
        }
    }
    let missing = abilities.lacking(needs.abilities).names();
    if !missing.is_empty() {
        return Err(say!("lacks ", text::list(&missing)));
    }
    if abilities.has(Ability::Expire) && !needs.has(Ability::Expire) {
        return Err("forgets old keys".into());
    }
    if needs.has(Ability::Count) && choice.entry.has_rough_counts() && !needs.rough_counts {
        return Err(say!("counts only to a power of two, which ", Field::RoughCounts, " allows"));
    }
    Ok(Choice { entry: choice.entry.clone(), spec })
}

/// Why a variant that has the abilities would still be a poor offer.
fn reservation(entry: &Entry, needs: &Needs, repeats: &Repeats) -> Option<Message> {
    if needs.has(Ability::Count) && entry.copies_take_room() && !repeats.are_known {
        return Some(
            "takes room for each copy of a key, so it cannot be sized without the keys".into(),
        );
    }
    let unwanted = match entry.purpose()? {
        Purpose::Ability(ability) if !needs.has(ability) => format!("the ability to {ability}"),
        Purpose::Wire if needs.aim != Aim::Wire => "a small size on the wire".into(),
        Purpose::Exclusion => "denying known non-members".into(),
        _ => return None,
    };
    Some(format!("is for {unwanted}, which was not asked for").into())
}

/// The variants to size, and the others with their reasons. One that was named is always sized.
pub fn serving(
    entries: &[Entry],
    wishes: &Wishes,
    needs: &Needs,
    repeats: &Repeats,
) -> (Vec<Choice>, Vec<(Choice, Message)>) {
    let choices = wishes.choices(entries);
    let reserved = |choice: &Choice| reservation(&choice.entry, needs, repeats);
    let is_particular = wishes.variants.is_empty()
        && choices.iter().any(|it| able(it, needs).is_ok() && reserved(it).is_none());
    let (mut serving, mut dropped) = (Vec::new(), Vec::new());
    for choice in choices {
        match able(&choice, needs).err().or_else(|| reserved(&choice).filter(|_| is_particular)) {
            None => serving.push(choice),
            Some(reason) => dropped.push((choice, reason)),
        }
    }
    (serving, dropped)
}
