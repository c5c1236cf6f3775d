//! Drawing in pixels, on plotters' SVG backend.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{Colour, Marker};
use super::{Kind, Style};

/// plotters takes whole coordinates, so it draws this many times larger and the SVG scales down.
const PRECISION: f64 = 4.0;
/// plotters divides a font's size by this.
const FONT_SCALE: f64 = 1.24;
const FONT: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const WHITE_PAPER: Colour = (0xff, 0xff, 0xff);
/// The lengths of dash and gap that tell lines apart in grey.
const PRINT_DASHES: [(f64, f64); 5] = [(7.0, 2.5), (1.5, 2.0), (12.0, 3.0), (3.5, 2.0), (1.5, 5.0)];

pub type Spot = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
    pub colour: Colour,
}

impl Font {
    pub const SMALL: Self = Self { size: 11.0, bold: false, colour: (0x44, 0x44, 0x44) };
    pub const BODY: Self = Self { size: 12.0, colour: Style::INK.colour, ..Self::SMALL };

    /// A slight overestimate of the width of a text, since no font is at hand to measure.
    pub fn width(self, text: &str) -> f64 {
        let ems = |letter| match letter {
            ' ' | '.' | ',' | ':' | ';' | 'i' | 'j' | 'l' | 't' | 'f' | '/' | '\'' => 0.3,
            'r' | '-' | '(' | ')' => 0.36,
            'm' | 'w' | 'M' | 'W' | '%' => 0.9,
            'A'..='Z' => 0.72,
            _ => 0.58,
        };
        text.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.08 } else { 1.0 }
    }

    /// Breaks a text into lines no wider than `width`.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_inclusive([' ', ',']) {
            match lines.last_mut() {
                Some(line)
                    if self.width(line) + self.width(word.trim_end()) <= width
                        || line.ends_with(',')
                            && word.starts_with(|it: char| !it.is_alphabetic()) =>
                {
                    *line += word
                }
                _ => lines.push(word.into()),
            }
        }
        lines
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and reading upwards.
    Upright,
}

pub struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    grey: bool,
}

fn whole((x, y): Spot) -> (i32, i32) {
    ((x * PRECISION).round() as i32, (y * PRECISION).round() as i32)
}

impl Canvas<'_> {
    /// An opaque SVG of this size, with `attributes` on its root element.
    pub fn svg(
        size: Spot,
        grey: bool,
        attributes: &str,
        draw: impl FnOnce(&Canvas) -> Result<()>,
    ) -> Result<String> {
        let (mut svg, (width, height)) = (String::new(), whole(size));
        {
            let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32))
                .into_drawing_area();
            area.fill(&WHITE)?;
            let canvas = Canvas { area, grey };
            draw(&canvas)?;
            canvas.area.present()?;
        }
        let shown = format!("<svg {attributes} width=\"{:.0}\" height=\"{:.0}\"", size.0, size.1);
        Ok(svg.replacen(&format!("<svg width=\"{width}\" height=\"{height}\""), &shown, 1))
    }

    fn ink(&self, (red, green, blue): Colour) -> RGBColor {
        if !self.grey || red == green && green == blue {
            return RGBColor(red, green, blue);
        }
        let level = (0.2 * f64::from(red) + 0.4 * f64::from(green) + 0.07 * f64::from(blue)) as u8;
        RGBColor(level, level, level)
    }

    fn stroke(&self, colour: Colour, width: f64) -> ShapeStyle {
        self.ink(colour).stroke_width((width * PRECISION) as u32)
    }

    pub fn line(&self, spots: &[Spot], colour: Colour, width: f64) -> Result<()> {
        let path: Vec<_> = spots.iter().copied().map(whole).collect();
        Ok(self.area.draw(&PathElement::new(path, self.stroke(colour, width)))?)
    }

    pub fn rectangle(&self, corners: [Spot; 2], colour: Colour) -> Result<()> {
        Ok(self.area.draw(&Rectangle::new(corners.map(whole), self.ink(colour).filled()))?)
    }

    /// Text that is centred vertically on the spot.
    pub fn text(&self, text: &str, spot: Spot, font: Font, align: Align) -> Result<()> {
        let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
        let turn =
            if align == Align::Upright { FontTransform::Rotate270 } else { FontTransform::None };
        let anchor = match align {
            Align::Left => HPos::Left,
            Align::Right => HPos::Right,
            Align::Centre | Align::Upright => HPos::Center,
        };
        let face =
            FontDesc::new(FontFamily::Name(FONT), font.size * PRECISION * FONT_SCALE, weight);
        let style =
            face.transform(turn).color(&self.ink(font.colour)).pos(Pos::new(anchor, VPos::Center));
        Ok(self.area.draw_text(text.trim_end(), &style, whole(spot))?)
    }

    /// A series' line through these spots.
    pub fn curve(&self, spots: &[Spot], kind: Kind, style: Style) -> Result<()> {
        let (dash, gap) = match (kind, style.print_dashes) {
            (Kind::Dashed, _) => (5.0, 4.0),
            (_, pattern @ 1..) if self.grey => PRINT_DASHES[(pattern - 1) % PRINT_DASHES.len()],
            _ => return self.line(spots, style.colour, 1.5),
        };
        let (path, stroke) = (spots.iter().copied().map(whole), self.stroke(style.colour, 1.25));
        let lengths = whole((dash, gap));
        Ok(self
            .area
            .draw(&plotters::element::DashedPathElement::new(path, lengths.0, lengths.1, stroke))?)
    }

    pub fn marker(&self, spot: Spot, kind: Kind, style: Style) -> Result<()> {
        let open = kind == Kind::Rings;
        let radius = if open { 4.75 } else { 3.25 };
        let around = |corners: &[Spot]| -> Vec<Spot> {
            corners.iter().map(|(x, y)| (spot.0 + x * radius, spot.1 + y * radius)).collect()
        };
        let arrow =
            [(-1.2, 0.0), (1.2, 0.0), (0.0, 0.0), (0.0, 2.6), (-0.9, 1.4), (0.0, 2.6), (0.9, 1.4)];
        let (thin, long) = (0.4, 1.2);
        let outline = match style.marker {
            Marker::Tick => {
                return self.line(&around(&[(0.0, -2.4), (0.0, 2.4)]), style.colour, 1.5);
            }
            Marker::AtMostDown => return self.line(&around(&arrow), style.colour, 1.25),
            Marker::AtMostLeft => {
                return self.line(&around(&arrow.map(|(x, y)| (-y, x))), style.colour, 1.25);
            }
            Marker::Circle => {
                let paint = if open {
                    self.stroke(style.colour, 1.0)
                } else {
                    self.ink(style.colour).filled()
                };
                return Ok(self.area.draw(&Circle::new(
                    whole(spot),
                    (radius * PRECISION) as i32,
                    paint,
                ))?);
            }
            Marker::Square => around(&[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)]),
            Marker::Triangle => around(&[(0.0, -1.3), (1.15, 0.8), (-1.15, 0.8)]),
            Marker::Diamond => around(&[(0.0, -1.3), (1.15, 0.0), (0.0, 1.3), (-1.15, 0.0)]),
            Marker::Cross => {
                let arm = [(-thin, -long), (thin, -long), (thin, -thin)];
                let turns = [
                    arm,
                    arm.map(|(x, y)| (-y, x)),
                    arm.map(|(x, y)| (-x, -y)),
                    arm.map(|(x, y)| (y, -x)),
                ];
                around(turns.as_flattened())
            }
        };
        if open {
            return self.line(&[&outline[..], &outline[..2]].concat(), style.colour, 1.0);
        }
        let corners: Vec<_> = outline.into_iter().map(whole).collect();
        Ok(self.area.draw(&Polygon::new(corners, self.ink(style.colour).filled()))?)
    }

    /// A bar, in a tint light enough for marks on top of it to show.
    pub fn bar(&self, corners: [Spot; 2], style: Style) -> Result<()> {
        let RGBColor(red, green, blue) = self.ink(style.colour);
        let tint = |channel: u8| channel + (WHITE_PAPER.0 - channel) / 3;
        self.rectangle(corners, (tint(red), tint(green), tint(blue)))
    }
}
