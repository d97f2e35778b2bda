// The page on which a manuscript is entered once, and gets every answer.

import { counted, element, fill } from "/shared/elements.js";
import { articlesView } from "./articles.js";
import { journalFilters } from "./filters.js";
import { fitView, journalsView } from "./finder.js";
import { keywordsView } from "./keywords.js";
import { caution, fault, find, note, onFiles, staleness } from "./parts.js";
import { ask, followRun, upload } from "./server.js";
import { keep, keptFields, recall } from "./tab.js";

const form = find("form");
const filters = journalFilters({ onChange: showStaleness, onRemove: () => answered && check() });
const fields = keptFields("manuscript", form, { except: filters.root, onChange: showStaleness });
const asked = () => ({ ...fields.read(), filters: filters.read() });

// `question` gives the route and its body, or else what the user must add. `view` gives the
// tab's gist and its panel.
const TABS = {
  journals: {
    name: "Journals",
    question: ({ title, abstract, references }) => ["/api/recommend", { title, abstract, references, ...filters.question() }],
    view: (answer) => journalsView(answer, current.map?.value, checkFit),
  },
  fit: {
    name: "Fit",
    question: ({ title, abstract, journal }) =>
      journal.trim() ? ["/api/scope", { title, abstract, journal, top: 3, ...filters.question() }] : "Name a journal",
    view: fitView,
  },
  keywords: {
    name: "Keywords",
    question: ({ title, abstract, keywords, journal }) =>
      abstract.trim() ? ["/api/keywords", { title, abstract, keywords, journal }] : "Add the abstract",
    view: (audit) => keywordsView(audit, {
      add: (keyword) => editKeywords((list) => (list.includes(keyword) ? list : [...list, keyword])),
      replace: (old, keyword) => editKeywords((list) => list.map((each) => (each === old ? keyword : each))),
    }),
  },
  articles: {
    name: "Articles",
    question: ({ title, abstract }) => ["/api/similar", { title, abstract }],
    view: articlesView,
  },
};

let answered = recall("answers"); // the run, what was asked, and each tab's answer
let openTab = location.hash.slice(1) in TABS ? location.hash.slice(1) : recall("open tab") ?? "journals";
let current = {};
let questions = 0;

const lookAtRun = followRun((loaded) => {
  current = loaded;
  const { value: catalogue, error } = loaded.catalogue;
  filters.offer(catalogue);
  fill(find("#forecast"), catalogue?.forecast);
  const source = catalogue && `It knows ${counted(catalogue.journals.length, "journal")}, from run ${catalogue.run}.`;
  const basis = catalogue ? [catalogue.forecast_basis, source] : ["No journals can be suggested.", error];
  fill(find("#basis"), [...basis, ...loaded.caveats].filter(Boolean).join(" "));
  show();
});

// Gives whether there are new answers.
async function check() {
  const now = asked();
  const isEmpty = !now.title.trim() && !now.abstract.trim();
  if (isEmpty) form.elements.title.focus();
  const problem = isEmpty ? "Give a title or an abstract." : filters.firstFault();
  fill(find("#fault"), problem && fault(problem));
  if (problem) return false;
  const number = ++questions;
  find("#results").ariaBusy = true;
  const { run } = await lookAtRun();
  const answers = await Promise.all(Object.entries(TABS).map(async ([id, tab]) => {
    const question = tab.question(now);
    return [id, Array.isArray(question) ? await ask(...question) : { missing: question }];
  }));
  if (number !== questions) return false; // a later question has overtaken this one
  const isFirst = !answered;
  answered = { run, asked: now, tabs: Object.fromEntries(answers) };
  keep("answers", answered);
  if (isFirst && current.catalogue.error && answered.tabs.keywords.value) openTab = "keywords";
  show();
  return true;
}

async function checkFit(journal) {
  fields.write({ journal });
  if (await check()) select("fit");
}

// Edits the field as it is now, which may differ from what was checked.
async function editKeywords(edit) {
  const buttons = () => [...document.querySelectorAll("#panel button")];
  const place = buttons().indexOf(document.activeElement);
  const { keywords } = fields.read();
  const { value: list, error } = await ask("/api/split-keywords", { keywords });
  if (error) return fill(find("#stale"), fault(error));
  if (keywords !== fields.read().keywords) return editKeywords(edit); // another edit came first
  fields.write({ keywords: edit(list).join("; ") });
  if ((await check()) && document.activeElement === document.body) (buttons()[place] ?? find("#panel")).focus({ preventScroll: true });
}

function select(id) {
  openTab = id;
  show();
  find(`#tab-${id}`).focus();
}

function viewOf(id) {
  const { value, error, missing = "Check again" } = answered.tabs[id] ?? {};
  if (value) return TABS[id].view(value);
  return error ? { gist: "No answer", panel: fault(error) } : { gist: missing, panel: note(`${missing} in the form to get this answer.`) };
}

function show() {
  find("#results").ariaBusy = false;
  find(".waiting").hidden = Boolean(answered);
  showStaleness();
  if (!answered) return fill(find("#answers"));
  keep("open tab", openTab);
  const ids = Object.keys(TABS);
  const views = Object.fromEntries(ids.map((id) => [id, viewOf(id)]));
  const tab = (id) => element(
    "button",
    { id: `tab-${id}`, role: "tab", "aria-selected": String(id === openTab), "aria-controls": "panel", tabindex: id === openTab ? 0 : -1, onclick: () => select(id) },
    element("strong", {}, TABS[id].name), " ", element("span", {}, views[id].gist),
  );
  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) select(ids.at((ids.indexOf(openTab) + step) % ids.length));
  };
  fill(
    find("#answers"),
    element("div", { role: "tablist", onkeydown }, ids.map(tab)),
    element("div", { id: "panel", role: "tabpanel", "aria-labelledby": `tab-${openTab}`, tabindex: -1 }, views[openTab].panel),
  );
}

function showStaleness() {
  const isAsking = find("#results").ariaBusy === "true";
  fill(find("#stale"), !isAsking && staleness(answered, { run: current.run, asked: asked() }));
}

function showRead(read = recall("read")) {
  keep("read", read);
  fill(find("#read"), read && [note(read.summary), read.notes.map((text) => caution(text))]);
}

async function readFiles(files) {
  const names = files.map((file) => file.name).join(", ");
  fill(find("#read"), note(`Reading ${names}…`));
  const { value: read, error } = await upload("/api/read", files);
  if (error) return fill(find("#read"), fault(error));
  const { title, abstract, keywords, references, journal, notes } = read;
  fields.write({ title: title ?? "", abstract: abstract ?? "", keywords: keywords.join("; "), references: references.join("\n\n"), ...(journal && { journal }) });
  const parts = [title && "the title", abstract && "the abstract", counted(keywords.length, "keyword"), counted(references.length, "reference")];
  showRead({ summary: `Read from ${names}: ${parts.filter(Boolean).join(", ")}. Correct below whatever is wrong.`, notes });
  await check();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!(await check())) return;
  find(`#tab-${openTab}`).focus({ preventScroll: true });
  const { top } = find("#results").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) find("#results").scrollIntoView();
});
find("#clear").addEventListener("click", () => {
  [answered, openTab] = [null, "journals"];
  questions++;
  keep("answers", null);
  fields.write(fields.empty);
  fill(find("#fault"));
  showRead(null);
  show();
});
history.replaceState(null, "", "/");
onFiles(readFiles);
showRead();
show();
