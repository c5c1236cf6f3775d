//! A Rust program that builds the pick from the user's own files.

use bloomlab::KeyHasher;
use bloomlab_advisor::Building;
use bloomlab_keys::{Column, Delimiter, KeyFile, KeyFormat, Quote};

fn delimiter(delimiter: Delimiter) -> String {
    match delimiter {
        Delimiter::Byte(byte) => format!("Delimiter::Byte(b'{}')", byte.escape_ascii()),
        Delimiter::Whitespace => "Delimiter::Whitespace".into(),
    }
}

fn column(column: &Column) -> String {
    match column {
        Column::Named(name, None) => format!("Column::Named({name:?}.into(), None)"),
        Column::Named(name, Some(given)) => {
            format!("Column::Named({name:?}.into(), Some({}))", delimiter(*given))
        }
        Column::Numbered(place, given) => {
            format!("Column::Numbered({place}, {})", delimiter(*given))
        }
        Column::From(place, given) => format!("Column::From({place}, {})", delimiter(*given)),
        Column::Several(fields) => {
            format!(
                "Column::Several(vec![{}])",
                Vec::from_iter(fields.iter().map(self::column)).join(", ")
            )
        }
    }
}

/// The fields that are not the default's.
fn fields(format: &KeyFormat) -> String {
    let fields = [
        Some(format!("key_type: \"{}\".parse()?", format.key_type)),
        (format.quote != Quote::Unstated).then(|| format!("quote: Quote::{:?}", format.quote)),
        format.escape.map(|it| format!("escape: Some(b'{}')", it.escape_ascii())),
        format.null.as_ref().map(|it| format!("null: Some({it:?}.into())")),
        format.encoding.map(|it| format!("encoding: Encoding::for_label(b{:?})", it.name())),
        format.column.as_ref().map(|it| format!("column: Some({})", column(it))),
        format.weight.as_ref().map(|it| format!("weight: Some({it:?}.into())")),
        format.container.map(|it| format!("container: Some(Container::{it:?})")),
        format.whole_line.then(|| "whole_line: true".into()),
        format.comment.as_ref().map(|it| format!("comment: Some({it:?}.into())")),
    ];
    fields.into_iter().flatten().map(|field| format!("        {field},\n")).collect()
}

pub fn reading(files: &[KeyFile], building: &Building, hasher: KeyHasher) -> String {
    let Building { design, fpr, capacity, .. } = building;
    let (paths, fields, hasher) = (
        Vec::from_iter(files.iter().map(|it| it.path.to_string_lossy())),
        fields(&files[0].format),
        Building::rust_hasher(hasher),
    );
    let (start, take, finish) = match building.streams {
        true => (
            format!("let mut filter = recipe.empty::<bloomlab::Written>({capacity})?;"),
            "bloomlab::Batched::insert_list(&mut filter, batch.keys())?;",
            "",
        ),
        false => (
            "let mut keys = recipe.gather();".into(),
            "keys.add(batch.keys())?;",
            "\n    let filter = recipe.build::<bloomlab::Written>(keys)?;",
        ),
    };
    format!(
        "use bloomlab::{{KeyHasher, Recipe, catalog::Target}};
use bloomlab_keys::*; // The crate bloomlab-keys reads files as the command does.

fn main() -> Result<(), Box<dyn std::error::Error>> {{
    let format = KeyFormat {{
{fields}        ..KeyFormat::default()
    }};
    let mut recipe = Recipe::new({design:?}, Target::Fpr({fpr:?}))?;
    (recipe.hasher, recipe.key_type) = ({hasher}, Some(format.key_type));
    {start}
    for path in {paths:?} {{
        let mut reader = KeyFile {{ path: path.into(), format: format.clone() }}.open()?;
        while let Some(batch) = reader.next_batch()? {{
            {take}
        }}
    }}{finish}
    Ok(filter.save(\"keys.bloom\")?)
}}"
    )
}
