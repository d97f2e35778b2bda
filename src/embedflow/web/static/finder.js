import { ask, element, onSubmit } from "./common.js";
import { journalMap } from "./map.js";

const form = document.querySelector("form");
const status = document.querySelector("#status");
let catalogue;

async function loadCatalogue() {
  catalogue = await ask("/api/journals");
  const publishers = new Set(catalogue.journals.map((journal) => journal.publisher).filter(Boolean));
  const options = [...publishers].sort().map((value) => element("option", { value }));
  document.querySelector("#publishers").replaceChildren(...options);
  // A box that the user has clicked keeps its state.
  form.elements.size_prior.defaultChecked = catalogue.size_prior;
  for (const label of form.querySelectorAll("[data-fact]")) label.hidden = !catalogue.facts.includes(label.dataset.fact);
  document.querySelector("#forecast").textContent = catalogue.forecast ?? "";
  const source = `${catalogue.journals.length.toLocaleString("en")} journals, from run ${catalogue.run}`;
  status.textContent = [catalogue.forecast_basis, source].filter(Boolean).join(" ");
}

function percent(share) {
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

function heading(name, share) {
  return element("div", { class: "heading" }, element("h2", {}, name), element("strong", {}, percent(share)));
}

function article({ title, year, url }) {
  const name = title ?? "Untitled";
  const link = url ? element("a", { href: url, target: "_blank", rel: "noreferrer" }, name) : name;
  return element("li", {}, link, year && ` (${year})`);
}

function suggestion(each, profile, isFiltered) {
  const among = isFiltered && `${percent(each.probability_among_candidates)} among the filtered journals`;
  const articles = element("ul", { class: "articles" }, ...each.similar_articles.map(article));
  return element(
    "li",
    { class: "card" },
    heading(`${each.rank}. ${each.journal}`, each.probability),
    element("p", { class: "note" }, [profile, among].filter(Boolean).join(" · ")),
    each.cited > 0 && element("p", { class: "cited" }, `Your manuscript cites ${each.cited} of its articles.`),
    element("meter", { value: each.probability, "aria-label": "Probability" }),
    element("ul", { class: "chips", "aria-label": "Deciding terms" }, ...each.terms.map((term) => element("li", {}, term))),
    each.similar_articles.length > 0 &&
      element("details", each.rank === 1 ? { open: "" } : {}, element("summary", {}, "Similar articles"), articles),
  );
}

function anotherJournal(share) {
  const note = "The chance that it belongs in a journal that cannot be suggested, mostly for having too few articles in this corpus.";
  return element("div", { class: "card another" }, heading("Another journal", share), element("p", { class: "note" }, note));
}

function refusal({ reason, nearest, profiles }) {
  const card = ({ journal }) =>
    element("li", { class: "card" }, element("h2", {}, journal), element("p", { class: "note" }, profiles[journal]));
  return [
    element("p", { class: "caution" }, `No good match. ${reason}`),
    nearest.length > 0 && element("p", {}, "These journals are the nearest, but no chance can be given:"),
    nearest.length > 0 && element("ol", { class: "journals nearest" }, ...nearest.map(card)),
  ].filter(Boolean);
}

function referencesRead({ references, matched_references: matched }) {
  const summary = `References read: ${references.length}, of which ${matched} cite a journal of the corpus`;
  const list = element("ol", { class: "articles" }, ...references.map((reference) => element("li", {}, reference)));
  return element("details", { class: "read" }, element("summary", {}, summary), list);
}

function conditions({ oa, fee, weeks, quartile, index }) {
  const given = [oa && "oa=yes", fee && `fee<=${fee} USD`, weeks && `weeks<=${weeks}`];
  return [...given, quartile && `quartile<=${quartile}`, index.trim() && `index=${index}`].filter(Boolean);
}

onSubmit(form, document.querySelector("#results"), async (fields) => {
  const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  const filters = {
    publishers: lines(fields.publisher),
    journals: lines(fields.journals),
    active_since: Number(fields.since) || null,
    where: conditions(fields),
  };
  const isFiltered = Boolean(filters.publishers.length || filters.journals.length || filters.where.length || filters.active_since);
  const { title, abstract, references } = fields;
  const answer = await ask("/api/recommend", { title, abstract, references, ...filters, size_prior: "size_prior" in fields });
  if (answer.run !== catalogue?.run) await loadCatalogue();
  if (!answer.good_match) return refusal(answer);
  const card = (each) => suggestion(each, answer.profiles[each.journal], isFiltered && !answer.nothing_fits);
  return [
    ...answer.notes.map((note) => element("p", { class: "caution" }, note)),
    answer.nothing_fits && element("p", { class: "caution" }, `${answer.reason} These are the least unlikely.`),
    answer.manuscript.references.length > 0 && referencesRead(answer.manuscript),
    answer.place && journalMap(catalogue, answer),
    element("ol", { class: "journals" }, ...answer.journals.map(card)),
    answer.another_journal > 0 && anotherJournal(answer.another_journal),
  ].filter(Boolean);
});

loadCatalogue().catch((error) => (status.textContent = error.message));
