// Selects the parts of the map that match a search text and a namespace.

/** The options with which kubectl selects a namespace. The first group is the namespace. */
const NAMESPACE_OPTION = /(?:^|\s)(?:-n[=\s]*|--namespace[=\s]+)(\S+)/;
/** The start of a pasted kubectl command. */
const KUBECTL_COMMAND = /^\s*kubectl\s+(?:get|describe|delete|edit)\s/;
/** The version in a kind's name, as in `deployments.v1.apps`. The first group is the name before it. */
const VERSION_IN_KIND = /^([^.]+)\.v\d+(?:(?:alpha|beta)\d+)?(?=\.|$)/;

/** Returns the lowercase names that kubectl accepts for the kind, except those with a version. @param {KindNames} names */
function listKindAliases({ kind, group, plural, shortNames }) {
  const names = [kind, plural, ...shortNames].map((name) => name.toLowerCase());
  return [...new Set(names.flatMap((name) => (group ? [name, `${name}.${group}`] : [name])))];
}

const kindsByAlias = buildIndex(map.kinds, listKindAliases);

/** A word of the search text, with the keys of the kinds that it names. @typedef {{text: string, kindKeys: string[]}} Term */
/** @typedef {ReturnType<typeof parseSearch>} Query */

/** Splits `search` into terms, and the namespace of an option such as `-n shop`. @param {string} search */
function parseSearch(search) {
  const text = search.toLowerCase().replace(KUBECTL_COMMAND, "");
  const words = text.replace(NAMESPACE_OPTION, " ").split(/[\s/]+/).filter(Boolean);
  /** @type {Term[]} */
  const terms = words.map((word) => ({ text: word, kindKeys: kindsByAlias.get(word.replace(VERSION_IN_KIND, "$1"))?.map(getKindKey) ?? [] }));
  return { terms, namespace: NAMESPACE_OPTION.exec(text)?.[1] ?? "" };
}

/** Returns whether `text` contains every term. @param {string} text @param {Term[]} terms */
function containsTerms(text, terms) {
  const lowercaseText = text.toLowerCase();
  return terms.every((term) => lowercaseText.includes(term.text));
}

/** Returns the names in `group` that match `query` and are in `namespace`, unless that is empty. @param {KindGroup} group @param {Query} query @param {string} namespace */
function filterNames(group, query, namespace) {
  const kindKey = getKindKey(group);
  const kind = group.kind.toLowerCase();
  const nameTerms = query.terms.filter((term) => (term.kindKeys.length ? !term.kindKeys.includes(kindKey) : !kind.includes(term.text)));
  const namespaces = [namespace, query.namespace].filter(Boolean);
  if (!nameTerms.length && !namespaces.length) return group.names;
  return group.names.filter((name) => {
    if (!namespaces.every((selected) => isInNamespace(group, name, selected))) return false;
    const lowercaseName = name.toLowerCase();
    // In `ns/shop`, the kind must not match a part of a name such as `shop/dns`.
    const matchesTerm = (/** @type {Term} */ term) => (term.kindKeys.length && query.terms.length > 1 ? lowercaseName.split("/").includes(term.text) : lowercaseName.includes(term.text));
    return nameTerms.every(matchesTerm);
  });
}

/** Returns those objects of `groups` that match `query` and are in `namespace`. @param {KindGroup[]} groups @param {Query} query @param {string} namespace */
function filterGroups(groups, query, namespace) {
  /** @type {KindGroup[]} */
  const matchingGroups = [];
  for (const group of groups) {
    const names = filterNames(group, query, namespace);
    if (names.length) matchingGroups.push({ ...group, names, count: names.length });
  }
  return matchingGroups;
}

/** Returns the objects of `groups` that are in `namespace`, or all if it is empty. @param {KindGroup[]} groups @param {string} namespace */
const filterByNamespace = (groups, namespace) => (namespace ? filterGroups(groups, parseSearch(""), namespace) : groups);

/** Returns whether deleting `target` deletes an object in `namespace`, or whether that is empty. @param {Target} target @param {string} namespace */
function affectsNamespace(target, namespace) {
  const hasObject = (/** @type {KindGroup} */ group) => group.names.some((name) => isInNamespace(group, name, namespace));
  return !namespace || target.view === getContainerView("Namespace", namespace) || target.deletionTakes.some((deleted) => deleted.kinds.some(hasObject));
}

/** Returns the dependencies of those objects of `owner` that are in `namespace`, or of all if it is empty. @param {Owner} owner @param {string} namespace @returns {Dependency[]} */
function listDependencies(owner, namespace) {
  if (!namespace) return owner.dependsOn;
  const dependencies = owner.dependsOn.filter((dependency) => Object.hasOwn(dependency.throughByNamespace, namespace));
  return dependencies.map((dependency) => ({ ...dependency, through: dependency.throughByNamespace[namespace] }));
}

/** Returns whether the object of `finding` is in `namespace`, or whether that is empty. @param {Finding} finding @param {string} namespace */
const isFindingInNamespace = (finding, namespace) => !namespace || isInNamespace(finding, getObjectName(finding), namespace);

/** @typedef {ReturnType<typeof buildFilter>} Filter */
/** Returns the owners, objects and findings that match `search` and are in `namespace`. @param {{search: string, namespace: string}} route */
function buildFilter({ search, namespace }) {
  const query = parseSearch(search);
  const namespaces = [namespace, query.namespace].filter(Boolean);
  /** The owners whose own name matches. @type {Set<Owner>} */
  const matchingOwners = new Set();
  /** The matching objects of each owner that has any, or is in `matchingOwners`. @type {Map<Owner, KindGroup[]>} */
  const objectsByOwner = new Map();
  for (const owner of owners) {
    const groups = filterGroups(owner.objects, query, namespace);
    if (containsTerms(`${owner.id} ${owner.title}`, query.terms) && namespaces.every((selected) => filterByNamespace(owner.objects, selected).length)) matchingOwners.add(owner);
    if (groups.length || matchingOwners.has(owner)) objectsByOwner.set(owner, groups);
  }
  const matchesFinding = (/** @type {Finding} */ finding) =>
    namespaces.every((selected) => isFindingInNamespace(finding, selected)) &&
    (containsTerms(`${finding.rule} ${finding.message}`, query.terms) || filterNames(createObjectGroup(finding, getObjectName(finding)), query, "").length > 0);
  return { search, namespace, query, isActive: search.trim() !== "" || namespace !== "", matchingOwners, objectsByOwner, findings: map.findings.filter(matchesFinding) };
}
