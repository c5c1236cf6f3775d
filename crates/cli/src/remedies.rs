//! The flag or the step that mends an error. The libraries say what is wrong, but know no flags.

use bloomlab::{Ability, Error, KeyType, Misspelling};
use bloomlab_keys::Fault;

/// Whether another `--key-type` may be advised. A saved filter would deny its keys under one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyTypeIs {
    Free,
    Fixed,
}

pub fn for_error(error: &anyhow::Error, key_type: KeyTypeIs) -> Option<String> {
    match error.downcast_ref::<bloomlab_keys::Error>() {
        Some(error) if key_type == KeyTypeIs::Fixed && matches!(error.fault, Fault::Misspelt(_)) && error.excerpt.as_ref().is_some_and(|it| it.contains("..")) => {
            Some("only a filter that was built with --ranges takes LOW..HIGH, so ask this one for each value".into())
        }
        Some(error) => for_key_file(&error.fault, key_type),
        None => for_filter(error.downcast_ref()?),
    }
}

fn for_filter(error: &Error) -> Option<String> {
    let remedy = match error {
        Error::NotAFilter => "if it is another system's, give --from",
        Error::Full(_) | Error::Overfull(_) => {
            "nothing was saved. Build it again from all its keys, with no --capacity or a larger one, \
             or as --variant scalable, which grows"
        }
        Error::Unable { ability: Ability::Insert, .. } => "build it again from all its keys",
        Error::Unable { ability: Ability::Remove, .. } => {
            "build it again without them, or as --variant cuckoo, which can"
        }
        Error::Unable { ability: Ability::Count, .. } => {
            "build one with --variant cuckoo or spectral"
        }
        Error::WindowCapacity { is_needed: true } => "give --capacity",
        Error::WindowCapacity { is_needed: false } => "leave out --capacity",
        Error::InBothLists(_) => "take it out of one list",
        Error::SizesItself => "leave out --variant",
        Error::SharedHash => "give files and not a pipe, or another --seed",
        Error::SketchTooSmall { .. } => "make one with a larger --differences, or with none",
        Error::IsARangeFilter => "name a new file as --state",
        Error::ReversedRange => "put the low end first",
        Error::RangeLength(KeyType::Int) => "give --ranges in the keys' own unit, as in 3600",
        Error::RangeLength(_) => "give one, as in --ranges 1h",
        Error::Misspelt(Misspelling::NotATimestamp) => {
            "write each end of a range with its time of day, or give --column NAME if it is a heading"
        }
        Error::Unordered(_) => "give one --column, with --key-type int, date or timestamp",
        Error::Misspelt(Misspelling::TimeOutOfRange) => "leave that row out",
        Error::Misspelt(_) => "write a key or LOW..HIGH, or give --column NAME if it is a heading",
        Error::IsASketch => "compare it with keys by bloomlab diff",
        Error::IsAState => "to forget keys, start a new state, or use --window",
        Error::NotAState => {
            "name a new file as --state. If an earlier release of dedup made this one, give its --fpr and any --capacity or --window once"
        }
        Error::WrongKeyType { held: KeyType::Fields, .. } => {
            "give --column for each field of its tuples"
        }
        Error::WrongKeyType { .. } => "leave out --key-type",
        Error::WrongEncoding { key_type: KeyType::Hex, .. } => {
            "write each key as those bytes in hexadecimal, and give that file with --key-type hex"
        }
        Error::WrongEncoding { key_type, .. } => {
            return Some(format!("give --key-type {key_type}"));
        }
        _ => return None,
    };
    Some(remedy.into())
}

fn for_key_file(fault: &Fault, key_type: KeyTypeIs) -> Option<String> {
    let remedy = match fault {
        Fault::Misspelt(misspelling) => return for_key(*misspelling, key_type),
        Fault::Compressed { unpacker, .. } => {
            return Some(format!("pipe it through {unpacker}, and give - as the file"));
        }
        Fault::UndeclaredParquet => "give --input-format parquet",
        Fault::UndeclaredJson => "give --input-format jsonl",
        Fault::WhichColumn(_) => "give one as --column",
        Fault::NoSuchColumn { name, .. } | Fault::NoHeader { name, .. } if name.contains(',') => {
            let flags = name.split(',').flat_map(|name| ["--column".into(), name.trim().into()]);
            let flags = crate::terminal::shell_command(&Vec::from_iter(flags)).ok()?;
            return Some(format!("for one key of several columns, give {flags}"));
        }
        Fault::OtherFields { key_type, .. } => {
            return Some(match key_type.fields().count() {
                1 => "give one --column, or build a filter for these".into(),
                fields => format!("give --column {fields} times, once for each field"),
            });
        }
        Fault::WholeFloat if key_type == KeyTypeIs::Free => {
            "give --key-type int for ids, decimal for other numbers, or text to keep it as written. For several \
             columns, give a type for each, as in text,int"
        }
        Fault::WholeFloat => {
            "the saved keys are strings. If they were written like 7, save this column as integers, or make a new \
             filter, state or sketch with --key-type int. If like 7.0, say so by giving their --key-type, such as text"
        }
        Fault::HeaderOrRow => "give the table's --delimiter",
        Fault::AmbiguousQuote(_) => {
            "give --quote none if cells are never quoted, or --quote '\"' if they are"
        }
        Fault::EscapedQuote => {
            "give --escape '\\' if it escapes the quote, or --quote none if cells are never quoted"
        }
        Fault::StrayQuote(_) | Fault::OpenQuote(_) => {
            "give --quote none if cells are never quoted, or --escape '\\' if a backslash stands before a quote \
             within one. Otherwise put the whole cell in quotes, and double those inside it"
        }
        Fault::LikeNull => "give --null '\\N' if it is one, or --null '' if it is a key",
        Fault::SplitRow => "give --whole-line to carry on so, or start a new --state",
        Fault::OtherQuoting => {
            "give the key's --column, with --escape or --delimiter; or --whole-line to compare lines"
        }
        Fault::OpenRow(_) => "give --whole-line if quotes are plain characters",
        Fault::OddColumn(_) => "cast it to integers or text first, or give another --column",
        Fault::UndeclaredField => "give --column FIELD, or --whole-line if each line is a key",
        Fault::CompoundField => "name a field within it, as in --column user.id",
        Fault::UndeclaredTable => "give --column NAME, or --whole-line if each line is a key",
        Fault::AmbiguousMark => "if it is a text file, give --key-type text",
        Fault::Undecodable(_) => "copy it again if it was cut short, or name its real --encoding",
        Fault::Weighted => {
            "give --weight-column 2, or --column 1 --delimiter : to leave the counts out, or --whole-line if each line is a key"
        }
        Fault::Comment => "give --comment '#' to skip such lines, or --comment '' if they are rows",
        Fault::MixedSpacing => "give --delimiter whitespace",
        Fault::NoSuchColumn { .. } => "check the name",
        Fault::NoHeader { .. } => {
            "check the name, or give --delimiter if it is not a comma, semicolon or tab"
        }
        Fault::EmptyColumn => "check --column and --delimiter",
        _ => fault.remedy()?,
    };
    Some(remedy.into())
}

fn for_key(misspelling: Misspelling, key_type: KeyTypeIs) -> Option<String> {
    let (remedy, other_type) = match misspelling {
        Misspelling::Nul => {
            ("for UTF-16, give --encoding utf-16le", "for binary keys, --key-type bytes")
        }
        Misspelling::NotUtf8 => (
            "name its encoding, as in --encoding windows-1252",
            "for binary keys, --key-type bytes",
        ),
        Misspelling::UuidAsHex => ("give --key-type uuid", ""),
        Misspelling::LostDigits => ("export the column again, as integers or as text", ""),
        Misspelling::NotAnInteger => (
            "mend it, or give --column NAME if it is a heading",
            "for any number, --key-type decimal; or to take keys as typed, --key-type text",
        ),
        Misspelling::NotADate | Misspelling::NotATimestamp => (
            "write it so, or give --column NAME if it is a heading",
            "give the keys' own --key-type, such as date, timestamp or int",
        ),
        Misspelling::Unwritable => return None,
        _ => (
            "mend it, or give --column NAME if it is a heading",
            "to take keys as typed, --key-type text",
        ),
    };
    let may_change = key_type == KeyTypeIs::Free && !other_type.is_empty();
    Some(if may_change { format!("{remedy}; or {other_type}") } else { remedy.into() })
}
