//! Flux repositories. `make flate-recordings` records the output of flate that these tests replay.

use super::*;

/// Installs a `flate` that replays the recordings named `scenario`. With `REAL_FLATE` set, it records them first.
fn install_flate(repository: &TestRepository, scenario: &str) {
    let directory = format!("{}/tests/data/flate", env!("CARGO_MANIFEST_DIR"));
    let real_flate = std::env::var("REAL_FLATE").unwrap_or_default();
    // The arguments are `SUBCOMMAND all --skip-kinds= --path DIRECTORY`.
    let script = format!(
        r#"test "$3" = --skip-kinds= && test "$FLATE_RESTRICT_EGRESS" = true || exit 9
        recording='{directory}/{scenario}'-$(basename "$PWD")-$1$(echo "$5" | tr -d . | tr / - | sed 's/-$//').txt
        if [ -n '{real_flate}' ]; then
            mkdir -p '{directory}'
            '{real_flate}' "$@" >"$HOME/stdout" 2>"$HOME/stderr"
            {{ echo "exit $?"; sed 's/^/err /' "$HOME/stderr"; sed 's/^/out /' "$HOME/stdout"; }} >"$recording"
        fi
        sed -n 's/^out //p' "$recording"; sed -n 's/^err //p' "$recording" >&2; exit $(sed -n 's/^exit //p' "$recording")"#
    );
    repository.write_script("../bin/flate", &script);
}

fn format_kustomization(name: &str, path: &str, extra_spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: {name}\n  namespace: flux-system\n\
         spec:\n  interval: 1h\n  path: ./{path}\n  prune: true\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  \
         {extra_spec}\n"
    )
}

/// Writes the files of `flux bootstrap` for the cluster in `directory`, and its Kustomization `shop`.
fn write_cluster(repository: &TestRepository, directory: &str, shop_path: &str) {
    let source = format!(
        "---\n{{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {{name: flux-system, \
         namespace: flux-system}}, spec: {{url: '{REPOSITORY_URL}', ref: {{branch: main}}}}}}\n"
    );
    let sync = format_kustomization("flux-system", directory, "") + &source;
    repository.write_file(&format!("{directory}/flux-system/gotk-sync.yaml"), sync);
    let shop = format_kustomization("shop", shop_path, "targetNamespace: shop");
    repository.write_file(&format!("{directory}/shop.yaml"), shop);
}

fn create_flux_repository(scenario: &str) -> TestRepository {
    let repository = TestRepository::new(&[
        ("apps/shop/kustomization.yaml", "resources: [orders.yaml]"),
        ("apps/shop/orders.yaml", &format_pvc("orders")),
    ]);
    write_cluster(&repository, "clusters/production", "apps/shop");
    repository.commit_all();
    install_flate(&repository, scenario);
    repository
}

#[test]
fn emptied_kustomization_prunes_its_objects() {
    let repository = create_flux_repository("emptied");
    repository.write_file("apps/shop/kustomization.yaml", "resources: []");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "clusters/production/shop.yaml:1");
}

#[test]
fn removed_kustomization_cascades() {
    let repository = create_flux_repository("removed");
    repository.write_file("clusters/production/kustomization.yaml", "resources: [flux-system/gotk-sync.yaml]");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "clusters/production/flux-system/gotk-sync.yaml:1");
}

#[test]
fn kustomization_without_a_root_is_read_from_its_file() {
    let repository = create_flux_repository("rootless");
    repository.remove_path("clusters/production/flux-system");
    repository.commit_all();
    repository.write_file("apps/shop/orders.yaml", format_pvc("renamed"));
    let output = repository.run_check("--path clusters/production");
    assert_eq!(output.expect_loss(ORDERS_PVC), "clusters/production/shop.yaml:1");
}

#[test]
fn clusters_that_flate_finds_are_evaluated_separately() {
    let repository = create_flux_repository("clusters");
    write_cluster(&repository, "clusters/staging", "apps/staging");
    repository.write_file("apps/staging/orders.yaml", format_pvc("orders"));
    repository.commit_all();
    repository.write_file("apps/shop/orders.yaml", format_pvc("renamed"));
    let output = repository.run_check("");
    assert_eq!(output.expect_loss(ORDERS_PVC), "clusters/production/shop.yaml:1");
    assert_eq!(output.parse_json()["irreplaceable"][0]["cluster"], "clusters/production");
}

/// Returns a repository whose HelmRelease has a chart with a PVC, and with a CRD in `crds/`.
fn create_release_repository(scenario: &str) -> TestRepository {
    let repository = create_flux_repository(scenario);
    let release = "# The shop's release\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  \
        chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}\n  \
        values: {}\n";
    repository.write_file("apps/shop/release.yaml", release);
    repository.write_file("apps/shop/kustomization.yaml", "resources: [release.yaml]");
    write_chart(&repository, "charts/web", "web");
    let crd =
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.shop.example}}";
    repository.write_file("charts/web/crds/carts.yaml", crd);
    repository.commit_all();
    repository
}

#[test]
fn changed_values_of_a_helm_release_delete_its_pvc() {
    let repository = create_release_repository("values");
    repository.replace_text("apps/shop/release.yaml", "values: {}", "values: {persistent: false}");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "apps/shop/release.yaml:2");
}

#[test]
fn renamed_chart_is_uninstalled_except_for_its_crds() {
    let repository = create_release_repository("renamed");
    repository.replace_text("charts/web/Chart.yaml", "name: web", "name: store");
    let output = repository.run_check("");
    assert_eq!(output.list_destroyed_objects(), [ORDERS_PVC]);
    let deletes = output.parse_json()["deletes"].to_string();
    assert!(deletes.contains("Secret") && !deletes.contains("CustomResourceDefinition"), "{deletes}");
}

#[test]
fn failed_kustomization_is_an_error_and_deletes_nothing() {
    let repository = create_flux_repository("failed");
    repository.write_file("apps/shop/kustomization.yaml", "resources: [absent.yaml]");
    let output = repository.run_check("");
    output.assert_error("Kustomization flux-system/shop cannot be rendered: flate: ");
    assert_eq!(output.list_destroyed_objects(), EMPTY);
}

#[test]
fn suspended_kustomization_is_not_evaluated() {
    let repository = create_flux_repository("suspended");
    repository.replace_text("clusters/production/shop.yaml", "prune: true", "prune: true\n  suspend: true");
    let output = repository.run_check("");
    assert_eq!(output.list_gaps(), ["unrendered-source:flux-kustomization:flux-system/shop"]);
    assert_eq!(output.list_destroyed_objects(), EMPTY);
}

#[test]
fn changed_use_of_an_unreadable_variable_is_not_evaluated() {
    let repository = create_flux_repository("variable");
    let post_build =
        "prune: true\n  postBuild: {substitute: {REGION: eu}, substituteFrom: [{kind: Secret, name: variables}]}";
    repository.replace_text("clusters/production/shop.yaml", "prune: true", post_build);
    repository.write_file("apps/shop/orders.yaml", format_pvc("orders${OLD}"));
    repository.commit_all();
    repository.write_file("apps/shop/orders.yaml", format_pvc("orders${NEW}"));
    assert_eq!(repository.run_check("").list_gaps(), ["unreadable-input:flux-kustomization:flux-system/shop"]);
}

#[test]
fn failure_of_flate_itself_is_an_error() {
    let repository = create_flux_repository("unused");
    repository.write_script("../bin/flate", "echo 'flate error: unknown flag' >&2; exit 1");
    repository.run_check("").assert_error("in the base, flate failed (exit status: 1): flate error: unknown flag");
    repository.write_script("../bin/flate", "exit 0");
    repository.run_check("").assert_error("flate");
}
