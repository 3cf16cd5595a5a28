// Puts what Python has written on the screen. Python escapes all of the user's text, as it does in any saved page.

import { byId, element } from "./elements.js";

// On a narrow screen the first rows would push the report out of sight.
const hasRoom = matchMedia("(min-width: 40em)");
const PARTS = ["above", "answer", "below"];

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
  const scrolled = [...byId("above").querySelectorAll(".preview")].map((each) => each.scrollLeft);
  byId("above").innerHTML = above;
  byId("below").innerHTML = below;
  showPage(page);
  byId("work").ariaBusy = false;

  const isFirstAnswer = isFirst || hadQuestion;
  for (const id of unfolded) byId(id)?.setAttribute("open", "");
  if (isFirstAnswer && !byId("question")) byId("data-card").open = hasRoom.matches;
  for (const [index, table] of byId("above").querySelectorAll(".preview").entries()) {
    const marked = table.querySelector(".is-bad") ?? (isFirst ? table.querySelector(".is-used") : null);
    table.scrollLeft = marked ? marked.offsetLeft + marked.offsetWidth - table.clientWidth : (scrolled[index] ?? 0);
  }
  const isInQuestion = hadQuestion && /^(answer-|question)/.test(focused);
  const next = byId("question") && (!hadQuestion || isInQuestion) ? byId("question") : byId(focused);
  if (next?.checkVisibility()) next.focus({ preventScroll: next.id !== "question" });
  else byId("bar")?.querySelector("[aria-current=true]").focus({ preventScroll: true });
  // The answer to a view's own controls is below them, and would often be out of sight.
  if (page && next?.closest("#tools")) byId("bar").scrollIntoView();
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
