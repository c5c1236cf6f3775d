//! What the lab and the calculator page both show, apart from how either draws it.

pub mod binomial;
pub mod curves;
pub mod palette;
pub mod probing;
pub mod walkthrough;
