//! Files as people really save them.

use std::io::Write;

use bloomlab::KeyType;
use bloomlab_keys::{Column, Delimiter, KeyFile, KeyFormat, Quote};

fn read(name: &str, bytes: &[u8], format: KeyFormat) -> Result<Vec<Vec<u8>>, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = KeyFile { path: folder.path().join(name), format };
    std::fs::write(&file.path, bytes).unwrap();
    let (mut reader, mut found) = (file.open().map_err(|error| error.to_string())?, Vec::new());
    while let Some(batch) = reader.next_batch().map_err(|error| error.to_string())? {
        found.extend(batch.keys().iter().map(<[u8]>::to_vec));
    }
    Ok(found)
}

fn named(name: &str) -> KeyFormat {
    KeyFormat { column: Some(Column::Named(name.into(), None)), ..KeyFormat::default() }
}

fn typed(key_type: KeyType) -> KeyFormat {
    KeyFormat { key_type, ..KeyFormat::default() }
}

fn keys(texts: &[&str]) -> Result<Vec<Vec<u8>>, String> {
    Ok(texts.iter().map(|text| text.as_bytes().to_vec()).collect())
}

#[test]
fn files_as_people_save_them_give_the_clean_keys() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all("zoë\n B \n".as_bytes()).unwrap();
    let expected = keys(&["zoë", " B "]);
    for (name, bytes) in [
        ("k", "zoë\n B ".as_bytes()),
        ("k", "\u{feff}zoë\r\n\r\n B \r\n".as_bytes()),
        ("k", "\rzoë\r\u{feff} B \r".as_bytes()),
        ("k", &utf16("\u{feff}zoë\r\n B \r\n")),
        ("K.GZ", &gzip.finish().unwrap()),
    ] {
        assert_eq!(read(name, bytes, KeyFormat::default()), expected, "{bytes:?}");
    }
    let latin = KeyFormat { encoding: Some(encoding_rs::WINDOWS_1252), ..KeyFormat::default() };
    assert_eq!(read("k", b"zo\xeb\n B \n", latin), expected);
}

#[test]
fn tables_as_spreadsheets_save_them_give_the_column() {
    for table in [
        "id,email\n1,a@x\n2,\"b,\"\"@x\"\n",
        "Export of 3 May\r\n\r\nsep=;\r\nID;Email;note\r\n1;a@x;\"two\r\n\r\nlines\"\r\n;;\r\n2;\"b,\"\"@x\";\r\n",
        "Email;;\nid;email\n1;a@x\nid;email\n2;\"b,\"\"@x\"",
        "\"EMAIL\"\tid\ra@x\t1\r\t9\rb,\"@x\t2\r",
        "id; email\n1; a@x\n2; b,\"@x\n",
        "id,email\n1,a@x\n\u{feff}\"id\",\"email\"\n2,\"b,\"\"@x\"\n",
        "type,email,nick\nemail,a@x,\"Big Al\" Smith\nemail,\"b,\"\"@x\",\n",
        "email\na@x\n\"b,\"\"@x\"\n",
        "Export of May 3, 2024\n\nemail\na@x\n\"b,\"\"@x\"\n",
        "From:,May\nTo:,June\n,,\n,email,\"two\nlines\"\n0,a@x,\n1,\"b,\"\"@x\",\n",
    ] {
        assert_eq!(
            read("t.csv", table.as_bytes(), named("email")),
            keys(&["a@x", "b,\"@x"]),
            "{table}"
        );
    }
    let column = Some(Column::Numbered(1, Delimiter::Byte(b'|')));
    assert_eq!(
        read("t", b"1|a\n2|b\n", KeyFormat { column, ..KeyFormat::default() }),
        keys(&["a", "b"])
    );
}

#[test]
fn bytes_are_taken_as_they_stand() {
    let found = read("k", b"\xff\xfeab\ncd\nef\n", typed(KeyType::Bytes)).unwrap();
    assert_eq!(found, [&b"\xff\xfeab"[..], b"cd", b"ef"]);
    assert_eq!(read("k", "\u{feff}a".as_bytes(), typed(KeyType::Bytes)), keys(&["\u{feff}a"]));
    assert_eq!(read("k", b"\xff\xfe\xfd\xff", KeyFormat::default()), keys(&["\u{fffd}"]));
}

fn second(delimiter: Delimiter, comment: Option<&str>) -> KeyFormat {
    let (column, comment) = (Some(Column::Numbered(1, delimiter)), comment.map(String::from));
    KeyFormat { column, comment, ..KeyFormat::default() }
}

#[test]
fn a_hosts_file_gives_its_names() {
    let hosts =
        b"# Blocked hosts\n0.0.0.0 a.example\n \n0.0.0.0\tb.example # ads\n  #x y\n::1   c\n";
    let found = read("hosts", hosts, second(Delimiter::Whitespace, Some("#")));
    assert_eq!(found, keys(&["a.example", "b.example", "c"]));

    let column = Some(Column::From(1, Delimiter::Whitespace));
    let format = KeyFormat { column, comment: Some("#".into()), ..KeyFormat::default() };
    let found =
        read("hosts", b"0.0.0.0 a.example b.example\n0.0.0.0 c.example#note\n::1 # d\n", format);
    assert_eq!(found, keys(&["a.example", "b.example", "c.example"]));
}

#[test]
fn a_row_is_data_whatever_its_cells_say() {
    let table = b"user,password,source\nuser,password,list1\nadmin,password,list1\nuser,password,source\nUser,Password,Source\n";
    assert_eq!(
        read("t.csv", table, named("password")),
        keys(&["password", "password", "Password"])
    );
}

#[test]
fn each_way_of_quoting_is_read_once_it_is_named() {
    let id = || named("id");
    for (name, table, format, expected) in [
        ("t.csv", "id\r\n\"a\r\nb\"\r\n", id(), &["a\r\nb"][..]),
        ("t.csv", "id,to,z\n7,\"12 Main St, Apt 4\nLeeds, UK\",3\n", id(), &["7"]),
        ("t.csv", "Report\nMade: Jan 2, 2024\nid,n\n7,a\n", id(), &["7"]),
        ("t.csv", "id\n7\nid\n", id(), &["7", "id"]),
        ("t.tsv", "id\tn\n7\t{\"a\":\"b\\\"c\"}\n", id(), &["7"]),
        ("t.csv", "dir,id\n\"C:\\\",7\n", id(), &["7"]),
        (
            "t.tsv",
            "id\tn\n1\t\"a\n2\tb\n3\tc\"\n",
            KeyFormat { quote: Quote::None, ..id() },
            &["1", "2", "3"],
        ),
        (
            "t.tsv",
            "id\tn\n1\t\"a\n2\tb\n3\tc\"\n",
            KeyFormat { quote: Quote::Byte(b'"'), ..id() },
            &["1"],
        ),
        (
            "t.csv",
            "n,id\n\"5\\\" disk, blue\",\"a\\\\b\\\"\"\n",
            KeyFormat { escape: Some(b'\\'), ..id() },
            &["a\\b\""],
        ),
        (
            "t.csv",
            "n,id\n'a,b','it''s'\n",
            KeyFormat { quote: Quote::Byte(b'\''), ..id() },
            &["it's"],
        ),
        (
            "t.csv",
            "n,id\n1,\\N\n2,\n3\n4,x\n",
            KeyFormat { null: Some("\\N".into()), ..id() },
            &["", "x"],
        ),
    ] {
        assert_eq!(read(name, table.as_bytes(), format), keys(expected), "{table}");
    }
}

#[test]
fn a_wide_zstd_window_is_read() {
    let mut packer = zstd::Encoder::new(Vec::new(), 1).unwrap();
    packer.window_log(28).unwrap();
    packer.write_all(b"a\n").and_then(|()| packer.flush()).unwrap();
    assert_eq!(read("k.zst", &packer.finish().unwrap(), KeyFormat::default()), keys(&["a"]));
}

#[test]
fn what_cannot_be_read_rightly_is_refused_with_its_cause() {
    let (text, bytes) = (KeyFormat::default, || typed(KeyType::Bytes));
    let [space, tab] = [b' ', b'\t'].map(Delimiter::Byte);
    let long_export = format!("id,email\n{}email,id\n", "1,a@x\n".repeat(200));
    for (name, contents, format, cause) in [
        ("k", &b"a\nb\0c"[..], text(), "line 2: the key holds a NUL"),
        ("k", b"a\r\n\r\nzo\xeb", text(), "line 3: the key is not UTF-8"),
        ("k", b"\xff\xfea\0\n\0b", text(), "line 2: it is not valid UTF-16LE"),
        ("k", b"\xfe\xff\0a\0\n\xd8\0\0\n", text(), "line 2: it is not valid UTF-16BE"),
        ("k", b"1\n1.2E+11", typed(KeyType::Int), "line 2: the key is a number that"),
        ("k.gz", b"plain text, despite its name", text(), "gzip"),
        ("k", b"\x1f\x8b\x08\0", text(), "compressed by gzip"),
        ("k", b"\x28\xb5\x2f\xfd\0", bytes(), "compressed by zstd"),
        ("k", b"\xfd7zXZ\0", bytes(), "compressed by xz"),
        ("k", b"BZh91AY&SY", text(), "compressed by bzip2"),
        ("k", b"PAR1\x15\x04", named("id"), "Parquet"),
        ("t.jsonl", b"{\"id\": 1}", text(), "JSON"),
        ("t.csv", b"id,email\n", text(), "named as a table"),
        ("t.csv", b"id,mail\n1,a\n", named("email"), "no column is named \"email\""),
        ("t.csv", b"email,Email\n", named("email"), "2 columns named"),
        (
            "t.csv",
            long_export.as_bytes(),
            named("email"),
            "line 202: it has the names of the header on line 1 in another order",
        ),
        (
            "t.csv",
            b"name,channel,email_address\nal,post,a@x\nbob,email,b@x\n",
            named("email"),
            "no column \"email\", but has \"name\", \"channel\" and \"email_address\"",
        ),
        ("t.csv", b"name,by\r\r\nbob,email\r\r\n", named("email"), "no column \"email\""),
        ("t.csv", b"name,by,\nal,sms,\nbob,email,x\n", named("email"), "no column \"email\""),
        ("t.csv", b"name, by\nbob, email\n", named("email"), "no column \"email\""),
        ("t.csv", b"id,n\n1,\"\n2,\"\n4,d\n", named("id"), "line 3: a quote on line 2 may open"),
        ("t.tsv", b"id\tn\n\\N\ta\n", named("id"), "write for a null"),
        ("t.csv", b"name\nemail\n", named("email"), "no column \"email\""),
        ("t.tsv", b"name\tby\nbob\tpost,email,fax\n", named("email"), "no column \"email\""),
        ("t.csv", b"tenant,id\na,1\n", named("tenant,id"), "no column is named \"tenant,id\""),
        (
            "t.csv",
            b"email\nid;email\n",
            named("email"),
            "may be the header under a title, or a row",
        ),
        (
            "t.tsv",
            b"id\tn\n1\t\"a\n2\tb\n3\tc\"\n",
            named("id"),
            "line 4: a quote on line 2 may open",
        ),
        ("t.csv", b"id,n\n1,\"a\n2,b\n3,c\"\n", named("id"), "line 4: a quote on line 2 may open"),
        ("t.tsv", b"a\tb\tid\n\"x\ty\"\t7\n", named("id"), "line 2: a quote on line 2 may open"),
        (
            "t",
            br#""1","5\" disk, blue","a@x""#,
            second(Delimiter::Byte(b','), None),
            "a backslash stands",
        ),
        ("t", br#""a\", b","a@x""#, second(Delimiter::Byte(b','), None), "a backslash stands"),
        ("t", b"{\"tags\": [\"a\",\"id\",\"b\"]}\n", named("id"), "seems to hold JSON lines"),
        ("t", b"ORC\x11\0\0\n\x06", text(), "an ORC file"),
        ("t", b"BLOOMSYN\x02\0", bytes(), "a sketch"),
        ("t.parquet", b"PAR1\x15\x04", text(), "does not end as a Parquet file does"),
        ("t.csv", b"name,email\nDoe, J,a@x\n", named("email"), "line 2: the row has 3 cells"),
        ("t.tsv", b"n\tid\n1\t\"Big Al\" Smith\n", named("id"), "line 2: a quote opened on line 2"),
        (
            "t.tsv",
            b"id\tn\n1\t\"a\n2\tb\n3\t5\" disk\n",
            named("id"),
            "line 4: a quote opened on line 2",
        ),
        ("t.csv", b"email,n\na,\"1\nb,2\n", named("email"), "opened on line 2 is never closed"),
        ("hosts", b"#Blocked hosts\n", second(space, None), "line 1: it seems to be a comment"),
        ("hosts", b"::1 a\n::1  b\n", second(space, Some("#")), "line 2: its fields seem"),
        ("hosts", b"::1 a\n::1\tb\n", second(space, None), "line 2: its fields seem"),
        ("hosts", b"::1\ta\n::1 b\n", second(tab, None), "line 2: its fields seem"),
        ("k", b"5BAA61E4:38\n", KeyFormat { counted: true, ..text() }, "with its count"),
        ("k", b"5BAA61E4C9B93F3F:38\n", text(), "with its count"),
    ] {
        let error = read(name, contents, format).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn json_lines_give_a_field_as_it_was_written() {
    let lines = [
        r#"{"n": [1, {"user": 2}], "user": {"id": 123456789012345678901234567890, "x": NaN}}"#,
        r#"{"user": {"id": null}}"#,
        r#"{"user": 5}"#,
        r#"{"text": "cut \ud83d", "\udc00": ["\\ud83d\ud83d\ude00"], "user": {"id": ""}}"#,
        "",
        r#"{"user.id": "a\"\u00e9"}"#,
        r#"{"us\u0065r": {"ids": 1, "id": "b"}}"#,
    ];
    let text = format!("\u{feff}{}", lines.join("\r\n"));
    let packed = zstd::encode_all(text.as_bytes(), 1).unwrap();
    for (name, bytes) in [("t.jsonl", text.as_bytes()), ("t.ndjson.zst", &packed)] {
        assert_eq!(
            read(name, bytes, named("user.id")),
            keys(&["123456789012345678901234567890", "", "a\"é", "b"])
        );
    }
    assert!(read("t.jsonl.zst", &packed[..packed.len() - 3], named("user.id")).is_err());
}

#[test]
fn a_bad_json_record_is_refused_with_its_line() {
    let deep = format!("{{\"a\": {}", "[".repeat(100_000));
    for (record, cause) in [
        ("{\"id\": 1", "not one JSON object"),
        ("{\"id\": 1} {}", "not one JSON object"),
        ("[{\"id\": 1}]", "not one JSON object"),
        ("{\"id\": \"\\ud800\"}", "half of a surrogate pair"),
        ("{\"id\": {}}", "is an array"),
        ("{\"id\": 1, \"id\": 2}", "twice"),
        (&deep, "nests over 200"),
    ] {
        let error = read("t.jsonl", format!("{{\"id\": 0}}\n{record}").as_bytes(), named("id"))
            .unwrap_err();
        assert!(error.contains("line 2") && error.contains(cause), "{error}");
    }
}

/// A key, and its line.
type Placed = (Vec<u8>, u64);

/// The keys, and the error or the count of lines.
fn on_threads(file: &KeyFile, threads: usize) -> (Vec<Placed>, Result<u64, String>) {
    let (file, mut found) = (
        KeyFile { format: KeyFormat { threads, ..file.format.clone() }, ..file.clone() },
        Vec::new(),
    );
    let tally = file.open().unwrap().for_each(
        |batch| Vec::from_iter(batch.keys().iter().map(<[u8]>::to_vec)),
        |batch, keys| {
            found.extend(
                keys.into_iter().enumerate().map(|(place, key)| (key, batch.line_of(place))),
            );
            Ok::<_, bloomlab_keys::Error>(())
        },
    );
    (found, tally.map(|it| it.lines).map_err(|it| it.to_string()))
}

#[test]
fn any_number_of_threads_reads_a_table_as_it_was_written() {
    let (mut text, mut expected, mut line) = (String::from("Export\nnote,id\n"), Vec::new(), 2);
    for row in 0..60_000 {
        // The broken cells hold what would pass for rows, and some fall across the pieces that are read.
        let (breaks, id) = (if row % 7_000 < 3_500 { row % 9 } else { 0 }, format!("k{row}"));
        let note = if breaks > 0 {
            format!("\"{}\"", "a decoy,d\r\n".repeat(breaks))
        } else {
            "x".repeat(40)
        };
        text += &format!("{note},{id}\r\n{}", if row == 30_000 { "note,id\n" } else { "" });
        expected.push((id.into_bytes(), line + breaks as u64 + 1));
        line += breaks as u64 + 1 + u64::from(row == 30_000);
    }
    let folder = tempfile::tempdir().unwrap();
    let format = KeyFormat { quote: Quote::Byte(b'"'), ..named("id") };
    let file = KeyFile { path: folder.path().join("t.csv"), format };
    for (ending, fault) in
        [("", None), ("a,b,c\nd,e\n", Some("has 3 cells")), ("\"a,b\nc,d\n", Some("never closed"))]
    {
        std::fs::write(&file.path, format!("{text}{ending}")).unwrap();
        for threads in [1, 2, 5] {
            let (found, outcome) = on_threads(&file, threads);
            assert!(found == expected, "{threads} threads");
            match fault {
                None => assert_eq!(outcome, Ok(line)),
                Some(fault) => assert!(outcome.is_err_and(
                    |it| it.contains(fault) && it.contains(&format!("line {}", line + 1))
                )),
            }
        }
    }
}
