// Taking the user's files in, and giving files back.

import { built } from "./built.js";
import { element } from "./elements.js";

// Its message is the key of the words that tell the user why.
export class Refusal extends Error {}

const MILLISECONDS_TO_START_SAVING = 60000;

// A copy in memory, as the browser could not read the file again once the user has changed it.
export async function taken(file) {
  if (file.size > built.largestFile) throw new Refusal("too_large");
  const content = await file.arrayBuffer().catch(() => {
    throw new Refusal("unreadable");
  });
  if (new TextDecoder().decode(content.slice(0, 4)) === "PAR1") throw new Refusal("parquet");
  return new File([content], file.name, { lastModified: file.lastModified });
}

// The list with one more file, and that file's name in it. Two files from different folders may share a name.
export function withFile(files, file) {
  const namesake = files.find((other) => other.name === file.name);
  if (!namesake) return [[...files, file], file.name];
  if (namesake.size === file.size && namesake.lastModified === file.lastModified) return [files, file.name];
  const name = file.name.replace(/(\.[^.]*)?$/, " (2)$1");
  return withFile(files, new File([file], name, { lastModified: file.lastModified }));
}

export function save(content, name, type) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), MILLISECONDS_TO_START_SAVING);
}
