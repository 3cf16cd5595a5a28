// The ways in: a file that is chosen or dropped, pasted cells, an example, and the ready workbooks.

import { built } from "./built.js";
import { byId, element } from "./elements.js";
import { showTrouble } from "./status.js";
import { language, say, saying } from "./words.js";

function exampleFile(example) {
  const { name, content } = example[language()];
  return new File([content], name);
}

function tile(id, onclick, ...parts) {
  return element("button", { type: "button", id, onclick }, ...parts);
}

function setUpExamples({ openFile, saveWorkbook }) {
  for (const [name, example] of Object.entries(built.examples)) {
    const open = () => openFile(exampleFile(example), example[language()].settings);
    const words = [saying("strong", `${name}.title`), saying("span", `${name}.about`)];
    byId("examples").append(tile(`example-${name}`, open, ...words));
    if (!example.isWorkbook) continue;
    const save = () => {
      const file = exampleFile(example);
      const settings = { ...example[language()].settings, data: file.name, spare_rows: built.spareRows };
      saveWorkbook([file], settings, say(`${name}.workbook`));
    };
    const about = [saying("strong", `${name}.workbook`), saying("span", `${name}.title`)];
    byId("workbooks").append(tile(`workbook-${name}`, save, ...about));
  }
}

function setUpDropping(openFile) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("is-dragged-over");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("is-dragged-over"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("is-dragged-over");
    const { files } = event.dataTransfer;
    if (files.length === 1) openFile(files[0]);
    else showTrouble("one_file");
  });
}

function setUpPasting(openFile) {
  const openCells = (text) => openFile(new File([text], `${say("pasted")}.txt`));
  byId("open-paste").onclick = () => {
    byId("paste").hidden = false;
    byId("cells").focus();
  };
  byId("paste").onsubmit = (event) => {
    event.preventDefault();
    openCells(byId("cells").value);
  };
  // Cells that are pasted anywhere on the first screen need no further press. Excel adds a picture of them, so the
  // text comes before any file.
  document.addEventListener("paste", (event) => {
    if (document.body.dataset.screen !== "start" || (event.target === byId("cells") && byId("cells").value)) return;
    const [text, file] = [event.clipboardData.getData("text"), event.clipboardData.files[0]];
    const isTable = text.trim().includes("\n");
    if (!isTable && !file) return;
    event.preventDefault();
    if (isTable) openCells(text);
    else openFile(file);
  });
}

export function setUpStart(actions) {
  byId("file").onchange = ({ target }) => {
    if (target.files.length) actions.openFile(target.files[0]);
    // Otherwise the same file could not be chosen again after it was corrected.
    target.value = "";
  };
  setUpDropping(actions.openFile);
  setUpPasting(actions.openFile);
  setUpExamples(actions);
}
