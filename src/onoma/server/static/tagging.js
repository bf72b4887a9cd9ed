// The tagging page. Any change of the input discards the result and aborts the pending request.

const { createElement } = globalThis;
const getElement = (id) => document.getElementById(id);

const HUES = [265, 205, 135, 30, 330, 0, 300, 55, 80, 170, 185, 110];
const hiddenLabels = new Set();
let modelLabels = [];
let maxBytes = Infinity;
/** The server's response for the current input, or null. */
let result = null;
/** The file that is the current input, until the text is edited. */
let inputFile = null;
let requestController = new AbortController();

class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

function showStatus(message, { isError = false } = {}) {
  getElement("status").textContent = message;
  getElement("status").classList.toggle("error", isError);
}

function discardResult() {
  requestController.abort();
  result = null;
  getElement("output").hidden = true;
  getElement("result").replaceChildren();
  showStatus("");
}

/** Return the type names that the user entered, or undefined to use the server's model. */
function getTypeNames() {
  const items = getElement("type-names").value.split(",");
  const names = items.map((name) => name.trim()).filter(Boolean);
  return names.length > 0 ? names : undefined;
}

function setHue(element, label) {
  const index = Math.max((getTypeNames() ?? modelLabels).indexOf(label), 0);
  element.style.setProperty("--hue", HUES[index % HUES.length]);
}

function getVisibleEntities() {
  const minScore = getElement("min-score").valueAsNumber;
  return result.entities.filter(
    (entity) => !hiddenLabels.has(entity.label) && (entity.score ?? 1) >= minScore,
  );
}

/** Format an entity's fields, as in "PER 0.98 #0 → Q7 · page 3". */
function describeEntity({ label, score, cluster, kb_id: kbId, location }) {
  const parts = [label];
  if (Number.isFinite(score)) parts.push(score.toFixed(2));
  if (Number.isInteger(cluster)) parts.push(`#${cluster}`);
  if ((kbId ?? null) !== null) parts.push(`→ ${kbId}`);
  if (location) {
    const fields = Object.entries(location);
    const names = fields.map(([key, value]) => (key === "part" ? value : `${key} ${value}`));
    parts.push(`· ${names.join(", ")}`);
  }
  return parts.join(" ");
}

function renderEntities() {
  const codePoints = Array.from(result.text);
  const entities = getVisibleEntities();
  const fragment = document.createDocumentFragment();
  let offset = 0;
  for (const entity of entities) {
    const start = Math.max(entity.start, offset);
    const end = Math.max(entity.end, offset);
    const mark = createElement("mark", {}, codePoints.slice(start, end).join(""));
    mark.dataset.label = entity.label;
    mark.dataset.note = describeEntity(entity);
    setHue(mark, entity.label);
    fragment.append(codePoints.slice(offset, start).join(""), mark);
    offset = end;
  }
  fragment.append(codePoints.slice(offset).join(""));
  getElement("result").replaceChildren(fragment);
  getElement("min-score-value").value = getElement("min-score").valueAsNumber.toFixed(2);
  const source = result.file ? `${result.file}: ` : "";
  showStatus(`${source}${entities.length} of ${result.entities.length} entities shown`);
}

function createLabelFilter([label, entities]) {
  const checkbox = createElement("input", { type: "checkbox", checked: !hiddenLabels.has(label) });
  checkbox.addEventListener("change", () => {
    if (checkbox.checked) hiddenLabels.delete(label);
    else hiddenLabels.add(label);
    renderEntities();
  });
  const caption = ` ${label} ${entities.length}`;
  const filter = createElement("label", { className: "entity" }, checkbox, caption);
  setHue(filter, label);
  return filter;
}

function renderResult() {
  const entitiesByLabel = Map.groupBy(result.entities, (entity) => entity.label);
  getElement("types").replaceChildren(...[...entitiesByLabel].map(createLabelFilter));
  const messages = [...(result.unread ?? []), ...(result.notice ? [result.notice] : [])];
  const warnings = messages.map((message) => createElement("li", {}, message));
  getElement("unread").replaceChildren(...warnings);
  getElement("output").hidden = false;
  renderEntities();
}

/** Send a POST request, and return its JSON response or throw a RequestError. */
async function postRequest(url, body, signal) {
  const token = getElement("token").value;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { method: "POST", headers, body, signal }).catch(() => {
    throw new RequestError("The server did not answer. Check that it is running.");
  });
  const { ok, status } = response;
  const content = await response.json().catch(() => null);
  if (ok && Array.isArray(content?.entities)) return content;
  if (status === 401) throw new RequestError("Enter this server's token.", status);
  const fallback = `The request failed: the response (HTTP ${status}) has no result. Try again.`;
  throw new RequestError(content?.error ?? fallback, status);
}

function requestEntities(signal) {
  const types = getTypeNames();
  if (inputFile === null) {
    return postRequest("tag", JSON.stringify({ text: getElement("text").value, types }), signal);
  }
  if (inputFile.size > maxBytes) {
    const limit = maxBytes.toLocaleString("en");
    throw new RequestError(`${inputFile.name} exceeds ${limit} bytes. Use onoma tag.`, 413);
  }
  const query = new URLSearchParams({ filename: inputFile.name });
  for (const name of types ?? []) query.append("types", name);
  return postRequest(`upload?${query}`, inputFile, signal);
}

async function tagInput() {
  discardResult();
  requestController = new AbortController();
  const { signal } = requestController;
  showStatus("Working…");
  try {
    const response = await requestEntities(signal);
    if (signal.aborted) return;
    result = response;
    if (inputFile) getElement("text").value = result.text;
    renderResult();
  } catch (error) {
    if (signal.aborted) return;
    // A file is kept only to be sent again with the token. Otherwise the text area is the input.
    if (error.status === 401) getElement("token").hidden = false;
    else inputFile = null;
    showStatus(error.message, { isError: true });
  }
}

function openFiles(files) {
  if (files.length === 1) {
    [inputFile] = files;
    tagInput();
  } else {
    discardResult();
    inputFile = null;
    showStatus("Open one file at a time.", { isError: true });
  }
}

function downloadResult() {
  const line = `${JSON.stringify({ ...result, entities: getVisibleEntities() })}\n`;
  const href = URL.createObjectURL(new Blob([line], { type: "application/json" }));
  createElement("a", { href, download: "entities.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

getElement("tag").addEventListener("click", tagInput);
getElement("download").addEventListener("click", downloadResult);
getElement("min-score").addEventListener("input", renderEntities);
getElement("open").addEventListener("click", () => getElement("file").click());
getElement("text").addEventListener("input", () => {
  inputFile = null;
  discardResult();
});
getElement("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    tagInput();
  }
});
getElement("type-names").addEventListener("input", discardResult);
for (const id of ["token", "type-names"]) {
  getElement(id).addEventListener("keydown", (event) => {
    if (event.key === "Enter") tagInput();
  });
}
getElement("file").addEventListener("change", ({ target }) => {
  if (target.files.length > 0) openFiles([...target.files]);
  target.value = ""; // The same file can then be chosen again.
});
document.addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) {
    event.preventDefault();
    document.body.classList.add("dropping");
  }
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length > 0) {
    event.preventDefault();
    openFiles([...event.dataTransfer.files]);
  }
});

try {
  ({ labels: modelLabels = [], max_bytes: maxBytes = Infinity } = await (
    await fetch("health")
  ).json());
} catch {
  showStatus("The server did not answer. Check that it is running.", { isError: true });
}
