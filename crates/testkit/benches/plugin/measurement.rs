//! Runs the plugin under a cap on memory and CPU time, and measures what it uses.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

const MAX_ROUND_COUNT: usize = 3;
/// No further round starts once the rounds of one command have taken this long.
const ROUND_BUDGET_SECONDS: f64 = 5.0;
const MAX_CPU_SECONDS: libc::rlim_t = 60;
/// The limit on the heap. One on the address space would stop Go programs, which reserve more than they use.
const MAX_DATA_BYTES: libc::rlim_t = 2 << 30;

#[derive(Clone, Copy)]
pub struct Measurement {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The part of `cpu_seconds` that the programs that it ran have used. It is 0 without Linux's `/proc`.
    pub child_cpu_seconds: f64,
    pub megabytes: f64,
}

/// Runs `command` several times, and returns the run with the median CPU time, with the peak memory of all runs. Panics if
/// it exceeds a cap, or if its report has another number of findings than `expected_findings`.
pub fn measure_median(command: &mut Command, expected_findings: usize) -> Measurement {
    // SAFETY: the closure only makes system calls, whose pointers outlive them.
    unsafe {
        command.pre_exec(|| {
            for (resource, limit) in [(libc::RLIMIT_CPU, MAX_CPU_SECONDS), (libc::RLIMIT_DATA, MAX_DATA_BYTES)] {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            Ok(())
        });
    }
    let start = Instant::now();
    let mut measurements: Vec<Measurement> = Vec::new();
    while measurements.len() < MAX_ROUND_COUNT && start.elapsed().as_secs_f64() < ROUND_BUDGET_SECONDS {
        measurements.push(measure_once(command, expected_findings));
    }
    measurements.sort_by(|left, right| left.cpu_seconds.total_cmp(&right.cpu_seconds));
    Measurement {
        megabytes: measurements.iter().map(|measurement| measurement.megabytes).fold(0.0, f64::max),
        ..measurements[measurements.len() / 2]
    }
}

#[expect(clippy::zombie_processes, reason = "wait4 reaps the child and, unlike `wait`, reports its peak memory")]
fn measure_once(command: &mut Command, expected_findings: usize) -> Measurement {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn().expect("the plugin starts");
    let mut output = String::new();
    child.stdout.take().expect("a pipe").read_to_string(&mut output).expect("text");
    let child_cpu_seconds = read_child_cpu_seconds(child.id()).unwrap_or_default();
    // SAFETY: all zeroes are a valid rusage, both pointers outlive the call, and nothing else waits for the child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id() as libc::pid_t, &mut 0, 0, &mut usage) > 0);
        usage
    };
    let seconds = start.elapsed().as_secs_f64();
    let report: Value = serde_json::from_str(&output).unwrap_or_else(|_| panic!("{command:?} printed no report"));
    assert_eq!(report["findings"].as_array().map(Vec::len), Some(expected_findings), "{command:?}");
    let cpu_seconds =
        [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum();
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Measurement { seconds, cpu_seconds, child_cpu_seconds, megabytes: usage.ru_maxrss as f64 * unit / 1e6 }
}

/// Returns the CPU time of the finished children of the process `process_id`, which has not been reaped.
fn read_child_cpu_seconds(process_id: u32) -> Option<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let statistics = std::fs::read_to_string(format!("/proc/{process_id}/stat")).ok()?;
    // `cutime` and `cstime` are the 14th and the 15th field after the program's name.
    let fields = statistics.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    Some(fields.filter_map(|field| field.parse::<f64>().ok()).sum::<f64>() / TICKS_PER_SECOND)
}
