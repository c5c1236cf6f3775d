//! A spell checker whose dictionary takes about 14 bits a word. It misses one typo in a thousand.
//!
//! ```sh
//! echo "a sentense" | cargo run --example spellcheck -- /usr/share/dict/words
//! ```

use std::error::Error;

use bloomlab::prelude::*;

fn unknown_words<'a>(dictionary: &StandardBloom, text: &'a str) -> Vec<&'a str> {
    let words = text.split(|letter: char| !letter.is_alphabetic() && letter != '\'');
    words.filter(|word| !word.is_empty() && !dictionary.contains(word.to_lowercase())).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let (words, text) = match std::env::args().nth(1) {
        Some(path) => (std::fs::read_to_string(path)?, std::io::read_to_string(std::io::stdin())?),
        None => ("the quick brown fox".into(), "The quikc brown fox".into()),
    };
    let dictionary = StandardBloom::from_keys(words.to_lowercase().split_whitespace(), 0.001)?;
    for word in unknown_words(&dictionary, &text) {
        println!("not in the dictionary: {word}");
    }
    Ok(())
}

#[test]
fn only_the_typo_is_reported() {
    let dictionary = StandardBloom::from_keys(["it's", "a", "fox"], 0.001).unwrap();
    assert_eq!(unknown_words(&dictionary, "It's a fxo, a FOX!"), ["fxo"]);
}
