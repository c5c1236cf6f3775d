//! A value is one key from every kind of file, or is refused.

use std::sync::Arc;

use parquet::data_type::{
    ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::writer::SerializedFileWriter;

use super::*;

/// A Parquet file of one column, `id`, whose type is written as in a schema.
pub fn column<T: DataType>(kind: &str, cells: &[Option<T::T>]) -> Vec<u8> {
    let (physical, logical) = kind.split_once(' ').unwrap_or((kind, ""));
    let schema = format!("message rows {{ optional {physical} id {logical}; }}");
    let schema = Arc::new(parquet::schema::parser::parse_message_type(&schema).unwrap());
    let properties =
        parquet::file::properties::WriterProperties::builder().set_dictionary_enabled(false);
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build())).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let levels = Vec::from_iter(cells.iter().map(|it| i16::from(it.is_some())));
    let values = Vec::from_iter(cells.iter().flatten().cloned());
    column.typed::<T>().write_batch(&values, Some(&levels), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

pub fn strings(cells: &[&str]) -> Vec<u8> {
    column::<ByteArrayType>(
        "binary (STRING)",
        &Vec::from_iter(cells.iter().map(|&it| Some(it.into()))),
    )
}

/// The ids 7 and 42 with a gap between, as pandas saves them.
fn with_gaps() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ids", "7\n42\n");
    sandbox.write(
        "gap.parquet",
        column::<DoubleType>("double", &[Some(7.0), None, Some(f64::NAN), Some(42.0)]),
    );
    sandbox.write("gap.csv", "n,id\n0,7.0\n1,\n2,42.0\n");
    sandbox.write("gap.jsonl", "{\"id\":7.0}\n{\"id\":null}\n{\"id\":42.0}\n");
    sandbox
}

#[test]
fn ids_that_have_been_through_floating_point_are_integers_or_refused() {
    let sandbox = with_gaps();
    sandbox.run("build gap.parquet -o own");
    sandbox.run("build ids --key-type int -o ints");
    sandbox.run("build ids -o text");
    sandbox.run("sketch ids -o sketch");
    sandbox.write("day.jsonl", "{\"id\":7}\n");
    sandbox.run("dedup day.jsonl --column id --state state");
    assert_eq!(sandbox.bytes("own"), sandbox.bytes("ints"));
    for file in ["gap.parquet", "gap.csv", "gap.jsonl"].map(|it| format!("{it} --column id")) {
        assert_eq!(sandbox.present("ints", &file), 2);
        for job in ["query text", "add text", "diff sketch", "dedup --state state -o out"] {
            sandbox.refuses(&format!("{job} {file}"), "whole number in floating point");
        }
        sandbox.run(&format!("build {file} --key-type text -o written"));
        assert_eq!(sandbox.run(&format!("query written {file} --key-type text")).0, "7.0\n42.0\n");
    }
    sandbox.refuses("build gap.csv --column id -o f", "--key-type int");
    sandbox.write("long.csv", "id\n1.2345678901234568e+18\n");
    sandbox.refuses("query text long.csv --column id", "floating point");
    sandbox.write("cents.parquet", column::<Int64Type>("int64 (DECIMAL(9,2))", &[Some(700)]));
    sandbox.refuses("query text cents.parquet", "floating point");
    sandbox.write("day.parquet", column::<Int64Type>("int64", &[Some(7)]));
    sandbox.run("dedup day.parquet --state typed -o 1.parquet");
    assert!(sandbox.run("dedup gap.parquet --state typed -o 2.parquet").1.contains("dropped 1"));
}

#[test]
fn fractions_are_keys_by_their_value() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "cents.parquet",
        column::<Int64Type>("int64 (DECIMAL(9,2))", &[Some(1_250), Some(700)]),
    );
    sandbox.write(
        "floats.parquet",
        column::<DoubleType>("double", &[Some(12.5), Some(7.0), Some(12.5)]),
    );
    sandbox.write("lines", "12.50\n7\n1.25\n");
    sandbox.run("build cents.parquet -o f --fpr 1e-9");
    assert_eq!([sandbox.present("f", "floats.parquet"), sandbox.present("f", "lines")], [3, 2]);
    sandbox.refuses("build floats.parquet -o g", "--key-type decimal");
    sandbox.run("build floats.parquet -o g --fpr 1e-9 --key-type decimal");
    assert_eq!(sandbox.bytes("f"), sandbox.bytes("g"));
    assert!(sandbox.run("dedup floats.parquet -o out.parquet").1.contains("Kept 2 rows"));
}

#[test]
fn the_empty_string_is_a_key_wherever_it_is_not_null() {
    let sandbox = Sandbox::new();
    sandbox.write("t.parquet", strings(&["a", "", "c\0"]));
    sandbox.write("t.jsonl", "{\"id\":\"a\"}\n{\"id\":\"\"}\n{}\n{\"id\":\"c\\u0000\"}\n");
    for file in ["t.parquet", "t.jsonl"] {
        sandbox.run(&format!("build {file} --column id -o f"));
        let expected = bloomlab::StandardBloom::from_keys(["a", "", "c\0"], 0.01).unwrap();
        assert_eq!(sandbox.bytes("f"), expected.to_bytes());
    }
}

#[test]
fn sparks_old_timestamps_are_the_new_ones() {
    let sandbox = Sandbox::new();
    let time = Int96::from(vec![250_000_000, 0, 2_440_589]);
    sandbox.write("old.parquet", column::<Int96Type>("int96", &[Some(time)]));
    sandbox.write(
        "new.parquet",
        column::<Int64Type>("int64 (TIMESTAMP(MILLIS,true))", &[Some(86_400_250)]),
    );
    sandbox.run("build new.parquet -o f --fpr 1e-9");
    assert_eq!(sandbox.run("query f old.parquet").0, "1970-01-02 00:00:00.250\n");
}

#[test]
fn a_dictionary_at_offset_zero_is_none() {
    let (sandbox, whole) = (Sandbox::new(), strings(&["a", "b", "a"]));
    sandbox.write("t.parquet", &whole);
    let file = fs::File::open(sandbox.path("t.parquet")).unwrap();
    let mut about = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap().into_builder();
    let mut group = about.take_row_groups().remove(0).into_builder();
    let chunk = group.take_columns().remove(0).into_builder().set_dictionary_page_offset(Some(0));
    let about =
        about.add_row_group(group.add_column_metadata(chunk.build().unwrap()).build().unwrap());
    let mut odd = whole[..whole.len() - 4].to_vec();
    ParquetMetaDataWriter::new(&mut odd, &about.build()).finish().unwrap();
    sandbox.write("odd.parquet", odd);
    assert!(sandbox.run("dedup odd.parquet -o out.parquet").1.contains("Kept 2 rows"));
}

#[test]
fn a_logical_type_of_a_later_release_is_read_as_it_is_stored() {
    let sandbox = Sandbox::new();
    let cell = Some(vec![0, 0x3c].into());
    let mut bytes = column::<FixedLenByteArrayType>("fixed_len_byte_array(2) (FLOAT16)", &[cell]);
    sandbox.write("half.parquet", &bytes);
    sandbox.run("build half.parquet -o f");
    assert_eq!(sandbox.run("query f half.parquet").0, "1\n");

    // Float16 is member 15 of the union of logical types. This makes it member 50, which is a byte longer.
    let place = bytes.windows(3).rposition(|it| it == [0xfc, 0, 0]).unwrap();
    bytes.splice(place..=place, [0x0c, 100]);
    let footer_length = bytes.len() - 8;
    bytes[footer_length] += 1;
    sandbox.write("later.parquet", bytes);
    assert!(sandbox.run("build later.parquet -o f").1.contains("1 distinct key"));
    sandbox.refuses("dedup later.parquet -o out.parquet", "later release of Parquet");
}

#[test]
fn each_refusal_names_a_remedy_that_works() {
    let sandbox = Sandbox::new();
    for (name, contents, flags, remedy, keys) in [
        ("sums", "5BAA61E4C9B93F3F:38\n", "", "--weight-column 2", "5BAA61E4C9B93F3F\n"),
        ("t.tsv", "id\tn\n1\t\"a\n2\tb\"\n", "--column id", "--quote none", "1\n2\n"),
        (
            "t.csv",
            "\"1\",\"5\\\" disk, blue\",\"a@x\"\n",
            "--column 3 --delimiter ,",
            "--escape '\\'",
            "a@x\n",
        ),
        ("piped", "{\"id\": 1}\n", "--column id", "--input-format jsonl", "1\n"),
        (
            "hosts",
            "0.0.0.0 a b\n0.0.0.0 c#note\n",
            "--column 2.. --delimiter whitespace",
            "--comment '#'",
            "a\nb\nc\n",
        ),
    ] {
        sandbox.write(name, contents);
        sandbox.refuses(&format!("build {name} {flags} -o f"), remedy);
        sandbox.run(&format!("build {name} {flags} {remedy} -o f"));
        assert_eq!(sandbox.run(&format!("query f {name} {flags} {remedy}")).0, keys);
    }
    sandbox.run("sketch piped -o sketch");
    sandbox.refuses("inspect sketch", "this is a sketch");
}
