//! The colour and the marker that a variant has in every chart.

use bloomlab::{KeyHasher, catalog};

/// Red, green and blue.
pub type Colour = (u8, u8, u8);

/// From the palettes of Okabe and Ito and of Paul Tol, which colour-blind readers can tell apart.
const COLOURS: [Colour; 11] = [
    (0x00, 0x72, 0xb2),
    (0xd5, 0x5e, 0x00),
    (0x00, 0x9e, 0x73),
    (0xcc, 0x79, 0xa7),
    (0xe6, 0x9f, 0x00),
    (0x33, 0x22, 0x88),
    (0x56, 0xb4, 0xe9),
    (0x88, 0x22, 0x55),
    (0x44, 0xaa, 0x99),
    (0x99, 0x99, 0x33),
    (0xaa, 0x44, 0x99),
];

/// Five shapes against eleven colours give 55 distinct pairs.
const SHAPES: [Shape; 5] =
    [Shape::Circle, Shape::Square, Shape::Triangle, Shape::Diamond, Shape::Cross];

/// A marker's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the shape that it names")]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
    Cross,
}

/// The colour and the shape at a place in the palette.
pub fn nth(place: usize) -> (Colour, Shape) {
    (COLOURS[place % COLOURS.len()], SHAPES[place % SHAPES.len()])
}

/// A variant's place. One that is not in the catalog gets a place that none of those has.
pub fn place_of(variant: &str) -> usize {
    let entries = catalog::entries();
    let free = COLOURS.len() * SHAPES.len() - entries.len();
    let unlisted = || entries.len() + KeyHasher::default().hash(variant) as usize % free;
    entries.iter().position(|entry| entry.name() == variant).unwrap_or_else(unlisted)
}
