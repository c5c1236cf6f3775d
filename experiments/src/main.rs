//! The `experiments` command.

fn main() -> std::process::ExitCode {
    experiments::run(std::env::args_os(), [])
}
