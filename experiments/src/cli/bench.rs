//! `bench`.

use anyhow::Result;
use bloomlab_core::cpu::Kernel;
use clap::{Args, ValueEnum};

use super::Session;
use super::inputs::Inputs;
use super::terminal::{self, Meter};
use crate::pick::{audit, calibration};
use crate::report::{self, rows};

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// Print the table of timings that pick starts from
    Timings,
    /// Compare pick --optimize speed with timing every design
    Pick,
}

#[derive(Args)]
pub struct Options {
    #[arg(value_enum)]
    benchmark: Benchmark,
}

pub fn run(options: &Options, session: &Session) -> Result<()> {
    let (choices, meter) = (session.choices()?, Meter::new("bench"));
    match options.benchmark {
        Benchmark::Timings => {
            let entries = Vec::from_iter(choices.into_iter().map(|choice| choice.entry));
            let lines = calibration::measure(&entries, session.seeding, &meter)?;
            let machine = format!(
                "# {} with the {} kernel\n",
                crate::machine::cpu(),
                Kernel::active().name()
            );
            terminal::print(&[machine.into_bytes(), rows::to_csv(&lines)?].concat())
        }
        Benchmark::Pick => {
            session.folder().prepare(report::audit::KIND)?;
            let rows = audit::measure(&choices, session.seeding, &meter)?;
            session.publish(report::audit::KIND, &rows, Inputs::default())
        }
    }
}
