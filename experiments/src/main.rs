//! The `experiments` command.

fn main() -> std::process::ExitCode {
    experiments::run_with([])
}
