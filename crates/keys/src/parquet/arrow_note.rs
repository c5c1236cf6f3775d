//! What only Arrow's own note in a file says of its columns.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc;
use polars_arrow_format::ipc::planus::ReadAsRoot;

/// The fields whose Arrow types say more than Parquet's own, by the note that Arrow's writers leave.
pub fn hidden_types(about: &FileMetaData) -> Vec<ipc::Field> {
    fn says_more(field: &ipc::Field) -> bool {
        let is_own_note = |note: &ipc::KeyValue| note.key.as_deref() != Some("PARQUET:field_id");
        field.dictionary.is_some()
            || matches!(field.type_, Some(ipc::Type::Duration(_) | ipc::Type::FixedSizeList(_)))
            || field.custom_metadata.iter().flatten().any(is_own_note)
            || field.children.iter().flatten().any(says_more)
    }
    let fields = || {
        let note = about.key_value_metadata()?.iter().find(|it| it.key == "ARROW:schema")?;
        let framed = BASE64_STANDARD.decode(note.value.as_ref()?).ok()?;
        let message = framed.strip_prefix(&[0xff; 4]).unwrap_or(&framed).get(4..)?;
        match ipc::Message::try_from(ipc::MessageRef::read_as_root(message).ok()?).ok()?.header? {
            ipc::MessageHeader::Schema(schema) => schema.fields,
            _ => None,
        }
    };
    fields().into_iter().flatten().filter(says_more).collect()
}

/// Whether the integers of this column are lengths of time, in some unit.
pub fn is_duration(about: &FileMetaData, name: &str) -> bool {
    let is_it = |field: &ipc::Field| {
        field.name.as_deref() == Some(name) && matches!(field.type_, Some(ipc::Type::Duration(_)))
    };
    hidden_types(about).iter().any(is_it)
}
