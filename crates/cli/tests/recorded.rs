//! Against Parquet files from other software, in the folder that `BLOOMLAB_VECTORS` names.

fn output(arguments: &str, input: &str) -> String {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bloomlab"));
    command.current_dir(std::env::var_os("BLOOMLAB_VECTORS").unwrap()).args(arguments.split(' '));
    String::from_utf8(command.write_stdin(input).assert().success().get_output().stdout.clone())
        .unwrap()
}

#[test]
#[ignore = "it needs BLOOMLAB_VECTORS"]
fn a_files_filters_hold_its_own_values_and_few_others() {
    for (file, column) in [
        ("parquet-testing/data_index_bloom_encoding_stats.parquet", "String"),
        ("parquet-testing/data_index_bloom_encoding_with_length.parquet", "String"),
        ("parquet/duckdb_p0.01.parquet", "longs"),
        ("parquet/duckdb_p0.01.parquet", "strings"),
        ("parquet/pyarrow_n1000_p0.05.parquet", "longs"),
        ("parquet/pyarrow_n1000_p0.05.parquet", "strings"),
    ] {
        let facts: serde_json::Value = serde_json::from_str(&output(
            &format!("inspect {file} --parquet-column {column} --format json"),
            "",
        ))
        .unwrap();
        let query = format!("query {file} --parquet-column {column} --count");
        let own: u64 =
            output(&format!("{query} {file} --column {column}"), "").trim().parse().unwrap();
        assert_eq!(Some(own), facts[0]["values"].as_u64(), "{file}");

        let strangers =
            String::from_iter((0..20_000u64).map(|it| format!("{}\n", 7_777_777_777 + it)));
        let absent: f64 = output(&format!("{query} --absent"), &strangers).trim().parse().unwrap();
        let expected = 20_000.0 * facts[0]["implied_fpr"].as_f64().unwrap();
        assert!(
            expected < 2_000.0
                && (20_000.0 - absent - expected).abs() <= 4.0 * expected.sqrt() + 1.0,
            "{file}"
        );
    }
}
