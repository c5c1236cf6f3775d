//! The hash, and its seed or secret.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bloomlab::number::parse_count;
use bloomlab::text;
use bloomlab::{HashKind, KeyHasher};
use clap::Args;

use crate::terminal;

const SECRET_VARIABLE: &str = "BLOOMLAB_SECRET";

#[derive(Args, Clone)]
pub struct Hashing {
    /// xxh3, murmur3, or siphash for keys that an adversary picks [default: xxh3]
    #[arg(long, global = true)]
    pub hash: Option<HashKind>,
    /// The seed of the hash [default: 0]
    #[arg(long, global = true, value_parser = seed)]
    pub seed: Option<u64>,
    /// A file with siphash's secret, as 32 hexadecimal digits [default: $BLOOMLAB_SECRET, or a new random one]
    #[arg(long, global = true, value_name = "FILE")]
    pub secret_file: Option<PathBuf>,
}

fn seed(text: &str) -> Result<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => {
            u64::from_str_radix(digits, 16).context("it must be at most 16 hexadecimal digits")
        }
        None => Ok(parse_count(text)?),
    }
}

fn secret(digits: &[u8], source: &str) -> Result<KeyHasher> {
    let bytes = hex::FromHex::from_hex(digits.trim_ascii()).ok();
    let fault =
        || format!("{source} must hold 32 hexadecimal digits, as from openssl rand -hex 16");
    Ok(KeyHasher::siphash(u128::from_be_bytes(bytes.with_context(fault)?)))
}

impl Hashing {
    pub fn is_given(&self) -> bool {
        self.hash.is_some() || self.seed.is_some() || self.secret_file.is_some()
    }

    pub fn kind(&self) -> HashKind {
        self.hash.or(self.secret_file.as_ref().map(|_| HashKind::SipHash)).unwrap_or_default()
    }

    /// Whether `--seed` stands in for the secret, and so must not be written anywhere.
    pub fn seed_is_secret(&self) -> bool {
        self.kind() == HashKind::SipHash && self.secret_file.is_none()
    }

    /// The hasher for a new filter.
    pub fn hasher(&self) -> Result<KeyHasher> {
        if let (true, Some(_)) = (self.seed_is_secret(), self.seed) {
            terminal::say(
                "A --seed is a short secret that other users can see; prefer --secret-file.",
            );
        }
        self.given(self.kind(), 0)?.map_or_else(|| Ok(KeyHasher::random_siphash()?), Ok)
    }

    /// [`hasher`](Self::hasher), under a random seed if none was given.
    pub fn random_unless_seeded(&self) -> Result<KeyHasher> {
        let is_open =
            self.seed.is_none() && self.kind() != HashKind::SipHash && self.secret_file.is_none();
        if is_open { Ok(KeyHasher::random(self.kind())?) } else { self.hasher() }
    }

    /// The hasher of this kind that the flags describe, unless it is left to a random secret.
    fn given(&self, kind: HashKind, usual_seed: u128) -> Result<Option<KeyHasher>> {
        if let Some(path) = &self.secret_file {
            ensure!(kind == HashKind::SipHash, "only siphash takes a secret; leave out --hash");
            let digits =
                fs::read(path).with_context(|| format!("cannot read {}", text::path(path)))?;
            return secret(&digits, &text::path(path)).map(Some);
        }
        match (kind, self.seed) {
            (HashKind::SipHash, None) => {
                let digits = env::var_os(SECRET_VARIABLE);
                digits.map(|digits| secret(digits.as_encoded_bytes(), SECRET_VARIABLE)).transpose()
            }
            (_, seed) => Ok(Some(KeyHasher::new(kind, seed.map_or(usual_seed, u128::from)))),
        }
    }

    /// A saved filter's own hasher rules, so flags that contradict it are an error.
    pub fn ensure_agrees(&self, saved: KeyHasher) -> Result<()> {
        if self.is_given() {
            let kind = self.hash.unwrap_or(saved.kind());
            ensure!(
                kind == saved.kind()
                    && self.given(kind, saved.seed())?.is_none_or(|asked| asked == saved),
                "the filter was built with {saved:?}, which it remembers; leave out --hash, --seed and --secret-file"
            );
        }
        Ok(())
    }

    /// The flags that build a filter with this hasher, unless it has a secret.
    pub fn flags_for(hasher: KeyHasher) -> Option<String> {
        match (hasher.kind(), hasher.seed()) {
            (HashKind::SipHash, _) => None,
            (kind, 0) => Some(format!("--hash {}", kind.name())),
            (kind, seed) => Some(format!("--hash {} --seed {seed}", kind.name())),
        }
    }
}
