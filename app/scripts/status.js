// Tells the user what is going on: progress, and trouble that is not a question about their data.

import { byId, element } from "./elements.js";
import { say, saying } from "./words.js";

export function showProgress(python) {
  const isStarting = python.progress < 1;
  if (python.failure) showTrouble("cannot_start", { details: python.failure });
  byId("status").hidden = python.failure !== null || !(isStarting || python.isBusy);
  byId("status").classList.toggle("is-awaited", python.isBusy);
  byId("cancel").hidden = !python.isBusy;
  byId("doing").replaceChildren(saying("span", isStarting ? "starting" : "working"));
  // Without a value, the bar only shows that work is going on.
  if (isStarting) byId("progress").value = python.progress;
  else byId("progress").removeAttribute("value");
}

// `reason` is the key of the words or, where Python has already worded it, an object with the `text`.
export function showTrouble(reason, { details, retry } = {}) {
  const parts = [reason.text ? element("p", {}, reason.text) : saying("p", reason)];
  if (retry) parts.push(saying("button", "try_again", { id: "try-again", onclick: retry }));
  if (details) parts.push(element("details", {}, saying("summary", "details"), element("pre", {}, details)));
  byId("trouble").replaceChildren(...parts);
  byId("trouble").hidden = false;
  byId("trouble").scrollIntoView({ block: "nearest" });
}

export function clearTrouble() {
  byId("trouble").hidden = true;
}

export function announce(key) {
  byId("announcement").textContent = key ? say(key) : "";
}
