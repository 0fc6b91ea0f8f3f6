//! `map`, and `explain` for an owner, which prints one part of the map.

use crate::*;

const PLATFORM: &str = include_str!("../data/platform.yaml");

fn run_on_platform(arguments: &str) -> CommandOutput {
    // Remove the creation times, because the printed ages change every day.
    run_plugin(&format!("{arguments} --against -"), &[("-", PLATFORM.replace("creationTimestamp", "made").as_bytes())])
}

fn list_cascade(owner: &str, dump: &str) -> Vec<String> {
    format_owner_groups(
        &run_plugin(&format!("explain {owner} -o json --against -"), &[("-", dump.as_bytes())]).parse_json()["deletionTakes"],
    )
}

#[test]
fn ranking_matches_the_manual_and_precedes_the_tree() {
    let printed = run_on_platform("map").stdout;
    let (tree, findings) = printed.split_once("\n\nwarn ").unwrap();
    let manual = read_project_file("docs/cli.md");
    let (ranking, tree) = tree.split_once("\n\nArgo CD application analytics\n").unwrap();
    assert!(manual.contains(&format!("```text\n{ranking}\n```")), "{ranking}");
    let nested = "\n   └─ Flux HelmRelease shop/web\n      └─ Helm release shop/web\n             PersistentVolumeClaim (data): shop/orders-1\n";
    assert!(tree.contains(nested) && tree.contains("\nHelm release shop/blog (gone)\n"), "{tree}");
    assert!(findings.starts_with("[leftover] ConfigMap shop/old-blog"), "{findings}");
}

#[test]
fn map_lists_every_object_once_and_no_secret_data() {
    let map = run_on_platform("map -o json").parse_json();
    let groups = map["owners"].expect_items().map(|owner| &owner["objects"]).chain([&map["unowned"]]);
    let names: usize =
        groups.flat_map(|group| group.as_array().unwrap()).map(|group| group["names"].as_array().unwrap().len()).sum();
    assert_eq!(names, PLATFORM.matches("apiVersion:").count() - PLATFORM.matches("{apiVersion:").count() - 1);
    let release = map["owners"].expect_items().find(|owner| owner["id"] == "helm:shop/web").unwrap();
    let chain =
        ["flux-helmrelease:shop/web", "flux-kustomization:flux-system/apps", "flux-kustomization:flux-system/platform"];
    assert_eq!(release["chain"], json!(chain));
    assert_eq!(
        release["dependsOn"][0]["through"],
        json!(["CustomResourceDefinition databases.db.example", "Namespace shop"])
    );
    let release_payload = PLATFORM.rsplit("release: ").next().unwrap().trim();
    for format in ["text", "json", "html"] {
        let printed = run_on_platform(&format!("map -o {format}")).stdout;
        assert!(printed.contains("operator-key") && !printed.contains(CANARY) && !printed.contains(release_payload));
    }
    assert_eq!(run_plugin("scan -o html", &[]).expect_error(), "only `map` supports -o html");
}

#[test]
fn namespace_shows_its_owners_with_their_chains() {
    let map = run_on_platform("map -n analytics -o json").parse_json();
    assert_eq!(map["owners"].expect_items().map(|owner| &owner["id"]).collect::<Vec<_>>(), ["argocd:analytics"]);
    assert_eq!(map["unowned"][0]["names"], json!(["analytics/notes"]));
}

#[test]
fn deletion_follows_controllers_references_crds_and_namespaces() {
    let release = "helm:shop/web 1 PersistentVolumeClaim 1 Database 1 Deployment 1 ReplicaSet";
    assert_eq!(list_cascade("helm:shop/web", PLATFORM), [release]);
    let parent_group = "flux-kustomization:flux-system/apps 1 HelmRelease";
    assert_eq!(list_cascade("flux-helmrelease:shop/web", PLATFORM), [release, parent_group]);
    assert_eq!(
        list_cascade("flux-kustomization:flux-system/platform", PLATFORM),
        [
            "helm:shop/web 1 PersistentVolumeClaim 1 Database 1 Secret 1 Deployment 1 ReplicaSet",
            "argocd:analytics 1 PersistentVolumeClaim 1 Database",
            "flux-kustomization:flux-system/platform 1 Kustomization 1 CustomResourceDefinition 1 Deployment 1 Namespace",
            parent_group,
            "helm:shop/blog 1 ConfigMap",
            "none 1 Kustomization",
        ]
    );
}

#[test]
fn cascade_stops_where_the_tool_orphans_its_objects() {
    assert_eq!(list_cascade("argocd:analytics", PLATFORM), ["none 1 Application"], "the Application has no finalizer");
    assert_eq!(list_cascade("helm:shop/blog", PLATFORM), EMPTY, "the release does not exist");
    let suspended = PLATFORM.replacen("spec: {prune: true}", "spec: {prune: true, suspend: true}", 1);
    assert_eq!(list_cascade("flux-kustomization:flux-system/platform", &suspended), ["none 1 Kustomization"]);
}

#[test]
fn second_owner_keeps_a_pvc_only_if_it_exists() {
    let owners = "uid: orders, controller: true}, {apiVersion: db.example/v1, kind: Database, name: copy, uid: copy}]";
    let with_absent_owner = PLATFORM.replace("uid: orders, controller: true}]", owners);
    let deleted = list_cascade("helm:shop/web", &with_absent_owner);
    assert_eq!(deleted, ["helm:shop/web 1 PersistentVolumeClaim 1 Database 1 Deployment 1 ReplicaSet"]);

    let owner = "{apiVersion: db.example/v1, kind: Database, metadata: {name: copy, namespace: shop, uid: copy}}";
    let deleted = list_cascade("helm:shop/web", &format!("{with_absent_owner}\n---\n{owner}"));
    assert_eq!(deleted, ["helm:shop/web 1 Database 1 Deployment 1 ReplicaSet"]);
}

#[test]
fn owners_in_a_cycle_are_each_listed_once() {
    let kustomization = |name: &str, other: &str| {
        objects::build_kustomization(name, &[&format!("flux_{other}_kustomize.toolkit.fluxcd.io_Kustomization")])
            .with_kustomization_owner(other)
    };
    let dump = serialize_list(&[kustomization("a", "b"), kustomization("b", "a"), kustomization("self", "self")]);
    let map = run_plugin("map -f - -o json", &[("-", &dump)]).parse_json();
    let line = |owner: &Value| {
        format!(
            "{} {} {}",
            owner["depth"],
            owner["title"].expect_str(),
            owner["deletionTakes"].as_array().unwrap().len()
        )
    };
    let lines: Vec<String> = map["owners"].expect_items().map(line).collect();
    assert_eq!(
        lines,
        ["0 Flux Kustomization flux/self 1", "0 Flux Kustomization flux/a 2", "1 Flux Kustomization flux/b 2"]
    );
}

#[test]
fn owner_is_explained_by_its_id() {
    let expected = "\
Helm release shop/web (exists)

Managed by
  Flux HelmRelease shop/web
    Flux Kustomization flux-system/apps
      Flux Kustomization flux-system/platform

Objects
  Database: shop/orders
  Deployment: shop/web

Deleting it permanently destroys
  PersistentVolumeClaim shop/orders-1 (its volume, 200Gi), deleted with Database shop/orders; not protected

All objects that are deleted with it
  4 objects of Helm release shop/web
    PersistentVolumeClaim (data): shop/orders-1
    Database: shop/orders
    Deployment: shop/web
    ReplicaSet: shop/web-7d4b9

No findings.
";
    assert_eq!(run_on_platform("explain helm:shop/web").stdout, expected);
    assert_eq!(
        run_on_platform("explain helm:shop/blog -o json").list_findings(),
        ["warn leftover ConfigMap shop/old-blog"]
    );
    let hint = "no owner helm:store/web was found; similar ids: helm:shop/web and flux-helmrelease:shop/web";
    assert!(run_on_platform("explain helm:store/web").expect_error().starts_with(hint));
}
