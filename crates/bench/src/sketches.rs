//! Sketches against `riblt` and `do-riblt`. Each side starts from keys, and the faster peer is reported.

use anyhow::{Result, ensure};
use bloomlab::hashing::random_words;
use bloomlab::sync::{Digests, SketchReader, cells_for};

use crate::rows::{Row, per_key, rounds};

#[derive(Clone, Copy, Debug)]
struct Item(u64);

impl riblt::Symbol for Item {
    const BYTE_ARRAY_LENGTH: usize = 8;

    fn encode_to_bytes(&self) -> Vec<u8> {
        self.0.to_le_bytes().to_vec()
    }

    fn decode_from_bytes(bytes: &Vec<u8>) -> Self {
        Self(u64::from_le_bytes(std::array::from_fn(|index| bytes[index])))
    }

    /// In place of its default, SipHash.
    fn hash_(&self) -> u64 {
        bloomlab::hashing::mix(!self.0)
    }
}

impl do_riblt::Symbol<8> for Item {
    fn to_bytes(&self) -> [u8; 8] {
        self.0.to_le_bytes()
    }

    fn from_bytes(bytes: &[u8; 8]) -> Self {
        Self(u64::from_le_bytes(*bytes))
    }
}

/// The nanoseconds a key to encode and to decode, and the differences found.
type Lap = ([f64; 2], usize);

fn ours(theirs: &[u64], own: &[u64], differences: u64) -> Result<Lap> {
    let mut sketch = Vec::new();
    let encode =
        || anyhow::Ok(Digests::from_keys(theirs)?.write_sketch(Some(differences), &mut sketch)?);
    let (written, encoding) = per_key(theirs.len(), encode);
    written?;
    let (found, decoding) = per_key(own.len(), || SketchReader::open(&sketch[..])?.diff_keys(own));
    let (lacking, difference) = found?;
    Ok(([encoding, decoding], lacking.len() + difference.only_theirs.len()))
}

fn items(keys: &[u64]) -> impl Iterator<Item = Item> + Clone {
    keys.iter().map(|&key| Item(key))
}

fn by_riblt(theirs: &[u64], own: &[u64], cells: usize) -> Lap {
    let encode = || {
        let (mut encoder, mut sent) =
            (riblt::RatelessIBLT::new(items(theirs)), riblt::UnmanagedRatelessIBLT::new());
        encoder.extend_coded_symbols(cells - 1);
        (0..cells).for_each(|cell| sent.add_coded_symbol(&encoder.get_coded_symbol(cell)));
        sent
    };
    let (sent, encoding) = per_key(theirs.len(), encode);
    let decode = || riblt::RatelessIBLT::new(items(own)).collapse(&sent).peel_all_symbols().len();
    let (found, decoding) = per_key(own.len(), decode);
    ([encoding, decoding], found)
}

fn by_do_riblt(theirs: &[u64], own: &[u64], cells: usize) -> Lap {
    let (sent, encoding) =
        per_key(theirs.len(), || Vec::from_iter(do_riblt::Encoder::new(items(theirs)).take(cells)));
    let decode = || {
        let (mut decoder, mut found) = (do_riblt::Decoder::new(items(own)), 0);
        for cell in sent {
            let (is_done, peeled) = decoder.next_symbol(cell);
            found += peeled.len();
            if is_done {
                break;
            }
        }
        found
    };
    let (found, decoding) = per_key(own.len(), decode);
    ([encoding, decoding], found)
}

pub fn against_both(keys: usize, differences: usize) -> Result<Vec<Row>> {
    let all = Vec::from_iter(random_words(4).take(keys + differences / 2));
    let (theirs, own, cells) =
        (&all[..keys], &all[differences / 2..], cells_for(differences as u64) as usize);
    let mut laps = Vec::new();
    for _ in rounds() {
        let round = [
            ours(theirs, own, differences as u64)?,
            by_riblt(theirs, own, cells),
            by_do_riblt(theirs, own, cells),
        ];
        ensure!(round.iter().all(|lap| lap.1 == differences), "a difference was missed");
        laps.push(round.map(|lap| lap.0));
    }
    let row = |(index, operation): (usize, _)| {
        let against = |(side, peer): (usize, _)| {
            let times =
                Vec::from_iter(laps.iter().map(|round| (round[0][index], round[side][index])));
            Row { variant: "sketch", peer, keys: "u64", n: keys, ..Row::default() }
                .timed(operation, "batch", &times)
        };
        [(1, "riblt"), (2, "do-riblt")]
            .map(against)
            .into_iter()
            .min_by(|a, b| a.peer_ns.total_cmp(&b.peer_ns))
    };
    Ok(["encode", "decode"].into_iter().enumerate().filter_map(row).collect())
}
