// Turns the use of a control that Python has written into the change that it carries.

import { byId } from "./elements.js";

// The change that gives the report the slider's threshold, if the slider has been moved.
function movedThreshold() {
  const keep = document.querySelector(".is-moved #keep-threshold");
  // With a decimal comma, 1,234 would be refused as ambiguous.
  return keep && { ...JSON.parse(keep.dataset.change), threshold: byId("threshold").value.replace(",", ".") };
}

export function setUpControls({ change, addFile, download }) {
  const work = byId("work");

  work.addEventListener("click", async ({ target }) => {
    const button = target.closest("button");
    if (!button?.matches("[data-save], [data-change]")) return;
    // The threshold on the screen goes with the user to another tab, and into what they download.
    const moved = button.matches("#bar *, #keep-threshold") ? movedThreshold() : null;
    const { save, change: own = "{}" } = button.dataset;
    const isShown = save && !moved ? true : await change({ ...moved, ...JSON.parse(own) });
    if (save && isShown) download(save);
  });

  byId("above").addEventListener("change", ({ target }) => {
    if (target.matches("select")) change(JSON.parse(target.value));
    if (target.files?.length) addFile(target.name, target.files[0], JSON.parse(target.dataset.change));
  });

  byId("above").addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = [...new FormData(event.target)].map(([name, text]) => [name, text.trim() || null]);
    change(Object.fromEntries(typed));
  });
}
