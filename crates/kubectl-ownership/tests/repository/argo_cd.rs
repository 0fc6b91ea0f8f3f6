//! Applications, app-of-apps, ApplicationSets, and their Kustomize and Helm sources.

use super::*;

/// Returns an ApplicationSet with `generator`. Each Application has the `name` and the source `path` of these templates.
fn format_application_set(set_name: &str, generator: &str, [name, path]: [&str; 2], extra_spec: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: {set_name}, namespace: argocd}}\nspec:\n  \
         generators: [{generator}]\n  template:\n    metadata: {{name: '{name}'}}\n    spec:\n      \
         source: {{repoURL: '{REPOSITORY_URL}', path: '{path}'}}\n      destination: {{name: in-cluster, namespace: shop}}\n      \
         syncPolicy: {{automated: {{prune: true}}}}\n  {extra_spec}\n"
    )
}

fn format_directory_generator(directories: &str) -> String {
    format!("{{git: {{repoURL: '{REPOSITORY_URL}', revision: HEAD, directories: [{directories}]}}}}")
}

/// Returns a repository whose Application `root` deploys itself, and the Application `shop` through a kustomization.
fn create_nested_repository() -> TestRepository {
    let repository = create_shop_repository();
    repository.write_file("argocd/root.yaml", format_application("root", "path: argocd"));
    repository.write_file("argocd/kustomization.yaml", "resources: [root.yaml, shop.yaml]");
    repository.commit_all();
    repository
}

#[test]
fn child_that_its_parent_no_longer_lists_is_pruned_although_its_file_remains() {
    let repository = create_nested_repository();
    repository.run_check("").assert_passed();
    repository.write_file("argocd/kustomization.yaml", "resources: [root.yaml]");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/root.yaml:1");
}

#[test]
fn child_without_a_finalizer_retains_its_objects() {
    let repository = create_nested_repository();
    repository.replace_text("argocd/shop.yaml", "resources-finalizer.argocd.argoproj.io", "");
    repository.commit_all();
    repository.write_file("argocd/kustomization.yaml", "resources: [root.yaml]");
    repository.run_check("").assert_passed();
}

#[test]
fn removed_root_application_cascades() {
    for repository in [create_shop_repository(), create_nested_repository()] {
        repository.remove_path("argocd");
        let output = repository.run_check("");
        assert_eq!((output.code, output.list_destroyed_objects()), (1, vec![ORDERS_PVC.to_owned()]), "{output:#?}");
    }
}

#[test]
fn child_is_rendered_as_its_parent_patches_it() {
    let repository = create_nested_repository();
    repository.write_file("other/web.yaml", format_config_map("web"));
    let patch = r#"[{"op": "replace", "path": "/spec/source/path", "value": "other"}]"#;
    let kustomization =
        format!("resources: [root.yaml, shop.yaml]\npatches: [{{target: {{name: shop}}, patch: '{patch}'}}]");
    repository.write_file("argocd/kustomization.yaml", kustomization);
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/shop.yaml:1");
}

#[test]
fn overlay_without_a_root_application_is_built() {
    let repository = create_shop_repository();
    repository.write_file("argocd/kustomization.yaml", "resources: [shop.yaml]");
    repository.write_file("clusters/production/kustomization.yaml", "resources: [../../argocd]");
    repository.commit_all();
    repository.remove_path("shop/orders.yaml");
    assert_eq!(repository.run_check("--path clusters/production").expect_loss(ORDERS_PVC), "argocd/shop.yaml:1");
}

#[test]
fn each_application_belongs_to_the_application_set_that_generates_it() {
    let templates = ["{{path.basename}}", "{{path}}"];
    let generator = format_directory_generator("{path: 'apps/*'}, {path: apps/common, exclude: true}");
    let preserving_set = format_application_set(
        "preserving",
        &format_directory_generator("{path: 'platform/*'}"),
        templates,
        "syncPolicy: {preserveResourcesOnDeletion: true}",
    );
    let repository = TestRepository::new(&[
        ("argocd/apps.yaml", &format_application_set("apps", &generator, templates, "")),
        ("argocd/platform.yaml", &preserving_set),
        ("apps/shop/orders.yaml", &format_pvc("orders")),
        ("apps/common/template.yaml", &format_pvc("template")),
        ("platform/metrics/metrics.yaml", &format_pvc("metrics")),
    ]);
    repository.remove_path("platform");
    repository.remove_path("apps/common");
    repository.run_check("").assert_passed();
    repository.remove_path("apps/shop");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/apps.yaml:1");
}

#[test]
fn list_generator_is_expanded_with_go_templates() {
    let generator = "{list: {elements: [{name: Shop}, {name: Wiki}]}}";
    let templates = ["{{ .name | lower }}", "{{ lower .name }}"];
    let repository = create_shop_repository();
    repository.write_file("argocd/shop.yaml", format_application_set("apps", generator, templates, "goTemplate: true"));
    repository.write_file("wiki/wiki.yaml", format_config_map("wiki"));
    repository.commit_all();
    repository.remove_path("shop/orders.yaml");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/shop.yaml:1");

    repository.run_git("checkout .");
    repository.replace_text("argocd/shop.yaml", "{name: Shop}, ", "");
    repository.run_check("").expect_loss(ORDERS_PVC);
    repository.replace_text(
        "argocd/shop.yaml",
        "goTemplate",
        "syncPolicy: {applicationsSync: create-update}\n  goTemplate",
    );
    repository.run_check("").assert_passed();
}

#[test]
fn applications_for_different_clusters_are_evaluated_separately() {
    let repository = create_shop_repository();
    let remote_application = format_application("remote", "path: remote").replace("in-cluster", "edge");
    repository.write_file("argocd/remote.yaml", remote_application);
    repository.write_file("remote/orders.yaml", format_pvc("orders"));
    repository.write_file("remote/web.yaml", format_config_map("web"));
    repository.commit_all();
    repository.run_check("").assert_passed();
    repository.remove_path("remote/orders.yaml");
    let output = repository.run_check("");
    assert_eq!(output.expect_loss(ORDERS_PVC), "argocd/remote.yaml:1");
    assert_eq!(output.parse_json()["irreplaceable"][0]["cluster"], "edge");

    repository.remove_path("argocd/remote.yaml");
    assert_eq!(repository.run_check("").list_destroyed_objects(), [ORDERS_PVC]);
}

#[test]
fn kustomize_options_and_shared_bases_are_applied() {
    let repository = create_shop_repository();
    repository.write_file("shop/kustomization.yaml", "resources: [orders.yaml, web.yaml]");
    repository.write_file("overlay/kustomization.yaml", "resources: [../shop]\nnamePrefix: replaced-");
    let source = "path: overlay, kustomize: {namePrefix: eu-, images: ['web:2'], commonLabels: {team: shop}}";
    repository.write_file("argocd/shop.yaml", format_application("shop", source));
    repository.replace_text("shop/orders.yaml", "spec: {", "spec: {storageClassName: slow, ");
    repository.commit_all();
    repository.replace_text("shop/orders.yaml", "slow", "fast");
    let finding = &repository.run_check("").parse_json()["findings"][0];
    assert_eq!([&finding["name"], &finding["file"]], ["eu-orders", "shop/orders.yaml"]);

    repository.run_git("checkout .");
    repository.replace_text("argocd/shop.yaml", "eu-", "us-");
    repository.run_check("").expect_loss("PersistentVolumeClaim shop/eu-orders");
}

#[test]
fn helm_values_from_each_kind_of_input_are_applied() {
    for options in [
        "parameters: [{name: persistent, value: 'false'}]",
        "values: 'persistent: false'",
        "valuesObject: {persistent: false}",
        "valueFiles: [/values/$ARGOCD_APP_NAME.yaml, absent.yaml], ignoreMissingValueFiles: true",
        "valueFiles: ['../values/*.yaml']",
    ] {
        let repository = TestRepository::new(&[("shop.yaml", &format_application("shop", "path: chart"))]);
        write_chart(&repository, "chart", "web");
        repository.write_file("values/shop.yaml", "persistent: false");
        repository.commit_all();
        repository.write_file("shop.yaml", format_application("shop", &format!("path: chart, helm: {{{options}}}")));
        assert_eq!(repository.run_check("").list_destroyed_objects(), [ORDERS_PVC], "{options}");
    }
}

#[test]
fn unaffected_chart_is_rendered_once_and_a_changed_dependency_is_rendered_again() {
    let chart = "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: 'file://../web'}]}";
    let repository =
        TestRepository::new(&[("shop.yaml", &format_application("shop", "path: shop")), ("shop/Chart.yaml", chart)]);
    write_chart(&repository, "web", "web");
    repository.commit_all();
    repository.write_file("README.md", "The password is random.");
    repository.run_check("").assert_passed();
    repository.write_file("web/values.yaml", "persistent: false");
    assert_eq!(repository.run_check("").list_destroyed_objects(), [ORDERS_PVC]);
    assert!(!repository.root.join("shop/charts").exists());
}

#[test]
fn remote_chart_gets_its_values_from_a_referenced_source() {
    let sources = format!(
        "sources: [{{repoURL: 'https://charts.example', chart: web, targetRevision: 1.0.0, \
         helm: {{valueFiles: [$values/values/shop.yaml]}}}}, {{repoURL: '{REPOSITORY_URL}', ref: values}}]"
    );
    let application = format_application("shop", "path: unused").replace("source: ", &format!("{sources}\n  unused: "));
    let repository = TestRepository::new(&[("shop.yaml", &application), ("values/shop.yaml", &format_pvc("orders"))]);
    // This Helm prints its values file if it is asked for the right chart.
    let script = r#"case "$*" in *"--version=1.0.0 --repo=https://charts.example --namespace=shop"*"-- shop web") ;; *) exit 1 ;; esac
        echo 'Pulled: web'; for argument; do case $argument in --values=*) cat "${argument#*=}" ;; esac; done"#;
    repository.write_script("../bin/helm", script);
    repository.write_file("values/shop.yaml", format_config_map("web"));
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "shop.yaml:1");
}

#[test]
fn application_in_a_chart_is_located_in_its_template() {
    let repository = create_shop_repository();
    repository.remove_path("argocd/shop.yaml");
    repository.write_file("root.yaml", format_application("root", "path: chart"));
    repository.write_file("chart/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}");
    repository.write_file("chart/templates/shop.yaml", format_application("{{ print `shop` }}", "path: shop"));
    repository.commit_all();
    repository.remove_path("shop/orders.yaml");
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "chart/templates/shop.yaml:2");
}

#[test]
fn failed_render_is_an_error_and_deletes_nothing() {
    let repository = create_shop_repository();
    repository.write_file("shop/kustomization.yaml", "resources: [absent.yaml]");
    let output = repository.run_check("--accept-gap '*'");
    output.assert_error("Application argocd/shop cannot be rendered: kustomize failed");
    assert_eq!(output.list_destroyed_objects(), EMPTY);

    // The change that repairs it is not evaluated, and any other change is unaffected.
    repository.commit_all();
    repository.run_check("").assert_passed();
    repository.write_file("shop/kustomization.yaml", "resources: [web.yaml]");
    assert_eq!(repository.run_check("").list_gaps(), ["unrendered-source:argocd:shop"]);
}

#[test]
fn invalid_manifest_or_missing_path_is_an_error() {
    let repository = create_shop_repository();
    repository.write_file("shop/values.yaml", "replicas: 2");
    repository.run_check("").assert_passed();
    repository.replace_text("shop/orders.yaml", "spec: {", "spec: {{");
    repository.run_check("").assert_error("cannot be rendered: shop/orders.yaml: line ");
    repository.remove_path("shop");
    repository.run_check("").assert_error("its path shop does not exist");
    repository.replace_text("argocd/shop.yaml", "finalizers: [", "finalizers: [[");
    repository.run_check("").assert_error("argocd/shop.yaml: line ");
}

#[test]
fn missing_program_is_an_error_even_if_nothing_changes() {
    let repository = create_nested_repository();
    let git = repository.build_command("sh").args(["-c", "command -v git"]).output().unwrap().stdout;
    repository.write_script("../bin/git", &format!("exec {} \"$@\"", String::from_utf8(git).unwrap().trim()));
    let mut command = repository.build_check_command("--base-ref main");
    command.env("PATH", repository.directory.path().join("bin"));
    CheckOutput::from_command(&mut command).assert_error("the program kustomize was not found");
}

#[test]
fn unsupported_source_is_a_gap_only_if_the_change_may_affect_it() {
    let foreign_application = format_application("other", "path: other").replace("team/shop", "team/other");
    for (manifest, id) in [
        (format_application_set("other", "{clusters: {}}", ["{{name}}", "other/{{name}}"], ""), "applicationset:other"),
        (foreign_application, "argocd:other"),
        (format_application("other", "path: other, targetRevision: v1.0.0"), "argocd:other"),
        (format_application("other", "path: other, plugin: {name: tanka}"), "argocd:other"),
    ] {
        let repository = create_shop_repository();
        repository.write_file("argocd/other.yaml", &manifest);
        repository.write_file("other/edge/data.yaml", format_pvc("data"));
        repository.write_file("other/README.md", "");
        repository.write_file("shop/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: unused}}");
        repository.commit_all();
        repository.remove_path("shop/web.yaml");
        repository.run_check("").assert_passed();
        for path in ["other/edge/data.yaml", "argocd/other.yaml", "shop/namespace.yaml"] {
            repository.run_git("checkout .");
            repository.remove_path(path);
            let output = repository.run_check("");
            assert_eq!((output.code, output.list_gaps()), (2, vec![format!("unrendered-source:{id}")]), "{output:#?}");
        }
    }
}

#[test]
fn fork_is_recognized_by_its_paths() {
    let repository = create_shop_repository();
    repository.run_git("remote set-url origin https://git.example/fork/shop");
    repository.remove_path("shop/orders.yaml");
    let output = repository.run_check("");
    output.expect_loss(ORDERS_PVC);
    output.stdout.assert_contains("git.example/team/shop is this repository");
}

#[test]
fn changed_manifest_that_no_application_reads_is_reported() {
    let repository = create_shop_repository();
    repository.write_file("elsewhere/data.yaml", format_pvc("data"));
    repository.run_check("").stdout.assert_contains("Nothing deploys elsewhere/data.yaml");
    repository.write_file("argocd/other.yaml", format_application("other", "path: apps").replace("team/", "other/"));
    repository.run_git("add argocd");
    repository.run_git("commit --quiet --message=other");
    assert_eq!(repository.run_check("").list_gaps(), ["unused-file:elsewhere/data.yaml"]);
}
