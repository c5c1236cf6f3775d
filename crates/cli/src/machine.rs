//! What this computer is and has.

use anyhow::{Result, ensure};
use bloomlab::text;
use sysinfo::{CpuRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// The processor's name.
pub fn cpu() -> String {
    let Ok(mut system) = System::new() else { return String::new() };
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    system.cpus().first().map_or("", |cpu| cpu.brand().trim()).to_owned()
}

/// The size of the processor's largest cache, where the system tells it.
pub fn cache_bytes() -> Option<u64> {
    let size = |index| {
        let path = format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size");
        std::fs::read_to_string(path).ok()?.trim().strip_suffix('K')?.parse::<u64>().ok()
    };
    (0..).map_while(size).max().map(|kibibytes| kibibytes << 10)
}

/// The bytes that this process could still take, within the limit of its container, service or job.
pub fn free_memory() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|id| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[id]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(id)?.cgroup_limits()
    });
    let allowed = own.into_iter().chain(system.cgroup_limits());
    allowed
        .map(|it| it.total_memory.saturating_sub(it.rss))
        .fold(system.available_memory(), u64::min)
}

/// Kills the processes that this one started, and theirs.
pub fn kill_descendants(parent: u32) {
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        false,
        ProcessRefreshKind::nothing(),
    );
    let mut parents = vec![sysinfo::Pid::from_u32(parent)];
    while let Some(parent) = parents.pop() {
        for child in system.processes().values().filter(|it| it.parent() == Some(parent)) {
            parents.push(child.pid());
            _ = child.kill();
        }
    }
}

/// Refuses a job up front. Otherwise the system would grant the memory, and kill us on using it.
pub fn ensure_memory(bytes: u64, job: &str) -> Result<()> {
    ensure_memory_or(bytes, job, "use fewer keys or a smaller filter")
}

pub fn ensure_memory_or(bytes: u64, job: &str, remedy: &str) -> Result<()> {
    if bytes > 64 << 20 {
        let free = free_memory();
        ensure!(
            bytes <= free,
            "{job} needs about {} of memory and {} is free; {remedy}",
            text::bytes(bytes as f64),
            text::bytes(free as f64)
        );
    }
    Ok(())
}

/// Checks, as keys pile up in memory, that there is room for the pile to grow.
#[derive(Default)]
pub struct Growth {
    checked_bytes: u64,
}

impl Growth {
    pub fn reached(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.checked_bytes / 2 * 3 {
            self.checked_bytes = bytes;
            ensure_memory(bytes / 2, "holding more keys")?;
        }
        Ok(())
    }
}
