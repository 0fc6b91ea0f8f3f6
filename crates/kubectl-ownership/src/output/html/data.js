// The data of the map, its indexes, and the route that the URL selects.

/** @typedef {{kind: string, group: string, data: boolean, count: number, names: string[]}} KindGroup */
/** @typedef {{kind: string, group: string, plural: string, shortNames: string[]}} KindNames */
/** @typedef {{id: string, title: string, count: number, kinds: KindGroup[]}} OwnerGroup */
/** @typedef {{advice: string, command: string | null}} Remediation */
/** @typedef {{rule: string, action: string, group: string, kind: string, namespace: string, name: string, message: string, waysOut: Remediation[], owners: string[]}} Finding */
/** @typedef {{id: string, title: string, through: string[], throughByNamespace: Record<string, string[]>}} Dependency */
/** @typedef {{object: string, namespace: string, loses: string, size: string | null, days: number | null, owner: string, protection: string, terminating?: string}} Loss */
/** @typedef {{namespace: string, usage: string}} NamespaceUsage */
/** @typedef {{why: string, count: number, kinds: KindGroup[]}} RetainedGroup */
/** @typedef {{othersLose: OwnerGroup[], irreplaceable: Loss[], survives: RetainedGroup[], deletionTakes: OwnerGroup[], deletedCount: number, runningWorkloads: number, unreconciled: {crd: string, count: number}[], danger: string}} Impact */
/** @typedef {Impact & {view: string, id: string, title: string, state: string, depth: number, chain: string[], objects: KindGroup[], dependsOn: Dependency[]}} Owner */
/** A CRD or a Namespace. @typedef {Impact & {view: string, title: string, kind: string, group: string, name: string, owners: string[], deletable: boolean, listed: boolean}} Container */
/** Something that can be deleted, and has a view. @typedef {Owner | Container} Target */
/** @typedef {{view: string, search: string, namespace: string}} Route */

const CRD_KIND = "CustomResourceDefinition";
/** The `protection` of an object that nothing protects. */
const UNPROTECTED = "nothing";
/** The start of an object's view. Its kind, its API group and its name follow, separated by spaces. */
const OBJECT_VIEW_PREFIX = "object ";
/** The start of the view that lists dependents. The ids of their providers follow, one per line. */
const DEPENDENTS_VIEW_PREFIX = "users ";

/** @param {string} id */
const getElement = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {{cluster: string, time: number, findings: Finding[], owners: Owner[], containers: Container[], ranking: {owner?: number, container: number}[], irreplaceable: Loss[], namespacesInUse: NamespaceUsage[], unowned: KindGroup[], unownedDependsOn: Dependency[], kubernetes: KindGroup[], kinds: KindNames[]}} */
const map = JSON.parse(getElement("map").textContent ?? "");
/** @type {{notes: string[]}} */
const metadata = JSON.parse(getElement("about").textContent ?? "");

// Two pseudo-owners group the objects that no tool deploys. Their `state` is empty.
const pseudoOwnerDefaults = { view: "", state: "", depth: 0, chain: [], dependsOn: [], othersLose: [], irreplaceable: [], survives: [], deletionTakes: [], deletedCount: 0, runningWorkloads: 0, unreconciled: [], danger: "" };
/** @type {Owner} */
const unowned = { ...pseudoOwnerDefaults, id: "none", title: "No owner", objects: map.unowned, dependsOn: map.unownedDependsOn };
/** @type {Owner} */
const kubernetes = { ...pseudoOwnerDefaults, id: "kubernetes", title: "Created by Kubernetes", objects: map.kubernetes };
const owners = [...map.owners, unowned, kubernetes];

// Controllers in different namespaces can have the same id, so the view of each later one has a number appended.
/** @type {Map<string, Owner>} */
const ownersByView = new Map();
/** @type {Map<string, number>} */
const idCounts = new Map();
for (const owner of owners) {
  const idCount = (idCounts.get(owner.id) ?? 0) + 1;
  idCounts.set(owner.id, idCount);
  owner.view = idCount > 1 ? `${owner.id} ${idCount}` : owner.id;
  ownersByView.set(owner.view, owner);
}

/** Returns the view of a CRD or a Namespace, which is also its name for kubectl. @param {string} kind @param {string} name */
const getContainerView = (kind, name) => `${kind === CRD_KIND ? "crd" : "namespace"}/${name}`;
/** @type {Map<string, Container>} */
const containersByView = new Map();
for (const container of map.containers) {
  container.view = getContainerView(container.kind, container.name);
  container.title = `${container.kind === CRD_KIND ? "CRD" : container.kind} ${container.name}`;
  container.group = container.kind === CRD_KIND ? "apiextensions.k8s.io" : "";
  containersByView.set(container.view, container);
}

/** The destructive deletes, the most severe first. @type {Target[]} */
const ranking = map.ranking.map((entry) => (entry.owner === undefined ? map.containers[entry.container] : map.owners[entry.owner]));

/**
 * Returns `items` grouped by key. An item is in the group of every key that `listKeys` returns for it.
 * @template T @param {T[]} items @param {(item: T) => string[]} listKeys
 */
function buildIndex(items, listKeys) {
  /** @type {Map<string, T[]>} */
  const index = new Map();
  for (const item of items) {
    for (const key of listKeys(item)) {
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push(item);
    }
  }
  return index;
}

/** @param {{kind: string, group: string}} entry */
const getKindKey = ({ kind, group }) => `${kind} ${group}`;
const findingsByOwnerId = buildIndex(map.findings, (finding) => (finding.owners.length ? finding.owners : [unowned.id]));
const kindsByKey = new Map(map.kinds.map((names) => [getKindKey(names), names]));
const usagesByNamespace = new Map(map.namespacesInUse.map((used) => [used.namespace, used.usage]));

/** Returns the title of the owner `id`, or `id` itself if the map does not list it. @param {string} id */
const getOwnerTitle = (id) => ownersByView.get(id)?.title ?? id;
/** @param {{count: number}[]} groups */
const countObjects = (groups) => groups.reduce((sum, group) => sum + group.count, 0);
/** Returns the part of `name` before its slash, or an empty string. @param {string} name */
const getNamespace = (name) => name.slice(0, Math.max(name.indexOf("/"), 0));
/** Returns whether the object `name` of `group` is in `namespace`, or is that Namespace. @param {{kind: string}} group @param {string} name @param {string} namespace */
const isInNamespace = (group, name, namespace) => getNamespace(name) === namespace || (group.kind === "Namespace" && name === namespace);

/** Returns `namespace/name`, or `name` for a cluster-scoped object. @param {{namespace: string, name: string}} object */
const getObjectName = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);
/** Returns a group with only the object `name`. @param {{kind: string, group: string}} type @param {string} name @returns {KindGroup} */
const createObjectGroup = ({ kind, group }, name) => ({ kind, group, data: false, count: 1, names: [name] });

/** Returns the view of the object `name` of `group`. @param {{kind: string, group: string}} group @param {string} name */
function getObjectView(group, name) {
  const container = containersByView.get(getContainerView(group.kind, name));
  return container && getKindKey(container) === getKindKey(group) ? container.view : `${OBJECT_VIEW_PREFIX}${getKindKey(group)} ${name}`;
}

/** Returns the number of objects in `groups`. One that several groups list counts once. @param {KindGroup[]} groups */
function countDistinctObjects(groups) {
  let count = 0;
  for (const sameKind of buildIndex(groups, (group) => [getKindKey(group)]).values()) {
    count += sameKind.length === 1 ? sameKind[0].count : new Set(sameKind.flatMap((group) => group.names)).size;
  }
  return count;
}

/** Parses the fragment of the current URL. @returns {Route} */
function getCurrentRoute() {
  const query = new URLSearchParams(location.hash.slice(1));
  return { view: query.get("view") ?? "", search: query.get("search") ?? "", namespace: query.get("namespace") ?? "" };
}

/** Returns the URL fragment of the current route with `changes` applied. @param {Partial<Route>} changes */
function buildHref(changes) {
  const entries = Object.entries({ ...getCurrentRoute(), ...changes }).filter(([, value]) => value);
  // A link to an empty fragment would scroll to the top before the scroll position is saved.
  return `#${String(new URLSearchParams(entries)) || "overview"}`;
}
