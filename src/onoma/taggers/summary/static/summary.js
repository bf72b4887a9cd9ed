// The summary page: search, the list of entities, and the choice of those in the network.

const { createElement, drawNetwork } = globalThis;
const getElement = (id) => document.getElementById(id);

const ENTITIES_PER_PAGE = 100;
const ITEMS_PER_PAGE = 20;
const EDGES_PER_NODE = 3;

const data = JSON.parse(getElement("summary-data").textContent);
const { entities } = data;
const huesByLabel = new Map(data.hues);
for (const [index, entity] of entities.entries()) entity.index = index;

function formatCount(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

function foldText(text) {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
}

/** Return the entities whose names or knowledge base ID contain every word of the query. */
function searchEntities() {
  const words = foldText(getElement("query").value).split(/\s+/).filter(Boolean);
  const label = getElement("label").value;
  const getSearchText = (entity) => {
    entity.searchText ??= foldText(
      [entity.kbId, ...entity.variants.map(([name]) => name)].join(" "),
    );
    return entity.searchText;
  };
  return entities.filter(
    (entity) =>
      (label === "" || entity.label === label) &&
      words.every((word) => getSearchText(entity).includes(word)),
  );
}

function getSelectedEntity() {
  const match = /^#entity-(\d+)$/.exec(location.hash);
  return match ? entities[Number(match[1])] : undefined;
}

function createMark(entity, text, caption = "") {
  const mark = createElement("mark", { dir: "auto" }, text);
  mark.dataset.label = caption;
  mark.style.setProperty("--hue", huesByLabel.get(entity.label));
  return mark;
}

function createEntityLink(entity, ...children) {
  const link = createElement(
    "a",
    { className: "entity", href: `#entity-${entity.index}` },
    ...children,
  );
  link.title = `${entity.name}, ${entity.label}, ${formatCount(entity.mentions, "mention")}`;
  link.style.setProperty("--hue", huesByLabel.get(entity.label));
  return link;
}

/** Append one page of `items` to `container`, and a button that appends the next. */
function appendPage(container, items, renderItem, pageSize, start = 0) {
  const end = start + pageSize;
  container.append(...items.slice(start, end).map(renderItem));
  if (end < items.length) {
    const caption = `Show more (${(items.length - end).toLocaleString("en")} left)`;
    const button = createElement("button", { type: "button" }, caption);
    button.addEventListener("click", () => {
      button.remove();
      appendPage(container, items, renderItem, pageSize, end);
    });
    container.append(button);
  }
}

function renderNameAndCount(name, count) {
  return [createElement("bdi", {}, name), ` ×${count.toLocaleString("en")}`];
}

function renderCountList(heading, items, renderItem) {
  if (items.length === 0) return [];
  const list = createElement("div", { className: "row" });
  appendPage(list, items, renderItem, ITEMS_PER_PAGE);
  return [createElement("h2", {}, heading), list];
}

function renderDetails(entity) {
  const renderCount = ([name, count]) =>
    createElement("span", {}, ...renderNameAndCount(name, count));
  const renderNeighbor = ([index, count]) =>
    createEntityLink(entities[index], ...renderNameAndCount(entities[index].name, count));
  const renderContext = ([before, mention, after, source]) =>
    createElement(
      "blockquote",
      {},
      createElement("p", { dir: "auto" }, before, createMark(entity, mention), after),
      createElement("cite", { className: "muted" }, source),
    );
  return [
    ...renderCountList("Occurs with", entity.neighbors, renderNeighbor),
    createElement("h2", {}, "Contexts"),
    ...entity.contexts.map(renderContext),
    ...renderCountList("Variants", entity.variants, renderCount),
    ...renderCountList("Documents", entity.documents, renderCount),
  ];
}

function renderEntity(entity, isOpen) {
  const caption = entity.kbId === null ? entity.label : `${entity.label} → ${entity.kbId}`;
  const documentCount = formatCount(entity.documents.length, "document");
  const counts = `${formatCount(entity.mentions, "mention")} in ${documentCount}`;
  const heading = createElement(
    "summary",
    {},
    createMark(entity, entity.name, caption),
    createElement("span", { className: "muted" }, counts),
  );
  const element = createElement("details", { open: isOpen }, heading);
  // The content is rendered when it is first shown, since most entries are never opened.
  element.addEventListener("toggle", () => element.append(...renderDetails(entity)), {
    once: true,
  });
  return element;
}

/** Return the most frequent matches, followed by their strongest neighbors if there is room. */
function selectNodes(matches) {
  const maxCount = getElement("network").clientWidth < 600 ? 15 : 30;
  const nodes = new Set(matches.slice(0, maxCount));
  const neighbors = [...nodes].flatMap((entity) => entity.neighbors.slice(0, maxCount));
  for (const [index] of neighbors.sort((a, b) => b[1] - a[1])) {
    if (nodes.size < maxCount) nodes.add(entities[index]);
  }
  return [...nodes];
}

/** Return each node's strongest edges to other nodes, or all edges of `focusedEntity` if any. */
function selectEdges(nodes, focusedEntity) {
  const positions = new Map(nodes.map((entity, position) => [entity.index, position]));
  const edges = new Map();
  for (const [position, entity] of nodes.entries()) {
    if (focusedEntity && entity !== focusedEntity) continue;
    const neighbors = entity.neighbors.filter(([index]) => positions.has(index));
    const edgeCount = focusedEntity ? neighbors.length : EDGES_PER_NODE;
    for (const [index, count] of neighbors.slice(0, edgeCount)) {
      const source = Math.min(position, positions.get(index));
      const target = Math.max(position, positions.get(index));
      edges.set(`${source} ${target}`, { source, target, count });
    }
  }
  return [...edges.values()];
}

function renderNetwork(matches) {
  getElement("figure").hidden = matches.length === 0;
  if (matches.length === 0) return;
  const nodes = selectNodes(matches);
  const links = nodes.map((entity) =>
    createEntityLink(entity, createElement("bdi", {}, entity.name)),
  );
  drawNetwork(links, selectEdges(nodes, matches.length === 1 ? matches[0] : null));
}

let shownEntities = [];

function renderPage() {
  const selected = getSelectedEntity();
  shownEntities = selected ? [selected] : searchEntities();
  const total = formatCount(entities.length, "entity", "entities");
  const isFiltered = shownEntities.length < entities.length;
  getElement("status").textContent = isFiltered
    ? `${shownEntities.length.toLocaleString("en")} of ${total}`
    : total;
  getElement("show-all").hidden = !isFiltered;
  renderNetwork(shownEntities);
  getElement("entities").replaceChildren();
  const renderItem = (entity) => renderEntity(entity, shownEntities.length === 1);
  appendPage(getElement("entities"), shownEntities, renderItem, ENTITIES_PER_PAGE);
}

function applySearch() {
  if (getSelectedEntity())
    location.hash = "all"; // This renders the page.
  else renderPage();
}

getElement("label").append(...data.hues.map(([label]) => new Option(label, label)));
getElement("query").addEventListener("input", applySearch);
getElement("label").addEventListener("change", applySearch);
getElement("show-all").addEventListener("click", () => {
  getElement("query").value = "";
  getElement("label").value = "";
  renderPage();
});
addEventListener("hashchange", () => {
  renderPage();
  if (getSelectedEntity()) scrollTo(0, 0);
});
addEventListener("resize", () => renderNetwork(shownEntities));
document.querySelector("main").hidden = false;
renderPage();
