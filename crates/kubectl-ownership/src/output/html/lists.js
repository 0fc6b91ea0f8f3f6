// The views that list owners, CRDs and Namespaces, findings or search results.

/** Returns the tree of the owners that match `filter`, or that have a matching object. @param {Filter} filter */
function renderOwnerTree(filter) {
  const listedOwners = [...filter.objectsByOwner.keys()].filter((owner) => owner.state || owner.objects.length);
  if (!listedOwners.length) return createElement("p.faint", "No owner matches, or has a matching object.");
  return renderPagedList(listedOwners, 200, (owner) => {
    const findingCount = findingsByOwnerId.get(owner.id)?.length ?? 0;
    const groups = filter.matchingOwners.has(owner) ? filterByNamespace(owner.objects, filter.namespace) : filter.objectsByOwner.get(owner);
    const tags = [...listImpactTags(owner), owner.state === "gone" && createTag("gone"), findingCount > 0 && createTag("finding", formatCount(findingCount, "finding"))];
    const label = createElement("span", ...joinChildren([owner.title, ...tags.filter(Boolean)], " "));
    const row = createLink({ view: owner.view }, label, createElement("span.faint", formatNumber(countObjects(groups ?? []))));
    row.className = "owner";
    row.dataset.view = owner.view;
    row.style.setProperty("--depth", String(filter.isActive ? 0 : Math.min(owner.depth, 6)));
    return row;
  });
}

/** @param {Filter} filter @returns {Child[]} */
function renderOwnerList(filter) {
  const hiddenCount = map.owners.filter((owner) => !filter.objectsByOwner.has(owner)).length;
  return [createElement("h2", "Owners"), renderHiddenNotice(hiddenCount, "owner"), renderOwnerTree(filter)];
}

/** Returns all CRDs and Namespaces, in the order of the ranking. @param {string} namespace @returns {Child[]} */
function renderContainerList(namespace) {
  const sorted = [...new Set([...ranking.filter((target) => "kind" in target), ...map.containers])];
  const containers = sorted.filter((container) => affectsNamespace(container, namespace));
  const renderKind = (/** @type {string} */ kind, /** @type {string} */ noun) => {
    const members = containers.filter((container) => container.kind === kind);
    return createSection(`${noun.toLowerCase()}-list`, formatCount(members.length, noun), renderPagedList(members, 20, renderTargetRow));
  };
  return [
    createElement("h2", "CRDs and Namespaces"),
    createElement("p.faint", "Deleting a CRD deletes all its custom resources, and deleting a Namespace deletes all objects in it. Keep annotations do not prevent that."),
    renderNotes(false),
    renderHiddenNotice(sorted.length - containers.length, "result"),
    renderKind(CRD_KIND, "CRD"),
    renderKind("Namespace", "Namespace"),
  ];
}

/** @param {Filter} filter @returns {Child[]} */
function renderFindingList({ findings }) {
  return [createElement("h2", formatCount(findings.length, "finding")), renderHiddenNotice(map.findings.length - findings.length, "finding"), renderPagedList(findings, 50, renderFinding)];
}

/** Returns the owners whose objects in `namespace` depend on any of `providerIds`, each with what it needs. @param {string[]} providerIds @param {string} namespace @returns {Dependency[]} */
function listDependents(providerIds, namespace) {
  return owners.flatMap((dependent) => {
    const through = listDependencies(dependent, namespace).filter((dependency) => providerIds.includes(dependency.id)).flatMap((dependency) => dependency.through);
    return through.length ? [{ id: dependent.view, title: getDependentTitle(dependent), through, throughByNamespace: {} }] : [];
  });
}

/** @param {string[]} providerIds @param {string} namespace @returns {Child[]} */
function renderDependentList(providerIds, namespace) {
  const dependents = listDependents(providerIds, namespace);
  return [
    createElement("h2", "Dependent owners"),
    createElement("p", "These need a CRD or a Namespace of ", ...joinChildren(providerIds.map(createOwnerLink), ", "), "."),
    renderHiddenNotice(listDependents(providerIds, "").length - dependents.length, "owner"),
    renderPagedList(dependents, 50, renderDependency),
  ];
}

/** Returns the CRDs, Namespaces, owners and objects that match `filter`, and their number. @param {Filter} filter */
function collectMatches(filter) {
  const { query, namespace } = filter;
  /** @type {Set<Container>} */
  const containers = new Set();
  for (const container of map.containers) {
    // A kind alone, such as `cluster`, also finds its CRD.
    const isKindMatch = query.terms.length === 1 && query.terms[0].kindKeys.some((key) => findCrd(key) === container);
    const isNameMatch = filterNames(createObjectGroup(container, container.name), { ...query, namespace: "" }, "").length > 0;
    if ((isKindMatch || isNameMatch) && [namespace, query.namespace].every((selected) => affectsNamespace(container, selected))) containers.add(container);
  }
  /** @type {{owner: Owner, group: KindGroup, name: string}[]} */
  const objects = [];
  for (const [owner, groups] of filter.objectsByOwner) {
    for (const group of groups) {
      const mayBeContainer = group.kind === CRD_KIND || group.kind === "Namespace";
      for (const name of group.names) {
        if (!mayBeContainer || !containersByView.has(getObjectView(group, name))) objects.push({ owner, group, name });
      }
    }
  }
  const matchingOwners = [...filter.matchingOwners].filter((owner) => owner.state || owner.objects.length);
  return { containers: [...containers], owners: matchingOwners, objects, count: containers.size + matchingOwners.length + objects.length + filter.findings.length };
}

/** Returns the CRD that defines the kind `kindKey`, if the map has it. @param {string} kindKey */
function findCrd(kindKey) {
  const names = kindsByKey.get(kindKey);
  return names && containersByView.get(getContainerView(CRD_KIND, `${names.plural}.${names.group}`));
}

/** @param {Filter} filter @returns {Child[]} */
function renderSearchResults(filter) {
  const { containers, owners: matchingOwners, objects, count } = collectMatches(filter);
  const hiddenCount = filter.namespace ? collectMatches(buildFilter({ search: filter.search, namespace: "" })).count - count : 0;
  const renderObjectRow = (/** @type {(typeof objects)[number]} */ { owner, group, name }) =>
    createElement("div.row.match", createLink({ view: getObjectView(group, name) }, createElement("code", `${group.kind} ${name}`)), createLink({ view: owner.view }, owner.title));
  return [
    createElement("h2", `${count ? formatCount(count, "result") : "No results"} for “${filter.search.trim()}”`),
    renderHiddenNotice(hiddenCount, "result"),
    count + hiddenCount === 0 && createElement("p.notice", "The map has nothing with this name, so it cannot say what deleting it would destroy. Check the spelling, or search for a part of the name."),
    count === 0 && renderNotes(true),
    containers.length > 0 && createSection("matching-containers", "CRDs and Namespaces", renderPagedList(containers, 10, renderTargetRow)),
    matchingOwners.length > 0 && createSection("matching-owners", "Owners", renderPagedList(matchingOwners, 10, renderTargetRow)),
    objects.length > 0 && createSection("matching-objects", "Objects and their owners", renderPagedList(objects, 25, renderObjectRow)),
    renderFindingSection(filter.findings, 5),
  ];
}

/** Returns the view for a link to something that the map does not contain. @param {string} description @returns {Child[]} */
function renderNotFound(description) {
  return [
    createElement("h2", "Not in this map"),
    createElement("p.notice", "This link points to ", createElement("code", description), ", which this map does not contain. It may have been renamed or deleted, or the link may be for another cluster."),
    renderNotes(true),
    createElement("p", createLink({ view: "", search: "", namespace: "" }, "Go to the overview")),
  ];
}
