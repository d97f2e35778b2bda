// For the report and the app alike. Text reaches a page only through `element`, so it is never markup.

const SVG_TAGS = new Set(["svg", "g", "circle", "line", "path", "polyline", "text"]);

// An attribute whose name starts with "on" is a listener. One that is false or null is left out.
export function element(tag, attributes = {}, ...children) {
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  return fill(made, ...children);
}

// Children may be nested lists. Those that are false, null or empty are left out.
export function fill(parent, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// What a search compares: no case and no accents.
export const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// A table that is too wide for its frame shows each row as a card, with every value labelled.
export function stackWhenNarrow(frame) {
  let width;
  new ResizeObserver(() => {
    if (width === frame.offsetWidth) return;
    width = frame.offsetWidth;
    requestAnimationFrame(() => {
      frame.classList.remove("stacked");
      if (frame.scrollWidth <= frame.clientWidth + 1) return;
      const labels = [...frame.querySelectorAll("thead th")].map((head) => head.textContent);
      for (const cell of frame.querySelectorAll("td")) cell.dataset.label = labels[cell.cellIndex];
      frame.classList.add("stacked");
    });
  }).observe(frame);
  return frame;
}
