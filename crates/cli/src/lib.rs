//! The `bloomlab` command's parts, which `experiments` mounts and shares. They parse, call the
//! library and print: every rule about filters is the library's. This is not a stable interface.
#![allow(missing_docs, reason = "only this workspace's commands use it")]

mod commands;
pub mod flags;
mod input;
mod lock;
pub mod machine;
mod output;
pub mod reading;
mod remedies;
mod rows;
mod signals;
mod standard_output;
mod state;
mod table_filters;
pub mod terminal;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use bloomlab_keys::Fault;
pub use commands::Command;
pub use remedies::KeyTypeIs;

/// Keeps quiet about the panics that a damaged Parquet file causes, which are reported as errors.
pub fn start() {
    // Past a limit on a file's size, the write then fails as on a full disk, and does not kill us within it.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !bloomlab_keys::parquet::is_guarded() {
            usual(panic);
        }
    }));
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
}

/// Reports an error with its remedy, and gives the exit status.
pub fn finish(outcome: anyhow::Result<ExitCode>, key_type: KeyTypeIs) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        let remedy = remedies::for_error(&error, key_type);
        terminal::say(&format!(
            "error: {error:#}{}",
            remedy.map_or(String::new(), |it| format!("; {it}"))
        ));
        match error.downcast_ref() {
            Some(bloomlab_keys::Error { fault: Fault::NoHeader { widest, .. }, .. }) => {
                terminal::confide(&format!("The header seems to have {widest}"))
            }
            Some(bloomlab_keys::Error { excerpt: Some(excerpt), .. }) => {
                terminal::confide(&format!("That line is {excerpt}"))
            }
            _ => {}
        }
        ExitCode::from(2)
    })
}
