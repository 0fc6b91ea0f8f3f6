// Renders the dependencies between owners as an SVG graph: dependents on the left, providers on the right. The number of
// rows is limited, so dependents with the same providers share one node if there are too many.

const GRAPH = { width: 620, nodeWidth: 250, rowHeight: 48, initialRowCount: 8, maxLabelLength: 31 };

/** @typedef {{providerIds: string[], members: Owner[]}} DependentGroup */
/** @typedef {{from: number, to: number, path: SVGElement}} Edge */

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Returns the ids of the owners whose CRDs or Namespaces `owner` needs. @param {Owner} owner */
const listProviderIds = (owner) => owner.dependsOn.map((dependency) => dependency.id);

/** Returns the ids of the providers of `dependents`, by descending number of dependents. @param {Owner[]} dependents */
function rankProviders(dependents) {
  const index = buildIndex(dependents, listProviderIds);
  return [...index].sort(([, left], [, right]) => right.length - left.length).map(([id]) => id);
}

/**
 * Returns at most `rowCount` groups of the `dependents` of `providerIds`, in the order that shortens their edges.
 * @param {Owner[]} dependents @param {string[]} providerIds @param {number} rowCount @returns {DependentGroup[]}
 */
function groupDependents(dependents, providerIds, rowCount) {
  const buildKey = (/** @type {Owner} */ owner) => providerIds.filter((id) => listProviderIds(owner).includes(id)).join("\n");
  const sharedGroups = [...buildIndex(dependents, (owner) => [buildKey(owner)])]
    .filter(([key]) => key)
    .map(([key, members]) => ({ providerIds: key.split("\n"), members }))
    .sort((left, right) => right.members.length - left.members.length);
  const singleGroups = sharedGroups.flatMap((group) => group.members.map((member) => ({ ...group, members: [member] })));
  const groups = singleGroups.length > rowCount ? sharedGroups : singleGroups;
  if (groups.length > rowCount) {
    // The groups that do not fit are merged into the last row, so that every provider keeps an edge.
    const overflow = groups.splice(rowCount - 1);
    groups.push({ providerIds: [...new Set(overflow.flatMap((group) => group.providerIds))], members: overflow.flatMap((group) => group.members) });
  }
  const getMeanRow = (/** @type {DependentGroup} */ group) => group.providerIds.reduce((sum, id) => sum + providerIds.indexOf(id), 0) / group.providerIds.length;
  return groups.sort((left, right) => getMeanRow(left) - getMeanRow(right));
}

/** Returns the edge from the dependent in row `from` to the provider in row `to`. @param {number} from @param {number} to @returns {Edge} */
function createEdge(from, to) {
  const { width, nodeWidth, rowHeight } = GRAPH;
  const startY = from * rowHeight + rowHeight / 2;
  const endY = to * rowHeight + rowHeight / 2;
  const curve = `M${nodeWidth} ${startY}C${width / 2} ${startY} ${width / 2} ${endY} ${width - nodeWidth} ${endY}`;
  return { from, to, path: createSvgElement("path", { d: curve }) };
}

/**
 * Returns a node that links to `view`, and highlights its `edges` on hover and focus.
 * @param {"from" | "to"} side @param {number} row @param {string} label @param {string} view @param {Edge[]} edges
 */
function renderNode(side, row, label, view, edges) {
  const { width, nodeWidth, rowHeight, maxLabelLength } = GRAPH;
  const x = side === "from" ? 1 : width - nodeWidth;
  const createText = (/** @type {string} */ text, /** @type {number} */ offsetY, className = "") =>
    createSvgElement("text", { x: x + 8, y: row * rowHeight + offsetY, class: className }, text.length > maxLabelLength ? `…${text.slice(1 - maxLabelLength)}` : text);
  // An owner's title consists of a tool and a name, which get one line each.
  const isOwnerTitle = ownersByView.has(view) && view !== unowned.view;
  const splitIndex = isOwnerTitle ? label.lastIndexOf(" ") : -1;
  const texts = splitIndex < 0 ? [createText(label, 28)] : [createText(label.slice(0, splitIndex), 19, "tool"), createText(label.slice(splitIndex + 1), 36)];
  const node = createSvgElement("a", { href: buildHref({ view }), class: side, "aria-label": label }, createSvgElement("title", {}, label),
    createSvgElement("rect", { x, y: row * rowHeight + 3, width: nodeWidth - 1, height: rowHeight - 6, rx: 6 }), ...texts);
  const setHighlight = (/** @type {boolean} */ isActive) => {
    for (const edge of edges) edge.path.classList.toggle("highlighted", isActive && edge[side] === row);
  };
  node.onmouseenter = node.onfocus = () => setHighlight(true);
  node.onmouseleave = node.onblur = () => setHighlight(false);
  return node;
}

/** @param {DependentGroup} group @param {number} row @param {Edge[]} edges */
function renderDependentNode({ providerIds, members }, row, edges) {
  if (members.length > 1) return renderNode("from", row, formatCount(members.length, "owner"), DEPENDENTS_VIEW_PREFIX + providerIds.join("\n"), edges);
  return renderNode("from", row, members[0].title, members[0].view, edges);
}

/** Returns the graph with at most `rowCount` rows, and a button that doubles them. @param {Owner[]} dependents @param {number} rowCount */
function renderDependencyGraph(dependents, rowCount = GRAPH.initialRowCount) {
  const allProviderIds = rankProviders(dependents);
  const providerIds = allProviderIds.slice(0, rowCount);
  const groups = groupDependents(dependents, providerIds, rowCount);
  const edges = groups.flatMap((group, row) => group.providerIds.map((id) => createEdge(row, providerIds.indexOf(id))));
  const dependentNodes = groups.map((group, row) => renderDependentNode(group, row, edges));
  const providerNodes = providerIds.map((id, row) => renderNode("to", row, getOwnerTitle(id), id, edges));
  const height = Math.max(dependentNodes.length, providerNodes.length) * GRAPH.rowHeight;
  const svg = createSvgElement("svg", { viewBox: `0 0 ${GRAPH.width} ${height}`, role: "group" }, ...edges.map((edge) => edge.path), ...dependentNodes, ...providerNodes);

  const hiddenCount = allProviderIds.length - providerIds.length;
  const moreButton = createElement("button", `Show more (${formatNumber(hiddenCount)} left)`);
  const container = createElement("div.picture", svg, hiddenCount > 0 && moreButton);
  moreButton.onclick = () => {
    const largerGraph = renderDependencyGraph(dependents, 2 * rowCount);
    container.replaceWith(largerGraph);
    /** @type {HTMLElement | undefined} */ (largerGraph.querySelectorAll(".to")[rowCount])?.focus();
  };
  return container;
}
