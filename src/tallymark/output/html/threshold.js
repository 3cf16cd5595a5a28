// Brings the page to the chosen threshold. It knows no metric: the expressions come with the page, from the catalogue.
// In the page this follows numbers.js, in the same module.

const live = JSON.parse(document.getElementById("live").textContent);
const box = document.getElementById("threshold");
const slider = document.getElementById("threshold-slider");
const nearest = document.getElementById("nearest");
const unreadable = document.getElementById("unreadable");
const thresholds = live.thresholds.map(Number);
const inScorePrecision = live.isFloat32 ? Math.fround : Number;

const OPERATIONS = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  negative: (value) => -value,
  abs: Math.abs,
  square: (value) => value * value,
  sqrt: Math.sqrt,
  ln: Math.log,
  ifZero: (test, then, otherwise) => (test === 0 ? then : otherwise),
};

// The running totals of some gains, from 0. A negative gain stands for so many zeros.
function runningTotals(gains) {
  const totals = [0];
  for (const gain of gains.flatMap((each) => (each < 0 ? Array(-each).fill(0) : each)))
    totals.push(totals.at(-1) + gain);
  return totals;
}

// For all the rows and then for each segment: the positives and the negatives that are flagged at each threshold.
const flagged = live.gains.map((sides) => sides.map(runningTotals));

function nearestOf(numbers, asked) {
  return numbers.reduce((best, each) => (Math.abs(each - asked) < Math.abs(best - asked) ? each : best));
}

function evaluate(variables) {
  const values = [];
  for (const [kind, ...parts] of live.nodes) {
    if (kind === "variable") values.push(variables[parts[0]]);
    else if (kind === "constant") values.push(parts[0]);
    else values.push(OPERATIONS[kind](...parts.map((place) => values[place])));
  }
  return values;
}

// The threshold that the page can answer for, and the outcomes there.
function variablesAt(asked) {
  const threshold = live.holdsAll ? asked : nearestOf(thresholds, asked);
  // The direction is -1 where it is low scores that are flagged.
  const oriented = (score) => inScorePrecision(score) * live.direction;
  const place = thresholds.filter((each) => oriented(each) >= oriented(threshold)).length;
  const variables = { threshold };
  for (const [group, [tp, fp]] of flagged.entries()) {
    const outcomes = { TP: tp[place], FP: fp[place], FN: tp.at(-1) - tp[place], TN: fp.at(-1) - fp[place] };
    for (const [name, amount] of Object.entries(outcomes)) variables[name + (group || "")] = amount;
  }
  // Where a price is a column, the page has its running sums: of the prices if flagged, and of those if not.
  if (live.prices) {
    const [[tp, fp], [fn, tn]] = live.prices;
    const [upTo, rest] = [(sums) => sums[place] ?? 0, (sums) => (sums.at(-1) ?? 0) - (sums[place] ?? 0)];
    Object.assign(variables, { sumTP: upTo(tp), sumFP: upTo(fp), sumFN: rest(fn), sumTN: rest(tn) });
  }
  return variables;
}

function worded(pieces, values) {
  const word = ([place, format, otherwise]) => {
    if (!otherwise) return formatted(values[place], format);
    return worded(Number.isFinite(values[place]) ? format : otherwise, values);
  };
  return pieces.map((piece) => (typeof piece === "string" ? piece : word(piece))).join("");
}

// Each binding shows the given values, or with none what the page was written with.
function bindings(selector, read, write, work) {
  return [...document.querySelectorAll(selector)].map((element) => {
    const original = read(element);
    return (values) => write(element, values ? work(element.dataset, values) : original);
  });
}

function attribute(selector, name, work) {
  const write = (element, text) => element.setAttribute(name, text);
  return bindings(selector, (element) => element.getAttribute(name), write, work);
}

const updates = [
  ...bindings(
    "[data-text]",
    (element) => element.textContent,
    (element, text) => element.replaceChildren(text),
    (data, values) => worded(JSON.parse(data.text), values),
  ),
  ...attribute("[data-node]", "data-value", (data, values) =>
    Number.isFinite(values[data.node]) ? values[data.node] : "",
  ),
  ...attribute("[data-shade]", "style", (data, values) => `--share:${values[data.shade].toFixed(3)}`),
  ...attribute("[data-place]", "transform", (data, values) => {
    const shifts = data.place.split(" ").map((place) => values[place]);
    const [left, right] = data.span.split(" ").map(Number);
    const isOnChart = shifts.every(Number.isFinite) && shifts[0] > left - 1e-6 && shifts[0] < right + 1e-6;
    return isOnChart ? `translate(${shifts.join(" ")})` : "scale(0)";
  }),
];

// The mark of rounding moves from a number to the signs on both sides of it.
function settleSigns(equation) {
  let wasRounded = false;
  for (const side of equation.children) {
    const rounded = [...side.querySelectorAll("mn")].filter((number) => number.textContent.startsWith("≈"));
    for (const number of rounded) number.textContent = number.textContent.slice(1);
    if (side !== equation.firstElementChild) side.firstChild.textContent = wasRounded || rounded.length ? "≈" : "=";
    wasRounded = rounded.length > 0;
  }
}

let shown = live.start;

function moveTo(asked) {
  const variables = asked === null ? null : variablesAt(asked);
  shown = variables ? variables.threshold : live.start;
  const values = shown === live.start ? null : evaluate(variables);
  for (const update of updates) update(values);
  for (const equation of document.querySelectorAll(".equation.live")) settleSigns(equation);
  document.querySelector(".tallymark").classList.toggle("is-moved", values !== null);
  nearest.hidden = asked === null || shown === asked;
  nearest.lastChild.textContent = formatted(shown, "exact");
  unreadable.hidden = true;
  placeSlider();
}

// The slider's value is the index of a stop, as the stops are not evenly spaced.
function placeSlider() {
  slider.value = shown === null ? slider.max / 2 : live.stops.indexOf(nearestOf(live.stops, shown));
  slider.ariaValueText = formatted(shown, "exact");
}

// The box has room for every stop, so that the slider beside it keeps its length while it is dragged.
const longestStop = Math.max(...live.stops.map((stop) => asTyped(stop).length));

function fitBox() {
  box.style.setProperty("--characters", Math.max(box.value.length, longestStop));
}

function fillBox() {
  box.value = shown === null ? "" : asTyped(shown);
  fitBox();
}

function choose(asked) {
  moveTo(asked);
  fillBox();
}

// To the next stop above the threshold, or below it.
function step(isUp) {
  if (shown === null) return choose(live.stops[slider.valueAsNumber]);
  const next = isUp ? live.stops.find((stop) => stop > shown) : live.stops.findLast((stop) => stop < shown);
  choose(next ?? shown);
}

slider.addEventListener("input", () => choose(live.stops[slider.valueAsNumber]));
box.addEventListener("input", () => {
  fitBox();
  if (Number.isFinite(typedNumber(box.value))) moveTo(typedNumber(box.value));
});
// Once typing ends, the box holds the threshold that is really shown.
box.addEventListener("change", () => {
  const [isEmpty, asked] = [box.value.trim() === "", typedNumber(box.value)];
  choose(isEmpty ? null : Number.isFinite(asked) ? asked : shown);
  unreadable.hidden = isEmpty || Number.isFinite(asked);
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
  event.preventDefault();
  step(event.key === "ArrowUp");
});
box.form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("[data-threshold]")) {
  button.addEventListener("click", () => choose(button.dataset.threshold ? Number(button.dataset.threshold) : null));
}
placeSlider();
fillBox();
