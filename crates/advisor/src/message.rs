//! What the advisor has to say, with the parts of a request as values. Each interface names those itself.

use bloomlab::{Abilities, text};

/// A part of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is a field of `Wishes`")]
pub enum Field {
    Keys,
    Fpr,
    MaxMemory,
    Needs,
    Capacity,
    GrowTo,
    RoughCounts,
    MissCost,
    Optimize,
    Variants,
    Levels,
    SizeRatio,
    LevelKeys,
    ValuesPerQuery,
    PagesPerRange,
    Ranges,
}

impl Field {
    /// Its name, with `joint` between the words.
    pub fn name(self, joint: &str) -> String {
        let words: &[&str] = match self {
            Self::Keys => &["n"],
            Self::Fpr => &["fpr"],
            Self::MaxMemory => &["max", "memory"],
            Self::Needs => &["needs"],
            Self::Capacity => &["capacity"],
            Self::GrowTo => &["grow", "to"],
            Self::RoughCounts => &["rough", "counts"],
            Self::MissCost => &["miss", "cost"],
            Self::Optimize => &["optimize"],
            Self::Variants => &["variants"],
            Self::Levels => &["levels"],
            Self::SizeRatio => &["size", "ratio"],
            Self::LevelKeys => &["level", "keys"],
            Self::ValuesPerQuery => &["values", "per", "query"],
            Self::PagesPerRange => &["pages", "per", "range"],
            Self::Ranges => &["ranges"],
        };
        words.join(joint)
    }
}

/// A new value for one field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    /// This rate.
    Fpr(f64),
    /// So many bytes.
    MaxMemory(u64),
    /// Just these abilities, of which there are some.
    Needs(Abilities),
    /// Counts to a power of two will do.
    RoughCounts,
    /// This number, for a field that is one.
    Count(Field, u64),
    /// The field left out.
    Without(Field),
}

impl Remedy {
    /// The field that it sets.
    pub fn field(self) -> Field {
        match self {
            Self::Fpr(_) => Field::Fpr,
            Self::MaxMemory(_) => Field::MaxMemory,
            Self::Needs(_) => Field::Needs,
            Self::RoughCounts => Field::RoughCounts,
            Self::Count(field, _) | Self::Without(field) => field,
        }
    }

    /// Its value as people type it, unless it is a switch or is left out.
    pub fn value(self) -> Option<String> {
        match self {
            Self::Fpr(fpr) => Some(text::round_rate(fpr)),
            Self::MaxMemory(bytes) => Some(text::bytes(bytes as f64).replace(' ', "")),
            Self::Needs(abilities) => Some(abilities.names().join(",")),
            Self::Count(_, count) => Some(count.to_string()),
            Self::RoughCounts | Self::Without(_) => None,
        }
    }
}

/// A piece of a [`Message`].
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Words that are the same everywhere.
    Text(String),
    /// A field that is spoken of.
    Field(Field),
    /// Changes that are advised together.
    Remedies(Vec<Remedy>),
}

/// A refusal, a reason or a caution. It has no `Display`, so that none is shown before it is worded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message(pub Vec<Part>);

/// Joins text, fields, remedies and other messages.
macro_rules! say {
    ($($piece:expr),+ $(,)?) => {
        $crate::message::Message([$($crate::message::Message::from($piece).0),+].concat())
    };
}

pub(crate) use say;

impl Message {
    /// The message, with an interface's own names for the fields and remedies.
    pub fn worded(
        &self,
        field: impl Fn(Field) -> String,
        remedy: impl Fn(Remedy) -> String,
    ) -> String {
        let word = |part: &Part| match *part {
            Part::Text(ref text) => text.clone(),
            Part::Field(it) => field(it),
            Part::Remedies(ref all) => {
                text::list(&Vec::from_iter(all.iter().copied().map(&remedy)))
            }
        };
        self.0.iter().map(word).collect()
    }

    /// The first field that it speaks of or would change.
    pub fn field(&self) -> Option<Field> {
        self.0.iter().find_map(|part| match *part {
            Part::Text(_) => None,
            Part::Field(field) => Some(field),
            Part::Remedies(ref all) => all.first().map(|it| it.field()),
        })
    }

    /// The sets of changes that it advises. Any one set will do.
    pub fn remedies(&self) -> impl Iterator<Item = &[Remedy]> {
        self.0
            .iter()
            .filter_map(|part| if let Part::Remedies(all) = part { Some(&all[..]) } else { None })
    }

    pub(crate) fn join(messages: impl IntoIterator<Item = Self>, joint: &str) -> Self {
        messages.into_iter().reduce(|so_far, next| say!(so_far, joint, next)).unwrap_or_default()
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<bloomlab::Error> for Message {
    fn from(error: bloomlab::Error) -> Self {
        error.to_string().into()
    }
}

impl From<Field> for Message {
    fn from(field: Field) -> Self {
        Self(vec![Part::Field(field)])
    }
}

impl From<Vec<Remedy>> for Message {
    fn from(remedies: Vec<Remedy>) -> Self {
        Self(vec![Part::Remedies(remedies)])
    }
}
