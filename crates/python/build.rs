//! Says whether the interpreter has a lock of its own.

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
}
