// Puts what Python has written on the screen. Python escapes all of the user's text, as it does in any saved page.

import { byId, element } from "./elements.js";

// On a narrow screen the first rows would push the report out of sight.
const hasRoom = matchMedia("(min-width: 40em)");
const PARTS = ["above", "answer", "below"];
const previews = () => [...byId("above").querySelectorAll(".preview")];

export function clearScreen(parts = PARTS) {
  for (const id of parts) byId(id).replaceChildren();
  byId("work").ariaBusy = false;
}

// What is shown no longer answers the settings, and is greyed until its successor comes.
export function markStale() {
  byId("work").ariaBusy = true;
}

export function showScreen({ above, page, below }) {
  const isFirst = !byId("above").firstChild;
  const [focused, hadQuestion] = [document.activeElement.id, byId("question") !== null];
  const unfolded = [...byId("work").querySelectorAll("details[id][open]")].map((each) => each.id);
  const scrolled = previews().map((each) => each.scrollLeft);
  byId("above").innerHTML = above;
  byId("below").innerHTML = below;
  showPage(page);
  byId("work").ariaBusy = false;

  const isFirstAnswer = isFirst || hadQuestion;
  for (const id of unfolded) byId(id)?.setAttribute("open", "");
  if (isFirstAnswer && !byId("question")) byId("data-card").open = hasRoom.matches;
  for (const [index, table] of previews().entries()) table.scrollLeft = scrolled[index] ?? 0;
  bringIntoView(isFirst ? ".is-used" : ".is-bad");
  byId("data-card").querySelector("summary").onclick = () => requestAnimationFrame(() => bringIntoView(".is-used"));
  const isInQuestion = hadQuestion && /^(answer-|question)/.test(focused);
  const next = byId("question") && (!hadQuestion || isInQuestion) ? byId("question") : byId(focused);
  if (next?.checkVisibility()) next.focus({ preventScroll: next.id !== "question" });
  else byId("bar")?.querySelector("[aria-current=true]").focus({ preventScroll: true });
  // The answer to a view's own controls is below them, and would often be out of sight.
  if (page && next?.closest("#tools")) byId("bar").scrollIntoView();
}

// In a wide table, the bad cell or else the first cell of this kind may be out of sight.
function bringIntoView(kind) {
  for (const table of previews()) {
    const cell = table.querySelector(".is-bad") ?? table.querySelector(kind);
    if (cell) table.scrollLeft = cell.offsetLeft + cell.offsetWidth - table.clientWidth;
  }
}

// The answer is the very page that can be downloaded. The security policy knows its scripts by their hashes.
function showPage(page) {
  byId("answer").replaceChildren();
  if (!page) return;
  const { body } = new DOMParser().parseFromString(page, "text/html");
  for (const part of [...body.children]) {
    // A script that was parsed in another document would never run.
    const isScript = part.type === "module";
    byId("answer").append(isScript ? element("script", { type: "module", text: part.text }) : part);
  }
  const keep = byId("keep-threshold");
  if (keep) byId("threshold")?.form.querySelector("p").before(keep);
}
