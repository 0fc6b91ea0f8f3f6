// The start view: the ranking of deletes, the irreplaceable objects, the dependencies and the findings.

/** Returns the number of objects, and its parts. @param {Filter} filter */
function formatObjectCounts({ objectsByOwner }) {
  const realOwners = [...objectsByOwner.keys()].filter((owner) => owner.state);
  const ownedGroups = realOwners.flatMap((owner) => objectsByOwner.get(owner) ?? []);
  const ownedCount = countDistinctObjects(ownedGroups);
  const [unownedCount, kubernetesCount] = [unowned, kubernetes].map((owner) => countObjects(objectsByOwner.get(owner) ?? []));
  const parts = [`${formatNumber(ownedCount)} deployed by ${formatCount(realOwners.length, "owner")}`, `${formatNumber(unownedCount)} with no owner`];
  if (kubernetesCount) parts.push(`${formatNumber(kubernetesCount)} created by Kubernetes`);
  const sharedNote = countObjects(ownedGroups) > ownedCount ? " An object with several owners is listed under each, and counted once here." : "";
  return `${formatCount(ownedCount + unownedCount + kubernetesCount, "object")}: ${parts.join(", ")}.${sharedNote}`;
}

/** Returns whether the ranking shows `target` under the namespace filter. @param {Target} target @param {string} namespace */
function isRankedInNamespace(target, namespace) {
  const unreconciledCrds = target.unreconciled.flatMap(({ crd }) => containersByView.get(getContainerView(CRD_KIND, crd)) ?? []);
  return [target, ...unreconciledCrds].some((affected) => affectsNamespace(affected, namespace));
}

/** Returns the dependencies as a graph, and as a list that replaces the graph on a narrow screen. @param {string} namespace @returns {Child} */
function renderDependencySection(namespace) {
  const dependents = owners.map((owner) => ({ ...owner, title: getDependentTitle(owner), dependsOn: listDependencies(owner, namespace) })).filter((owner) => owner.dependsOn.length);
  if (!dependents.length) return false;
  const renderDependent = (/** @type {Owner} */ owner) =>
    createElement("div.row", createElement("div", createLink({ view: owner.view }, owner.title), " → ", ...joinChildren(owner.dependsOn.map((dependency) => createOwnerLink(dependency.id)), ", ")));
  return createSection("picture", "Dependencies between owners",
    createElement("p.faint", "The first owner has objects in a Namespace, or of a CRD, that the second one owns."),
    createElement("div.wide-only", renderDependencyGraph(dependents)), createElement("div.narrow-only", renderPagedList(dependents, 8, renderDependent)));
}

/** @param {Filter} filter @returns {Child[]} */
function renderOverview(filter) {
  const { namespace } = filter;
  const targets = ranking.filter((target) => isRankedInNamespace(target, namespace));
  const destructiveTargets = targets.filter((target) => target.irreplaceable.length);
  const disruptiveTargets = targets.filter((target) => !target.irreplaceable.length);
  const losses = map.irreplaceable.filter((loss) => !namespace || loss.namespace === namespace);
  const unprotectedCount = losses.filter((loss) => loss.protection === UNPROTECTED).length;
  const source = `${capitalizeText(map.cluster)}, read on ${new Date(map.time * 1000).toISOString().slice(0, 16).replace("T", " at ")} UTC.`;
  return [
    createElement("h2", namespace ? `What a delete can destroy in namespace ${namespace}` : "What a delete can destroy"),
    Object.assign(createElement("p.faint", formatObjectCounts(filter)), { id: "counts" }),
    Object.assign(createElement("p.faint", `${source} Each effect assumes that ownership-guard does not deny the delete.`), { id: "source" }),
    renderNotes(false),
    renderHiddenNotice(ranking.length - targets.length, "ranked delete"),
    createSection("dangers", "Deletes that permanently destroy data",
      destructiveTargets.length ? renderPagedList(destructiveTargets, 8, renderTargetRow) : createElement("p.faint", "None among the owners, CRDs and Namespaces that were read.")),
    disruptiveTargets.length > 0 && createSection("disruptions", "Other disruptive deletes", renderPagedList(disruptiveTargets, 5, renderTargetRow)),
    losses.length > 0 && createSection("irreplaceable", `${formatCount(losses.length, "irreplaceable object")}, ${formatNumber(unprotectedCount)} without protection`, renderPagedList(losses, 10, renderIrreplaceableObject)),
    renderDependencySection(namespace),
    renderFindingSection(filter.findings, 3),
  ];
}
