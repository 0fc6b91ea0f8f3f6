//! Reads the Git repository of the working directory. No command here writes to it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::program::{capture_output, run_program};

/// The variables with which a Git hook's environment would redirect a command to another repository.
pub const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
const SUBMODULE_MODE: &str = "160000";

/// A Git repository with a working tree.
pub struct Repository {
    /// The canonical path of the working tree.
    pub root: PathBuf,
    /// The URLs of its remotes, without credentials.
    pub remote_urls: Vec<String>,
}

impl Repository {
    /// Returns the repository that contains the working directory.
    pub fn discover() -> Result<Self> {
        let stdout = run_program(Command::new("git").args(["rev-parse", "--show-toplevel"]))
            .context("--base-ref needs a Git repository")?;
        let root = Path::new(String::from_utf8(stdout)?.trim_end_matches(['\r', '\n'])).canonicalize()?;
        let mut repository = Repository { root, remote_urls: Vec::new() };
        let entries = repository.query(&["config", "--get-regexp", r"^remote\..*\.url$"])?.unwrap_or_default();
        for (_, url) in entries.lines().filter_map(|entry| entry.split_once(' ')) {
            repository.remote_urls.push(remove_credentials(url));
        }
        Ok(repository)
    }

    fn build_command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LFS_SKIP_SMUDGE", "1");
        for setting in ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false"] {
            command.args(["-c", setting]);
        }
        command
    }

    /// Returns the trimmed output of Git for `arguments`, or `None` if it exits with an error.
    fn query(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = capture_output(self.build_command().args(arguments))?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    /// Returns the id of the latest commit that `HEAD` shares with `reference`. Later commits of `reference` are no part
    /// of the change. A CI checkout often has only the remote-tracking branch, so `origin/{reference}` is tried too.
    pub fn find_merge_base(&self, reference: &str) -> Result<String> {
        for name in [reference.to_owned(), format!("origin/{reference}")] {
            let revision = format!("{name}^{{commit}}");
            if let Some(commit) = self.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &revision])? {
                return self.query(&["merge-base", &commit, "HEAD"])?.with_context(|| {
                    format!("HEAD and {name} have no common commit; in a shallow clone, run git fetch --unshallow")
                });
            }
        }
        bail!("--base-ref: the repository has no branch, tag or commit {reference}; fetch it first")
    }

    /// Returns the tracked files, and the untracked files that are not ignored. Some may have been deleted.
    pub fn list_working_files(&self) -> Result<Vec<PathBuf>> {
        let arguments = ["ls-files", "-zt", "--cached", "--others", "--exclude-standard"];
        self.parse_working_files(&run_program(self.build_command().args(arguments))?)
    }

    /// Returns the files in `stdout`, the output of `git ls-files -zt`. Fails if a sparse checkout lacks one.
    pub fn parse_working_files(&self, stdout: &[u8]) -> Result<Vec<PathBuf>> {
        let mut files: Vec<PathBuf> = Vec::new();
        for entry in split_entries(stdout)? {
            let (status, file) = entry.split_once(' ').unwrap_or_default();
            ensure!(
                status != "S" || self.root.join(file).symlink_metadata().is_ok(),
                "the sparse checkout lacks {file}; run git sparse-checkout disable"
            );
            files.push(file.into());
        }
        Ok(files)
    }

    /// Writes the files of `commit` to `directory`. `index_file` is created, and is used in place of the repository's.
    pub fn export_commit(&self, commit: &str, directory: &Path, index_file: &Path) -> Result<()> {
        run_program(self.build_command().env("GIT_INDEX_FILE", index_file).args(["read-tree", commit]))?;
        let prefix = format!("--prefix={}/", directory.display());
        run_program(self.build_command().env("GIT_INDEX_FILE", index_file).args(["checkout-index", "--all", &prefix]))?;
        Ok(())
    }

    /// Returns the paths of the submodules that are at another commit than in `commit`.
    pub fn list_changed_submodules(&self, commit: &str) -> Result<Vec<String>> {
        let arguments = ["diff-index", "-z", "--ignore-submodules=dirty", commit, "--"];
        parse_changed_submodules(&run_program(self.build_command().args(arguments))?)
    }

    /// Makes `directory` an empty repository with the same remotes. flate identifies the cluster's own source by them.
    pub fn initialize_copy(&self, directory: &Path) -> Result<()> {
        let run_git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            for variable in REPOSITORY_VARIABLES {
                command.env_remove(variable);
            }
            run_program(command.current_dir(directory).args(arguments))
        };
        run_git(&["init", "--quiet", "--template="])?;
        for (index, url) in self.remote_urls.iter().enumerate() {
            run_git(&["config", "--", &format!("remote.remote-{index}.url"), url])?;
        }
        Ok(())
    }
}

/// Returns the NUL-terminated entries in `stdout`.
fn split_entries(stdout: &[u8]) -> Result<Vec<&str>> {
    let text = str::from_utf8(stdout).ok().context("the repository has a file name that is not UTF-8")?;
    Ok(text.split_terminator('\0').collect())
}

/// Returns the paths of the submodules in `stdout`, the output of `git diff-index -z`.
pub fn parse_changed_submodules(stdout: &[u8]) -> Result<Vec<String>> {
    let mut paths: Vec<String> = Vec::new();
    for &[status, path] in split_entries(stdout)?.as_chunks().0 {
        if status.split([':', ' ']).any(|field| field == SUBMODULE_MODE) {
            paths.push(path.to_owned());
        }
    }
    Ok(paths)
}

/// Returns `url` without the user name and password that an HTTP URL may contain.
pub fn remove_credentials(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme @ ("http" | "https"), rest)) => {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            format!("{scheme}://{}/{path}", authority.rsplit('@').next().unwrap_or_default())
        }
        _ => url.to_owned(),
    }
}

/// Returns `url` as `host/path` in lower case, which is the same for a repository's HTTPS and SSH URLs.
pub fn normalize_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", &url)),
    };
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_of_one_repository_are_normalized_to_one_value() {
        for url in [
            "https://git.example/Team/Shop.git",
            "https://user:token@git.example/team/shop/",
            "git@git.example:team/shop.git",
            "ssh://git@git.example:2222/team/shop",
        ] {
            assert_eq!(normalize_url(url), "git.example/team/shop", "{url}");
        }
    }

    #[test]
    fn credentials_are_removed_from_http_urls() {
        assert_eq!(remove_credentials("https://user:token@git.example/a@b"), "https://git.example/a@b");
        assert_eq!(remove_credentials("git@git.example:shop"), "git@git.example:shop");
    }
}
