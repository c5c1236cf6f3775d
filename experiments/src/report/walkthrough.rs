//! A walkthrough as text, and as a picture with an arrow for each probe.

use anyhow::Result;

use super::chart::canvas::{Align, Canvas, Font};
use super::chart::{Medium, Style, heading, root_attributes};
use crate::explain::{Outcome, SEARCH_LIMIT, Step, Walkthrough};
use crate::text;

const STEP_HEIGHT: f64 = 104.0;
const CELL_HEIGHT: f64 = 26.0;

impl Step {
    pub fn action(&self) -> &'static str {
        if self.outcome == Outcome::Inserted { "insert" } else { "query" }
    }

    /// What the filter answered, and why.
    pub fn answer(&self) -> String {
        let empty = self.slots.iter().find(|&&slot| self.cells[slot as usize] == 0);
        match self.outcome {
            Outcome::Inserted => String::new(),
            Outcome::Absent => {
                format!("cell {} is 0, so it is certainly absent", empty.unwrap_or(&0))
            }
            Outcome::Member => "no cell is 0, so it may be present, and it is".into(),
            Outcome::FalsePositive => {
                "no cell is 0, yet it was never inserted: a false positive".into()
            }
        }
    }

    fn caption(&self) -> String {
        let slots: Vec<String> = self.slots.iter().map(u64::to_string).collect();
        let caption = format!(
            "{} {} probes {}",
            self.action(),
            text::quoted(self.key.as_bytes()),
            text::list(&slots)
        );
        if self.outcome == Outcome::Inserted {
            caption
        } else {
            format!("{caption}: {}", self.answer())
        }
    }
}

impl Walkthrough {
    fn summary(&self) -> String {
        let search = match self.tries {
            Some(tries) => {
                format!("Trying key1, key2 and so on found one at try {}.", text::count(tries))
            }
            None => format!(
                "None turned up in {} tries; use fewer bits or more keys.",
                text::count(SEARCH_LIMIT)
            ),
        };
        format!(
            "A key never inserted passes this filter with a chance of {}. {search}",
            text::rate(self.implied_fpr)
        )
    }

    pub fn to_text(&self) -> String {
        let cells = self.steps.first().map_or(0, |step| step.cells.len());
        let line = |cell: &dyn Fn(usize) -> String| {
            let divider = |index: usize| {
                if index > 0 && index.is_multiple_of(self.slice) { " |" } else { "" }
            };
            let line: String =
                (0..cells).map(|index| format!("{}{:>3}", divider(index), cell(index))).collect();
            line.trim_end().to_owned()
        };
        let mut lines =
            vec![self.design.to_string(), String::new(), line(&|index| index.to_string())];
        for step in &self.steps {
            let arrow = |index: usize| {
                if step.slots.contains(&(index as u64)) { "^" } else { "" }.to_owned()
            };
            lines.extend([
                String::new(),
                step.caption(),
                line(&|index| step.cells[index].to_string()),
            ]);
            lines.push(line(&arrow).replace('|', " ").trim_end().into());
        }
        lines.extend([String::new(), textwrap::fill(&self.summary(), 100), String::new()]);
        lines.join("\n")
    }

    pub fn to_svg(&self) -> Result<String> {
        let title = "A key marks its cells, and a query passes only if all of its cells are marked";
        let (lines, top) =
            heading(title, &format!("{}. {}", self.design, self.summary()), Medium::Screen);
        let size = (Medium::Screen.width(), top + 16.0 + STEP_HEIGHT * self.steps.len() as f64);
        Canvas::svg(size, false, &root_attributes(title), |canvas| {
            for (line, font, y) in &lines {
                canvas.text(line, (Medium::Screen.margin(), *y), *font, Align::Left)?;
            }
            (0..).zip(&self.steps).try_for_each(|(index, step)| {
                self.draw(canvas, step, top + 16.0 + STEP_HEIGHT * f64::from(index))
            })
        })
    }

    fn draw(&self, canvas: &Canvas, step: &Step, top: f64) -> Result<()> {
        let style = match step.outcome {
            Outcome::Inserted => Style::nth(0),
            Outcome::FalsePositive => Style::nth(1),
            Outcome::Absent | Outcome::Member => Style::nth(2),
        };
        let (margin, width, gap) = (Medium::Screen.margin(), Medium::Screen.width(), 10.0);
        let gaps = gap * (step.cells.len() / self.slice - 1) as f64;
        let cell = (width - 2.0 * margin - gaps) / step.cells.len() as f64;
        let left_of =
            |index: usize| margin + cell * index as f64 + gap * (index / self.slice) as f64;
        let (cells_top, cells_bottom) = (top + 42.0, top + 42.0 + CELL_HEIGHT);

        let caption = step.caption();
        let font = Font { bold: true, colour: style.colour, ..Font::BODY };
        let font = Font {
            size: font.size * ((width - 2.0 * margin) / font.width(&caption)).min(1.0),
            ..font
        };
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
            canvas.line(
                &[(x - 3.5, tip.1 - 6.0), tip, (x + 3.5, tip.1 - 6.0)],
                style.colour,
                1.25,
            )?;
        }
        Ok(())
    }
}
