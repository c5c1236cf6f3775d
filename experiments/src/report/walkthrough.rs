//! A walkthrough as text, and as a picture with an arrow for each probe.

use anyhow::Result;
use bloomlab_exhibits::walkthrough::{Outcome, Step, Walkthrough};

use super::chart::canvas::{Align, Canvas, Font};
use super::chart::{Medium, Style, heading, root_attributes};

const STEP_HEIGHT: f64 = 104.0;
const CELL_HEIGHT: f64 = 26.0;

pub fn to_text(walkthrough: &Walkthrough) -> String {
    let cells = walkthrough.steps.first().map_or(0, |step| step.cells.len());
    let line = |cell: &dyn Fn(usize) -> String| {
        let divider = |index: usize| {
            if index > 0 && index.is_multiple_of(walkthrough.slice) { " |" } else { "" }
        };
        let line: String =
            (0..cells).map(|index| format!("{}{:>3}", divider(index), cell(index))).collect();
        line.trim_end().to_owned()
    };
    let mut lines =
        vec![walkthrough.design.to_string(), String::new(), line(&|index| index.to_string())];
    for step in &walkthrough.steps {
        let arrow =
            |index: usize| if step.slots.contains(&(index as u64)) { "^" } else { "" }.to_owned();
        lines.extend([String::new(), step.caption(), line(&|index| step.cells[index].to_string())]);
        lines.push(line(&arrow).replace('|', " ").trim_end().into());
    }
    lines.extend([String::new(), textwrap::fill(&walkthrough.summary(), 100), String::new()]);
    lines.join("\n")
}

pub fn to_svg(walkthrough: &Walkthrough) -> Result<String> {
    let title = "A key marks its cells, and a query passes only if all of its cells are marked";
    let (lines, top) = heading(
        title,
        &format!("{}. {}", walkthrough.design, walkthrough.summary()),
        Medium::Screen,
    );
    let size = (Medium::Screen.width(), top + 16.0 + STEP_HEIGHT * walkthrough.steps.len() as f64);
    Canvas::svg(size, false, &root_attributes(title), |canvas| {
        for (line, font, y) in &lines {
            canvas.text(line, (Medium::Screen.margin(), *y), *font, Align::Left)?;
        }
        (0..).zip(&walkthrough.steps).try_for_each(|(index, step)| {
            draw(walkthrough, canvas, step, top + 16.0 + STEP_HEIGHT * f64::from(index))
        })
    })
}

fn draw(walkthrough: &Walkthrough, canvas: &Canvas, step: &Step, top: f64) -> Result<()> {
    let style = match step.outcome {
        Outcome::Inserted => Style::nth(0),
        Outcome::FalsePositive => Style::nth(1),
        Outcome::Absent | Outcome::Member => Style::nth(2),
    };
    let (margin, width, gap) = (Medium::Screen.margin(), Medium::Screen.width(), 10.0);
    let gaps = gap * (step.cells.len() / walkthrough.slice - 1) as f64;
    let cell = (width - 2.0 * margin - gaps) / step.cells.len() as f64;
    let left_of =
        |index: usize| margin + cell * index as f64 + gap * (index / walkthrough.slice) as f64;
    let (cells_top, cells_bottom) = (top + 42.0, top + 42.0 + CELL_HEIGHT);

    let caption = step.caption();
    let font = Font { bold: true, colour: style.colour, ..Font::BODY };
    let font =
        Font { size: font.size * ((width - 2.0 * margin) / font.width(&caption)).min(1.0), ..font };
    canvas.text(&caption, (width / 2.0, top), font, Align::Centre)?;
    for (index, &value) in step.cells.iter().enumerate() {
        let (left, probed) = (left_of(index), step.slots.contains(&(index as u64)));
        let corners = [(left + 1.0, cells_top), (left + cell - 1.0, cells_bottom)];
        match (value > 0, probed) {
            (true, true) => canvas.bar(corners, style)?,
            (true, false) => canvas.rectangle(corners, (0xc4, 0xc4, 0xc4))?,
            (false, _) => canvas.rectangle(corners, (0xf2, 0xf2, 0xf2))?,
        }
        let middle = left + cell / 2.0;
        canvas.text(
            &value.to_string(),
            (middle, cells_top + CELL_HEIGHT / 2.0),
            Font { bold: probed, ..Font::BODY },
            Align::Centre,
        )?;
        canvas.text(
            &index.to_string(),
            (middle, cells_bottom + 8.0),
            Font { size: 9.0, ..Font::SMALL },
            Align::Centre,
        )?;
    }
    for &slot in &step.slots {
        let x = left_of(slot as usize) + cell / 2.0;
        let (rail, tip) = (top + 20.0, (x, cells_top - 1.0));
        canvas.line(
            &[(width / 2.0, top + 9.0), (width / 2.0, rail), (x, rail), tip],
            style.colour,
            1.25,
        )?;
        canvas.line(&[(x - 3.5, tip.1 - 6.0), tip, (x + 3.5, tip.1 - 6.0)], style.colour, 1.25)?;
    }
    Ok(())
}
