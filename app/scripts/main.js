// Holds the user's files and settings, and asks Python for the screen whenever they change.

import { setUpControls } from "./controls.js";
import { byId } from "./elements.js";
import { Refusal, save, taken, withFile } from "./files.js";
import { drawMatrix, setUpMatrix } from "./matrix.js";
import { Cancelled, Python } from "./python.js";
import { clearScreen, markStale, showScreen } from "./screen.js";
import { setUpStart } from "./start.js";
import { announce, clearTrouble, showProgress, showTrouble } from "./status.js";
import { language, setUpLanguages } from "./words.js";

const WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
// Work that has gone on for this long is likely to take longer to finish than Python takes to start again.
const SECONDS_WORTH_CANCELLING = 3;
const platform = navigator.userAgent.includes("Windows") ? "win32" : "linux";

const python = new Python(() => showProgress(python));
let files = [];
let settings = null;
let page = null;
// Every change takes the next number, and an answer is shown only if its number is still the latest.
let turn = 0;

// Gives whether its answer came to the screen.
async function refresh() {
  const own = ++turn;
  page = null;
  clearTrouble();
  markStale();
  announce(null);
  try {
    const screen = JSON.parse(await python.ask("screen", { settings, lang: language(), platform }, files));
    if (own !== turn) return false;
    page = screen.page;
    showScreen(screen);
    announce("done");
    return true;
  } catch (error) {
    if (own !== turn) return false;
    // The controls go too, as they show the settings from before the change.
    clearScreen();
    report(error, refresh);
    return false;
  }
}

function report(error, retry) {
  if (error instanceof Refusal) showTrouble(error.message);
  else if (!(error instanceof Cancelled)) showTrouble("failed", { details: error.message, retry });
  else if (retry && !python.failure) showTrouble("cancelled", { retry });
}

// Nothing of the old data stays on the screen, not even while the new is being read.
function leave(screen) {
  turn++;
  [files, settings, page] = [[], null, null];
  if (python.secondsAtWork > SECONDS_WORTH_CANCELLING) python.cancel();
  clearScreen();
  clearTrouble();
  document.body.dataset.screen = screen;
  byId("matrix").hidden = screen !== "matrix";
  scrollTo(0, 0);
}

function open(newFiles, newSettings) {
  leave(Array.isArray(newSettings.matrix) ? "matrix" : "work");
  [files, settings] = [newFiles, newSettings];
  refresh();
}

async function openFile(file, exampleSettings = {}) {
  leave("start");
  const own = turn;
  try {
    const copy = await taken(file);
    if (own === turn) open([copy], { ...exampleSettings, data: copy.name });
  } catch (error) {
    if (own === turn) report(error);
  }
}

// In a change, null takes a setting away.
function change(values) {
  settings = Object.fromEntries(Object.entries({ ...settings, ...values }).filter(([, value]) => value !== null));
  const needed = files.filter((file) => Object.values(settings).includes(file.name));
  if (needed.length < files.length) files = needed;
  return refresh();
}

async function addFile(setting, file, values) {
  const own = turn;
  try {
    const copy = await taken(file);
    if (own !== turn) return;
    const [withIt, name] = withFile(files, copy);
    files = withIt;
    change({ ...values, [setting]: name });
  } catch (error) {
    report(error);
  }
}

async function saveWorkbook(ownFiles, ownSettings, name) {
  clearTrouble();
  try {
    const answer = await python.ask("workbook", { settings: ownSettings, lang: language() }, ownFiles);
    if (typeof answer === "string") showTrouble({ text: answer });
    else save(answer, `${name}.xlsx`, WORKBOOK);
  } catch (error) {
    report(error);
  }
}

function download(kind) {
  const source = (settings.data ?? "").replace(/\.[^.]*$/, "");
  const view = byId("bar")?.querySelector("[aria-current=true]").textContent;
  if (!view) return;
  const name = (subject) => [source, subject].filter(Boolean).join(" - ");
  if (kind === "workbook") saveWorkbook(files, settings, name(byId("view-report").textContent));
  else if (kind === "answer") saveWorkbook(files, { ...settings, saves_view: true }, name(view));
  else if (page) save(page, `${name(view)}.html`, "text/html");
}

setUpLanguages(() => {
  drawMatrix();
  if (settings) refresh();
});
setUpStart({ openFile, saveWorkbook });
// A report must not stay beside a matrix that it is no longer about.
setUpMatrix(open, () => settings && leave("matrix"));
setUpControls({ change, addFile, download });
byId("cancel").onclick = () => python.cancel();
byId("start-again").onclick = () => {
  leave("start");
  byId("file").focus();
};
byId("open-matrix").onclick = () => {
  leave("matrix");
  byId("cell-0-0").focus();
};
python.start();
