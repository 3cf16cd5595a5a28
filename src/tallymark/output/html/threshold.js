// Brings the page to the chosen threshold. It knows no metric: the expressions come with the page, from the catalogue.
// In the page this follows numbers.js, in the same module.

const live = JSON.parse(document.getElementById("live").textContent);
const box = document.getElementById("threshold");
const slider = document.getElementById("threshold-slider");
const nearest = document.getElementById("nearest");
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
  const nearer = (best, each) => (Math.abs(each - asked) < Math.abs(best - asked) ? each : best);
  const threshold = live.holdsAll ? asked : thresholds.reduce(nearer);
  // The direction is -1 where it is low scores that are flagged.
  const oriented = (score) => inScorePrecision(score) * live.direction;
  const place = thresholds.filter((each) => oriented(each) >= oriented(threshold)).length;
  const [TP, FP] = [live.tp[place], live.fp[place]];
  return { threshold, TP, FP, FN: live.totals[0] - TP, TN: live.totals[1] - FP };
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
    return shifts.every((shift) => Math.abs(shift) < 1e6) ? `translate(${shifts.join(" ")})` : "scale(0)";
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

function moveTo(asked) {
  const variables = asked === null ? null : variablesAt(asked);
  const threshold = variables ? variables.threshold : live.start;
  const values = threshold === live.start ? null : evaluate(variables);
  for (const update of updates) update(values);
  for (const equation of document.querySelectorAll(".equation.live")) settleSigns(equation);
  document.querySelector("main").classList.toggle("is-moved", values !== null);
  nearest.hidden = asked === null || threshold === asked;
  nearest.lastChild.textContent = formatted(threshold, "exact");
  if (threshold !== null) slider.value = threshold;
  return threshold;
}

const typed = () => (Number.isFinite(box.valueAsNumber) ? box.valueAsNumber : null);
const choose = (asked) => {
  box.value = moveTo(asked) ?? "";
};

slider.addEventListener("input", () => choose(slider.valueAsNumber));
box.addEventListener("input", () => typed() === null || moveTo(typed()));
// Once typing ends, the box holds the threshold that is really shown.
box.addEventListener("change", () => choose(typed()));
// A number box drops a decimal comma, unless the browser's own language has one.
box.addEventListener("beforeinput", (event) => {
  if (!event.data?.includes(",")) return;
  event.preventDefault();
  document.execCommand("insertText", false, event.data.replace(",", "."));
});
box.form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("[data-threshold]")) {
  button.addEventListener("click", () => choose(button.dataset.threshold ? Number(button.dataset.threshold) : null));
}
