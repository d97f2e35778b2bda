// The finder's answers for one manuscript: its journals, and its fit to one.

import { counted, element } from "/shared/elements.js";
import { journalMap } from "/shared/map.js";
import { articleLink, caution, chips, journalAddress, journalLink, note, percent } from "./parts.js";

const heading = (share, ...name) =>
  element("div", { class: "heading" }, element("h2", {}, name), element("strong", {}, percent(share)));

function meaning({ journal, probability }) {
  const [count, among] = probability < 0.01 ? [1000 * probability, "1,000"] : [100 * probability, 100];
  const number = count < 0.5 ? "hardly any" : `about ${Math.round(count)}`;
  return note(`${percent(probability)} means: of ${among} published articles like this one, ${number} would be in ${journal}. It is not the chance of acceptance.`);
}

function suggestion(each, profile, { isFiltered, checkFit }) {
  const among = isFiltered && `${percent(each.probability_among_candidates)} among the filtered journals`;
  const articles = element("ul", { class: "articles" }, each.similar_articles.map((article) => element("li", {}, articleLink(article))));
  return element(
    "li",
    { class: "card" },
    heading(each.probability, `${each.rank}. `, journalLink(each.journal)),
    element("meter", { value: each.probability, "aria-label": "Chance" }),
    note([profile, among].filter(Boolean).join(" · ")),
    each.cited > 0 && element("p", { class: "cited" }, `Your manuscript cites ${each.cited} of its articles.`),
    chips("Deciding terms", each.terms),
    element(
      "div",
      { class: "more" },
      each.similar_articles.length > 0 && element("details", { open: each.rank === 1 }, element("summary", {}, "Similar articles"), articles),
      element("button", { type: "button", "aria-label": `Check the fit to ${each.journal}`, onclick: () => checkFit(each.journal) }, "Check the fit"),
    ),
  );
}

function refusal({ reason, nearest, profiles }) {
  const card = ({ journal }) => element("li", { class: "card" }, element("h2", {}, journalLink(journal)), note(profiles[journal]));
  const list = [element("p", {}, "These journals are the nearest, but no chance can be given:"), element("ol", { class: "journals nearest" }, nearest.map(card))];
  return { gist: "No good match", panel: [caution(`No good match. ${reason}`), nearest.length > 0 && list] };
}

function referencesRead({ references, matched_references: matched }) {
  const summary = `${counted(references.length, "reference")} read, of which ${matched} cite${matched === 1 ? "s" : ""} a journal of the corpus`;
  const list = element("ol", { class: "articles" }, references.map((reference) => element("li", {}, reference)));
  return element("details", {}, element("summary", {}, summary), list);
}

function onTheMap(map, answer) {
  const ranked = answer.journals.map((each) => each.journal);
  const mapped = new Set(map.journals.map((each) => each.journal));
  const missing = answer.journals.filter((each) => !mapped.has(each.journal)).map((each) => each.rank);
  if (missing.length === ranked.length) return null;
  const star = map.run === answer.run ? answer.place : null;
  const absent = missing.length > 0 && ` Not on this map, which has only the larger journals: ${missing.join(", ")}.`;
  return element(
    "figure",
    {},
    element("h2", {}, "On the map"),
    journalMap(map, { ranked, star, link: journalAddress }),
    element("figcaption", { class: "note" }, "Journals with similar text lie close together.", star && " The star is your manuscript.", " “All” shows the suggestions that lie further off.", absent),
  );
}

export function journalsView(answer, map, checkFit) {
  if (!answer.good_match) return refusal(answer);
  const { journals, removed_best: removed } = answer;
  const [best] = journals;
  // Without filters, the two chances differ only by that of another journal.
  const isFiltered = !answer.nothing_fits && best.probability_among_candidates > (1.01 * best.probability) / (1 - answer.another_journal);
  const another = "The chance that it belongs in a journal that cannot be suggested, mostly for having too few articles in this corpus.";
  return {
    gist: answer.nothing_fits ? "Nothing fits" : `${percent(best.probability)} ${best.journal}`,
    panel: [
      answer.nothing_fits && caution(`${answer.reason} These are the least unlikely.`),
      removed && caution("Your filters removed the best match: ", journalLink(removed.journal), `, at ${percent(removed.probability)}.`),
      answer.notes.map((text) => caution(text)),
      meaning(best),
      answer.manuscript.references.length > 0 && referencesRead(answer.manuscript),
      element("ol", { class: "journals" }, journals.map((each) => suggestion(each, answer.profiles[each.journal], { isFiltered, checkFit }))),
      answer.another_journal > 0 && element("div", { class: "card another" }, heading(answer.another_journal, "Another journal"), note(another)),
      map && onTheMap(map, answer),
    ],
  };
}

export function fitView(fit) {
  if (!fit.good_match) return refusal(fit);
  const isMeasured = fit.percentile !== null;
  const verdict = fit.misfit ? "A poor fit for " : isMeasured ? "Within the scope of " : "No verdict for ";
  const own = counted(fit.compared_with - fit.borrowed, "article");
  const borrowed = fit.borrowed > 0 && `, and ${fit.borrowed} of journals of its size, since it has so few`;
  const home = (each) => element("li", { class: "card" }, heading(each.probability, journalLink(each.journal)), note(fit.profiles[each.journal]));
  return {
    gist: fit.misfit ? "A poor fit" : isMeasured ? "Within scope" : "No verdict",
    panel: [
      element(
        "div",
        { class: "card verdict" },
        element("h2", {}, verdict, journalLink(fit.journal)),
        isMeasured && [
          element("p", {}, `Percentile ${Math.floor(fit.percentile)}: that many in 100 of the journal's own articles fit it less well. Below 10 is a poor fit, unless no journal is likelier.`),
          element("meter", { max: 100, value: fit.percentile, "aria-label": "Percentile" }),
        ],
        note(`By title and abstract, the journal is number ${fit.rank} for this manuscript.`, isMeasured && [` The comparison is with ${own} that the finder had not learned from`, borrowed, "."]),
      ),
      fit.reason && caution(fit.reason),
      fit.better_homes.length > 0 && [element("h2", {}, "Better homes"), meaning(fit.better_homes[0]), element("ol", { class: "journals" }, fit.better_homes.map(home))],
    ],
  };
}
