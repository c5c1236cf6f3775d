//! The keys that a contender is given, as lines of text.

use bloomlab::{KeyList, KeyType};
use rand::seq::SliceRandom;

use crate::input::generator;
use crate::measure::Target;

pub struct Exam {
    pub keys: u64,
    pub target: Target,
    pub seed: u64,
    pub are_integers: bool,
    pub members: String,
    /// Members and strangers, shuffled.
    pub queries: String,
    pub is_member: Vec<bool>,
}

/// The key as a line, if any language's reader would give it back whole.
fn as_line(key: &[u8]) -> Option<&str> {
    let may_break = |it: char| it.is_control() && it != '\t' || "\u{2028}\u{2029}".contains(it);
    str::from_utf8(key).ok().filter(|line| !line.is_empty() && !line.contains(may_break))
}

impl Exam {
    pub fn new(
        members: &KeyList,
        most_asked: usize,
        strangers: &KeyList,
        target: Target,
        seed: u64,
    ) -> Self {
        let are_integers = members.key_type() == KeyType::Int;
        let are_lines = members.iter().chain(strangers.iter()).all(|key| as_line(key).is_some());
        let write = |text: &mut String, key: &[u8]| {
            if are_integers {
                text.push_str(itoa::Buffer::new().format(KeyList::integer_of(key)));
            } else if are_lines {
                text.push_str(&String::from_utf8_lossy(key));
            } else {
                text.push_str("0x");
                text.push_str(&hex::encode(key));
            }
            text.push('\n');
        };
        let asked = (0..members.len()).step_by(members.len().div_ceil(most_asked).max(1));
        let mut places =
            Vec::from_iter(asked.chain(members.len()..members.len() + strangers.len()));
        places.shuffle(&mut generator(seed, "exam"));
        let (mut member_lines, mut queries) = (String::new(), String::new());
        members.iter().for_each(|key| write(&mut member_lines, key));
        for &place in &places {
            match place.checked_sub(members.len()) {
                None => write(&mut queries, members.get(place)),
                Some(place) => write(&mut queries, strangers.get(place)),
            }
        }
        let is_member = places.iter().map(|&place| place < members.len()).collect();
        Self {
            keys: members.len() as u64,
            target,
            seed,
            are_integers,
            members: member_lines,
            queries,
            is_member,
        }
    }
}
