// The advice on one manuscript's keywords.

import { counted, element } from "/shared/elements.js";
import { caution, note, percent, table } from "./parts.js";

function keywordItem(advice, replace) {
  const { keyword, usual_form: usual } = advice;
  return element(
    "li",
    { class: advice.flags.length > 0 && "flagged" },
    element(
      "div",
      {},
      element("strong", {}, keyword),
      advice.remark && element("p", { class: advice.flags.length ? "remark" : "note" }, advice.remark),
    ),
    usual && element("button", { type: "button", "aria-label": `Use ${usual}`, onclick: () => replace(keyword, usual) }, "Use that"),
  );
}

function suggestionItem({ keyword, chance, in_text: isInText }, add) {
  return element(
    "li",
    {},
    element("div", {}, element("strong", {}, keyword), note(percent(chance), !isInText && " · not in the text, but used by similar articles")),
    element("button", { type: "button", "aria-label": `Add ${keyword}`, onclick: () => add(keyword) }, "Add"),
  );
}

function distances(keywords) {
  const row = ({ keyword, distance, lands_on: landings }) =>
    [keyword, distance?.toFixed(2) ?? "–", landings.map(({ word, on }) => (word === on ? on : `${word} → ${on}`)).join(", ")];
  return element(
    "details",
    {},
    element("summary", {}, "Each keyword's distance to the abstract"),
    note("Each word lands on the nearest word of the abstract. The distance is 0 if all are in it."),
    table("Distances", ["Keyword", "Distance", "Lands on"], keywords.map(row)),
  );
}

export function keywordsView(audit, { add, replace }) {
  const { keywords, suggestions } = audit;
  const flaggedFirst = keywords.toSorted((a, b) => Math.sign(b.flags.length) - Math.sign(a.flags.length));
  const offered = [
    element("h2", {}, "Suggestions"),
    note("The percentage is the chance that an author would choose exactly this phrase."),
    element("ul", { id: "suggestions", class: "keywords" }, suggestions.map((each) => suggestionItem(each, add))),
  ];
  return {
    gist: keywords.length ? audit.headline : counted(suggestions.length, "suggestion"),
    panel: [
      element("h2", { id: "headline" }, audit.headline),
      audit.notices.map((text) => caution(text)),
      element("ul", { id: "given", class: "keywords" }, flaggedFirst.map((advice) => keywordItem(advice, replace))),
      suggestions.length ? offered : note("There is nothing to suggest for this text."),
      keywords.length > 0 && [element("h2", {}, "The list as a whole"), element("p", { id: "kdr" }, audit.kdr_summary), distances(keywords)],
    ],
  };
}
