//! The module's three waPC functions. None returns an error, because the host would convert it to a denial.

use wapc_guest::register_function;

use super::imports::call_kubernetes;

/// It takes less time for each allocation than the default, dlmalloc.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", |payload| Ok(super::validate(payload, &call_kubernetes, get_current_time())));
    register_function("validate_settings", |payload| Ok(super::validate_settings(payload)));
    register_function("protocol_version", kubewarden_policy_sdk::protocol_version_guest);
}

/// Returns the host's time in seconds since 1970. The target has no clock, but Kubewarden provides WASI's to every
/// module.
fn get_current_time() -> i64 {
    // SAFETY: the call has no pointer argument.
    let nanoseconds = unsafe { wasi::clock_time_get(wasi::CLOCKID_REALTIME, 1) };
    // Without a clock, every object counts as old, so no data loss is exempt because of its age.
    nanoseconds.map_or(i64::MAX, |time| (time / 1_000_000_000).cast_signed())
}
