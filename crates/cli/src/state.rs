//! How the keys in `dedup`'s state were read, so that later commands read theirs alike.

use bloomlab::{KeyType, Label};
use bloomlab_keys::{Column, KeyFormat, LineKeys};

/// The source of a state's keys when they are whole lines.
pub const LINES: &str = "";

/// What a state records of where in each record its keys are.
pub fn source(format: &KeyFormat) -> String {
    format.column.as_ref().map_or(LINES.into(), Column::name).trim().to_lowercase()
}

/// Which lines `dedup` takes as keys of this type, for a state with this label or for none.
///
/// With no state it compares bytes, as `uniq` does. A state is a filter that others ask, so its keys are
/// what a line is everywhere else.
pub fn line_keys(key_type: KeyType, state: Option<&Label>) -> LineKeys {
    match key_type {
        KeyType::Bytes if state.is_none_or(|it| it.predates_format_3) => LineKeys::Exact,
        KeyType::Bytes | KeyType::Caseless => LineKeys::Every,
        _ => LineKeys::Usual,
    }
}
