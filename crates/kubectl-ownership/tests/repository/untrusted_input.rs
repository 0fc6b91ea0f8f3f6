//! A change can neither run a program nor read a file outside the repository.

use std::os::unix::fs::symlink;

use super::*;

/// Returns the shop's repository, and the path of a directory next to it that has a kustomization and a chart.
fn create_repository_with_sibling() -> (TestRepository, String) {
    let repository = create_shop_repository();
    repository.write_file("../outside/kustomization.yaml", "resources: [data.yaml]");
    repository.write_file("../outside/data.yaml", format_config_map("outside"));
    write_chart(&repository, "../outside", "outside");
    let sibling = repository.directory.path().join("outside").display().to_string();
    (repository, sibling)
}

#[test]
fn path_outside_the_repository_is_an_error() {
    let (repository, sibling) = create_repository_with_sibling();
    let relative_path = format!("../../../../../../..{sibling}");
    let chart = format!("{{name: shop, dependencies: [{{name: outside, repository: 'file://{sibling}'}}]}}");
    for (path, content) in [
        ("argocd/shop.yaml", format_application("shop", &format!("path: {relative_path}"))),
        (
            "argocd/shop.yaml",
            format_application("shop", &format!("path: shop, helm: {{valueFiles: [{relative_path}]}}")),
        ),
        ("shop/kustomization.yaml", format!("resources: [{relative_path}]")),
        ("shop/kustomization.yaml", format!("Components: [{sibling}]")),
        ("shop/kustomization.yaml", format!("resources: ['file://{sibling}']")),
        (
            "shop/kustomization.yaml",
            format!("{{helmGlobals: {{chartHome: {relative_path}}}, helmCharts: [{{name: a}}]}}"),
        ),
        ("shop/Chart.yaml", chart),
    ] {
        repository.write_file(path, content);
        repository.run_check("").assert_error("is outside the repository");
        repository.run_git("stash --include-untracked");
    }
}

#[test]
fn symbolic_link_is_followed_only_inside_the_repository() {
    let (repository, sibling) = create_repository_with_sibling();
    symlink(format!("{sibling}/data.yaml"), repository.root.join("shop/link.yaml")).unwrap();
    repository.run_check("").assert_error("shop/link.yaml is a symbolic link to a path outside the repository");
    // A link that the base has too is ignored.
    repository.commit_all();
    assert_eq!(
        repository.run_check("-o text").stdout.lines().last().map(|line| line.ends_with("in 3 objects.")),
        Some(true)
    );

    repository.remove_path("shop");
    symlink(&sibling, repository.root.join("shop")).unwrap();
    repository.run_check("").assert_error("shop is a symbolic link to a path outside the repository");

    let repository = create_shop_repository();
    repository.run_git("mv shop/orders.yaml orders.yaml");
    symlink("../orders.yaml", repository.root.join("shop/orders.yaml")).unwrap();
    repository.commit_all();
    repository.write_file("orders.yaml", format_pvc("renamed"));
    repository.run_check("").expect_loss(ORDERS_PVC);
}

#[test]
fn renderer_plugins_are_not_run() {
    let repository = create_shop_repository();
    let marker = repository.directory.path().join("executed");
    repository.write_script("shop/plugin.sh", &format!("touch {}", marker.display()));
    let function = "{apiVersion: test/v1, kind: Plugin, metadata: {name: plugin, \
                    annotations: {config.kubernetes.io/function: 'exec: {path: ./plugin.sh}'}}}";
    repository.write_file("shop/generator.yaml", function);
    for (kustomization, message) in [
        ("generators: [generator.yaml]", "kustomize failed"),
        ("{helmGlobals: {configHome: .}, helmCharts: [{name: web}]}", "configHome is not allowed"),
        ("helmCharts: [{name: web, releaseName: --post-renderer=./plugin.sh}]", "invalid releaseName"),
    ] {
        repository.write_file("shop/kustomization.yaml", kustomization);
        repository.run_check("").assert_error(message);
    }
    repository.write_file("shop/kustomization.yaml", "{generators: [generator.yaml], helmCharts: [{name: web}]}");
    assert_eq!(repository.run_check("").list_gaps(), ["unrendered-source:argocd:shop"]);
    assert!(!marker.exists());
}

#[test]
fn release_name_is_not_taken_for_a_flag() {
    let repository = create_shop_repository();
    write_chart(&repository, "shop", "web");
    repository.write_file("argocd/shop.yaml", format_application("shop", "path: shop, helm: {releaseName: --help}"));
    repository.run_check("").stderr.assert_contains(r#"release name "--help": invalid release name"#);
}
