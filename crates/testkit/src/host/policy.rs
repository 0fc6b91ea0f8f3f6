//! Loads a policy module and calls its waPC functions.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::cases::Case;
use crate::host::{CallOutput, Engine, Evaluator, GuestCall, Metadata, PolicyConfig};

/// A compiled waPC module. Clones share the compiled code.
#[derive(Clone)]
pub struct Policy {
    engine: Arc<dyn Engine>,
    /// Shared, because a benchmark clones the policy within each timed evaluation.
    metadata: Option<Arc<Metadata>>,
    /// The time that the module's clock returns, in Unix seconds. `None` selects the system time.
    now: Option<i64>,
}

#[cfg(feature = "servers")]
impl Policy {
    /// Loads the module at `path` with wasmtime.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with_engine::<crate::host::compiler::WasmtimeEngine>(path.as_ref())
    }

    /// Compiles the module `wasm` with wasmtime.
    pub fn new(wasm: &[u8]) -> Result<Self> {
        Self::compile_with_engine::<crate::host::compiler::WasmtimeEngine>(wasm)
    }
}

impl Policy {
    /// Loads the module at `path` with the engine `E`.
    pub fn load_with_engine<E: Engine>(path: &Path) -> Result<Self> {
        let policy = fs::read(path).map_err(Into::into).and_then(|wasm| Self::compile_with_engine::<E>(&wasm));
        policy.with_context(|| format!("cannot load the module {}", path.display()))
    }

    fn compile_with_engine<E: Engine>(wasm: &[u8]) -> Result<Self> {
        Ok(Self { metadata: Metadata::from_module(wasm)?.map(Arc::new), engine: Arc::new(E::new(wasm)?), now: None })
    }

    /// Returns a clone whose clock is fixed at `now`, in Unix seconds.
    pub fn with_time(&self, now: i64) -> Self {
        Self { now: Some(now), ..self.clone() }
    }

    /// Returns the module's metadata, or `None` if it is not annotated.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_deref()
    }

    /// Creates an evaluator with the given configuration. Fails if the policy rejects the settings.
    pub fn create_evaluator(&self, config: PolicyConfig) -> Result<Evaluator> {
        Evaluator::new(self.clone(), config)
    }

    /// Calls the waPC `function` in a new instance, as the policy server does for every request. `kubernetes` handles
    /// the host calls in the namespace of that name. A trap or a guest error is an `Err`.
    pub fn call_function(
        &self,
        function: &str,
        payload: &[u8],
        kubernetes: impl Fn(&str, &[u8]) -> Result<Vec<u8>, String> + Send + Sync + 'static,
    ) -> Result<CallOutput> {
        let now = self.now.unwrap_or_else(crate::cases::get_system_time);
        self.engine.run(GuestCall {
            function: function.into(),
            payload: payload.into(),
            kubernetes: Box::new(kubernetes),
            now,
        })
    }

    /// Calls `validate` with `payload`, and with the cluster and the time of `case`.
    pub fn evaluate_case(&self, case: &Case, payload: &[u8]) -> Result<CallOutput> {
        let cluster = case.build_cluster();
        self.with_time(case.get_unix_time())
            .call_function("validate", payload, move |operation, query| cluster.handle_host_call(operation, query))
    }
}
