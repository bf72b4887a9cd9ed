/** The annotation page: navigation, drafts, decisions and keyboard shortcuts. */

import { fetchOrThrow, ProjectClient } from "./annotation_api.js";
import {
  createButton,
  createElement,
  createSentenceItem,
  getElement,
  setLabelColor,
  showMessage,
} from "./annotation_dom.js";
import { SentenceEditor } from "./annotation_editor.js";
import { initializeExport, LabelForms, ReviewList, renderProgress } from "./annotation_panels.js";

const POLL_MILLISECONDS = 2000;
/** After a decision, the next sentence cannot be decided unedited for this long. */
const COOLDOWN_MILLISECONDS = 400;
const STATUS_DESCRIPTIONS = {
  open: "This sentence has no decision.",
  labeled: "This sentence is labeled.",
  skipped: "This sentence is skipped.",
  conflict: "This sentence has conflicting versions. Use or edit one, and accept it.",
};
const CONFIRMATIONS = { label: "Saved.", skip: "Skipped.", withdraw: "Withdrawn." };

const project = await fetchOrThrow("annotate/project").then(
  (response) => response.json(),
  (error) => {
    showMessage("error", error.message, true);
    throw error;
  },
);
const client = new ProjectClient(project.id);
const editor = new SentenceEditor(getElement("sentence"), editMarks);
const reviewList = new ReviewList(client, () => labels, openSentence);
const labelForms = new LabelForms(client, applyProgress);
/**
 * The state of this tab, which survives a reload.
 * `visitedIds[index]` is the current sentence, and `index` is past the end if there is none.
 * `drafts` has the unsaved marks by sentence ID, with their base revision and undo stack.
 */
const session = JSON.parse(sessionStorage.getItem(project.id)) ?? {
  visitedIds: project.recent_ids,
  index: project.recent_ids.length,
  drafts: {},
};
let labels = new Map();
let sentence = null;
let isBusy = false;
let cooldownTimer = null;
let lastRequest = null;
let lastProgress = null;

function saveSession() {
  try {
    sessionStorage.setItem(project.id, JSON.stringify(session));
  } catch {
    showMessage("error", "The browser's storage is full: a reload loses unsaved marks.", true);
  }
}

function getDraft() {
  const draft = session.drafts[sentence?.id];
  return draft?.textKey === sentence?.text_key ? draft : undefined;
}

function getSuggestions() {
  return sentence.suggestions.filter(([, , labelId]) => labels.has(labelId));
}

function getMarks() {
  return sentence ? (getDraft()?.marks ?? sentence.versions[0] ?? getSuggestions()) : [];
}

function serializeMarks(marks) {
  return JSON.stringify(marks.toSorted((left, right) => left[0] - right[0]));
}

function createDraft() {
  session.drafts[sentence.id] = {
    textKey: sentence.text_key,
    baseRevision: sentence.revision,
    marks: getMarks(),
    undoStack: [],
  };
  return getDraft();
}

function editMarks(marks) {
  if (isBusy) return;
  const draft = getDraft() ?? createDraft();
  draft.undoStack.push(draft.marks);
  draft.marks = marks;
  showMessage("status", "");
  saveSession();
  endCooldown();
  renderSentence();
}

function undoEdit() {
  const draft = getDraft();
  if (!draft || isBusy) return;
  draft.marks = draft.undoStack.pop();
  if (!draft.undoStack.length) delete session.drafts[sentence.id];
  saveSession();
  renderSentence();
}

function endCooldown() {
  clearTimeout(cooldownTimer);
  cooldownTimer = null;
  renderControls();
}

function renderControls() {
  const canDecide = sentence !== null && cooldownTimer === null;
  const availability = {
    accept: canDecide,
    skip: canDecide,
    previous: session.index > 0,
    next: true,
    undo: Boolean(getDraft()),
  };
  // Unlike `disabled`, this attribute lets a button keep the keyboard focus.
  for (const [id, isAvailable] of Object.entries(availability)) {
    getElement(id).ariaDisabled = String(isBusy || !isAvailable);
  }
  getElement("withdraw").hidden = !sentence || sentence.status === "open";
  const otherDraftCount = listOtherDraftIds().length;
  getElement("drafts").hidden = otherDraftCount === 0;
  getElement("drafts").textContent = `Other sentences with unsaved marks: ${otherDraftCount}`;
}

function listOtherDraftIds() {
  const draftIds = Object.keys(session.drafts).map(Number);
  return draftIds.filter((id) => id !== sentence?.id);
}

/** List the conflicting, earlier and suggested versions of the current sentence. */
function renderVersions() {
  const versions = new Map();
  const addVersion = (marks, title) => {
    versions.set(serializeMarks(marks), { marks, title });
  };
  if (sentence?.history.length) {
    if (getSuggestions().length) addVersion(getSuggestions(), "Use the model's");
    for (const { action, marks } of sentence.history) {
      if (action === "label") addVersion(marks, "Use earlier version");
    }
    for (const marks of sentence.versions) addVersion(marks, "Use saved version");
    if (sentence.status !== "conflict") versions.delete(serializeMarks(getMarks()));
  }
  const items = Array.from(versions.values(), ({ marks, title }) => {
    const button = createButton(title, () => editMarks(marks));
    return createSentenceItem(sentence, marks, labels, button);
  });
  getElement("versions").replaceChildren(...items);
}

function renderSentence() {
  getElement("document").dir = sentence?.direction ?? "ltr";
  editor.render(sentence, getMarks(), labels);
  const leftContext = getElement("left-context");
  leftContext.textContent = sentence?.left_context.trim() ?? "";
  leftContext.scrollTop = leftContext.scrollHeight;
  getElement("right-context").textContent = sentence?.right_context.trim() ?? "";
  const description = STATUS_DESCRIPTIONS[sentence?.status] ?? "";
  const draftNote = getDraft() ? " It has unsaved marks." : "";
  showMessage("sentence-state", description + draftNote, sentence?.status === "conflict");
  renderVersions();
  renderControls();
}

function selectLabel(index) {
  editor.labelId = Array.from(labels.keys())[index];
  for (const [buttonIndex, button] of Array.from(getElement("labels").children).entries()) {
    button.ariaPressed = String(buttonIndex === index);
  }
}

function getLabelIndex() {
  return Math.max(Array.from(labels.keys()).indexOf(editor.labelId), 0);
}

function renderLabels() {
  const buttons = Array.from(labels, ([labelId, name], index) => {
    const button = createButton(`${name} `, () => selectLabel(index));
    if (index < 9) button.append(createElement("kbd", {}, [index + 1]));
    button.className = "entity";
    setLabelColor(button, labelId);
    return button;
  });
  getElement("labels").replaceChildren(...buttons);
  selectLabel(getLabelIndex());
  labelForms.render(labels);
}

function applyProgress(progress) {
  const hasChanged = (key) => JSON.stringify(progress[key]) !== JSON.stringify(lastProgress?.[key]);
  if (hasChanged("labels")) {
    labels = new Map(progress.labels);
    renderLabels();
    if (sentence) renderSentence();
  }
  if (hasChanged("labels") || hasChanged("counts")) reviewList.load();
  lastProgress = progress;
  renderProgress(progress);
}

async function refreshProgress() {
  try {
    applyProgress(await client.request("GET", "progress"));
  } catch (error) {
    getElement("progress").textContent = error.message;
  }
}

/** Run `task` unless another is running, and show its failure after `failureMessage`. */
async function runExclusively(failureMessage, task) {
  if (isBusy) return;
  isBusy = true;
  renderControls();
  showMessage("status", "");
  showMessage("error", "", true);
  try {
    await task();
  } catch (error) {
    showMessage("error", `${failureMessage} ${error.message}`, true);
  } finally {
    isBusy = false;
    saveSession();
    renderSentence();
  }
}

/** Load the visited sentence at `index`, or a new one if `index` is past the end. */
async function loadSentence(index) {
  const { visitedIds } = session;
  if (index < visitedIds.length) {
    sentence = await client.request("GET", `sentences/${visitedIds[index]}`);
    session.index = index;
  } else {
    sentence = await client.request("POST", "next");
    if (sentence && sentence.id !== visitedIds.at(-1)) visitedIds.push(sentence.id);
    session.index = visitedIds.length - (sentence ? 1 : 0);
  }
}

function navigate(step) {
  if (session.index + step < 0) return;
  runExclusively("Not loaded.", () => loadSentence(session.index + step));
}

function openSentence(sentenceId) {
  runExclusively("Not loaded.", async () => {
    const isCurrent = sentenceId === sentence?.id;
    sentence = await client.request("GET", `sentences/${sentenceId}`);
    if (!isCurrent) session.visitedIds.splice(session.index, 0, sentenceId);
    getElement("sentence").focus();
  });
}

/** Build the request for a decision. The retry of a failed request gets the same ID. */
function buildDecisionRequest(action) {
  const draft = getDraft();
  const body = {
    action,
    text_key: sentence.text_key,
    base_revision: draft?.baseRevision ?? sentence.revision,
    marks: action === "label" ? getMarks() : [],
  };
  const content = JSON.stringify(body);
  if (lastRequest?.content !== content) lastRequest = { content, id: crypto.randomUUID() };
  return { ...body, request_id: lastRequest.id };
}

async function saveDecision(action) {
  const path = `sentences/${sentence.id}/decisions`;
  sentence = await client.request("POST", path, buildDecisionRequest(action));
  lastRequest = null;
  if (action === "label") delete session.drafts[sentence.id];
  saveSession();
  cooldownTimer = setTimeout(endCooldown, COOLDOWN_MILLISECONDS);
  if (sentence.status === "conflict" && action !== "skip") {
    showMessage("error", "Saved, but another tab decided differently. Both are kept.", true);
    return;
  }
  if (action !== "withdraw") {
    const keepsLabels = action === "skip" && sentence.versions.length > 0;
    await loadSentence(session.index + 1).catch((error) => {
      showMessage("error", `The next sentence was not loaded. ${error.message}`, true);
    });
    clearTimeout(cooldownTimer);
    cooldownTimer = setTimeout(endCooldown, COOLDOWN_MILLISECONDS);
    showMessage("status", keepsLabels ? "Skipped. Its saved labels stay." : CONFIRMATIONS[action]);
  } else if (sentence.status === "open") {
    showMessage("status", CONFIRMATIONS.withdraw);
  } else {
    showMessage("status", "Withdrawn. Another tab's decision stays.");
  }
}

/** Save a decision, unless `event` is the repetition of a click or of a key press. */
async function decide(action, event) {
  if (!sentence || isBusy || cooldownTimer !== null || event.repeat || event.detail > 1) return;
  await runExclusively("Not saved.", () => saveDecision(action));
  reviewList.load();
  refreshProgress();
}

function toggleCharacterMode() {
  getElement("characters").ariaPressed = String(editor.toggleCharacterMode());
}

function cycleLabel(step) {
  selectLabel((getLabelIndex() + step + labels.size) % labels.size);
}

/** Return the name of a key. In a non-Latin layout, a letter is named by its position. */
function getKeyName({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? key;
}

const SHORTCUTS = {
  Enter: (event) => decide("label", event),
  s: (event) => decide("skip", event),
  p: () => navigate(-1),
  u: () => navigate(-1),
  n: () => navigate(1),
  c: toggleCharacterMode,
  " ": () => editor.markSelection(),
  Backspace: () => editor.unmarkSelection(),
  Delete: () => editor.unmarkSelection(),
  ArrowLeft: (event) => editor.moveSelection(-1, event.shiftKey),
  ArrowRight: (event) => editor.moveSelection(1, event.shiftKey),
  ArrowUp: () => cycleLabel(-1),
  ArrowDown: () => cycleLabel(1),
};

function findShortcut(event) {
  const name = getKeyName(event);
  if (event.altKey || event.target.matches("input, select")) return undefined;
  if (event.ctrlKey || event.metaKey) return name === "z" && !event.shiftKey ? undoEdit : undefined;
  // These two keys activate a focused control.
  if (["Enter", " "].includes(name) && event.target.matches("button, summary")) return undefined;
  if (/^[1-9]$/.test(name) && Number(name) <= labels.size) {
    return () => {
      selectLabel(Number(name) - 1);
      editor.markSelection();
    };
  }
  return SHORTCUTS[name];
}

document.addEventListener("keydown", (event) => {
  const shortcut = findShortcut(event);
  if (shortcut) {
    event.preventDefault();
    shortcut(event);
  } else if (event.repeat && event.key === "Enter") {
    event.preventDefault(); // a held key would click the focused button repeatedly
  }
});
// After a click, Enter accepts the sentence instead of activating the same button again.
document.addEventListener("click", (event) => {
  if (event.detail > 0) event.target.closest("button")?.blur();
});
getElement("accept").onclick = (event) => decide("label", event);
getElement("skip").onclick = (event) => decide("skip", event);
getElement("withdraw").onclick = (event) => decide("withdraw", event);
getElement("previous").onclick = () => navigate(-1);
getElement("next").onclick = () => navigate(1);
getElement("undo").onclick = undoEdit;
getElement("characters").onclick = toggleCharacterMode;
getElement("drafts").onclick = () => openSentence(listOtherDraftIds()[0]);

document.title = `${project.name} · onoma annotate`;
initializeExport(client, project.formats);
applyProgress(project);
navigate(0);
setInterval(refreshProgress, POLL_MILLISECONDS);
