// The components that the views are built from.

/** @typedef {Node | string | false} Child */

/** The style and the meaning of every tag, by its label. The legend lists all of them. */
const TAGS = {
  "data loss": ["deny", "Deleting it permanently destroys an irreplaceable object: one that Git cannot recreate, such as a volume or a load balancer's address."],
  operator: ["warn", "Deleting it removes the workloads that were installed with a CRD. The CRD and its custom resources remain, and nothing reconciles them."],
  shared: ["warn", "Deleting it also deletes objects that it does not own."],
  gone: ["warn", "Labels or annotations name this owner, but it no longer exists."],
  finding: ["warn", "The number of problems that kubectl ownership scan reports for this owner."],
  data: ["faint", "Objects of this kind can store data."],
  deny: ["deny", "A finding of a rule whose action is deny: the policy rejects a write that causes this state."],
  warn: ["warn", "A finding that is only a warning."],
};

/**
 * Returns an element with `children`. Strings become text nodes, so no data from the cluster is parsed as HTML.
 * @param {string} tag a tag name, optionally followed by `.class` names
 * @param {Child[]} children
 */
function createElement(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children.filter((child) => child !== false));
  return element;
}

/** Returns a link to the current route with `changes` applied. @param {Partial<Route>} changes @param {Child[]} children */
const createLink = (changes, ...children) => Object.assign(createElement("a", ...children), { href: buildHref(changes) });
/** Returns a link to an owner, a CRD or a Namespace, or plain text if the map has no such `view`. @param {string} view @param {Child[]} children */
const createTargetLink = (view, ...children) => (ownersByView.has(view) || containersByView.has(view) ? createLink({ view }, ...children) : createElement("span", ...children));
/** @param {string} id */
const createOwnerLink = (id) => createTargetLink(id, getOwnerTitle(id));
/** Returns `children` with `separator` between them. @param {Child[]} children @param {string} separator */
const joinChildren = (children, separator) => children.flatMap((child, index) => (index ? [separator, child] : [child]));
/** Returns the title of `owner` as a dependent. @param {Owner} owner */
const getDependentTitle = (owner) => (owner === unowned ? "Objects with no owner" : owner.title);
/** @param {number} number */
const formatNumber = (number) => number.toLocaleString("en");
/** Returns `number` with `noun` in the singular or plural. @param {number} number @param {string} noun */
const formatCount = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
/** @param {string} text */
const capitalizeText = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {string} id @param {string} heading @param {Child[]} children */
const createSection = (id, heading, ...children) => Object.assign(createElement("section", createElement("h3", heading), ...children), { id });

/** Returns the tag `label`, which shows `text` and has its meaning as a tooltip. @param {keyof typeof TAGS} label @param {string} text */
function createTag(label, text = label) {
  const [style, title] = TAGS[label];
  return Object.assign(createElement(`span.tag.${style}`, text), { title });
}

/** Returns the tags for the effects of deleting `target`. @param {Target} target @returns {Child[]} */
const listImpactTags = (target) => [target.irreplaceable.length > 0 && createTag("data loss"), target.unreconciled.length > 0 && createTag("operator"), target.othersLose.length > 0 && createTag("shared")];

/** Returns the definition of an owner and of every tag. */
function renderLegend() {
  const labels = /** @type {(keyof typeof TAGS)[]} */ (Object.keys(TAGS));
  const entries = labels.flatMap((label) => [createElement("dt", createTag(label)), createElement("dd", TAGS[label][1])]);
  const owner = "What deploys an object: a Helm release, a Flux Kustomization or HelmRelease, an Argo CD Application, or a controller. The number after an owner counts its objects.";
  return createSection("legend", "Legend", createElement("dl", createElement("dt", "owner"), createElement("dd", owner), ...entries));
}

/** Returns what could not be read, or false if everything could. @param {boolean} isOpen @returns {Child} */
function renderNotes(isOpen) {
  if (!metadata.notes.length) return false;
  const summary = createElement("summary", `The map may be incomplete (${formatCount(metadata.notes.length, "note")})`);
  return Object.assign(createElement("details.notes.warn", summary, ...metadata.notes.map((note) => createElement("p", capitalizeText(note)))), { open: isOpen });
}

/** Returns a notice that the namespace filter hides `hiddenCount` entries, or false if it hides none. @param {number} hiddenCount @param {string} noun @returns {Child} */
function renderHiddenNotice(hiddenCount, noun) {
  const text = `The namespace filter ${getCurrentRoute().namespace} hides ${formatCount(hiddenCount, noun)}. `;
  return hiddenCount > 0 && createElement("p.notice", text, createLink({ namespace: "" }, "Show all namespaces"));
}

/**
 * Returns a list that renders `pageSize` items at first, and more on each click, so that a long list loads quickly.
 * @template T @param {T[]} items @param {number} pageSize @param {(item: T) => Node} renderItem
 */
function renderPagedList(items, pageSize, renderItem) {
  const list = Object.assign(createElement("div.list"), { tabIndex: -1 });
  const moreButton = createElement("button");
  let shownCount = 0;
  moreButton.onclick = () => {
    const nextCount = shownCount + Math.max(pageSize, Math.min(shownCount, 2000));
    const hadFocus = document.activeElement === moreButton;
    list.append(...items.slice(shownCount, nextCount).map((item) => renderItem(item)), moreButton);
    shownCount = nextCount;
    moreButton.textContent = `Show more (${formatNumber(items.length - shownCount)} left)`;
    if (shownCount >= items.length) moreButton.remove();
    if (hadFocus) (moreButton.isConnected ? moreButton : list).focus({ preventScroll: true });
  };
  moreButton.click();
  return list;
}

/** @param {KindGroup} group */
function renderKindGroup(group) {
  const label = createElement("div", group.kind, createElement("span.faint", ` ${formatNumber(group.count)} `), group.data && createTag("data"));
  return createElement("div.kind", label, renderPagedList(group.names, 12, (name) => createLink({ view: getObjectView(group, name) }, createElement("code", name))));
}

/** @param {OwnerGroup} group */
function renderOwnerGroup(group) {
  const owner = { [unowned.id]: ["with no owner"], [kubernetes.id]: ["created by Kubernetes"] }[group.id] ?? ["of ", createTargetLink(group.id, group.title)];
  return createElement("div.card", createElement("p", `${formatCount(group.count, "object")} `, ...owner), ...group.kinds.map(renderKindGroup));
}

/** Returns a row with the effects of deleting `target`. @param {Target} target */
function renderTargetRow(target) {
  const summary = createElement(target.irreplaceable.length ? "div.deny" : "div", capitalizeText(target.danger || describeHarmlessDelete(target)));
  return createElement("div.row.danger", createElement("div", createLink({ view: target.view }, target.title)), summary);
}

/** Returns the effect of deleting `target` if it is not in the ranking. @param {Target} target */
function describeHarmlessDelete(target) {
  if ("deletable" in target && !target.deletable) return "Kubernetes does not allow deleting it";
  if ("listed" in target && !target.listed) return "unknown: its custom resources were not read";
  if ("state" in target && !target.state) return formatCount(countObjects(target.objects), "object");
  return `deletes ${formatCount(target.deletedCount, "object")} in total`;
}

/** Returns a row for `loss`. @param {Loss} loss @param {string} unprotectedText the text if nothing protects it */
function renderLoss(loss, unprotectedText) {
  const age = loss.days !== null && (loss.days ? `${formatCount(loss.days, "day")} old` : "less than a day old");
  const details = capitalizeText([loss.loses, loss.size, age].filter(Boolean).join(", "));
  const owner = ownersByView.get(loss.owner)?.state ? ["Owner: ", createOwnerLink(loss.owner)] : ["No owner"];
  const isUnprotected = loss.protection === UNPROTECTED;
  const protection = createElement("div", createElement(isUnprotected ? "div.deny" : "div", isUnprotected ? unprotectedText : `Protected ${loss.protection}`),
    loss.terminating !== undefined && createElement("div.warn", `${loss.terminating} is terminating`));
  return createElement("div.row.loss", createElement("div", createElement("code", loss.object), createElement("div.faint", `${details}. `, ...owner)), protection);
}

/** Returns a row for `loss` with all that protects it. @param {Loss} loss */
const renderIrreplaceableObject = (loss) => renderLoss(loss, "Not protected against any delete");

/** @param {string} command */
function renderCommand(command) {
  const text = createElement("pre", command);
  const copyButton = createElement("button", "Copy");
  copyButton.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command);
      copyButton.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no access to the clipboard.
      getSelection()?.selectAllChildren(text);
      copyButton.textContent = "Selected";
    }
  };
  return createElement("div.command", text, copyButton);
}

/** @param {Finding} finding */
function renderFinding(finding) {
  const heading = createElement("p", createTag(finding.action === "deny" ? "deny" : "warn"), " ", createElement("code", finding.rule), " ", ...joinChildren(finding.owners.map(createOwnerLink), ", "));
  const remediations = finding.waysOut.flatMap(({ advice, command }) => [createElement("p.faint", advice + (command ? ":" : ".")), command !== null && renderCommand(command)]);
  return createElement("div.card.finding", heading, createElement("p", finding.message), ...remediations);
}

/** Returns a section with `findings`, or false if there are none. @param {Finding[]} findings @param {number} pageSize @returns {Child} */
const renderFindingSection = (findings, pageSize) => findings.length > 0 && createSection("finding-list", formatCount(findings.length, "finding"), renderPagedList(findings, pageSize, renderFinding));

/** Returns a row with an owner, and the CRDs and Namespaces through which it is related. @param {Dependency} dependency */
const renderDependency = (dependency) => createElement("div.row", createTargetLink(dependency.id, dependency.title), renderPagedList(dependency.through, 3, renderContainerName));

/** Returns a link for `name`, which has the form `Kind name`. @param {string} name */
function renderContainerName(name) {
  const [kind, objectName] = name.split(" ");
  const view = getContainerView(kind, objectName);
  return createTargetLink(view, createElement("code", containersByView.get(view)?.title ?? name));
}
