/** Construction of elements. A mark is `[start, end, labelId]`, with offsets in code points. */

export function getElement(id) {
  return document.getElementById(id);
}

/** Create an element. Strings among `children` become text nodes. */
export function createElement(tagName, properties = {}, children = []) {
  const element = Object.assign(document.createElement(tagName), properties);
  for (const child of children) element.append(child);
  return element;
}

export function createButton(text, onclick) {
  return createElement("button", { type: "button", onclick }, [text]);
}

export function setLabelColor(element, labelId) {
  element.style.setProperty("--hue", (68 + 137 * labelId) % 360);
}

/**
 * Render a text with those of `marks` whose label ID is in the map `labels`.
 * `renderRange(start, end)` returns the nodes for a part of the text.
 */
export function renderMarkedText(length, marks, labels, renderRange) {
  const fragment = document.createDocumentFragment();
  const visibleMarks = marks.filter(([, , labelId]) => labels.has(labelId));
  let offset = 0;
  for (const [start, end, labelId] of visibleMarks.toSorted((left, right) => left[0] - right[0])) {
    const element = createElement("mark", {}, renderRange(start, end));
    element.dataset.label = labels.get(labelId);
    setLabelColor(element, labelId);
    fragment.append(...renderRange(offset, start), element);
    offset = end;
  }
  fragment.append(...renderRange(offset, length));
  return fragment;
}

/** Create a list item that shows `sentence` with `marks`, followed by `button`. */
export function createSentenceItem(sentence, marks, labels, button) {
  const codePoints = Array.from(sentence.text);
  const content = renderMarkedText(codePoints.length, marks, labels, (start, end) => [
    codePoints.slice(start, end).join(""),
  ]);
  const text = createElement("div", { dir: sentence.direction }, [content]);
  return createElement("li", {}, [text, button]);
}

export function showMessage(elementId, message, isError = false) {
  getElement(elementId).textContent = message;
  getElement(elementId).classList.toggle("error", isError);
}
