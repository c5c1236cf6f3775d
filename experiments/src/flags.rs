//! The advisor's messages, in this command's flags.

use bloomlab_advisor::{Field, Message, Remedy};

fn flag(field: Field) -> String {
    if field == Field::Variants { "--variant".into() } else { format!("--{}", field.name("-")) }
}

pub fn worded(message: &Message) -> String {
    message.worded(flag, |remedy| match (remedy, remedy.value()) {
        (Remedy::Without(field), _) => format!("no {}", flag(field)),
        (_, Some(value)) => format!("{} {value}", flag(remedy.field())),
        (_, None) => flag(remedy.field()),
    })
}

pub fn refusal(message: Message) -> anyhow::Error {
    anyhow::Error::msg(worded(&message))
}
