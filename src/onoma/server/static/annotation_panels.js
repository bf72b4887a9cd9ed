/** The parts of the page below the editor: lists, export, label forms and progress. */

import {
  createButton,
  createElement,
  createSentenceItem,
  getElement,
  showMessage,
} from "./annotation_dom.js";

const MODEL_MESSAGES = {
  training: "The model is training.",
  failed: "Training failed: see the terminal.",
  ready: "",
};

export function renderProgress({ counts, curve, model_status: modelStatus }) {
  const [sentenceCount, f1] = curve.at(-1) ?? [];
  getElement("progress").textContent = [
    `${counts.labeled.toLocaleString()} of ${counts.total.toLocaleString()} sentences labeled.`,
    counts.conflict ? `Conflicts: ${counts.conflict.toLocaleString()}.` : "",
    curve.length ? `F1 is ${(100 * f1).toFixed(0)}.` : "",
    MODEL_MESSAGES[modelStatus],
  ].join(" ");
  for (const option of getElement("list-name").options) {
    const text = `${option.dataset.title} (${counts[option.value].toLocaleString()})`;
    if (option.text !== text) option.text = text;
  }
  getElement("curve-caption").textContent = curve.length
    ? `${sentenceCount} sentences`
    : "The curve starts at 40 entities.";
  // The last point is repeated, so that a curve of one point is visible.
  const points = [...curve, ...curve.slice(-1)].map(([count, score]) => [
    35 + (358 * count) / sentenceCount,
    110 - 100 * score,
  ]);
  getElement("curve").setAttribute("points", points.join(" "));
}

/** The searchable list of labeled, skipped, conflicting or doubted sentences. */
export class ReviewList {
  #client;
  #getLabels;
  #onOpen;
  #latestRequest = 0;

  constructor(client, getLabels, onOpen) {
    this.#client = client;
    this.#getLabels = getLabels;
    this.#onOpen = onOpen;
    getElement("list-name").onchange = () => this.load();
    getElement("search").oninput = () => this.load();
    getElement("more").onclick = () => this.load(getElement("list").children.length);
  }

  /** Replace the list with its first page, or append the page at `offset`. */
  async load(offset = 0) {
    const requestNumber = ++this.#latestRequest;
    const parameters = new URLSearchParams({ query: getElement("search").value, offset });
    try {
      const path = `lists/${getElement("list-name").value}?${parameters}`;
      const page = await this.#client.request("GET", path);
      if (requestNumber === this.#latestRequest) this.#renderPage(page, offset);
    } catch (error) {
      showMessage("list-count", `The list is out of date. ${error.message}`, true);
    }
  }

  #renderPage({ sentences, total }, offset) {
    const list = getElement("list");
    if (offset === 0) list.replaceChildren();
    for (const sentence of sentences) {
      const button = createButton("Open", () => this.#onOpen(sentence.id));
      list.append(createSentenceItem(sentence, sentence.marks, this.#getLabels(), button));
    }
    const shownCount = list.children.length;
    showMessage("list-count", total ? `${shownCount} of ${total} shown.` : "No sentences.");
    getElement("more").hidden = shownCount >= total;
  }
}

/** The forms that add, rename and remove labels. */
export class LabelForms {
  #client;
  #onProgress;

  constructor(client, onProgress) {
    this.#client = client;
    this.#onProgress = onProgress;
    const form = getElement("new-label");
    form.onsubmit = async (event) => {
      event.preventDefault();
      const name = form.elements.label.value;
      if (await this.#sendChange("POST", "labels", { name }, `Added ${name}.`)) form.reset();
    };
  }

  render(labels) {
    const forms = Array.from(labels, ([labelId, name]) => this.#createForm(labelId, name));
    getElement("label-forms").replaceChildren(...forms);
  }

  #createForm(labelId, name) {
    const path = `labels/${labelId}`;
    const input = createElement("input", { value: name, dir: "auto", required: true, size: 12 });
    input.ariaLabel = `Name of ${name}`;
    const onsubmit = (event) => {
      event.preventDefault();
      this.#sendChange("PUT", path, { name: input.value }, `Renamed ${name} to ${input.value}.`);
    };
    const removeButton = createButton("Remove", (event) => {
      // The second click of a double click would hit the next label's button.
      if (event.detail > 1) return;
      const message = `Removed ${name}. To restore its marks, add it again.`;
      this.#sendChange("DELETE", path, undefined, message);
    });
    const renameButton = createElement("button", { type: "submit" }, ["Rename"]);
    const children = [input, renameButton, removeButton];
    return createElement("form", { className: "row", onsubmit }, children);
  }

  async #sendChange(method, path, body, successMessage) {
    try {
      this.#onProgress(await this.#client.request(method, path, body));
      showMessage("label-status", successMessage);
      return true;
    } catch (error) {
      showMessage("label-status", `Not changed. ${error.message}`, true);
      return false;
    }
  }
}

export function initializeExport(client, formats) {
  const select = getElement("format");
  select.append(...formats.map((name) => new Option(name, name, false, name === "jsonl")));
  getElement("export").onclick = async () => {
    showMessage("export-status", "Exporting…");
    try {
      const { filename, notice } = await client.downloadExport(select.value);
      showMessage("export-status", `Exported ${filename}. ${notice}`, notice !== "");
    } catch (error) {
      showMessage("export-status", `Not exported. ${error.message}`, true);
    }
  };
}
