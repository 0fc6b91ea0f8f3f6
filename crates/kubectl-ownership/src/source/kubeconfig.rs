//! Finds the cluster and the credentials as kubectl does.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueHint};
use kube::Config;
use kube::config::{
    AuthInfo, Cluster, KubeConfigOptions, Kubeconfig, KubeconfigError, NamedAuthInfo, NamedCluster, NamedContext,
};

/// The connection flags, which match kubectl's flags of the same names.
#[derive(Args)]
#[command(next_help_heading = "Connection options, as in kubectl")]
pub struct ConnectionFlags {
    /// The kubeconfig, in place of KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// The cluster of the kubeconfig to use
    #[arg(long, global = true, value_name = "NAME")]
    cluster: Option<String>,
    /// The user of the kubeconfig to use
    #[arg(long, global = true, value_name = "NAME")]
    user: Option<String>,
    /// The API server's address
    #[arg(short, long, global = true, value_name = "URL")]
    server: Option<String>,
    /// A bearer token
    #[arg(long, global = true)]
    token: Option<String>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP")]
    as_groups: Vec<String>,
    /// The uid to impersonate
    #[arg(long, global = true, value_name = "UID")]
    as_uid: Option<String>,
    /// The certificate of the server's authority
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate_authority: Option<String>,
    /// A client certificate
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_certificate: Option<String>,
    /// The key of the client certificate
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_key: Option<String>,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    insecure_skip_tls_verify: Option<bool>,
    /// How long to wait for one request, such as 30s or 2m [default: 75s]
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_duration)]
    pub(super) request_timeout: Option<Duration>,
}

/// Parses `text` as a Go duration, or as a number of seconds.
fn parse_duration(text: &str) -> Result<Duration> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    match with_unit.parse::<kube::core::Duration>() {
        Ok(duration) if !text.is_empty() && !duration.is_negative() => Ok(duration.into()),
        _ => bail!("expected a time such as 30s, 2m or 1m30s"),
    }
}

impl ConnectionFlags {
    /// Returns the client configuration, and the name of the cluster or context if the kubeconfig supplies the server.
    pub(super) async fn load_config(&self) -> Result<(Config, Option<String>)> {
        let kubeconfig = self.read_kubeconfig()?;
        let context_name = self.context.clone().or(kubeconfig.current_context.clone());
        let name = self.cluster.clone().or(context_name).filter(|name| !name.is_empty() && self.server.is_none());
        let (cluster, user, namespace) = self.select_entries(kubeconfig)?;
        let mut config = if cluster.server.is_some() {
            build_config(cluster, user, namespace).await?
        } else if self.kubeconfig.is_none()
            && self.context.is_none()
            && let Ok(in_cluster_config) = Config::incluster()
        {
            in_cluster_config
        } else {
            bail!("no cluster is configured: pass --kubeconfig or --context, or a dump with `scan -f` or --against");
        };
        self.override_credentials(&mut config.auth_info);
        Ok((config, name))
    }

    /// Reads the file that `--kubeconfig` names, or else the default files.
    fn read_kubeconfig(&self) -> Result<Kubeconfig> {
        let path = self.kubeconfig.as_deref();
        let result = match path {
            Some(path) => Kubeconfig::read_from(path),
            None => read_default_kubeconfig(),
        };
        match result {
            Ok(kubeconfig) => Ok(kubeconfig),
            // The parser's message quotes the file, which may contain tokens.
            Err(KubeconfigError::Parse(error)) => {
                let line = error.location().map(|location| format!(": line {}", location.line())).unwrap_or_default();
                bail!("{}{line}: this is not a valid kubeconfig", path.unwrap_or(Path::new("kubeconfig")).display())
            }
            Err(error) => bail!("{error}"),
        }
    }

    /// Returns the cluster, user and namespace that the flags select in `kubeconfig`.
    fn select_entries(&self, kubeconfig: Kubeconfig) -> Result<(Cluster, AuthInfo, Option<String>)> {
        let contexts = kubeconfig.contexts.into_iter().map(|entry| (entry.name, entry.context));
        let clusters = kubeconfig.clusters.into_iter().map(|entry| (entry.name, entry.cluster));
        let users = kubeconfig.auth_infos.into_iter().map(|entry| (entry.name, entry.auth_info));

        let context_name = self.context.clone().or(kubeconfig.current_context).filter(|name| !name.is_empty());
        let context = find_entry("context", context_name.as_ref(), contexts)?;
        let cluster_name = self.cluster.as_ref().or(Some(&context.cluster)).filter(|name| !name.is_empty());
        let mut cluster = find_entry("cluster", cluster_name, clusters)?;
        let user = match &self.user {
            Some(name) => find_entry("user", Some(name), users)?,
            // A context may name a user that has no credentials.
            None => find_entry("user", context.user.as_ref(), users).unwrap_or_default(),
        };
        self.override_cluster(&mut cluster);
        Ok((cluster, user, context.namespace))
    }

    /// Applies the server and TLS flags to `cluster`.
    fn override_cluster(&self, cluster: &mut Cluster) {
        if let Some(server) = &self.server {
            cluster.server = Some(if server.contains("://") { server.clone() } else { format!("https://{server}") });
        }
        if self.certificate_authority.is_some() || self.insecure_skip_tls_verify == Some(true) {
            cluster.certificate_authority = self.certificate_authority.clone();
            cluster.certificate_authority_data = None;
        }
        cluster.insecure_skip_tls_verify = self.insecure_skip_tls_verify.or(cluster.insecure_skip_tls_verify);
        cluster.tls_server_name = self.tls_server_name.clone().or(cluster.tls_server_name.take());
    }

    /// Applies the credential and impersonation flags to `user`.
    fn override_credentials(&self, user: &mut AuthInfo) {
        if let Some(token) = &self.token {
            user.token = Some(token.clone().into());
            user.token_file = None;
            user.exec = None;
            user.auth_provider = None;
            user.username = None;
            user.password = None;
        }
        if self.client_certificate.is_some() {
            user.client_certificate = self.client_certificate.clone();
            user.client_certificate_data = None;
        }
        if self.client_key.is_some() {
            user.client_key = self.client_key.clone();
            user.client_key_data = None;
        }
        user.impersonate = self.as_user.clone().or(user.impersonate.take());
        user.impersonate_uid = self.as_uid.clone().or(user.impersonate_uid.take());
        if !self.as_groups.is_empty() {
            user.impersonate_groups = Some(self.as_groups.clone());
        }
    }
}

/// Returns the entry called `name`, or the default value if `name` is `None`. `entry_type` is used in the error.
fn find_entry<T: Default>(
    entry_type: &str,
    name: Option<&String>,
    entries: impl IntoIterator<Item = (String, Option<T>)>,
) -> Result<T> {
    let Some(name) = name else { return Ok(T::default()) };
    match entries.into_iter().find(|(entry_name, _)| entry_name == name) {
        Some((_, entry)) => Ok(entry.unwrap_or_default()),
        None => bail!("the kubeconfig has no {entry_type} {name}"),
    }
}

/// Builds the client configuration for `cluster`, `user` and the default `namespace`.
async fn build_config(cluster: Cluster, user: AuthInfo, namespace: Option<String>) -> Result<Config> {
    let name = String::from("chosen");
    let kubeconfig_proxy = cluster.proxy_url.clone().filter(|url| !url.is_empty());
    let context =
        kube::config::Context { cluster: name.clone(), user: Some(name.clone()), namespace, ..Default::default() };
    let kubeconfig = Kubeconfig {
        clusters: vec![NamedCluster { name: name.clone(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { name: name.clone(), auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { name: name.clone(), context: Some(context), ..Default::default() }],
        current_context: Some(name),
        ..Kubeconfig::default()
    };
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .map_err(|error| anyhow!("{error}"))?;
    // A proxy from the environment applies only to HTTPS on remote hosts. The kubeconfig's `proxy-url` always applies.
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    if kubeconfig_proxy.is_some() || is_local || config.cluster_url.scheme_str() == Some("http") {
        config.proxy_url = kubeconfig_proxy.map(|url| url.parse()).transpose()?;
    }
    Ok(config)
}

/// Merges the files in `KUBECONFIG`, or else reads `~/.kube/config`. Like kubectl, skips files that do not exist.
fn read_default_kubeconfig() -> Result<Kubeconfig, KubeconfigError> {
    let paths: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty()) {
        Some(paths) => std::env::split_paths(&paths).collect(),
        None => std::env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    };
    let mut merged = Kubeconfig::default();
    for path in paths.iter().filter(|path| path.exists()) {
        merged = merged.merge(Kubeconfig::read_from(path)?)?;
    }
    Ok(merged)
}

/// Removes empty entries from `NO_PROXY` and `no_proxy`. kubectl ignores them, but kube rejects them and reads the
/// variables directly from the environment.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn normalize_proxy_variables() {
    for name in ["NO_PROXY", "no_proxy"] {
        let Ok(list) = std::env::var(name) else { continue };
        let entries: Vec<&str> = list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).collect();
        let normalized = if entries.contains(&"*") { "*".into() } else { entries.join(",") };
        // SAFETY: the caller guarantees that no other thread is running.
        unsafe { std::env::set_var(name, normalized) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_duration_accepts_kubectl_syntax() {
        for (text, seconds) in [("0", 0.0), ("5", 5.0), ("500ms", 0.5), ("1m30s", 90.0), ("1.5h", 5400.0)] {
            assert_eq!(parse_duration(text).unwrap().as_secs_f64(), seconds, "{text}");
        }
        assert!(["", "s", "5d", "-1s", "1..s"].iter().all(|text| parse_duration(text).is_err()));
    }
}
