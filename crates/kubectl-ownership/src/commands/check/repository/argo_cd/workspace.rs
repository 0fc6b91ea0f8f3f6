//! The environment in which Kustomize and Helm run.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use anyhow::Result;
use tempfile::TempDir;

use crate::commands::check::repository::git::REPOSITORY_VARIABLES;
use crate::commands::check::repository::snapshot::Snapshot;

/// A snapshot that several threads render from.
pub struct Workspace<'s> {
    pub snapshot: &'s Snapshot,
    scratch_directory: TempDir,
    /// Is held exclusively by a thread that modifies the snapshot.
    lock: RwLock<()>,
    directory_locks: Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>,
}

impl<'s> Workspace<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Result<Self> {
        Ok(Workspace {
            snapshot,
            scratch_directory: tempfile::tempdir()?,
            lock: RwLock::default(),
            directory_locks: Mutex::default(),
        })
    }

    /// Returns a directory for temporary files, outside the snapshot.
    pub fn scratch_directory(&self) -> &Path {
        self.scratch_directory.path()
    }

    /// Returns a command for `program` that finds no Helm plugin, and that cannot clone a local repository.
    pub fn build_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.scratch_directory()).env("HELM_PLUGINS", self.scratch_directory().join("no-plugins"));
        command.env("GIT_ALLOW_PROTOCOL", "https:ssh").env("GIT_TERMINAL_PROMPT", "0");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command
    }

    /// Returns the lock of each of `directories`. They are sorted, so acquiring them in order cannot deadlock.
    pub fn get_directory_locks(&self, directories: &BTreeSet<PathBuf>) -> Vec<Arc<Mutex<()>>> {
        let mut locks = self.directory_locks.lock().unwrap_or_else(PoisonError::into_inner);
        directories.iter().map(|directory| Arc::clone(locks.entry(directory.clone()).or_default())).collect()
    }

    pub fn lock_shared(&self) -> RwLockReadGuard<'_, ()> {
        self.lock.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn lock_exclusive(&self) -> RwLockWriteGuard<'_, ()> {
        self.lock.write().unwrap_or_else(PoisonError::into_inner)
    }
}
