//! API server behaviour that is hard to reproduce on a real one: races, expired continue tokens and unavailable groups.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::plugin::{MockKind, MockServer, Request, UpgradeFixture, find_plugin_executable};

const KINDS: &[MockKind] = &[("apps/v1", "Deployment", "deployments"), ("apps/v1", "ReplicaSet", "replicasets")];

/// Runs `scan -A` against `server`. Returns the exit code, stdout and stderr.
fn run_scan(server: &MockServer) -> (Option<i32>, String, String) {
    let output = server.build_command(&find_plugin_executable()).args(["scan", "-A"]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn build_replica_set(name: &str) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": "1", "controller": true});
    json!({"metadata": {"name": name, "namespace": "shop", "uid": "2", "ownerReferences": [owner]}})
}

fn respond_ok(body: Value) -> (u16, String) {
    (200, body.to_string())
}

#[test]
fn missing_owner_is_confirmed_with_a_get_before_it_is_reported() {
    let server = MockServer::start(KINDS, |request| match request.path.trim_start_matches("/apis/apps/v1/") {
        "replicasets" => respond_ok(
            json!({"items": [build_replica_set("newer"), build_replica_set("recreated"), build_replica_set("collected"), build_replica_set("orphan")]}),
        ),
        "deployments" => {
            respond_ok(json!({"items": [{"metadata": {"name": "recreated", "namespace": "shop", "uid": "0"}}]}))
        }
        "namespaces/shop/deployments/newer" | "namespaces/shop/deployments/recreated" => {
            respond_ok(json!({"metadata": {"uid": "1"}}))
        }
        path => match path.strip_prefix("namespaces/shop/replicasets/") {
            Some(name) if name != "collected" => respond_ok(build_replica_set(name)),
            _ => (404, "{}".into()),
        },
    });
    let (code, stdout, _) = run_scan(&server);
    assert_eq!(code, Some(1));
    assert!(stdout.starts_with("deny [owner-not-found] ReplicaSet shop/orphan "), "{stdout}");
    assert!(stdout.ends_with("1 finding in 5 objects: 1 deny, 0 warn.\n"), "{stdout}");
}

#[test]
fn lists_are_paginated_metadata_only_and_resume_after_an_expired_token() {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&requests);
    let server = MockServer::start(KINDS, move |request: &Request| {
        if !request.path.ends_with("/replicasets") {
            return respond_ok(json!({"items": []}));
        }
        log.lock().unwrap().push((
            request.method.clone(),
            request.accept.clone(),
            request.get_query_parameter("limit").is_some(),
        ));
        let build_items = |name: &str| json!([{"metadata": {"name": name, "namespace": "shop"}}]);
        match request.get_query_parameter("continue") {
            None => respond_ok(json!({"metadata": {"continue": "a+b="}, "items": build_items("one")})),
            Some("a%2Bb%3D") => (410, json!({"kind": "Status", "metadata": {"continue": "fresh"}}).to_string()),
            Some(token) => respond_ok(json!({"items": build_items(token)})),
        }
    });
    assert_eq!(run_scan(&server), (Some(0), "No findings in 2 objects.\n".into(), String::new()));
    let requests = requests.lock().unwrap();
    assert_eq!(requests.len(), 3);
    for (method, accept, has_limit) in requests.iter() {
        assert!(method == "GET" && accept.contains("as=PartialObjectMetadataList") && *has_limit);
    }
}

#[test]
fn map_lists_the_bodies_of_workloads_and_scan_does_not() {
    for (arguments, expects_metadata) in [(&["scan", "-A"][..], true), (&["map"], false)] {
        let accept_headers = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&accept_headers);
        let server = MockServer::start(KINDS, move |request: &Request| {
            if request.path.ends_with("/deployments") {
                log.lock().unwrap().push(request.accept.contains("as=PartialObjectMetadataList"));
            }
            respond_ok(json!({"items": []}))
        });
        server.build_command(&find_plugin_executable()).args(arguments).output().unwrap();
        assert_eq!(*accept_headers.lock().unwrap(), [expects_metadata], "{arguments:?}");
    }
}

#[test]
fn failed_list_is_noted_and_its_owners_are_not_reported_missing() {
    let kinds = &[
        ("apps/v1", "Deployment", "deployments"),
        ("apps/v1", "ReplicaSet", "replicasets"),
        ("metrics.example/v1", "", ""),
    ];
    let server = MockServer::start(kinds, |request| match &*request.path {
        "/apis/apps/v1/replicasets" => respond_ok(json!({"items": [build_replica_set("web")]})),
        "/api/v1/secrets" => respond_ok(json!({"items": []})),
        "/api/v1" => (404, "{}".into()),
        _ => (500, "broken".into()),
    });
    let (code, stdout, stderr) = run_scan(&server);
    assert_eq!((code, &*stdout), (Some(0), "No findings in 1 object.\n"));
    assert_eq!(stderr, "note: could not read (HTTP 500): Deployment.apps and all kinds of metrics.example/v1\n");
}

#[test]
fn rejected_credentials_and_no_list_permission_are_errors() {
    for (status, expected) in [(401, "rejects the credentials"), (403, "no kind could be listed")] {
        let (code, stdout, stderr) = run_scan(&MockServer::start(KINDS, move |_| (status, "{}".into())));
        assert_eq!((code, &*stdout), (Some(2), ""));
        assert!(stderr.contains(expected), "{stderr}");
    }
}

#[test]
fn status_429_is_retried_and_an_unavailable_group_is_not() {
    let requested_paths = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&requested_paths);
    let server = MockServer::start(
        &[("apps/v1", "Deployment", "deployments"), ("metrics.example/v1", "", "")],
        move |request| {
            let mut log = log.lock().unwrap();
            let is_first = !log.contains(&request.path);
            log.push(request.path.clone());
            match &*request.path {
                "/apis/metrics.example/v1" => (503, "{}".into()),
                "/apis/apps/v1/deployments" if is_first => (429, "{}".into()),
                "/api/v1" => (404, "{}".into()),
                _ => respond_ok(json!({"items": [{"metadata": {"name": "web", "namespace": "shop"}}]})),
            }
        },
    );
    let note = "note: could not read (HTTP 503): all kinds of metrics.example/v1\n";
    assert_eq!(run_scan(&server), (Some(0), "No findings in 1 object.\n".into(), note.into()));
    assert_eq!(requested_paths.lock().unwrap().iter().filter(|path| path.contains("metrics")).count(), 1);
}

#[test]
fn loopback_bypasses_the_environment_proxy_but_not_the_kubeconfig_proxy() {
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://me:p%40ss@{}", proxy.local_addr().unwrap());
    let server = MockServer::start(KINDS, |_| respond_ok(json!({"items": []})));
    for no_proxy in ["", "example.invalid,", " , a.invalid,,b.invalid"] {
        let mut command = server.build_command(&find_plugin_executable());
        command.env("HTTPS_PROXY", &address).env("NO_PROXY", no_proxy);
        let output = command.args(["scan", "-A", "--request-timeout=20"]).output();
        assert_eq!(output.as_ref().unwrap().status.code(), Some(0), "{output:?}");
    }

    let directory = tempfile::tempdir().unwrap();
    let cluster = json!({"server": "https://127.0.0.1:1", "proxy-url": address, "insecure-skip-tls-verify": true});
    let config = json!({"clusters": [{"name": "far", "cluster": cluster}]});
    std::fs::write(directory.path().join("config"), config.to_string()).unwrap();
    let mut command = server.build_command(&find_plugin_executable());
    command.current_dir(&directory).args(["scan", "--kubeconfig=config", "--cluster=far"]);
    let mut scan = command.stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(proxy.accept().unwrap().0).lines().map(Result::unwrap);
    let request_head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    assert_eq!(request_head[0], "CONNECT 127.0.0.1:1 HTTP/1.1");
    assert!(request_head.iter().any(|line| line.ends_with("Basic bWU6cEBzcw==")), "{request_head:?}");
    assert_eq!(scan.wait().unwrap().code(), Some(2));
}

#[test]
fn request_count_does_not_grow_with_the_number_of_deleted_objects() {
    let [baseline_count, count_with_deletes] = [0, 100].map(|delete_count| {
        let upgrade = UpgradeFixture::with_removed_objects(delete_count);
        let report: Value = serde_json::from_slice(&upgrade.build_command().output().unwrap().stdout).unwrap();
        assert_eq!(report["deletes"][0]["count"].as_u64().unwrap_or(0), delete_count as u64);
        upgrade.request_count()
    });
    assert!(
        baseline_count > 100 && count_with_deletes <= baseline_count + 10,
        "{baseline_count} requests without deletes, {count_with_deletes} with deletes"
    );
}
