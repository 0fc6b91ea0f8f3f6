//! Prints the tables. Each workload's verdict is verified before the workload is measured.

use std::path::Path;
use std::time::Duration;
use std::{fs, slice};

use anyhow::Result;
use testkit::cases;
use testkit::cases::Case;
use testkit::cases::uninstall::Uninstall;

use crate::timing::{self, BenchmarkedModule, Samples};
use crate::workload::Workload;
use crate::{large_clusters, node, workloads};

const MAX_MODULE_BYTES: u64 = 2_000_000;
const MAX_SCALING_RATIO: f64 = 12.0;
const MAX_LOOKUP_RATIO: f64 = 1.2;
/// The shortest evaluation timeout that Kubewarden can have.
const MAX_MILLISECONDS: f64 = 1000.0;

/// The memory limit that `docs/limits.md` states.
const MAX_MEMORY_BYTES: usize = 96 << 20;

/// Prints the evaluation time of each of `modules`, which starts with the policy and the one-rule baseline.
pub fn print_time_table(modules: &[BenchmarkedModule], js_host: Option<&Path>, budget: Duration) -> Result<()> {
    let names: Vec<&str> = modules.iter().map(|module| module.name.as_str()).collect();
    print_heading(
        "One evaluation, new instance included, in µs of CPU time",
        &format!("request | host | {} | times as fast | target", names.join(" | ")),
    );
    for (name, cases, [wasmtime_target, node_target]) in [
        ("recorded cases, mean", cases::load_file("recorded"), [Some(0.9), Some(1.0)]),
        ("CRD update, 100 kB", vec![workloads::build_crd_update(100_000)], [Some(4.0), Some(4.5)]),
        ("CRD update, 1 MB", vec![workloads::build_crd_update(1_000_000)], [Some(7.0), Some(10.0)]),
        (
            "CRD update, 1 MB, changed throughout",
            vec![workloads::build_crd_update_with_changed_descriptions(1_000_000)],
            [None, None],
        ),
    ] {
        let workloads = build_verified_workloads(&modules[0], cases)?;
        let print_row = |host: &str, target: Option<f64>, samples: Samples| {
            let get_time = |module| timing::compute_mean_of_medians(&samples, module);
            let times: Vec<String> = (0..names.len()).map(|index| format!("{:.0}", get_time(index))).collect();
            let speedup = get_time(1) / get_time(0);
            let target = target
                .map(|target| format!("{target}: {}", format_target_status(speedup >= target)))
                .unwrap_or_default();
            println!("| {name} | {host} | {} | {speedup:.2} | {target} |", times.join(" | "));
        };
        print_row("wasmtime", wasmtime_target, timing::collect_samples(modules, &workloads, budget)?);
        if let Some(host) = js_host {
            print_row("Node", node_target, node::collect_samples(host, modules, &workloads, budget)?);
        }
    }
    Ok(())
}

/// Prints the size of the module.
pub fn print_size_table(policy: &BenchmarkedModule) -> Result<()> {
    print_heading("Size, in kB", "module | size | target");
    let bytes = fs::metadata(&policy.path)?.len();
    let outcome = format_target_status(bytes <= MAX_MODULE_BYTES);
    println!("| annotated | {} | {}: {outcome} |", bytes.div_ceil(1000), MAX_MODULE_BYTES / 1000);
    Ok(())
}

/// Prints the peak linear memory for large requests.
pub fn print_memory_table(policy: &BenchmarkedModule) -> Result<()> {
    print_heading("Peak linear memory, in kB", "request | payload | memory | target: 3 payloads + 2 MB");
    let mut rows = vec![
        ("the worst of all cases".into(), cases::load_all()),
        ("CRD update, 100 kB".into(), vec![workloads::build_crd_update(100_000)]),
        ("CRD update, 1 MB".into(), vec![workloads::build_crd_update(1_000_000)]),
    ];
    for dimension in workloads::DIMENSIONS {
        let count = 10 * dimension.count;
        rows.push((format!("{count} {}", dimension.name), vec![(dimension.build_case)(count)]));
    }
    rows.push((
        "release record: 200 objects, 8 MB of chart".into(),
        vec![workloads::build_release_secret_create(200, 8_000_000)],
    ));
    rows.push((
        "release record that inflates to 64 MB".into(),
        vec![workloads::build_oversized_release_secret_create()],
    ));

    for (name, cases) in rows {
        let are_release_secrets = cases.iter().all(|case| case.request["object"]["type"] == "helm.sh/release.v1");
        let mut payload = 0;
        let mut peak = 0;
        for workload in build_verified_workloads(policy, cases)? {
            let memory = workload.run(&policy.policy)?.memory_bytes;
            if memory > peak {
                payload = workload.payload.len();
                peak = memory;
            }
        }
        let memory_limit = 3 * payload + 2_000_000;
        let target = if are_release_secrets {
            format!("{} for a record: {}", MAX_MEMORY_BYTES / 1000, format_target_status(peak <= MAX_MEMORY_BYTES))
        } else {
            format!("{}: {}", memory_limit / 1000, format_target_status(peak <= memory_limit))
        };
        println!("| {name} | {} | {} | {target} |", payload.div_ceil(1000), peak.div_ceil(1000));
    }
    Ok(())
}

/// Prints how the evaluation time grows when one dimension of the input grows tenfold.
pub fn print_scaling_table(policy: &BenchmarkedModule, budget: Duration) -> Result<()> {
    print_heading(
        "Ten times the input, under wasmtime, in µs of CPU time",
        "input | count | time | at ten times | ratio | target",
    );
    for workloads::Dimension { name, count, build_case } in workloads::DIMENSIONS {
        let workloads = build_verified_workloads(policy, vec![build_case(count), build_case(10 * count)])?;
        let samples = timing::collect_samples(slice::from_ref(policy), &workloads, budget)?;
        let [small, large] = [0, 1].map(|workload| timing::compute_median(&samples[workload][0]));
        let ratio = large / small;
        let outcome = format_target_status(ratio <= MAX_SCALING_RATIO);
        println!("| {name} | {count} | {small:.0} | {large:.0} | {ratio:.1} | {MAX_SCALING_RATIO}: {outcome} |");
    }
    Ok(())
}

/// Prints the time and memory of deletes on large clusters.
pub fn print_large_cluster_table(policy: &BenchmarkedModule, budget: Duration) -> Result<()> {
    print_heading("Ten times the usual cluster, under wasmtime", "request | ms of CPU time | memory, MiB | cap");
    for (name, workload) in large_clusters::build_workloads() {
        workload.verify_verdict(&policy.policy)?;
        let workloads = [workload];
        let time =
            timing::compute_mean_of_medians(&timing::collect_samples(slice::from_ref(policy), &workloads, budget)?, 0)
                / 1000.0;
        let memory = workloads[0].run(&policy.policy)?.memory_bytes;
        let outcome = format_target_status(time <= MAX_MILLISECONDS && memory <= MAX_MEMORY_BYTES);
        println!(
            "| {name} | {time:.0} | {} | {MAX_MILLISECONDS} ms, {} MiB: {outcome} |",
            memory.div_ceil(1 << 20),
            MAX_MEMORY_BYTES >> 20
        );
    }
    Ok(())
}

/// Prints how the size of the host's responses for one delete of an uninstall grows when the cluster grows tenfold.
pub fn print_lookup_table() {
    print_heading(
        "One delete of an uninstall, in bytes from the host",
        "object | among 300 releases and PVCs | among 3,000 | ratio | target",
    );
    let typical = Uninstall::from_typical_chart().with_config_maps(1);
    for (name, uninstall, kind, has_target) in [
        ("a Service", typical.clone(), "Service", true),
        ("a ServiceAccount", typical.clone(), "ServiceAccount", true),
        ("a Service, denied because of a PVC", typical.clone().with_long_lived_pvc(), "Service", true),
        ("a ConfigMap, which may own a PVC", typical, "ConfigMap", false),
    ] {
        let [small, large] = [300, 3000]
            .map(|count| uninstall.clone().with_other_releases(count).build_delete(kind).evaluate().lookup_byte_count);
        let ratio = large as f64 / small as f64;
        let outcome = format_target_status(ratio <= MAX_LOOKUP_RATIO);
        let target = if has_target { format!("{MAX_LOOKUP_RATIO}: {outcome}") } else { String::new() };
        println!("| {name} | {small} | {large} | {ratio:.1} | {target} |");
    }
}

/// Converts `cases` to workloads, and fails if `policy` does not return the expected verdict for one.
fn build_verified_workloads(policy: &BenchmarkedModule, cases: Vec<Case>) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for case in cases {
        let workload = Workload::from(case);
        workload.verify_verdict(&policy.policy)?;
        workloads.push(workload);
    }
    Ok(workloads)
}

fn print_heading(title: &str, columns: &str) {
    println!("\n### {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

fn format_target_status(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
