// The grid into which a confusion matrix is typed.

import { byId, element } from "./elements.js";
import { say, saying } from "./words.js";

const [FEWEST_CLASSES, MOST_CLASSES] = [2, 12];

// A name that is empty stands for the usual one, which is shown in its place.
let names = [];
let cells = [];
let open = null;

function usualName(index) {
  return names.length === 2 ? say(index ? "second_class" : "first_class") : `${say("class")} ${index + 1}`;
}

const labels = () => names.map((name, index) => name.trim() || usualName(index));

function resize(size) {
  const indices = [...Array(Math.min(Math.max(size, FEWEST_CLASSES), MOST_CLASSES)).keys()];
  names = indices.map((index) => names[index] ?? "");
  cells = indices.map((row) => indices.map((column) => cells[row]?.[column] ?? ""));
}

function nameBox(index) {
  const box = element("input", { id: `class-${index}`, value: names[index], placeholder: usualName(index) });
  box.ariaLabel = say("class_name");
  box.oninput = () => {
    names[index] = box.value;
    showLabels();
  };
  return box;
}

function countBox(row, column) {
  const properties = { id: `cell-${row}-${column}`, value: cells[row][column], placeholder: "0", inputMode: "numeric" };
  const box = element("input", { ...properties, autocomplete: "off" });
  box.oninput = () => {
    cells[row][column] = box.value;
  };
  box.onpaste = (event) => paste(event, row, column);
  return box;
}

// Several cells from a spreadsheet fill the grid from this one, and make it grow if they need to.
function paste(event, top, left) {
  const lines = event.clipboardData.getData("text").replace(/[\r\n]+$/, "");
  // Python knows what names, captions and totals may stand around a matrix.
  if (/\p{L}/u.test(lines) && lines.includes("\n")) {
    event.preventDefault();
    const file = new File([lines], `${say("pasted")}.txt`);
    open([file], { matrix: file.name });
    return;
  }
  const rows = lines.split(/\r?\n/).map((line) => line.split("\t"));
  const size = Math.max(names.length, top + rows.length, left + rows[0].length);
  // A part of a matrix would pass for the whole. Left in one cell, the text is refused as no number.
  if (rows.flat().length === 1 || size > MOST_CLASSES) return;
  event.preventDefault();
  resize(size);
  for (const [row, values] of rows.entries()) cells[top + row].splice(left, values.length, ...values);
  drawMatrix();
  byId(`cell-${top}-${left}`).focus();
}

function showLabels() {
  for (const [row, truth] of labels().entries()) {
    byId(`column-${row}`).textContent = truth;
    for (const [column, predicted] of labels().entries()) {
      byId(`cell-${row}-${column}`).ariaLabel = `${say("truth")}: ${truth}. ${say("predicted")}: ${predicted}`;
    }
  }
}

export function drawMatrix() {
  const row = (...parts) => element("tr", {}, ...parts);
  const head = (properties, ...parts) => element("th", properties, ...parts);
  byId("grid").replaceChildren(
    row(element("td"), saying("th", "predicted", { colSpan: names.length })),
    row(saying("th", "truth"), ...names.map((_, index) => head({ id: `column-${index}`, scope: "col" }))),
    ...names.map((_, index) =>
      row(head({ scope: "row" }, nameBox(index)), ...names.map((_, at) => element("td", {}, countBox(index, at)))),
    ),
  );
  showLabels();
  byId("add-class").disabled = names.length === MOST_CLASSES;
  byId("remove-class").hidden = names.length === FEWEST_CLASSES;
}

export function setUpMatrix(onOpen, onEdit) {
  open = onOpen;
  const growBy = (classes) => {
    resize(names.length + classes);
    drawMatrix();
  };
  growBy(0);
  byId("add-class").onclick = () => growBy(1);
  byId("remove-class").onclick = () => growBy(-1);
  for (const kind of ["input", "paste"]) byId("grid").addEventListener(kind, onEdit, { capture: true });
  for (const id of ["add-class", "remove-class"]) byId(id).addEventListener("click", onEdit);
  byId("matrix").onsubmit = (event) => {
    event.preventDefault();
    open([], { matrix: structuredClone(cells), labels: labels() });
  };
}
