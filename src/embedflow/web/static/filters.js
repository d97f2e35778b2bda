// The filters on journals, which the manuscript's page and the batch page share.

import { counted, element, fill } from "/shared/elements.js";
import { keptFields } from "./tab.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const whole = (text) => (/^\$? ?(\d+|\d{1,3}([,. ]\d{3})+)$/.test(text) ? Number(text.replace(/\D/g, "")) : NaN);

// For each field: its chip, its condition if it is on a journal fact, and what it must be.
const FILTERS = {
  publishers: { chip: (text) => `Publisher: ${text}` },
  oa: { chip: () => "Fully open access", where: () => "oa=yes" },
  fee: {
    chip: (text) => `Fee up to ${text} USD`,
    where: (text) => `fee<=${whole(text)} USD`,
    fault: (text) => !(whole(text) >= 0) && "The highest fee must be a whole number, such as 2000.",
  },
  weeks: {
    chip: (text) => `Up to ${text} weeks`,
    where: (text) => `weeks<=${whole(text)}`,
    fault: (text) => !(whole(text) > 0) && "The most weeks must be a whole number, such as 20.",
  },
  quartile: { chip: (text) => (text === "1" ? "Q1" : `Q${text} or better`), where: (text) => `quartile<=${text}` },
  index: { chip: (text) => `Indexed in ${text}`, where: (text) => `index=${text}` },
  since: {
    chip: (text) => `In the corpus since ${text}`,
    fault: (text) => !/^[12]\d{3}$/.test(text) && "The year must have four digits, such as 2022.",
  },
  journals: { chip: (text) => `Only ${counted(lines(text).length, "listed journal")}` },
  equal: { chip: () => document.querySelector("#prior").textContent },
};

// `onRemove` is called when a chip has removed a filter.
export function journalFilters({ onChange, onRemove = () => {} }) {
  const root = document.querySelector("#filtering");
  const panel = root.querySelector("details");
  const fields = keptFields("filters", root, { onChange: () => (showChips(), onChange()) });
  let sizePrior = true;

  const active = () => Object.entries(fields.read()).map(([name, value]) => [name, value.trim?.() ?? value]).filter(([, value]) => value);

  function showChips() {
    const remove = (values) => () => {
      fields.write(values);
      panel.querySelector("summary").focus();
      onRemove();
    };
    const chip = (text, attributes) => element("li", {}, element("button", { type: "button", ...attributes }, text));
    const each = active().map(([name, value]) => {
      const text = FILTERS[name].chip(value);
      const look = { "aria-label": `Remove the filter: ${text}`, class: FILTERS[name].fault?.(value) && "invalid" };
      return chip(`${text} ×`, { ...look, onclick: remove({ [name]: fields.empty[name] }) });
    });
    fill(root.querySelector("#active-filters"), each, each.length > 1 && chip("Clear all filters", { onclick: remove(fields.empty) }));
  }

  // Shows the first field that cannot be understood, and gives why.
  function firstFault() {
    const [name, value] = active().find(([each, text]) => FILTERS[each].fault?.(text)) ?? [];
    if (!name || root.hidden) return null;
    panel.open = true;
    root.querySelector(`[name=${name}]`).focus();
    return FILTERS[name].fault(value);
  }

  // As the API takes them.
  function question() {
    const { publishers, journals, since, equal } = Object.fromEntries(active());
    return {
      publishers: publishers ? [publishers] : [],
      journals: lines(journals ?? ""),
      active_since: Number(since) || null,
      where: active().flatMap(([name, value]) => FILTERS[name].where?.(value) ?? []),
      size_prior: equal ? !sizePrior : null,
    };
  }

  // Offers what the run knows. A run without the finder has no catalogue.
  function offer(catalogue) {
    root.hidden = !catalogue;
    if (!catalogue) return;
    const options = (id, values) =>
      fill(document.getElementById(id), [...new Set(values)].filter(Boolean).sort().map((value) => element("option", { value })));
    options("publishers", catalogue.journals.map((each) => each.publisher));
    options("candidates", catalogue.journals.map((each) => each.journal));
    options("indexes", catalogue.indexes);
    const facts = [...root.querySelectorAll("[data-fact]")];
    for (const label of facts) label.hidden = !catalogue.facts.includes(label.dataset.fact);
    root.querySelector("#no-facts").hidden = facts.some((label) => !label.hidden);
    sizePrior = catalogue.size_prior;
    root.querySelector("#prior").textContent = sizePrior ? "Ignore the journals' sizes" : "Favour larger journals";
    showChips();
  }

  showChips();
  return { root, read: fields.read, firstFault, question, offer };
}
