// Runs a Python script in Pyodide, under Node.js: node pyodide.mjs PYODIDE SCRIPT NAME=FOLDER ...
// The script sees each folder as /NAME, and can import from it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [home, script, ...mounts] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(home, "pyodide.mjs")));
const pyodide = await loadPyodide();
for (const mount of mounts) {
  const [, name, folder] = mount.match(/(\w+)=(.*)/s);
  pyodide.mountNodeFS(`/${name}`, folder);
  pyodide.pyimport("sys").path.append(`/${name}`);
}
try {
  pyodide.runPython(readFileSync(script, "utf8"));
} catch (error) {
  // Left to itself, Node.js would print the whole of Pyodide's source with the error.
  console.error(error.message);
  process.exitCode = 1;
}
