// Numbers as text/numbers.py writes them: rounded last, half up, and marked with ≈ where that changed them.

const lang = document.documentElement.lang;
const TRUSTED_DIGITS = 14;
const plurals = new Intl.PluralRules(lang, { maximumFractionDigits: 0 });

function trusted(value) {
  return Number.isSafeInteger(value) ? value : Number(value.toPrecision(TRUSTED_DIGITS));
}

function exponentOf(number) {
  return Number(number.toExponential().split("e")[1]);
}

// By shifting the decimal text, as multiplying by a power of ten could move a half.
function toPlaces(number, places) {
  const [digits, exponent] = Math.abs(number).toExponential().split("e");
  const whole = Math.round(Number(`${digits}e${Number(exponent) + places}`));
  return Math.sign(number) * Number(`${whole}e${-places}`) || 0;
}

function isPlain(number) {
  return exponentOf(number) >= -5 && exponentOf(number) < 16;
}

function spell(number, places, useGrouping = true) {
  const digits = { minimumFractionDigits: places, maximumFractionDigits: 20, useGrouping };
  const text = isPlain(number) ? (number || 0).toLocaleString("en-US", digits) : number.toExponential();
  return lang === "ru" ? text.replaceAll(",", "\u00a0").replace(".", ",") : text;
}

function show(number, places, useGrouping) {
  const rounded = toPlaces(number, places);
  const shown = Math.min(Math.max(places, 0), 20);
  return rounded === number ? spell(number, 0, useGrouping) : `≈${spell(rounded, shown, useGrouping)}`;
}

function toDigits(value, digits, useGrouping) {
  const number = trusted(value);
  const places = digits - 1 - exponentOf(number);
  if (Number.isSafeInteger(number)) return spell(number, 0, useGrouping);
  return show(number, isPlain(number) ? Math.max(places, 0) : places, useGrouping);
}

function onScale(value, top) {
  const number = trusted(value * top);
  if (Math.abs(number) >= 1000) return toDigits(number, 4);
  // A near miss must not look like a perfect or an empty result.
  const misleads = (rounded) => rounded !== number && [0, top].includes(Math.abs(rounded));
  let places = top === 1 ? 3 : 1;
  while (places < 9 && misleads(toPlaces(number, places))) places += 1;
  return show(number, places);
}

function plural(value, forms) {
  const shown = toDigits(value, 4);
  let form = value === 1 ? 0 : 1;
  if (lang === "ru" && shown.includes(",")) form = forms.length > 3 ? 3 : Number(forms[1] !== forms[2]);
  else if (lang === "ru") form = ["one", "few", "many"].indexOf(plurals.select(value));
  return forms[form].replaceAll("#", shown);
}

const FORMATS = {
  "": (value) => toDigits(value, 4),
  amount: (value) => toDigits(value, 4),
  decimal: (value) => onScale(value, 1),
  percent: (value) => `${onScale(value, 100)}%`,
  exact: (value) => spell(value, 0),
  interim: (value) => toDigits(value, 6, false),
};

// Every digit, and no marks between thousands.
export function asTyped(value) {
  return lang === "ru" ? String(value).replace(".", ",") : String(value);
}

// A decimal point or a decimal comma, in either language. NaN if it is no number.
export function typedNumber(text) {
  const plain = text.replace(/\s/g, "").replace("−", "-").replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : Number.NaN;
}

export function formatted(value, format) {
  if (!Number.isFinite(value)) return "—";
  return format.includes("|") ? plural(value, format.split("|")) : FORMATS[format](value);
}
