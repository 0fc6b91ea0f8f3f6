//! Runs external programs, without a shell.

use std::fmt;
use std::io::ErrorKind;
use std::process::{Command, Output, Stdio};

use anyhow::{Result, anyhow, bail};

/// The maximum length of the part of a program's standard error that an error message quotes.
const MAX_MESSAGE_CHARACTERS: usize = 600;

/// The error for a program that is not installed. It ends the check, because it is no fault of one source.
#[derive(Debug)]
pub struct MissingProgram(String);

impl fmt::Display for MissingProgram {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the program {} was not found; install it, or add its directory to PATH", self.0)
    }
}

impl std::error::Error for MissingProgram {}

/// Runs `command` with an empty standard input, and returns its output whatever its exit status is.
pub fn capture_output(command: &mut Command) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).output() {
        Ok(output) => Ok(output),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(MissingProgram(program).into()),
        Err(error) => bail!("{program} cannot be started: {error}"),
    }
}

/// Runs `command`, and returns its standard output. Fails unless it exits with 0.
pub fn run_program(command: &mut Command) -> Result<Vec<u8>> {
    let output = capture_output(command)?;
    if output.status.success() { Ok(output.stdout) } else { Err(build_exit_error(command, &output)) }
}

/// Returns the error for the failed run of `command` that produced `output`.
pub fn build_exit_error(command: &Command, output: &Output) -> anyhow::Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    // Kustomize and Helm print deprecation warnings before the error.
    let error_start = if stderr.starts_with("Error: ") { None } else { stderr.find("\nError: ") };
    let message = shorten_message(&stderr[error_start.unwrap_or(0)..]);
    let separator = if message.is_empty() { "" } else { ": " };
    anyhow!("{} failed ({}){separator}{message}", command.get_program().display(), output.status)
}

/// Returns `text` as one line of at most [`MAX_MESSAGE_CHARACTERS`].
pub fn shorten_message(text: &str) -> String {
    let mut line = text.split_whitespace().collect::<Vec<&str>>().join(" ");
    if let Some((byte_index, _)) = line.char_indices().nth(MAX_MESSAGE_CHARACTERS) {
        line.truncate(byte_index);
        line.push('…');
    }
    line
}
