// The views of one owner, one CRD or Namespace, and one object.

/** Returns the sections on the effects of deleting `target`. The namespace filter does not apply to them. @param {Target} target @returns {Child[]} */
function renderImpact({ othersLose, irreplaceable, survives, deletionTakes, deletedCount, unreconciled }) {
  const renderRetainedGroup = (/** @type {RetainedGroup} */ entry) => createElement("div.card", createElement("p", `${formatCount(entry.count, "object")}, because ${entry.why}`), ...entry.kinds.map(renderKindGroup));
  const renderUnreconciledCrd = (/** @type {{crd: string, count: number}} */ { crd, count }) =>
    createElement("div.row", createTargetLink(getContainerView(CRD_KIND, crd), `CRD ${crd}`), createElement("div", formatCount(count, "custom resource")));
  return [
    irreplaceable.length > 0 && createSection("irreplaceable", "Deleting it permanently destroys", renderPagedList(irreplaceable, 10, (loss) => renderLoss(loss, "Not protected against this delete"))),
    unreconciled.length > 0 && createSection("unreconciled", "Deleting it removes the operator of", renderPagedList(unreconciled, 10, renderUnreconciledCrd)),
    othersLose.length > 0 && createSection("others", "Deleting it also deletes objects that it does not own", renderPagedList(othersLose, 5, renderOwnerGroup)),
    survives.length > 0 && createSection("survives", "Retained when it is deleted", renderPagedList(survives, 5, renderRetainedGroup)),
    createSection("deletion", `${formatCount(deletedCount, "object")} deleted in total`,
      countObjects(deletionTakes) > deletedCount && createElement("p.faint", "An object with several owners is listed under each."), renderPagedList(deletionTakes, 5, renderOwnerGroup)),
  ];
}

/** Returns the effect of deleting `target` as one sentence, and the limits of that prediction. @param {Target} target @returns {Child[]} */
function renderImpactSummary(target) {
  const effect = new Intl.ListFormat("en").format((target.danger || describeHarmlessDelete(target)).split("; "));
  const lossNote = target.irreplaceable.length ? "" : " No irreplaceable object was found among those that it deletes.";
  return [
    Object.assign(createElement(target.irreplaceable.length ? "p.summary.deny" : "p.summary", `Deleting it ${effect}.${lossNote}`), { id: "summary" }),
    createElement("p.faint", "This is the effect if ownership-guard does not deny the delete. What an operator deletes through a finalizer is not shown."),
    renderNotes(false),
  ];
}

/** @param {Owner} owner @param {string} namespace @returns {Child[]} */
function renderOwner(owner, namespace) {
  const groups = filterByNamespace(owner.objects, namespace);
  const dependents = listDependents([owner.id], "");
  const ancestorLinks = owner.chain.flatMap((id, index) => [index ? ", which is managed by " : "Managed by ", createOwnerLink(id)]);
  const pseudoOwnerText = owner === unowned ? "No Helm release, Flux resource or Argo CD Application deploys these objects or their controllers." : "Kubernetes creates these objects for its own use.";
  const stateText = { gone: ", which no longer exists", "not confirmed": ", whose existence could not be confirmed" }[owner.state] ?? "";
  return [
    createElement("h2", owner.title),
    createElement("p.faint", ...(owner.state ? ["Owner id ", createElement("code", owner.id), stateText] : [pseudoOwnerText])),
    ancestorLinks.length > 0 && createElement("p", ...ancestorLinks),
    ...(owner.state && owner.state !== "gone" ? [...renderImpactSummary(owner), ...renderImpact(owner)] : []),
    renderFindingSection(findingsByOwnerId.get(owner.id) ?? [], 5),
    owner.dependsOn.length > 0 && createSection("needs", "It needs CRDs or Namespaces of", renderPagedList(owner.dependsOn, 10, renderDependency)),
    dependents.length > 0 && createSection("users", "Its CRDs or Namespaces are needed by", renderPagedList(dependents, 10, renderDependency)),
    createSection("objects", formatCount(countObjects(groups), owner.state ? "owned object" : "object"),
      renderHiddenNotice(countObjects(owner.objects) - countObjects(groups), "object"), ...groups.map(renderKindGroup)),
  ];
}

/** Returns a paragraph that links to the owners with `ids`. @param {string[]} ids */
const renderOwnerLinks = (ids) => createElement("p", ...(ids.length ? ["Owner: ", ...joinChildren(ids.map(createOwnerLink), ", ")] : ["No owner"]));

/** Returns the owners, CRDs and Namespaces whose deletion deletes the object `name` of the kind `kindKey`. @param {string} kindKey @param {string} name */
function listDeletingTargets(kindKey, name) {
  const hasObject = (/** @type {KindGroup} */ group) => getKindKey(group) === kindKey && group.names.includes(name);
  return [...map.owners, ...map.containers].filter((target) => target.deletionTakes.some((deleted) => deleted.kinds.some(hasObject)));
}

/** Returns the findings on the object `name` of the kind `kindKey`. @param {string} kindKey @param {string} name */
const listObjectFindings = (kindKey, name) => map.findings.filter((finding) => getKindKey(finding) === kindKey && getObjectName(finding) === name);

/** @param {Container} container @returns {Child[]} */
function renderContainer(container) {
  const kindKey = getKindKey(container);
  const usage = container.kind === CRD_KIND ? undefined : usagesByNamespace.get(container.name);
  const heading = [createElement("h2", container.title), renderOwnerLinks(container.owners), usage !== undefined && createElement("p", `It is in use: it ${usage}.`)];
  const findings = renderFindingSection(listObjectFindings(kindKey, container.name), 5);
  if (!container.deletable) return [...heading, createElement("p.summary", "Kubernetes does not allow deleting this Namespace."), findings];
  if (!container.listed) {
    const reason = "Its custom resources are not in the dump, or could not be listed. So the map cannot say what deleting it would destroy.";
    return [...heading, createElement("p.notice", reason), renderNotes(true), findings];
  }
  const deletingTargets = listDeletingTargets(kindKey, container.name).filter((target) => target !== container);
  // A name from a dump has not been validated, and must not reach a shell.
  const isValidName = /^[a-z0-9.-]+$/.test(container.name);
  return [
    ...heading,
    ...renderImpactSummary(container),
    ...renderImpact(container),
    deletingTargets.length > 0 && createSection("deleted-with", "It is deleted with", renderPagedList(deletingTargets, 10, renderTargetRow)),
    isValidName && createSection("check", "To see whether ownership-guard denies the delete", renderCommand(`kubectl ownership check --delete ${container.view}`)),
    findings,
  ];
}

/** Returns the view of the object that `key` names, or null if the map does not contain it. @param {string} key @returns {Child[] | null} */
function renderObject(key) {
  const [kind, group, ...nameParts] = key.split(" ");
  const name = nameParts.join(" ");
  const kindKey = getKindKey({ kind, group });
  const objectOwners = owners.filter((owner) => owner.objects.some((owned) => getKindKey(owned) === kindKey && owned.names.includes(name)));
  const deletingTargets = listDeletingTargets(kindKey, name);
  if (!objectOwners.length && !deletingTargets.length) return null;
  const loss = map.irreplaceable.find((entry) => entry.object === `${kind} ${name}`);
  return [
    createElement("h2", `${kind} ${name}`),
    objectOwners.includes(kubernetes) ? createElement("p", kubernetes.title) : renderOwnerLinks(objectOwners.filter((owner) => owner.state).map((owner) => owner.view)),
    loss !== undefined && createSection("irreplaceable", "It is irreplaceable", renderIrreplaceableObject(loss)),
    deletingTargets.length > 0 && createSection("deleted-with", "It is deleted with", renderPagedList(deletingTargets, 10, renderTargetRow)),
    renderFindingSection(listObjectFindings(kindKey, name), 5),
    createElement("p.faint", "To see what deleting only this object destroys, run ", createElement("code", "kubectl ownership check --delete KIND/NAME"), "."),
  ];
}
