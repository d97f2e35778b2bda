// A box that finds journals by name or publisher, and lists its matches.

import { counted, element, fill, fold } from "./elements.js";

const MOST_LISTED = 50;
let searchBoxes = 0;

const wordsOf = (text) => fold(text ?? "").replaceAll("&", " and ").match(/[\p{L}\p{N}]+/gu) ?? [];

// From 0 for the name itself to 4 for the beginnings of its words; else Infinity.
function looseness(typed, words) {
  if (!typed.every((part) => words.some((word) => word.startsWith(part)))) return Infinity;
  const opens = typed.every((part, place) => words[place] === part);
  if (opens) return typed.length === words.length ? 0 : 1;
  if (typed.every((part) => words.includes(part))) return 2;
  return words[0].startsWith(typed[0]) ? 3 : 4;
}

// `onChoose` gets a journal, or `{publisher, journals}`, or null when the box is emptied.
export function searchBox(journals, onChoose, { label, withPublishers = false }) {
  const owned = Map.groupBy(journals.filter((each) => each.publisher), (each) => each.publisher);
  const entries = [
    ...journals.map((each) => ({ value: each, name: each.journal, note: each.publisher, size: each.articles })),
    ...[...(withPublishers ? owned : [])].map(([publisher, own]) => ({
      value: { publisher, journals: own }, name: publisher, note: `Publisher of ${counted(own.length, "journal")}`, size: own.length,
    })),
  ];
  const id = `matches-${searchBoxes++}`;
  const list = element("ul", { id, role: "listbox", "aria-label": "Matches", tabindex: -1, hidden: true, onmousedown: (event) => event.preventDefault() });
  const count = element("output");
  const input = element("input", {
    type: "search", role: "combobox", autocomplete: "off", spellcheck: "false", placeholder: label,
    "aria-label": label, "aria-controls": id, "aria-expanded": "false", "aria-autocomplete": "list",
    oninput: () => (input.value ? search() : (close(), onChoose(null))), onclick: search, onblur: close, onkeydown: move,
  });
  let [matches, active] = [[], 0];

  function search() {
    const typed = wordsOf(input.value);
    if (!typed.length) return close();
    const scored = entries.map((entry) => {
      entry.words ??= wordsOf(entry.name);
      entry.withPublisher ??= [...entry.words, ...wordsOf(entry.value.publisher)];
      return { entry, score: Math.min(looseness(typed, entry.words), 5 + looseness(typed, entry.withPublisher)) };
    });
    const found = scored.filter(({ score }) => score < Infinity).sort((a, b) => a.score - b.score || b.entry.size - a.entry.size);
    matches = found.slice(0, MOST_LISTED).map(({ entry }) => entry);
    count.value = `${found.length.toLocaleString("en")} found`;
    fill(list, matches.map((entry, place) =>
      element("li", { id: `${id}-${place}`, role: "option", onclick: () => choose(entry) }, element("span", {}, entry.name), element("small", {}, entry.note))));
    show(matches.length > 0);
    activate(0);
  }

  function show(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function close() {
    show(false);
    count.value = "";
    input.removeAttribute("aria-activedescendant");
  }

  function activate(place) {
    active = place;
    [...list.children].forEach((option, each) => option.setAttribute("aria-selected", each === place));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  }

  function choose(entry) {
    input.value = entry.name;
    close();
    onChoose(entry.value);
  }

  function move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && list.hidden) search();
    else if (step) activate((active + step + matches.length) % matches.length);
    else if (event.key === "Enter" && !list.hidden) choose(matches[active]);
    else if (event.key === "Escape" && !list.hidden) close();
    else return;
    event.preventDefault();
  }

  return element("div", { class: "journal-search" }, input, count, list);
}
