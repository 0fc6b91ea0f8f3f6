//! Tests of the output of `map -o html` in a real browser.

use std::process::Command;

use serde_json::{Value, json};
use testkit::cluster::get_repository_root;
use testkit::objects::*;
use testkit::plugin::{Browser, build_database_cluster, find_plugin_executable};

/// Renders the HTML map of the manifests in `dump`, and opens it in a browser.
fn open_map(dump: &str) -> Browser {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("platform.yaml"), dump).unwrap();
    let arguments = ["map", "-f", "platform.yaml", "-o", "html"];
    let output = Command::new(find_plugin_executable()).args(arguments).current_dir(&directory).output().unwrap();
    assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    std::fs::write(directory.path().join("map.html"), output.stdout).unwrap();
    Browser::open(&directory.path().join("map.html"))
}

fn open_platform_map() -> Browser {
    open_map(&read_project_file("crates/kubectl-ownership/tests/data/platform.yaml"))
}

fn open_database_map() -> Browser {
    open_map(&format_yaml_documents(&build_database_cluster()))
}

/// Navigates to the URL fragment `fragment`, which must differ from the current one.
fn open_fragment(page: &mut Browser, fragment: &str) {
    page.evaluate_script(&format!(
        "new Promise(done => {{ addEventListener('hashchange', () => done(), {{once: true}}); location.hash = {} }})",
        json!(fragment)
    ));
}

/// With `UPDATE_DOCS=1` this test also writes the README's screenshot, `docs/map.png`.
#[test]
fn overview_ranks_permanent_loss_first_and_links_to_the_page_of_a_crd() {
    let mut page = open_database_map();
    assert!(page.get_texts("#source")[0].starts_with("The dump in platform.yaml, read on 20"));
    assert_eq!(
        page.get_texts("#dangers .danger")[0],
        "CRD clusters.postgresql.cnpg.io Destroys 3 irreplaceable objects (160 GiB); deletes 7 objects in total"
    );
    assert!(
        page.get_texts("#disruptions .danger")[0].starts_with("Helm release cnpg-system/cnpg Removes the operator")
    );
    assert_eq!(page.get_texts("#disruptions .deny"), [""; 0], "only a permanent loss is red");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(get_repository_root().join("docs/map.png"), page.capture_screenshot()).unwrap();
    }
    page.click_element("#dangers a", "clusters.postgresql.cnpg.io");
    assert_eq!(page.get_texts("h2 + p"), ["Owner: Helm release cnpg-system/cnpg"]);
    assert_eq!(
        page.get_texts(".loss")[0],
        "PersistentVolumeClaim shop/orders-1 Its volume, 100Gi. Owner: Helm release shop/orders Not protected against this delete"
    );
    assert_eq!(page.copy_command("check"), "kubectl ownership check --delete crd/clusters.postgresql.cnpg.io");
    page.click_element("#deletion a", "analytics/reports-1");
    assert_eq!(
        page.get_texts("#deleted-with a"),
        ["Helm release analytics/reports", "CRD clusters.postgresql.cnpg.io", "Namespace analytics"]
    );
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn page_of_an_owner_lists_losses_foreign_and_retained_objects() {
    let mut page = open_platform_map();
    page.click_element("svg .to", "flux-system/platform");
    assert_eq!(page.get_texts("h3")[0], "Deleting it permanently destroys");
    assert!(
        page.get_texts("#others .card")[0]
            .starts_with("2 objects of Argo CD application analytics PersistentVolumeClaim 1 data")
    );
    page.get_texts("#survives")[0]
        .assert_contains("because it has kustomize.toolkit.fluxcd.io/prune=disabled Secret 1 flux-system/operator-key");
    page.click_element("#deletion a", "Helm release shop/web");
    assert_eq!(page.get_texts("nav [aria-current]"), ["Helm release shop/web data loss 5"]);
    page.get_texts("main")[0]
        .assert_contains("Managed by Flux HelmRelease shop/web, which is managed by Flux Kustomization");
    page.click_element("#findings", "1 finding");
    assert_eq!(
        page.copy_command("keep"),
        "kubectl annotate configmap/old-blog -n shop --overwrite helm.sh/resource-policy=keep"
    );
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn search_lists_matches_for_the_spellings_of_kubectl() {
    let mut page = open_database_map();
    let mut search = |text: &str, selector: &str| {
        page.enter_text("#search", text);
        page.get_texts(selector)
    };
    for text in [
        "deployment.apps/web",
        "deploy/web",
        "Deployments.v1.apps web",
        "kubectl get deploy web -n web",
        "deployment --namespace=web",
    ] {
        assert_eq!(search(text, ".match"), ["Deployment web/web Helm release web/blog"], "{text}");
    }
    for text in ["pg/orders", "clusters.postgresql.cnpg.io/orders", "cluster shop/ORDERS"] {
        assert_eq!(search(text, ".match"), ["Cluster shop/orders Helm release shop/orders"], "{text}");
    }
    for text in ["clusters.postgresql.cnpg.io", "crd/clusters.postgresql.cnpg.io", "pg"] {
        search(text, "#matching-containers .danger")[0].assert_contains("Destroys 3 irreplaceable objects (160 GiB)");
    }
    assert_eq!(search("ns/shop", "#matching-containers a"), ["Namespace shop"]);
    assert_eq!(search("helm:shop/users", "#matching-owners a"), ["Helm release shop/users"]);
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn typo_or_filtered_match_is_no_all_clear() {
    let mut page = open_database_map();
    page.enter_text("#search", "clusters.postgres.cnpg.io");
    assert_eq!(page.get_texts("h2"), ["No results for “clusters.postgres.cnpg.io”"]);
    page.get_texts(".notice")[0].assert_contains("cannot say what deleting it would destroy. Check the spelling");
    assert_eq!(page.get_texts("h3"), ["Legend"]);

    page.enter_text("#search", "pvc/orders");
    page.select_option("#namespace", "analytics");
    assert_eq!(page.evaluate_script("location.hash"), "#search=pvc%2Forders&namespace=analytics");
    assert_eq!(page.get_texts(".notice"), ["The namespace filter analytics hides 1 result. Show all namespaces"]);
    page.click_element(".notice a", "Show all");
    assert_eq!(page.get_texts(".match"), ["PersistentVolumeClaim shop/orders-1 Helm release shop/orders"]);
    page.navigate_back();
    assert_eq!(page.evaluate_script("document.querySelector('#namespace').value"), "analytics");

    let mut page = open_map(&build_crd("example.com/v1 Widget").to_string());
    open_fragment(&mut page, "view=crd/widgets.example.com");
    page.get_texts(".notice")[0].assert_contains("cannot say what deleting it would destroy");
}

#[test]
fn namespace_filter_limits_the_ranking_and_the_dependencies() {
    let mut page = open_database_map();
    page.select_option("#namespace", "analytics");
    assert_eq!(
        page.get_texts(".danger a"),
        [
            "CRD clusters.postgresql.cnpg.io",
            "Namespace analytics",
            "Helm release analytics/reports",
            "Helm release cnpg-system/cnpg"
        ]
    );
    for (namespace, has_dependency) in [("shop", false), ("web", true)] {
        page.select_option("#namespace", namespace);
        assert_eq!(page.get_texts("#picture").concat().contains("Objects with no owner"), has_dependency);
    }
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn counts_add_up_and_every_tag_is_in_the_legend() {
    let mut objects = build_database_cluster();
    objects.push(build_object("v1 Service shop/contested").with_helm_owner("users").with_argocd_owner("app"));
    let mut page = open_map(&format_yaml_documents(&objects));
    assert_eq!(objects.len(), 35);
    assert!(
        page.get_texts("#counts")[0]
            .starts_with("35 objects: 26 deployed by 9 owners, 8 with no owner, 1 created by Kubernetes."),
        "{:?}",
        page.get_texts("#counts")
    );
    let legend = page.get_texts("#legend .tag");
    for fragment in ["view=findings", "view=namespace/shop"] {
        open_fragment(&mut page, fragment);
        let tags = page.get_texts(".tag");
        assert!(tags.len() > legend.len() + 5);
        assert!(tags.iter().all(|tag| legend.iter().any(|label| tag.contains(label))), "{tags:?}");
    }
}

#[test]
fn stale_link_is_reported() {
    let mut page = open_database_map();
    for (fragment, expected) in [
        ("view=helm:shop/renamed", "helm:shop/renamed"),
        ("view=crd/widgets.example.com", "crd/widgets.example.com"),
        ("view=object+Deployment+apps+shop/old", "Deployment apps shop/old"),
        ("view=users+helm:shop/renamed", "helm:shop/renamed"),
        ("namespace=deleted", "namespace deleted"),
    ] {
        open_fragment(&mut page, fragment);
        assert_eq!(page.get_texts("h2, .notice code"), ["Not in this map", expected]);
    }
    page.click_element("main a", "overview");
    assert_eq!(page.get_texts("h2"), ["What a delete can destroy"]);
}

#[test]
fn back_restores_the_scroll_position_and_expanded_lists() {
    for width in [1280, 390] {
        let mut page = open_database_map();
        page.set_viewport_width(width);
        page.click_element("#disruptions button", "Show more");
        let state_script =
            "[scrollY + document.querySelector('main').scrollTop, document.querySelectorAll('.danger').length]";
        page.evaluate_script("document.querySelector('#irreplaceable a').scrollIntoView()");
        let state = page.evaluate_script(state_script);
        assert!(state[0].as_f64() > Some(300.0), "{state}");
        page.click_element("#irreplaceable a", "");
        assert_eq!(page.evaluate_script(state_script)[0], 0);
        page.navigate_back();
        assert_eq!(page.evaluate_script(state_script), state, "{width}");
    }
}

#[test]
fn page_supports_keyboard_navigation_and_any_viewport_width() {
    let mut page = open_database_map();
    for _ in 0..8 {
        page.press_key("Tab");
    }
    page.press_key("Enter");
    assert_eq!(
        (page.get_texts("h2"), page.evaluate_script("document.activeElement.id")),
        (vec!["CRD clusters.postgresql.cnpg.io".into()], json!("detail"))
    );
    let overflow_script = "[document.documentElement, ...document.querySelectorAll('main, .picture')].some(it => it.scrollWidth > it.clientWidth)";
    for width in [320, 390, 820, 1000, 1920] {
        page.set_viewport_width(width);
        for fragment in ["overview", "view=helm:shop/orders", "view=namespace/shop", "view=owners", "search=orders"] {
            open_fragment(&mut page, fragment);
            assert_eq!(page.evaluate_script(overflow_script), false, "{width} {fragment}");
        }
    }

    page.set_viewport_width(390);
    open_fragment(&mut page, "overview");
    page.get_texts("#picture")[0].assert_contains("Helm release shop/orders → Helm release cnpg-system/cnpg");
    page.click_element("#tabs a", "Owners");
    assert!(
        page.evaluate_script("document.querySelector('main .owner').getBoundingClientRect().top").as_f64()
            < Some(300.0)
    );
}

#[test]
fn diagram_size_is_limited_with_500_owners() {
    let build_manifest = |apply_set: String, kind: &str, name: String, namespace: String| {
        let metadata =
            json!({"name": name, "namespace": namespace, "labels": {"applyset.kubernetes.io/part-of": apply_set}});
        format!("{}\n", json!({"apiVersion": "v1", "kind": kind, "metadata": metadata}))
    };
    let providers = (0..20)
        .map(|index| build_manifest(format!("infra-{index}"), "Namespace", format!("team-{index}"), String::new()));
    let dependents = (0..960).map(|index| {
        build_manifest(
            format!("app-{}", index / 2),
            "ConfigMap",
            format!("map-{index}"),
            format!("team-{}", index * index / 7 % 20),
        )
    });
    let mut page = open_map(&providers.chain(dependents).collect::<String>());
    assert_eq!(page.evaluate_script("document.querySelectorAll('svg a').length"), 16);
    page.click_element("svg .from", " owners");
    assert_eq!(page.get_texts("h2"), ["Dependent owners"]);
    page.navigate_back();
    page.click_element(".picture button", "Show more");
    assert_eq!(page.evaluate_script("document.querySelectorAll('svg .to').length"), 16);
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn markup_in_object_names_is_escaped() {
    let markup = "</script><!--<script><img src=x onerror=document.title=1>\"'&amp;%";
    let metadata = json!({"name": markup, "labels": {"applyset.kubernetes.io/part-of": markup}, "ownerReferences": [
        {"apiVersion": "v1", "kind": "Pod", "name": markup, "uid": "1"},
    ]});
    let mut page = open_map(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata}).to_string());
    assert!(page.get_texts(".finding")[0].contains(markup));
    page.click_element("nav a", "ApplySet");
    assert_eq!(page.get_texts("h2"), [format!("ApplySet {markup}")]);
    assert_eq!(page.get_texts("#objects code"), [markup]);
    assert_eq!(page.evaluate_script("[document.title, document.images.length]"), json!(["Ownership map", 0]));
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}

#[test]
fn list_of_100000_objects_is_rendered_incrementally() {
    let build_manifest = |index: usize| {
        let apply_set = if index % 2 == 1 { Some(format!("set-{}", index % 4000)) } else { None };
        let labels = json!({"applyset.kubernetes.io/part-of": apply_set});
        let metadata =
            json!({"name": format!("map-{index}"), "namespace": format!("team-{}", index % 500), "labels": labels});
        format!("{}\n", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
    };
    let mut page = open_map(&(0..100_000).map(build_manifest).collect::<String>());
    assert!(
        page.get_texts("h2 + p")[0]
            .starts_with("100,000 objects: 50,000 deployed by 2,000 owners, 50,000 with no owner.")
    );
    page.enter_text("#search", "no owner");
    page.click_element("nav a", "No owner");
    page.click_element("#objects button", "49,988");
    assert_eq!(page.get_texts("#objects code").len(), 24);
    page.enter_text("#search", "map-99999");
    assert_eq!(page.get_texts("nav a"), ["ApplySet set-3999 1"]);
    page.enter_text("#search", "map");
    assert!(page.evaluate_script("document.querySelectorAll('*').length").as_u64() < Some(2000));
    assert_eq!(page.list_unexpected_events(), [&Value::Null; 0]);
}
