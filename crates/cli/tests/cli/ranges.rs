//! `build --ranges`, and asking such a filter.

use super::*;

#[test]
fn keys_and_ranges_are_asked_by_line_or_by_two_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "-5\n1000\n1000\n18446744073709551615\n");
    sandbox.run("build keys --ranges 100 --fpr 1e-6 -o f");
    sandbox
        .write("asked", "1000\n1001\n901..1000\n1001..1100\n..-5\n..-6\n2000..\n..\n -9 .. -4\n");
    for flags in ["", "--mmap", "--key-type int"] {
        assert_eq!(
            sandbox.run(&format!("query f asked {flags}")).0,
            "1000\n901..1000\n..-5\n2000..\n..\n -9 .. -4\n"
        );
    }
    sandbox.write("t.csv", "name,from,to\na,1,999\nb,990,1010\nc,,1000\n");
    assert_eq!(
        sandbox.run("query f t.csv --column from --column to --rows").0,
        "name,from,to\nb,990,1010\nc,,1000\n"
    );
    let facts = &sandbox.rows("inspect f")[0];
    assert_eq!([&facts["design"], &facts["capacity"]], ["range:length=100", "3"]);

    sandbox.write("reversed", "1..2\n\n9..3\n");
    sandbox.write("words", "1\nten\n");
    sandbox.refuses("query f reversed", "reversed: line 3: the range is reversed");
    sandbox.refuses("query f words", "words: line 2: the key is not a 64-bit integer");
    sandbox.refuses("build words --ranges 9 -o g", "line 2");
    sandbox.refuses("build words --ranges 9 --key-type text -o g", "integers, dates or timestamps");
    sandbox.run("build keys --key-type int -o plain");
    sandbox.refuses("query plain reversed", "built with --ranges");
    sandbox.refuses("add f keys", "takes no inserts");
    sandbox.refuses("merge f f -o g", "build one filter from all the keys");
    sandbox.refuses("dedup keys --state f", "range filter");
}

#[test]
fn dates_and_timestamps_are_keys() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "day,at\n2024-01-31,2024-01-31T23:59:00Z\n1969-07-20,1969-07-20 20:17:40\n",
    );
    sandbox.run("build t.csv --column at --ranges 1h -o times");
    sandbox.run("build t.csv --column day --key-type date --ranges 7 -o days");
    sandbox.write("hours", "2024-02-01 00:00:00+01..2024-02-01 01:00:00+01\n2024-01-31 22:00:00..2024-01-31 23:00:00\n");
    sandbox.write("weeks", "1969-07-14..1969-07-20\n1969-07-21..1969-07-27\n");
    assert_eq!([sandbox.present("times", "hours"), sandbox.present("days", "weeks")], [1, 1]);
    assert!(sandbox.run("inspect times").0.contains("up to 1h"));
    sandbox.refuses("query times weeks", "line 1: the key is not a time like");
    sandbox
        .refuses("build t.csv --column at --key-type timestamp --ranges 60 -o f", "must be a time");
}
