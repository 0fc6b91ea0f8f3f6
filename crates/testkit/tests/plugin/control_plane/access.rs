//! The plugin supports the same connection and authentication options as kubectl.

use testkit::cluster::{HelmVersion, allocate_port, wait_until};
use testkit::objects::*;

use crate::control_plane::{CLUSTER, run_plugin};

/// Returns whether `scan` with `flags` can list anything in `namespace`, which shows the user that it authenticated as.
/// `command_prefix` precedes the command in the shell.
fn can_scan(namespace: &str, command_prefix: &str, flags: &str) -> bool {
    let output = CLUSTER.run_script(&format!("{command_prefix} kubectl ownership scan -n {namespace} {flags}"));
    assert!(output.success || output.stderr.contains("no kind could be listed"), "{flags}: {output}");
    output.success
}

fn grant_view_role(namespace: &str, subject: &str) {
    CLUSTER.create_namespace(namespace);
    CLUSTER.run_checked(&format!("kubectl create rolebinding viewer -n {namespace} --clusterrole=view {subject}"));
}

fn get_kubeconfig_value(path: &str) -> String {
    CLUSTER.run_checked(&format!("kubectl config view --raw -o jsonpath='{{{path}}}'")).stdout
}

#[test]
fn kubectl_flags_select_the_server_and_the_user() {
    grant_view_role("flags", "--user=ann --group=readers");
    wait_until("the role applies", || can_scan("flags", "", "--as ann"));
    assert!(can_scan("flags", "", "--as bob --as-group readers") && !can_scan("flags", "", "--as bob"));

    let [server, token] = [".clusters[0].cluster.server", ".users[0].user.token"].map(get_kubeconfig_value);
    let connection_flags = format!("--server {server} --token {token} --request-timeout 1m");
    for tls_flag in ["--insecure-skip-tls-verify", "--certificate-authority ca.crt"] {
        assert!(can_scan("flags", "KUBECONFIG=absent", &format!("{connection_flags} {tls_flag}")));
    }
    let tls_error = CLUSTER
        .run_script(&format!("KUBECONFIG=absent kubectl ownership scan {connection_flags}"))
        .assert_failure()
        .stderr;
    assert!(!tls_error.contains(&token), "{tls_error}");
    CLUSTER
        .run_script("kubectl ownership scan --token wrong")
        .assert_failure()
        .stderr
        .assert_contains("rejects the credentials");

    let [cluster, user] = [".clusters[0].name", ".users[0].name"].map(get_kubeconfig_value);
    CLUSTER.run_checked("cp kubeconfig bare; kubectl --kubeconfig bare config unset current-context");
    assert!(can_scan("flags", "KUBECONFIG=bare", &format!("--cluster {cluster} --user {user}")));
    CLUSTER
        .run_script("kubectl ownership scan --user nobody")
        .assert_failure()
        .stderr
        .assert_contains("has no user nobody");
}

#[test]
fn x509_v1_client_certificate_is_accepted() {
    grant_view_role("certified", "--user=old");
    let script = "openssl req -new -newkey rsa:2048 -nodes -keyout old.key -subj /CN=old -out old.csr
        openssl req -x509v1 -key old.key -subj /CN=old -out old.crt || openssl x509 -req -in old.csr -signkey old.key -out old.crt
        cat old.crt >> clients.crt
        openssl x509 -in old.crt -noout -text";
    CLUSTER.run_checked(script).stdout.assert_contains("Version: 1 ");
    let server = get_kubeconfig_value(".clusters[0].cluster.server");
    let flags = format!("-s {server} --certificate-authority ca.crt --client-certificate old.crt --client-key old.key");
    wait_until("the API server trusts the client certificate", || {
        CLUSTER.run_script(&format!("KUBECONFIG=absent kubectl get pods -n certified {flags}")).success
    });
    assert!(can_scan("certified", "KUBECONFIG=absent", &flags) && !can_scan("default", "KUBECONFIG=absent", &flags));
}

#[test]
fn exec_credential_is_cached_between_requests() {
    let version = "client.authentication.k8s.io/v1";
    let credential = serde_json::json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": get_kubeconfig_value(".users[0].user.token")}});
    CLUSTER.write_file("login.sh", format!("echo ran >> logins; echo '{credential}'"));
    let exec =
        format!("--exec-command=sh --exec-arg=login.sh --exec-api-version={version} --exec-interactive-mode=Never");
    CLUSTER.run_checked(&format!("cp kubeconfig exec; kubectl --kubeconfig exec config set-credentials login {exec}"));
    assert!(can_scan("kube-public", "", "--kubeconfig exec --user login"));
    assert_eq!(CLUSTER.run_script("cat logins").stdout, "ran\n");

    let mut expiring_credential = credential;
    expiring_credential["status"]["expirationTimestamp"] =
        CLUSTER.run_script("date -u -d '5 seconds' +%FT%TZ").stdout.trim().into();
    CLUSTER.write_file("login.sh", format!("echo ran >> logins; echo '{expiring_credential}'"));
    assert!(can_scan("kube-public", "rm logins;", "--kubeconfig exec --user login"));
    assert!(CLUSTER.run_script("cat logins").stdout.lines().count() <= 2);
}

#[test]
fn self_signed_server_certificate_is_accepted_as_its_own_ca() {
    let port = allocate_port();
    let script = format!(
        "make() {{ openssl req -x509 -newkey rsa:2048 -nodes -keyout $1.key -out $1.crt -subj /CN=own -addext subjectAltName=IP:127.0.0.1 \
            -addext basicConstraints=CA:TRUE 2>/dev/null; }}
         make own; make other
         openssl s_server -accept 127.0.0.1:{port} -cert own.crt -key own.key -www >/dev/null 2>&1 & trap \"kill $!\" EXIT
         until openssl s_client -connect 127.0.0.1:{port} </dev/null >/dev/null 2>&1; do sleep 0.1; done
         for flags in own.crt other.crt 'own.crt --tls-server-name other.example'; do
             KUBECONFIG=absent kubectl ownership scan -s 127.0.0.1:{port} --certificate-authority $flags 2>&1 || true
         done"
    );
    let stdout = CLUSTER.run_checked(&script).stdout;
    assert_eq!(
        stdout.lines().map(|line| line.contains("certificate")).collect::<Vec<_>>(),
        [false, true, true],
        "{stdout}"
    );
}

#[test]
fn check_reports_forbidden_reads_and_the_documented_role_is_sufficient() {
    grant_view_role("pipeline", "--user=viewer");
    CLUSTER.run_helm(HelmVersion::V4, "install one charts/web -n pipeline").assert_success();
    let build_check_command = |release: &str, flags: &str| {
        format!(
            "helm template {release} charts/web --set web={} | kubectl ownership check -f - --release pipeline/{release} {flags}",
            release == "two"
        )
    };
    wait_until("the role applies", || can_scan("pipeline", "", "--as viewer"));
    let incomplete_output = CLUSTER.run_checked(&build_check_command("one", "--as viewer")).stdout;
    assert!(incomplete_output.ends_with("Not evaluated: 1 gap, 0 accepted.\n"), "{incomplete_output}");
    assert_eq!(
        CLUSTER
            .run_script(&format!("{} >/dev/null || echo $?", build_check_command("one", "--as viewer --strict")))
            .stdout,
        "2\n"
    );

    let documentation = read_project_file("docs/pull-requests.md");
    let role = documentation.split("```yaml role\n").nth(1).unwrap().split("```").next().unwrap();
    CLUSTER.run_script_with_input("kubectl apply -f -", role).assert_success();
    CLUSTER.run_checked("kubectl create clusterrolebinding ci --clusterrole=ownership-check --user=ci");
    wait_until("the role applies", || CLUSTER.run_script("kubectl get secrets -A --as ci").success);
    assert_eq!(run_plugin(&CLUSTER, &build_check_command("two", "--as ci --strict")).findings().len(), 3);
    let removal_report = run_plugin(&CLUSTER, &build_check_command("one", "--as ci --strict"));
    removal_report.assert_no_findings();
    assert_eq!(removal_report.json["deletes"][0]["count"], 3);
}
