//! Colours and markers.

pub use bloomlab_exhibits::palette::Colour;
use bloomlab_exhibits::palette::{self, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Cross,
    /// A short upright stroke.
    Tick,
    /// An upper bound: a bar with an arrow towards smaller values.
    AtMostDown,
    AtMostLeft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub colour: Colour,
    pub marker: Marker,
    /// Which dash pattern stands in for the colour in print. 0 is solid.
    pub print_dashes: usize,
}

impl Style {
    pub const INK: Self =
        Self { colour: (0x22, 0x22, 0x22), marker: Marker::Circle, print_dashes: 0 };
    pub const GUIDE: Self = Self { colour: (0x77, 0x77, 0x77), ..Self::INK };

    pub fn nth(index: usize) -> Self {
        let (colour, shape) = palette::nth(index);
        let marker = match shape {
            Shape::Circle => Marker::Circle,
            Shape::Square => Marker::Square,
            Shape::Triangle => Marker::Triangle,
            Shape::Diamond => Marker::Diamond,
            Shape::Cross => Marker::Cross,
        };
        Self { colour, marker, print_dashes: index }
    }

    /// The style that a variant has in every chart.
    pub fn of(variant: &str) -> Self {
        match variant {
            crate::measure::Row::EXACT => Self::GUIDE,
            _ => Self::nth(palette::place_of(variant)),
        }
    }

    /// In a tint that recedes.
    #[must_use]
    pub fn faded(self) -> Self {
        let (red, green, blue) = self.colour;
        let tint = |channel: u8| u8::MAX - (u8::MAX - channel) / 3;
        Self { colour: (tint(red), tint(green), tint(blue)), ..self }
    }

    #[must_use]
    pub fn with(self, marker: Marker) -> Self {
        Self { marker, ..self }
    }
}
