// The batch page: a sheet goes in, and comes back with the answers.

import { counted, element, fill } from "/shared/elements.js";
import { journalFilters } from "./filters.js";
import { caution, fault, find, note, onFiles, staleness, table } from "./parts.js";
import { followRun, upload } from "./server.js";
import { keep, keptFields, recall } from "./tab.js";

const ROWS_AT_ONCE = 200;
const NOTES_SHOWN = 5;

const form = find("form");
const filters = journalFilters({ onChange: showForm });
const fields = keptFields("batch", form, { except: filters.root, onChange: showForm });

let answered = recall("batch answers"); // the run, what was asked, and the batch
let files = [];
let current = {};
let questions = 0;

const fileNames = () => (files.length ? files.map((file) => file.name) : answered?.asked.files ?? []);
const asked = () => ({ ...fields.read(), filters: filters.read(), files: fileNames() });

const lookAtRun = followRun((loaded) => {
  current = loaded;
  filters.offer(loaded.catalogue.value);
  showForm();
}, { withMap: false });

function showForm() {
  const { question } = fields.read();
  find("#journal").hidden = question !== "scope";
  filters.root.hidden = question === "keywords" || !current.catalogue?.value;
  fill(find("#chosen"), files.length > 3 ? counted(files.length, "file") : files.map((file) => file.name).join(", "));
  fill(find("#stale"), staleness(answered, { run: current.run, asked: asked() }));
}

function download([name, base64]) {
  const onclick = () => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes]));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const isExcel = name.endsWith(".xlsx");
  return element("button", { type: "button", class: isExcel && "main", onclick }, isExcel ? "Download for Excel" : "Download as CSV");
}

function rowsView({ columns, rows }) {
  const view = element("div");
  const only = element("input", { type: "checkbox", checked: recall("only attention"), onchange: () => list(ROWS_AT_ONCE) });
  function list(most) {
    keep("only attention", only.checked);
    const wanted = rows.map((row, at) => ({ ...row, number: at + 1 })).filter((row) => row.needs_attention || !only.checked);
    // The facts would triple each row's height here, so they are in the download alone.
    const used = columns.map((_, at) => at).filter((at) => !columns[at].startsWith("facts ") && wanted.some((row) => row.cells[at]));
    const cells = wanted.slice(0, most).map((row) => [`${row.number}. ${row.title}`, ...used.map((at) => row.cells[at])]);
    const more = element("button", { type: "button", onclick: () => list(most + ROWS_AT_ONCE) }, `Show more (${counted(wanted.length - most, "row")} left)`);
    fill(view, wanted.length ? table("Answers", ["manuscript", ...used.map((at) => columns[at])], cells) : note("No row needs attention."), wanted.length > most && more);
  }
  list(ROWS_AT_ONCE);
  return [element("label", {}, only, "Only the rows that need attention"), view];
}

function show() {
  showForm();
  if (!answered) return fill(find("#answers"));
  const { batch } = answered;
  const isKept = keep("batch answers", answered);
  if (!isKept) keep("batch answers", { ...answered, batch: { ...batch, files: {} } });
  const downloads = Object.entries(batch.files).map(download);
  const hidden = batch.notes.length - NOTES_SHOWN;
  fill(
    find("#answers"),
    element("h2", { id: "summary", tabindex: -1 }, batch.summary),
    note(`${answered.asked.files.slice(0, 3).join(", ")}, answered from run ${batch.run}.`),
    batch.notes.slice(0, NOTES_SHOWN).map((text) => caution(text)),
    hidden > 0 && element("details", {}, element("summary", {}, counted(hidden, "further note")), batch.notes.slice(NOTES_SHOWN).map((text) => note(text))),
    !isKept && caution("The sheet is too large for this tab to keep. Download it before you leave the page."),
    downloads.length ? element("p", { class: "actions" }, downloads) : note("To download the sheet, choose the file and check it again."),
    rowsView(batch),
  );
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const now = asked();
  const isFiltered = !filters.root.hidden;
  const problem = files.length ? filters.firstFault() : "Choose a file. After a reload, the browser needs it chosen again.";
  fill(find("#fault"), problem ? fault(problem) : element("p", { class: "note", role: "status" }, "Checking…"));
  if (problem) return;
  const number = ++questions;
  const { run } = await lookAtRun();
  const { value: batch, error } = await upload("/api/batch", files, { question: now.question, journal: now.journal, ...(isFiltered && filters.question()) });
  if (number !== questions) return; // a later question has overtaken this one
  fill(find("#fault"), error && fault(error));
  if (error) return;
  answered = { run, asked: now, batch };
  show();
  find("#summary").focus();
});
find("#clear").addEventListener("click", () => {
  [answered, files] = [null, []];
  questions++;
  keep("batch answers", null);
  fields.write(fields.empty);
  fill(find("#fault"));
  show();
});
onFiles((chosen) => {
  files = chosen;
  fill(find("#fault"));
  showForm();
});
show();
