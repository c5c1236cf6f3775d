//! Whose format a filter is in, and what that format leaves out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bloomlab::interop::systems::{Extras, System};
use bloomlab::text;
use bloomlab::{KeyType, Spec, SystemRecipe, Value};
use bloomlab_keys::{Batch, KeyFile};
use clap::Args;

use super::{Hashing, Reading};
use crate::{reading, table_filters};

const HEADING: &str = "Other systems";

fn siphash_key(digits: &str) -> Result<[u8; 16], &'static str> {
    hex::FromHex::from_hex(digits).map_err(|_| "give 32 hexadecimal digits")
}

#[derive(Args)]
struct BlockKey {
    /// BIP 158's key: the first 16 bytes of the block's hash in internal order, in hexadecimal
    #[arg(long, value_name = "HEX", value_parser = siphash_key, requires = "system")]
    siphash_key: Option<[u8; 16]>,
}

/// Whose format to read.
#[derive(Args)]
#[command(next_help_heading = HEADING)]
pub struct Origin {
    /// Read another system's format: guava, spark, parquet, parquet-bitset, redis or bip158
    #[arg(id = "system", long = "from", value_name = "SYSTEM")]
    pub from: Option<System>,
    #[command(flatten)]
    block_key: BlockKey,
}

/// Whose format to write.
#[derive(Args)]
#[command(next_help_heading = HEADING)]
pub struct Destination {
    /// Write another system's format: guava, spark, spark-v1, parquet, parquet-bitset, redis-bloom, redis-cuckoo or bip158
    #[arg(long = "for", value_name = "SYSTEM")]
    pub system: Option<System>,
    /// Size it as that system would, even if it then misses the rate
    #[arg(long, requires = "system")]
    pub system_sizing: bool,
    #[command(flatten)]
    block_key: BlockKey,
    /// The Redis key to load it into [default: filter]
    #[arg(long, value_name = "NAME", requires = "system")]
    pub redis_key: Option<String>,
}

impl BlockKey {
    /// Also refuses the flags that no file of this system can honour.
    fn extras(&self, system: System, variants: &[Spec], hashing: &Hashing) -> Result<Extras> {
        let name = system.name();
        system
            .ensure_has_files()
            .map_err(|it| anyhow!("{it}; for its setting, ask experiments pick --for {name}"))?;
        hashing.ensure_no_design(system, variants)?;
        match (system == System::Bip158, self.siphash_key) {
            (true, None) => {
                bail!("a BIP 158 filter does not record its SipHash key; give --siphash-key")
            }
            (false, Some(_)) => bail!("only bip158 takes a SipHash key; leave out --siphash-key"),
            (_, siphash_key) => Ok(Extras { siphash_key, ..Extras::default() }),
        }
    }
}

impl Origin {
    /// Whether the filters are those inside a Parquet file, which some flags `imply`.
    pub fn is_table(&self, path: &Path, imply: bool) -> Result<bool> {
        let is_table =
            matches!(self.from, None | Some(System::Parquet)) && table_filters::is_table(path);
        ensure!(
            is_table || !imply,
            "{} is not a Parquet file, which those flags are for; check the path, or leave them out",
            text::path(path)
        );
        Ok(is_table)
    }

    pub fn extras(&self, system: System, variants: &[Spec], hashing: &Hashing) -> Result<Extras> {
        ensure!(hashing.seed.is_none(), "a filter's seed is in its file; leave out --seed");
        self.block_key.extras(system, variants, hashing)
    }
}

impl Destination {
    pub fn extras(&self, system: System, variants: &[Spec], hashing: &Hashing) -> Result<Extras> {
        ensure!(
            system == System::Spark || hashing.seed.is_none(),
            "only spark's format takes a seed; leave out --seed"
        );
        ensure!(
            system.is_redis() || self.redis_key.is_none(),
            "only Redis's filters have a name; leave out --redis-key"
        );
        let seed = hashing.seed.unwrap_or(0).try_into().context("Spark's seed must be below 2^31");
        Ok(Extras {
            spark_seed: seed?,
            redis_key: self.redis_key.clone().map(String::into_bytes),
            ..self.block_key.extras(system, variants, hashing)?
        })
    }
}

impl Hashing {
    /// Refuses the flags that choose among our own filters.
    pub fn ensure_no_design(&self, system: System, variants: &[Spec]) -> Result<()> {
        ensure!(
            variants.is_empty() && self.hash.is_none() && self.secret_file.is_none(),
            "{} has its own filter and hash; leave out --variant, --hash and --secret-file",
            system.name()
        );
        Ok(())
    }
}

impl Reading {
    /// Files of keys for another system, which hashes a float or a decimal in a way of its own. As text,
    /// such a key has its type asked for.
    pub(crate) fn foreign_files(&self, paths: &[PathBuf]) -> Result<Vec<KeyFile>> {
        let type_of = |sample: Value| match sample {
            Value::Float { .. } => KeyType::Text,
            _ => SystemRecipe::key_type_of(sample).unwrap_or(KeyType::Text),
        };
        let mut files = self.new_files_typed(paths, KeyType::Text, type_of)?;
        files.iter_mut().for_each(|file| file.format.type_is_assumed = false);
        Ok(files)
    }

    /// Asks for the type of keys that may not be text. Only a file's first two are looked at, of
    /// which the first may be a heading.
    pub(crate) fn ensure_typed(
        &self,
        system: System,
        file: &KeyFile,
        batch: &Batch,
        earlier: u64,
    ) -> Result<()> {
        let is_stated = self.key_type.is_some() || file.format.key_type != KeyType::Text;
        let mut first = batch.keys().iter().take(2usize.saturating_sub(earlier as usize));
        let Some(doubtful) = first.position(|key| !is_stated && system.may_not_be_text(key)) else {
            return Ok(());
        };
        let choices = match system {
            System::Bip158 => "--key-type hex for a script",
            System::Parquet | System::ParquetBitset => {
                "--key-type int for an INT64 column, --key-type uuid for a UUID one"
            }
            _ => "--key-type int for 64-bit integers",
        };
        bail!(
            "{}: {} hashes such a value and its text differently, and its file does not say \
             which it holds; give {choices}, or --key-type text for strings. Any other type, such as a 32-bit \
             integer, a date or a double, must be written as its little-endian bytes in hexadecimal, and given with --key-type hex",
            reading::place(file, batch, doubtful),
            system.name()
        )
    }
}
