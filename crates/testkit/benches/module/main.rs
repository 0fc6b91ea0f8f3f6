//! The benchmark behind `make bench`. It prints Markdown tables of the module's time, size and memory, with a target
//! for each row.

mod large_clusters;
mod node;
mod report;
mod timing;
mod workload;
mod workloads;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use timing::BenchmarkedModule;

#[derive(Parser)]
struct Arguments {
    /// The annotated policy
    policy: PathBuf,
    /// The module with one rule on the SDK's parser
    one_rule: PathBuf,
    /// The module that reads nothing
    idle: PathBuf,
    /// Another build of the policy, to time beside it
    #[arg(long, value_name = "MODULE")]
    compare: Vec<PathBuf>,
    /// Also time under Node, in this waPC host: a CommonJS module whose
    /// `load(path).call("validate", buffer)` makes a new instance and returns the parsed response
    #[arg(long, value_name = "FILE")]
    js_host: Option<PathBuf>,
    /// The tables to print [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Table>,
    /// How long to sample each timed row
    #[arg(long, default_value_t = 5)]
    seconds: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Time,
    Size,
    Memory,
    Scaling,
    Lookups,
    #[value(name = "crowds")]
    LargeClusters,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let is_selected = |table| arguments.only.is_empty() || arguments.only.contains(&table);
    let budget = Duration::from_secs(arguments.seconds);
    let policy = BenchmarkedModule::load("ownership-guard", &arguments.policy)?;

    if is_selected(Table::Time) {
        let mut modules = vec![
            policy.clone(),
            BenchmarkedModule::load("one rule on the SDK", &arguments.one_rule)?,
            BenchmarkedModule::load("reads nothing", &arguments.idle)?,
        ];
        for path in &arguments.compare {
            modules.push(BenchmarkedModule::load(&path.display().to_string(), path)?);
        }
        report::print_time_table(&modules, arguments.js_host.as_deref(), budget)?;
    }
    if is_selected(Table::Size) {
        report::print_size_table(&policy)?;
    }
    if is_selected(Table::Memory) {
        report::print_memory_table(&policy)?;
    }
    if is_selected(Table::Scaling) {
        report::print_scaling_table(&policy, budget)?;
    }
    if is_selected(Table::Lookups) {
        report::print_lookup_table();
    }
    if is_selected(Table::LargeClusters) {
        report::print_large_cluster_table(&policy, budget)?;
    }
    Ok(())
}
