// The language, and the words that the page needs before Python has started. They come from messages/app.toml.

import { built } from "./built.js";
import { byId, element } from "./elements.js";

const spoken = navigator.languages.map((name) => name.slice(0, 2)).find((name) => name in built.words);
let current = spoken ?? "en";

export const language = () => current;
export const say = (key) => built.words[current][key];

// An element whose words follow the language.
export function saying(name, key, properties = {}) {
  const made = element(name, properties, say(key));
  made.dataset.say = key;
  return made;
}

function translate() {
  document.documentElement.lang = current;
  for (const each of document.querySelectorAll("[data-say]")) each.textContent = say(each.dataset.say);
  for (const each of document.querySelectorAll("[data-label]")) each.ariaLabel = say(each.dataset.label);
  for (const button of byId("languages").children) button.ariaPressed = button.lang === current;
}

export function setUpLanguages(onChange) {
  translate();
  for (const button of byId("languages").children) {
    button.addEventListener("click", () => {
      current = button.lang;
      translate();
      onChange();
    });
  }
}
