//! What the JavaScript package and the calculator page call. It parses, calls and formats.

#[cfg(feature = "calculator")]
mod calculator;
#[cfg(not(feature = "calculator"))]
mod fields;
#[cfg(not(feature = "calculator"))]
mod filter;
mod source;
