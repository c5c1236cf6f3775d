//! One key of JavaScript's, given a value at a time.

use bloomlab::Value;
use wasm_bindgen::prelude::*;

/// Each value, and the bytes that it has if it is a string.
#[wasm_bindgen]
#[derive(Default)]
pub struct Fields(Vec<(Value<'static>, Vec<u8>)>);

impl Fields {
    pub(crate) fn values(&self) -> Vec<Value<'_>> {
        let values = self.0.iter().map(|(value, bytes)| match value {
            Value::Text(_) => Value::Text(bytes),
            Value::Bytes(_) => Value::Bytes(bytes),
            other => *other,
        });
        values.collect()
    }

    fn push(&mut self, value: Value<'static>) {
        self.0.push((value, Vec::new()));
    }
}

#[wasm_bindgen]
impl Fields {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push_string(&mut self, bytes: Vec<u8>, is_text: bool) {
        self.0.push((if is_text { Value::Text(b"") } else { Value::Bytes(b"") }, bytes));
    }

    pub fn push_integer(&mut self, whole: i128) {
        self.push(Value::Integer(whole));
    }

    pub fn push_number(&mut self, number: f64) {
        self.push(Value::double(number));
    }

    pub fn push_boolean(&mut self, truth: bool) {
        self.push(Value::Boolean(truth));
    }

    pub fn push_time(&mut self, milliseconds: i64) {
        self.push(Value::Timestamp(i128::from(milliseconds) * 1_000_000));
    }

    pub fn push_null(&mut self) {
        self.push(Value::Null);
    }
}
