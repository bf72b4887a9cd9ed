/** Selection and marking within one sentence. A span is `[start, end]` in code points. */

import { createElement, renderMarkedText } from "./annotation_dom.js";

const DOUBLE_CLICK_MILLISECONDS = 500;
const DOUBLE_CLICK_PIXELS = 6;

function spansOverlap(left, right) {
  return left[0] < right[1] && right[0] < left[1];
}

function joinSpans(left, right) {
  return [Math.min(left[0], right[0]), Math.max(left[1], right[1])];
}

function getElementSpan(element) {
  return [Number(element.dataset.start), Number(element.dataset.end)];
}

/** Return the spans of the user-perceived characters of `text`, except whitespace. */
function splitGraphemes(text) {
  const spans = [];
  let start = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    const end = start + Array.from(segment).length;
    if (segment.trim()) spans.push([start, end]);
    start = end;
  }
  return spans;
}

function measureDistance(rectangle, { clientX, clientY }) {
  const horizontal = Math.max(rectangle.left - clientX, clientX - rectangle.right, 0);
  const vertical = Math.abs((rectangle.top + rectangle.bottom) / 2 - clientY);
  // The nearest line takes precedence over the nearest word.
  return horizontal + 10_000 * Math.floor(vertical / (0.9 * rectangle.height));
}

/**
 * Shows a sentence, and turns pointer and keyboard input into new marks.
 * The selectable units are tokens or, in character mode, graphemes.
 */
export class SentenceEditor {
  /** The ID of the label for new marks. */
  labelId;
  #element;
  #onChange;
  #sentence = null;
  #marks = [];
  #labels = new Map();
  #units = [];
  #isCharacterMode = false;
  #anchor = [0, 1];
  #focus = [0, 1];
  #isDragging = false;
  #lastClick = null;

  /** `onChange(marks)` is called for each edit, and is expected to call `render`. */
  constructor(element, onChange) {
    this.#element = element;
    this.#onChange = onChange;
    element.addEventListener("pointerdown", (event) => this.#startDrag(event));
    element.addEventListener("pointermove", (event) => this.#continueDrag(event));
    element.addEventListener("pointerup", (event) => this.#finishDrag(event));
    element.addEventListener("pointercancel", () => {
      this.#isDragging = false;
    });
  }

  /** Show `sentence` with `marks`. If `sentence` is null, show that the pool is exhausted. */
  render(sentence, marks, labels) {
    const isNewSentence = sentence?.id !== this.#sentence?.id;
    this.#sentence = sentence;
    this.#marks = marks;
    this.#labels = labels;
    if (!sentence) {
      this.#element.replaceChildren("Every sentence has a decision.");
      return;
    }
    this.#units = this.#isCharacterMode ? splitGraphemes(sentence.text) : sentence.tokens;
    if (isNewSentence) {
      this.#isDragging = false;
      this.#lastClick = null;
      this.#anchor = this.#focus = this.#units[0] ?? [0, 1];
    }
    const codePoints = Array.from(sentence.text);
    const boundaries = new Set(this.#units.flat());
    const renderRange = (rangeStart, rangeEnd) => {
      const elements = [];
      for (let start = rangeStart, end = start + 1; end <= rangeEnd; end++) {
        if (end < rangeEnd && !boundaries.has(end)) continue;
        const element = createElement("span", {}, [codePoints.slice(start, end).join("")]);
        Object.assign(element.dataset, { start, end });
        elements.push(element);
        start = end;
      }
      return elements;
    };
    this.#element.replaceChildren(renderMarkedText(codePoints.length, marks, labels, renderRange));
    this.#renderSelection();
  }

  /** Switch between tokens and graphemes, and return whether graphemes are now the units. */
  toggleCharacterMode() {
    this.#isCharacterMode = !this.#isCharacterMode;
    this.#element.classList.toggle("characters", this.#isCharacterMode);
    this.render(this.#sentence, this.#marks, this.#labels);
    this.moveSelection(0, false);
    return this.#isCharacterMode;
  }

  /** Move the selection by `step` units to the right, or extend it. */
  moveSelection(step, isExtending) {
    if (!this.#sentence) return;
    const index = this.#units.findLastIndex(([start]) => start <= this.#focus[0]);
    const logicalStep = this.#sentence.direction === "rtl" ? -step : step;
    this.#focus = this.#units[index + logicalStep] ?? this.#focus;
    if (!isExtending) this.#anchor = this.#focus;
    this.#renderSelection();
  }

  /** Mark the selection. A selection of one unit within a mark relabels that mark. */
  markSelection() {
    const span = this.#getSelection();
    if (!span) return;
    const existingMark = this.#isSingleUnit() && this.#findVisibleMark(span);
    this.#addMark(existingMark || span);
  }

  unmarkSelection() {
    const span = this.#getSelection();
    if (span && this.#findVisibleMark(span)) this.#onChange(this.#excludeOverlapping(span));
  }

  #isSingleUnit() {
    return this.#anchor[0] === this.#focus[0];
  }

  /** Return the span of the units from the anchor to the focus, or null if it has none. */
  #getSelection() {
    if (!this.#sentence) return null;
    const range = joinSpans(this.#anchor, this.#focus);
    const units = this.#units.filter((unit) => spansOverlap(unit, range));
    return units.length ? joinSpans(units[0], units.at(-1)) : null;
  }

  #findVisibleMark(span) {
    return this.#marks.find((mark) => spansOverlap(mark, span) && this.#labels.has(mark[2]));
  }

  #excludeOverlapping(span) {
    return this.#marks.filter((mark) => !spansOverlap(mark, span));
  }

  #addMark([start, end]) {
    if (!this.#labels.has(this.labelId)) return;
    this.#onChange([...this.#excludeOverlapping([start, end]), [start, end, this.labelId]]);
  }

  #renderSelection() {
    const span = this.#getSelection() ?? [0, 0];
    for (const element of this.#element.querySelectorAll("span")) {
      element.classList.toggle("selected", spansOverlap(getElementSpan(element), span));
    }
  }

  /** Return the span of the unit or whitespace that is under the pointer or nearest to it. */
  #locatePointer(event) {
    const target = document.elementFromPoint(event.clientX, event.clientY);
    if (this.#element.contains(target)) {
      if (target.matches("span")) return getElementSpan(target);
      if (target.matches("mark")) return getElementSpan(target.lastElementChild);
    }
    let nearest = { distance: Number.POSITIVE_INFINITY, element: this.#element };
    for (const element of this.#element.querySelectorAll("span")) {
      for (const rectangle of element.getClientRects()) {
        const distance = measureDistance(rectangle, event);
        if (distance < nearest.distance) nearest = { distance, element };
      }
    }
    return getElementSpan(nearest.element);
  }

  #startDrag(event) {
    if (!this.#sentence || event.button !== 0 || !event.isPrimary) return;
    this.#isDragging = true;
    this.#anchor = this.#focus = this.#locatePointer(event);
    this.#element.setPointerCapture(event.pointerId);
    this.#renderSelection();
  }

  #continueDrag(event) {
    if (!this.#isDragging) return;
    this.#focus = this.#locatePointer(event);
    this.#renderSelection();
  }

  #finishDrag(event) {
    if (!this.#isDragging) return;
    this.#continueDrag(event);
    this.#isDragging = false;
    const isClick = this.#isSingleUnit();
    if (isClick && this.#isRepeatedClick(event)) return;
    this.#lastClick = isClick ? event : null;
    const span = this.#getSelection();
    const clickedMark = isClick && this.#findVisibleMark(this.#focus);
    if (clickedMark) {
      this.#onChange(this.#excludeOverlapping(clickedMark));
    } else if (span && !isClick) {
      this.#addMark(span);
    } else if (span && document.elementFromPoint(event.clientX, event.clientY) !== this.#element) {
      const isExtending = event.pointerType === "touch" || this.#isCharacterMode;
      this.#addMark(isExtending ? this.#joinAdjacentMarks(span) : span);
    }
  }

  #isRepeatedClick(event) {
    const previous = this.#lastClick;
    return (
      previous !== null &&
      event.timeStamp - previous.timeStamp < DOUBLE_CLICK_MILLISECONDS &&
      Math.hypot(event.clientX - previous.clientX, event.clientY - previous.clientY) <
        DOUBLE_CLICK_PIXELS
    );
  }

  /** Extend `span` over the marks of the current label on the units next to it. */
  #joinAdjacentMarks(span) {
    const index = this.#units.findIndex((unit) => spansOverlap(unit, span));
    const range = joinSpans(this.#units[index - 1] ?? span, this.#units[index + 1] ?? span);
    return this.#marks
      .filter((mark) => mark[2] === this.labelId && spansOverlap(mark, range))
      .reduce(joinSpans, span);
  }
}
