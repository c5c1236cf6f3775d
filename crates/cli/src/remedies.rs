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
        Error::SketchTooSmall { .. } => "make one with a larger --differences, or with none",
        Error::WrongKeyType { held: KeyType::Fields, .. } => {
            "only the program that made it can spell its keys"
        }
        Error::WrongKeyType { .. } => "leave out --key-type",
        Error::WrongEncoding { key_type: KeyType::Hex, .. } => {
            "write each key as those bytes in hexadecimal, and give that file with --key-type hex"
        }
        Error::WrongEncoding { key_type, .. } => {
            return Some(format!("give --key-type {}", key_type.name()));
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
        Fault::WhichColumn(_) | Fault::UnknownColumn { .. } => "give one as --column",
        Fault::OddColumn(_) => "cast it to integers or text first, or give another --column",
        Fault::UndeclaredField => "give --column FIELD, or --whole-line if each line is a key",
        Fault::CompoundField => "name a field within it, as in --column user.id",
        Fault::UndeclaredTable => "give --column NAME, or --whole-line if each line is a key",
        Fault::AmbiguousMark => "if it is a text file, give --key-type text",
        Fault::Undecodable(_) => "copy it again if it was cut short, or name its real --encoding",
        Fault::Weighted => "give --weight-column 2, or --whole-line if each line is a key",
        Fault::Comment => "give --comment '#' to skip such lines, or --comment '' if they are rows",
        Fault::MixedSpacing => "give --delimiter whitespace",
        Fault::NoSuchColumn(_) => {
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
        Misspelling::Unwritable => return None,
        _ => (
            "mend it, or give --column NAME if it is a heading",
            "to take keys as typed, --key-type text",
        ),
    };
    let may_change = key_type == KeyTypeIs::Free && !other_type.is_empty();
    Some(if may_change { format!("{remedy}; or {other_type}") } else { remedy.into() })
}
