//! Sends requests to the API server.

use std::time::Duration;

use anyhow::{Result, anyhow};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, WARNING};
use http::request::Builder;
use http::{HeaderValue, StatusCode};
use kube::Client;
use kube::client::Body;
use ownership_guard::text::sanitize_text;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::ConnectionFlags;
use super::auth::TokenCache;
use super::client::{build_client, describe_error};

/// Longer than the API server's own request timeout of one minute.
const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(75);

const TOO_MANY_REQUESTS: u16 = 429;
const MAX_ATTEMPTS: usize = 10;

/// An authenticated client for one API server, with the runtime that drives it.
pub struct Connection {
    runtime: Runtime,
    client: Client,
    token_cache: TokenCache,
    /// The host and port of the API server.
    server: String,
    /// The name of the cluster for use in messages.
    pub name: String,
    timeout: Duration,
}

/// A response of the API server, with the values of its `Warning` headers.
pub struct HttpResponse {
    pub status: u16,
    pub body: Vec<u8>,
    pub warnings: Vec<String>,
}

/// Creates a connection to the cluster that `flags` select. No request is sent yet.
pub fn connect(flags: &ConnectionFlags) -> Result<Connection> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (config, name) = runtime.block_on(flags.load_config())?;
    let server = config.cluster_url.authority().map(|authority| authority.as_str());
    let server = server.and_then(|authority| authority.rsplit('@').next()).unwrap_or_default().to_owned();
    let (client, token_cache) = runtime.block_on(async { build_client(&config) })?;
    let timeout = flags.request_timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(DEFAULT_REQUEST_TIMEOUT);
    let name = sanitize_text(&name.map_or(server.clone(), |name| format!("{name} at {server}")));
    Ok(Connection { runtime, client, token_cache, server, name, timeout })
}

impl Connection {
    /// Returns the namespace of the kubeconfig context.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Runs `future` to completion on the connection's runtime.
    pub(super) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Sends a GET request for `path`. Fails only on errors that would affect any other request too.
    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<HttpResponse> {
        self.send(http::Request::get(path).header(ACCEPT, accept), Vec::new()).await
    }

    /// Creates `object` in the collection at `path` as a dry run. Access reviews are requested the same way.
    pub(super) async fn create_dry_run(&self, path: &str, object: &Value) -> Result<HttpResponse> {
        let request = http::Request::post(format!("{path}?dryRun=All")).header(CONTENT_TYPE, "application/json");
        self.send(request, object.to_string().into_bytes()).await
    }

    /// Sends `request` with `body`, and retries after one second while the server responds with HTTP 429.
    pub(super) async fn send(&self, request: Builder, body: Vec<u8>) -> Result<HttpResponse> {
        let request = request.body(body)?;
        for _ in 1..MAX_ATTEMPTS {
            let response = self.send_with_timeout(&request).await?;
            if response.status != TOO_MANY_REQUESTS {
                return Ok(response);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        self.send_with_timeout(&request).await
    }

    /// Sends `request`. Fails on a timeout, a transport error or HTTP 401.
    async fn send_with_timeout(&self, request: &http::Request<Vec<u8>>) -> Result<HttpResponse> {
        let server = &self.server;
        match tokio::time::timeout(self.timeout, self.send_authenticated(request)).await {
            Ok(Ok(HttpResponse { status: 401, .. })) => {
                Err(anyhow!("the API server at {server} rejects the credentials"))
            }
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) => Err(anyhow!("cannot reach the API server at {server}: {}", describe_error(&error))),
            Err(_) => Err(anyhow!("the API server at {server} does not respond")),
        }
    }

    /// Sends `request` with the cached token. On HTTP 401, refreshes the token and retries once.
    async fn send_authenticated(&self, request: &http::Request<Vec<u8>>) -> kube::Result<HttpResponse> {
        let send = async |authorization: Option<HeaderValue>| {
            let mut request = request.clone().map(Body::from);
            if let Some(authorization) = authorization {
                request.headers_mut().insert(AUTHORIZATION, authorization);
            }
            self.client.send(request).await
        };
        let authorization = self.token_cache.get_header(None).await?;
        let mut response = send(authorization.clone()).await?;
        if response.status() == StatusCode::UNAUTHORIZED && authorization.is_some() {
            response = send(self.token_cache.get_header(authorization.as_ref()).await?).await?;
        }
        let status = response.status().as_u16();
        let warnings = response.headers().get_all(WARNING).iter();
        let warnings = warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned()).collect();
        Ok(HttpResponse { status, warnings, body: response.into_body().collect_bytes().await?.into() })
    }
}
