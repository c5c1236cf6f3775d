//! The advisor's messages, in this command's flags.

use bloomlab::Abilities;
use bloomlab_advisor::{Field, Message, Remedy};

fn flag(field: Field) -> String {
    format!("--{}", field.name("-"))
}

pub fn worded(message: &Message) -> String {
    message.worded(flag, |remedy| match remedy.value() {
        _ if remedy == Remedy::Needs(Abilities::NONE) => format!("no {}", flag(remedy.field())),
        Some(value) => format!("{} {value}", flag(remedy.field())),
        None => flag(remedy.field()),
    })
}

pub fn refusal(message: Message) -> anyhow::Error {
    anyhow::Error::msg(worded(&message))
}
