// Element construction for the pages' modules, which cannot import a file once they are inlined.

/** Create an element with the given properties. A string child becomes text, never markup. */
globalThis.createElement = (name, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
};
