// What several pages show alike.

import { element, stackWhenNarrow } from "/shared/elements.js";

export const find = (selector) => document.querySelector(selector);

export const note = (...text) => element("p", { class: "note" }, text);
export const caution = (...text) => element("p", { class: "caution" }, text);
export const fault = (...text) => element("p", { class: "caution", role: "alert" }, text);
export const chips = (label, texts) =>
  element("ul", { class: "chips", "aria-label": label }, texts.map((text) => element("li", {}, text)));

export const journalAddress = (name) => `/journal?${new URLSearchParams({ name })}`;
export const journalLink = (name) => element("a", { href: journalAddress(name) }, name);

export function percent(share) {
  if (share > 0.99) return ">99%";
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

export function articleLink({ title, year, url }) {
  const name = title ?? "Untitled";
  return [url ? element("a", { href: url, target: "_blank", rel: "noreferrer" }, name) : name, year && ` (${year})`];
}

// `rows` are lists of cells. A column of numbers is set to the right.
export function table(label, headings, rows) {
  const isNumber = (cell) => typeof cell === "string" && /^[<>+−-]?[\d.,]+%?$/.test(cell);
  const numeric = headings.map((_, at) => rows.some((row) => isNumber(row[at])) && rows.every((row) => !row[at] || row[at] === "–" || isNumber(row[at])));
  const cell = (content, at) => {
    const made = element("td", {}, content);
    made.className = numeric[at] ? "n" : made.textContent.length > 24 ? "prose" : "";
    return made;
  };
  const head = element("tr", {}, headings.map((text, at) => element("th", { scope: "col", class: numeric[at] && "n" }, text)));
  const body = rows.map((row) => element("tr", {}, row.map(cell)));
  const made = element("table", { "aria-label": label }, element("thead", {}, head), element("tbody", {}, body));
  return stackWhenNarrow(element("div", { class: "scroll" }, made));
}

// Files may be chosen with the form's button, or dropped anywhere on the page.
export function onFiles(handle) {
  const input = find("input[type=file]");
  const isFiles = (event) => event.dataTransfer.types.includes("Files");
  const mark = (isOver) => input.parentElement.classList.toggle("over", isOver);
  input.addEventListener("change", () => {
    if (input.files.length) handle([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
  addEventListener("dragover", (event) => isFiles(event) && (event.preventDefault(), mark(true)));
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    if (!isFiles(event)) return;
    event.preventDefault();
    mark(false);
    handle([...event.dataTransfer.files]);
  });
}

// Why answers that were given to `asked` in `run` may no longer hold.
export function staleness(answered, { run, asked }) {
  if (!answered) return null;
  if (run && answered.run !== run) return caution("Another run has arrived since these answers. Check again to use it.");
  return JSON.stringify(asked) !== JSON.stringify(answered.asked) && caution("The form has changed since these answers. Check again to update them.");
}
