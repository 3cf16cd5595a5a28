// Turns the use of a control that Python has written into the change that it carries.

import { byId } from "./elements.js";

export function setUpControls({ change, addFile, download }) {
  const work = byId("work");

  work.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.dataset.save) download(button.dataset.save);
    if (!button?.dataset.change) return;
    // With a decimal comma, 1,234 would be refused as ambiguous.
    const moved = button.id === "keep-threshold" ? { threshold: byId("threshold").value.replace(",", ".") } : {};
    change({ ...JSON.parse(button.dataset.change), ...moved });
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
