// A journal's page: its facts, typical terms, competitors, topics and place on the map.

import { counted, element, fill } from "/shared/elements.js";
import { journalMap } from "/shared/map.js";
import { searchBox } from "/shared/search.js";
import { chips, fault, find, journalAddress, journalLink, note, percent, table } from "./parts.js";
import { ask, followRun } from "./server.js";

const TOPICS_SHOWN = 10;
const LISTED_FACTS = { open_access: "Open access", fee: "Fee", weeks: "Speed", quartile: "Quartile", indexes: "Indexes" };

const name = new URLSearchParams(location.search).get("name");

function factsView({ facts, in_words: words }) {
  const years = [...new Set([facts.first_year, facts.last_year])].filter(Boolean).join(" to ");
  const rows = [
    ["Publisher", facts.publisher, facts.sources.publisher],
    ["ISSN", facts.issns.join(", ")],
    ["In this corpus", counted(facts.articles, "article") + (years && `, of ${years}`)],
    ...Object.entries(LISTED_FACTS).map(([fact, label]) => [label, words[fact], facts.sources[fact]]),
  ];
  const row = ([label, value, source]) => [
    element("dt", {}, label),
    element("dd", {}, value || element("span", { class: "note" }, "unknown"), value && source && element("span", { class: "note" }, ` (${source})`)),
  ];
  return element("dl", { class: "facts" }, rows.map(row));
}

function aboutView(about) {
  const rivals = about.competitors.map((each) => [journalLink(each.journal), each.publisher ?? "unknown", percent(each.share)]);
  return element(
    "div",
    { class: "columns" },
    element(
      "div",
      {},
      element("h2", {}, "Facts"),
      factsView(about),
      element("h2", {}, "Typical terms"),
      note("Common in its articles, and less so in other journals'."),
      chips("Typical terms", about.terms),
    ),
    element(
      "div",
      {},
      element("h2", {}, "Competitors"),
      note("Where its articles would most likely have gone instead. The share is their mean chance there."),
      rivals.length ? table("Competitors", ["Journal", "Publisher", "Share"], rivals) : note("It has too few articles to tell."),
    ),
  );
}

function trendsView({ topics, drift, overlaps }) {
  const topicHeadings = ["Largest topics", "Articles", "Of the journal", "Of the topic", "Corpus trend"];
  const topicRow = (each) => [each.topic, each.articles.toLocaleString("en"), percent(each.share_of_journal), percent(each.share_of_topic), each.trend];
  const overlapRow = (each) => {
    const ties = [each.competitor && "competitor", each.same_publisher && "same publisher", each.same_portfolio && "your portfolio"];
    return [journalLink(each.other), ties.filter(Boolean).join(", "), percent(each.overlap), each.shared_topics.join(" · ")];
  };
  return [
    element("h2", {}, "Topics over time"),
    element("p", { id: "drift" }, drift),
    topics.length > 0 && table("Topics", topicHeadings, topics.slice(0, TOPICS_SHOWN).map(topicRow)),
    overlaps.length > 0 && [
      element("h2", {}, "Overlap"),
      note("From 0%, with no topic in common, to 100%, with the same mix of topics. It is of their articles in this corpus alone, and rough where those are few."),
      table("Overlap", ["Journal", "Relation", "Overlap", "Shared topics"], overlaps.map(overlapRow)),
    ],
  ];
}

followRun(async ({ catalogue, map }) => {
  const journals = catalogue.value?.journals ?? map.value?.journals;
  const open = (found) => found && location.assign(journalAddress(found.journal));
  fill(find("#search"), journals ? searchBox(journals, open, { label: "Open a journal's page" }) : !name && fault(catalogue.error));
  const query = new URLSearchParams({ journal: name });
  const [{ value: about, error }, trends] = name ? await Promise.all([ask(`/api/journal?${query}`), ask(`/api/trends?${query}`)]) : [{}, {}];
  const chosen = about?.journal ?? trends.value?.journal ?? name;
  if (chosen) document.title = `${(find("h1").textContent = chosen)} · embedflow`;
  fill(find("#about"), about ? aboutView(about) : error && fault(error));
  const lacking = about && note(trends.isUnavailable ? "For its topics, drift and overlap, run embedflow with --only trends." : trends.error);
  fill(find("#trends"), trends.value ? trendsView(trends.value) : lacking);
  const isShown = map.value && (!chosen || map.value.journals.some((each) => each.journal === chosen));
  const mapNote = note("Journals with similar text lie close together. Small ones are not on the map.");
  fill(find("#map"), isShown && [element("h2", {}, "On the map"), mapNote, journalMap(map.value, { chosen, link: journalAddress })]);
});
