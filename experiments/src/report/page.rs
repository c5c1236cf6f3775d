//! `report.html`: one file, with no script and nothing to fetch.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::{Chart, Medium};
use super::{Part, Run, Section, Table};

/// Is in the head of every page that we write, which tells ours from a user's.
pub const SIGNATURE: &str = "<meta name=\"generator\" content=\"bloomlab\">";

pub fn render(results: &[(&str, Section)], runs: &[Run]) -> Result<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(SIGNATURE))
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "bloomlab report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "bloomlab report" }
                p.quiet {
                    "A filter answers \u{201c}is this key in the set?\u{201d} in a few bits a key. It never denies a member, "
                    "and it wrongly accepts other keys at its false-positive rate."
                }
                @if results.len() > 1 {
                    nav { @for (name, section) in results { a href={ "#" (name) } { (section.title) } } }
                }
                @for (name, section) in results {
                    (self::section(name, section, runs.iter().find(|run| run.result == *name))?)
                }
            }
        }
    };
    Ok(page.into_string())
}

fn section(name: &str, section: &Section, run: Option<&Run>) -> Result<Markup> {
    Ok(html! {
        section id=(name) {
            h2 { (section.title) }
            p { (section.question) }
            dl {
                @if let Some(run) = run {
                    dt { "Command" } dd { code { (run.command) } }
                    @if !run.input.is_empty() { dt { "Input" } dd { (run.input) } }
                    dt { "Run on" } dd { (run.setting()) }
                }
                @if !section.source.is_empty() { dt { "Source" } dd { (section.source) } }
                dt { "Rows" } dd { code { (name) ".csv" } }
            }
            @for part in &section.parts { (self::part(part)?) }
            @if !section.glossary.is_empty() {
                h3 { "How to read it" }
                dl { @for (term, meaning) in &section.glossary { dt { (term) } dd { (meaning) } } }
            }
        }
    })
}

fn part(part: &Part) -> Result<Markup> {
    Ok(html! {
        @if !part.title.is_empty() { h3 { (part.title) } }
        @if !part.findings.is_empty() { div.findings { @for finding in &part.findings { p { (finding) } } } }
        @for chart in &part.charts { (figure(chart)?) }
        @for table in &part.tables {
            @if !table.caption.is_empty() { p { b { (table.caption) } } }
            @if table.is_long() {
                details { summary { "Show all " (table.rows.len()) " rows" } (self::table(table)) }
            } @else {
                (self::table(table))
            }
        }
        @if !part.code.is_empty() { pre.scroll { code { (part.code) } } }
        @for note in &part.notes { p.quiet { (note) } }
    })
}

/// A wide chart shrunk to a phone is unreadable, so each is laid out twice.
fn figure(chart: &Chart) -> Result<Markup> {
    Ok(html! {
        figure {
            div.screen { (PreEscaped(chart.to_svg(Medium::Screen)?)) }
            div.phone { (PreEscaped(chart.to_svg(Medium::Phone)?)) }
        }
    })
}

fn table(table: &Table) -> Markup {
    let numeric: Vec<bool> =
        (0..table.header.len()).map(|column| table.is_numeric(column)).collect();
    html! {
        div.scroll {
            table {
                thead { tr { @for (heading, &number) in table.header.iter().zip(&numeric) { th.number[number] { (heading) } } } }
                tbody {
                    @for row in &table.rows {
                        tr { @for (cell, &number) in row.iter().zip(&numeric) { td.number[number].differs[cell == "differs"] { (cell) } } }
                    }
                }
            }
        }
    }
}
