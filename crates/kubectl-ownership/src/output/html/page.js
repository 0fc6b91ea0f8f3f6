// Renders the page from its URL, so that a link restores its whole state, and the Back button its scroll position too.

/** The number of history entries whose content is retained. */
const MAX_SAVED_ENTRIES = 30;

/** The content of one history entry. @typedef {{hash: string, content: HTMLElement, mainScrollTop: number, windowScrollTop: number}} HistoryEntry */
/** The entries by the id in their `history.state`, the least recently shown first. @type {Map<string, HistoryEntry>} */
const savedEntries = new Map();
/** What the last call of `renderPage` has shown. @type {{route: Route, filter: Filter, entry: HistoryEntry} | undefined} */
let rendered;

const namespaces = new Set(map.containers.filter((container) => container.kind === "Namespace").map((container) => container.name));
for (const group of owners.flatMap((owner) => owner.objects)) {
  for (const name of group.names) namespaces.add(getNamespace(name));
}
namespaces.delete("");

/** Returns the content of the main area for `route`. @param {Route} route @param {Filter} filter @returns {Child[]} */
function renderView({ view, search, namespace }, filter) {
  if (namespace && !namespaces.has(namespace)) return renderNotFound(`namespace ${namespace}`);
  if (!view) return search.trim() ? renderSearchResults(filter) : renderOverview(filter);
  const owner = ownersByView.get(view);
  if (owner) return renderOwner(owner, namespace);
  const container = containersByView.get(view);
  if (container) return renderContainer(container);
  if (view === "owners") return renderOwnerList(buildFilter({ search: "", namespace }));
  if (view === "containers") return renderContainerList(namespace);
  if (view === "findings") return renderFindingList(buildFilter({ search: "", namespace }));
  if (view.startsWith(DEPENDENTS_VIEW_PREFIX)) {
    const providerIds = view.slice(DEPENDENTS_VIEW_PREFIX.length).split("\n");
    const unknownId = providerIds.find((id) => !listDependents([id], "").length);
    return unknownId === undefined ? renderDependentList(providerIds, namespace) : renderNotFound(unknownId);
  }
  if (!view.startsWith(OBJECT_VIEW_PREFIX)) return renderNotFound(view);
  const objectKey = view.slice(OBJECT_VIEW_PREFIX.length);
  return renderObject(objectKey) ?? renderNotFound(objectKey);
}

/** Returns an id that no other history entry has, even after a reload. */
const createEntryId = () => String(Math.random());

/** Returns the saved content of the current history entry, or else renders and saves it. @param {Route} route @param {Filter} filter */
function getHistoryEntry(route, filter) {
  if (typeof history.state !== "string") history.replaceState(createEntryId(), "");
  let entry = savedEntries.get(history.state);
  if (entry?.hash !== location.hash) {
    entry = { hash: location.hash, content: createElement("div", ...renderView(route, filter), renderLegend()), mainScrollTop: 0, windowScrollTop: 0 };
  }
  savedEntries.delete(history.state);
  savedEntries.set(history.state, entry);
  if (savedEntries.size > MAX_SAVED_ENTRIES) savedEntries.delete([...savedEntries.keys()][0]);
  return entry;
}

/** Updates the controls and links of the header for `route`. @param {Route} route */
function renderHeader(route) {
  if (getElement("search").value !== route.search) getElement("search").value = route.search;
  getElement("namespace").value = namespaces.has(route.namespace) ? route.namespace : "";
  const findingCount = map.findings.filter((finding) => isFindingInNamespace(finding, route.namespace)).length;
  getElement("findings").textContent = formatCount(findingCount, "finding");
  for (const [id, view] of [["home", ""], ["owners-tab", "owners"], ["containers-tab", "containers"], ["findings", "findings"]]) {
    Object.assign(getElement(id), { href: buildHref({ view, search: "" }), ariaCurrent: view && view === route.view ? "page" : null });
  }
}

/** Updates the whole page for the current route. */
function renderPage() {
  const main = getElement("detail");
  const route = getCurrentRoute();
  const previous = rendered;
  if (previous) Object.assign(previous.entry, { mainScrollTop: main.scrollTop, windowScrollTop: scrollY });
  const isSameFilter = previous?.route.search === route.search && previous.route.namespace === route.namespace;
  const filter = isSameFilter ? previous.filter : buildFilter(route);
  const entry = getHistoryEntry(route, filter);
  rendered = { route, filter, entry };

  renderHeader(route);
  if (!isSameFilter) getElement("owners").replaceChildren(renderOwnerTree(filter));
  for (const row of getElement("owners").querySelectorAll("a")) row.ariaCurrent = row.dataset.view === route.view ? "page" : null;
  main.replaceChildren(entry.content);
  main.scrollTop = entry.mainScrollTop;
  scrollTo(0, entry.windowScrollTop);
  if (previous && previous.route.view !== route.view && document.activeElement !== getElement("search")) main.focus({ preventScroll: true });
}

for (const name of [...namespaces].sort()) getElement("namespace").append(new Option(name, name));
getElement("namespace").onchange = () => (location.hash = buildHref({ namespace: getElement("namespace").value }));
getElement("search").oninput = () => {
  // A search adds one history entry, however many keystrokes it takes.
  const search = getElement("search").value;
  const route = getCurrentRoute();
  history[route.search && search && !route.view ? "replaceState" : "pushState"](createEntryId(), "", buildHref({ view: "", search }));
  renderPage();
};
history.scrollRestoration = "manual";
window.onhashchange = renderPage;
renderPage();
