//! The text of the page's fields, which are named as the command's flags are.

use std::collections::BTreeMap;
use std::fmt::Display;

use bloomlab::catalog::{self, Choice, Entry};
use bloomlab::number::parse_count_up_to;
use bloomlab::{Result, Spec};
use bloomlab_advisor::{Message, Part, Remedy};
use serde_json::{Value, json};

/// Causes, each with the field that it is to be shown beside.
#[derive(Default)]
pub struct Faults(pub Vec<Value>);

impl Faults {
    pub fn of(field: &str, cause: impl Display) -> Self {
        Self(vec![json!({ "field": field, "message": cause.to_string() })])
    }

    /// A refusal of the advisor's. It belongs to the first field that it names, or else to `field`.
    pub fn advising(field: &str, refusal: &Message) -> Self {
        let field = refusal.field().map_or(field.into(), |named| named.name("-"));
        Self(vec![json!({ "field": field, "message": in_fields(refusal) })])
    }
}

/// A message as the page takes it: text, fields to name by their labels, and values to offer for them.
pub fn in_fields(message: &Message) -> Value {
    let change = |&remedy: &Remedy| {
        let switch = if remedy == Remedy::RoughCounts { "on" } else { "" };
        (remedy.field().name("-"), remedy.value().unwrap_or(switch.into()))
    };
    let piece = |part: &Part| match *part {
        Part::Text(ref text) => json!(text),
        Part::Field(field) => json!({ "field": field.name("-") }),
        Part::Remedies(ref all) => json!({ "changes": Vec::from_iter(all.iter().map(change)) }),
    };
    message.0.iter().map(piece).collect()
}

/// Reading goes on past a fault, so that every field's is shown at once.
pub struct Inputs {
    fields: BTreeMap<String, String>,
    faults: Faults,
}

impl Inputs {
    pub fn new(fields: &str) -> serde_json::Result<Self> {
        Ok(Self { fields: serde_json::from_str(fields)?, faults: Faults::default() })
    }

    pub fn text(&self, field: &str) -> &str {
        self.fields.get(field).map_or("", |text| text.trim())
    }

    pub fn blame(&mut self, field: &str, cause: impl Display) {
        self.faults.0.extend(Faults::of(field, cause).0);
    }

    pub fn optional<T>(&mut self, field: &str, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
        let parsed = Some(self.text(field)).filter(|text| !text.is_empty()).map(parse)?;
        parsed.map_err(|cause| self.blame(field, cause)).ok()
    }

    /// The value means nothing unless [`check`](Self::check) passes.
    pub fn required<T: Default>(
        &mut self,
        field: &str,
        example: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> T {
        if self.text(field).is_empty() {
            self.blame(field, format!("this is needed; write it like {example}"));
        }
        self.optional(field, parse).unwrap_or_default()
    }

    pub fn list<T>(&mut self, field: &str, parse: impl Fn(&str) -> Result<T>) -> Vec<T> {
        self.optional(field, |text| text.split(',').map(&parse).collect()).unwrap_or_default()
    }

    /// A variant, with the parameters that fields such as `standard.k` fix.
    pub fn choice(&mut self, entry: &Entry) -> Choice {
        let mut choice = Choice::from(entry);
        for name in entry.parameters() {
            let fix = |value: &str| {
                let spec: Spec = choice.spec.clone().with(name, value);
                Choice::among(catalog::entries(), spec)
            };
            choice = self.optional(&format!("{}.{name}", entry.name()), fix).unwrap_or(choice);
        }
        choice
    }

    pub fn check(&mut self) -> Result<(), Faults> {
        if self.faults.0.is_empty() { Ok(()) } else { Err(std::mem::take(&mut self.faults)) }
    }
}

pub fn up_to(most: u64) -> impl Fn(&str) -> Result<u64> {
    move |text| parse_count_up_to(text, most)
}
