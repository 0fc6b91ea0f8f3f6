//! The revisions that are compared, `--path`, `--render` and the output formats.

use walkdir::WalkDir;

use super::*;

#[test]
fn readme_example_matches_the_output() {
    let files = ["argocd/shop.yaml", "shop/orders.yaml", "shop/web.yaml"]
        .map(|path| (path, read_project_file(&format!("examples/pull-request/{path}"))));
    let repository = TestRepository::new(&files.each_ref().map(|(path, content)| (*path, &**content)));
    let readme = read_project_file("README.md");
    let block = readme.split_once("```console\n$ git ").unwrap().1.split_once("```").unwrap().0;
    let (git_arguments, block) = block.split_once("\n$ kubectl ownership check ").unwrap();
    let (arguments, documented_output) = block.split_once('\n').unwrap();
    repository.run_git(git_arguments);
    let printed = CheckOutput::from_command(&mut repository.build_check_command(arguments)).stdout;
    assert!(documented_output.split("…\n").all(|part| printed.contains(part)), "{printed}");
}

#[test]
fn uncommitted_and_untracked_files_are_included_and_nothing_is_modified() {
    let repository = create_shop_repository();
    let read_all_files = || -> Vec<_> {
        let entries = WalkDir::new(&repository.root).sort_by_file_name().into_iter().map(Result::unwrap);
        entries.map(|entry| (fs::read(entry.path()).ok(), entry.into_path())).collect()
    };
    repository.remove_path("shop/orders.yaml");
    let files = read_all_files();
    assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/shop.yaml:1");
    assert_eq!(read_all_files(), files);

    repository.write_file("shop/untracked.yaml", format_pvc("orders"));
    repository.run_check("").assert_passed();
    repository.write_file(".gitignore", "untracked.yaml");
    repository.run_check("").expect_loss(ORDERS_PVC);
}

#[test]
fn later_commits_of_the_base_branch_are_not_part_of_the_change() {
    let repository = create_shop_repository();
    repository.run_git("branch change");
    repository.write_file("shop/invoices.yaml", format_pvc("invoices"));
    repository.commit_all();
    repository.run_git("checkout --quiet change");
    repository.run_check("").assert_passed();
    repository.run_git("update-ref refs/remotes/origin/main main");
    repository.run_git("branch --delete --force main");
    repository.run_check("").assert_passed();
}

#[test]
fn consent_at_the_printed_location_allows_the_change() {
    let repository = create_shop_repository();
    repository.write_file("argocd/shop.yaml", format!("# The shop\n---\n{}", format_application("shop", "path: shop")));
    repository.remove_path("shop/orders.yaml");
    for format in ["text", "markdown", "sarif"] {
        repository.run_check(&format!("-o {format}")).stdout.assert_contains("argocd/shop in argocd/shop.yaml:3");
    }
    let location = &repository.run_check("-o sarif").parse_json()["runs"][0]["results"][0]["locations"][0];
    assert_eq!(location["physicalLocation"]["artifactLocation"]["uri"], "argocd/shop.yaml");
    assert_eq!(location["physicalLocation"]["region"]["startLine"], 3);

    let annotation = repository.run_check("").parse_json()["findings"][0]["consent"]["annotation"].clone();
    let metadata = format!("metadata:\n  annotations:\n    {}\n", annotation.expect_str());
    repository.replace_text("argocd/shop.yaml", "metadata:\n", &metadata);
    let output = repository.run_check("");
    assert_eq!((output.code, output.list_destroyed_objects()), (0, vec![ORDERS_PVC.to_owned()]), "{output:#?}");
}

#[test]
fn files_in_other_encodings_give_the_same_result() {
    let application = format_application("shop", "path: shop");
    let utf16: Vec<u8> = format!("\u{feff}{application}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [format!("\u{feff}{}", application.replace('\n', "\r\n")).into_bytes(), utf16] {
        let repository = create_shop_repository();
        repository.write_file("argocd/shop.yaml", content);
        repository.commit_all();
        repository.remove_path("shop/orders.yaml");
        assert_eq!(repository.run_check("").expect_loss(ORDERS_PVC), "argocd/shop.yaml:1");
    }
}

#[test]
fn clusters_are_evaluated_separately() {
    let repository = TestRepository::new(&[
        ("clusters/production/shop.yaml", &format_application("shop", "path: production")),
        ("clusters/staging/shop.yaml", &format_application("shop", "path: staging")),
        ("production/orders.yaml", &format_pvc("orders")),
        ("production/web.yaml", &format_config_map("web")),
        ("staging/orders.yaml", &format_pvc("orders")),
    ]);
    repository.remove_path("production/orders.yaml");
    repository.run_check("").assert_error("two different Applications are named shop");
    repository.run_check("--path clusters/staging").assert_passed();
    let output = repository.run_check("--path clusters/staging --path ./clusters/production/");
    assert_eq!(output.expect_loss(ORDERS_PVC), "clusters/production/shop.yaml:1");
    let report = output.parse_json();
    assert_eq!(report["irreplaceable"][0]["cluster"], "clusters/production");
    assert_eq!(report["counts"]["deleted"], 1);
    report["findings"][0]["message"].expect_str().assert_contains("In clusters/production: ");

    let mut command = repository.build_check_command("--base-ref main --path production -o json");
    CheckOutput::from_command(command.current_dir(repository.root.join("clusters"))).expect_loss(ORDERS_PVC);
}

#[test]
fn invalid_arguments_are_errors() {
    let repository = create_shop_repository();
    repository.run_check("--path absent").assert_error("--path absent is not a directory in either revision");
    repository.run_check("--path ..").assert_error("--path .. is outside the repository");
    repository.run_check("--path shop").assert_error("shop has no Flux Kustomization and no Argo CD Application");
    repository.run_check("--owner argocd:shop").assert_error("--render");
    repository.run_check("-f shop").assert_error("cannot be used with");
    let mut command = repository.build_check_command("--base-ref absent");
    CheckOutput::from_command(&mut command).assert_error("has no branch, tag or commit absent");
    CheckOutput::from_command(command.current_dir(repository.directory.path())).assert_error("needs a Git repository");
}

#[test]
fn render_command_runs_in_the_directory_of_each_revision() {
    let repository = create_shop_repository();
    repository.write_file("shop/kustomization.yaml", "namespace: shop\nresources: [orders.yaml, web.yaml]");
    repository.commit_all();
    repository.replace_text("shop/kustomization.yaml", "orders.yaml, ", "");
    assert_eq!(
        repository.run_check("--path shop --render 'kustomize build .'").expect_loss(ORDERS_PVC),
        "shop/orders.yaml:1"
    );
    let output = repository.run_check("--render 'kustomize build shop' --owner argocd:shop -o text");
    output.stdout.assert_contains("Application argocd/shop deletes PersistentVolumeClaim shop/orders");
}

#[test]
fn missing_failed_or_empty_render_command_is_an_error() {
    let repository = create_shop_repository();
    repository.run_check("--render absent-renderer").assert_error("the program absent-renderer was not found");
    repository.run_check("--render 'cat absent.yaml'").assert_error("in the base, cat failed (exit status: 1): cat:");
    repository.run_check("--render true").assert_error("true printed no objects");
    repository.run_check("--render 'cat shop/web.yaml; touch $HOME/expanded'").assert_error("cat failed");
    assert!(!repository.directory.path().join("expanded").exists());
}

#[test]
fn changed_submodule_is_not_evaluated() {
    let repository = create_shop_repository();
    repository.run_git(&format!("update-index --add --cacheinfo 160000,{},vendor", "1".repeat(40)));
    fs::create_dir(repository.root.join("vendor")).unwrap();
    assert_eq!(repository.run_check("").list_gaps(), ["changed-submodule:vendor"]);
}
