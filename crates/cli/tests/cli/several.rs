//! Keys of several columns, keys without case, and folders of files.

use bloomlab::prelude::*;

use super::*;

#[test]
fn several_columns_are_the_key_that_a_rust_tuple_is() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "id,tenant\n7,ab\n8,\n9,a\n");
    sandbox.write(
        "t.jsonl",
        "{\"tenant\":\"ab\",\"id\":7}\n{\"tenant\":\"ab\",\"id\":9}\n{\"id\":7}\n",
    );
    let columns = "--column tenant --column id";
    sandbox.refuses("build t.csv --column tenant,id -o f", columns);
    sandbox.run(&format!("build t.csv {columns} --key-type text,int -o f --fpr 1e-9"));
    assert_eq!(sandbox.rows("inspect f")[0]["key_type"], "text,int");
    assert_eq!(sandbox.run(&format!("query f t.jsonl {columns}")).0, "ab\t7\n");
    assert_eq!(
        StandardBloom::open(sandbox.path("f")).unwrap().contains_batch(&[("ab", 7), ("ab", 9)]),
        [true, false]
    );
    sandbox.refuses("query f t.csv --column id", "--column 2 times");
    sandbox.refuses(&format!("query f t.csv {columns} --key-type text"), "leave out --key-type");

    StandardBloom::from_keys([("a", 9)], 1e-9).unwrap().save(sandbox.path("rust")).unwrap();
    sandbox.refuses(&format!("query rust t.csv {columns}"), "--key-type, as in text,int");
    assert_eq!(sandbox.run(&format!("query rust t.csv {columns} --key-type text,int")).0, "a\t9\n");

    sandbox.run(&format!("sketch t.csv {columns} --key-type text,int -o s"));
    assert_eq!(sandbox.output(&format!("diff s t.jsonl {columns}")).stdout, b"ab\t9\n");
}

#[test]
fn cells_never_run_together() {
    let (sandbox, table) = (Sandbox::new(), "x,y\nab,c\na,bc\n\"a\tb\",c\na,\"b\tc\"\nc,ab\n");
    sandbox.write("t.csv", format!("{table}a,bc\n"));
    assert_eq!(sandbox.run("dedup t.csv --column x --column y").0, table);
}

#[test]
fn a_filter_remembers_that_it_has_no_case() {
    let sandbox = Sandbox::new();
    sandbox.write("names", "Zoë\nBOB\n\nzoË\r\n\n");
    sandbox.write("asked", "ZOË\nbob\nzoe\n");
    sandbox.run("build names --key-type caseless -o f --fpr 1e-9");
    assert_eq!(sandbox.run("query f asked").0, "ZOË\nbob\n");
    assert!(StandardBloom::open(sandbox.path("f")).unwrap().contains(Caseless("Bob")));
    assert_eq!(sandbox.run("dedup -i names --state s").0, "Zoë\nBOB\n\n");
    assert_eq!(sandbox.run("dedup asked --state s").0, "zoe\n");
}

#[test]
fn a_folder_is_its_data_files_in_order() {
    let sandbox = Sandbox::new();
    for folder in ["data/day=2", "data/_temporary", "empty"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    for (name, key) in
        [("part-1", "c"), ("part-0", "b"), ("day=2/part-0", "a"), ("_temporary/x", "x")]
    {
        sandbox.write(&format!("data/{name}.parquet"), values::strings(&[key]));
    }
    sandbox.write("data/_SUCCESS", "");
    sandbox.write("data/.part-0.parquet.crc", "crc");
    sandbox.run("build data -o f");
    assert_eq!(sandbox.run("query f data").0, "a\nb\nc\n");
    sandbox.refuses("build data --column day -o f", "only in the name of its folder");
    sandbox.refuses("dedup data -o all.parquet", "only in the name of its folder");
    sandbox.refuses("build empty -o f", "no data files");
    sandbox.write("data/README.md", "Notes\n");
    sandbox.refuses("build data -o f", "several kinds");
}
