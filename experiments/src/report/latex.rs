//! A result's tables as LaTeX, which needs no package.

use super::{Section, Table};

fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '[' | ']' | '*' => format!("{{{letter}}}"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${letter}$"),
        '\n' | '\r' => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}

fn table((caption, table): (&str, &Table)) -> String {
    let line = |cells: &Vec<String>| {
        Vec::from_iter(cells.iter().map(|cell| escaped(cell))).join(" & ") + " \\\\\n"
    };
    let side = |column| if table.is_numeric(column) { 'r' } else { 'l' };
    format!(
        "\\begin{{table}}\n\\centering\\footnotesize\n\\caption{{{}}}\n\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
        escaped(caption),
        String::from_iter((0..table.header.len()).map(side)),
        line(&table.header),
        String::from_iter(table.rows.iter().map(line)),
    )
}

pub fn tables(section: &Section) -> String {
    Vec::from_iter(section.captioned_tables().map(table)).join("\n")
}

#[test]
fn text_stays_text() {
    assert_eq!(escaped(r"<1% a_b \input{x}"), r"$<$1\% a\_b \textbackslash{}input\{x\}");
}
