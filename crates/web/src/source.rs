//! Bytes that stay on JavaScript's side until they are wanted.

use std::io::{self, Read};

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// An object that fills the start of an array, and says how much of it.
    #[wasm_bindgen(typescript_type = "{ fill(piece: Uint8Array): number }")]
    pub type Source;

    #[wasm_bindgen(method, catch)]
    fn fill(this: &Source, piece: &mut [u8]) -> Result<usize, JsValue>;
}

impl Read for Source {
    fn read(&mut self, piece: &mut [u8]) -> io::Result<usize> {
        self.fill(piece)
            .map_err(|_| io::Error::other("the file has changed or moved; choose it again"))
    }
}
