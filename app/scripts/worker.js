// The worker: it starts Python, and passes the page's requests to tallymark.app.

// Pyodide asks for its parts by address. Nothing is at this one: `fetch` is replaced by a look into the archive.
const PARTS = "file:///pyodide/";
const FOLDER = "/home/pyodide/files";

async function unpacked(archive) {
  const { sizes, content } = JSON.parse(archive);
  const text = atob(content);
  const compressed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) compressed[index] = text.charCodeAt(index);
  const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const files = new Map();
  let start = 0;
  for (const [name, size] of sizes) {
    files.set(name, bytes.subarray(start, start + size));
    start += size;
  }
  return files;
}

async function start(archives) {
  const parts = await unpacked(archives.python);
  postMessage({ progress: 0.2 });
  const load = (name) => import(URL.createObjectURL(new Blob([parts.get(name)], { type: "text/javascript" })));
  const headers = { "Content-Type": "application/wasm" };
  self.fetch = async (address) => new Response(parts.get(String(address).slice(PARTS.length)), { headers });
  const [{ loadPyodide }, core] = await Promise.all([load("pyodide.mjs"), load("pyodide.asm.mjs")]);
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ indexURL: PARTS, createPyodideModule: core.default, lockFileContents: archives.lock }),
    unpacked(archives.packages),
  ]);
  postMessage({ progress: 0.55 });
  const site = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const [name, content] of packages) {
    pyodide.FS.mkdirTree(`${site}/${name.slice(0, name.lastIndexOf("/"))}`);
    pyodide.FS.writeFile(`${site}/${name}`, content, { canOwn: true });
  }
  pyodide.FS.mkdirTree(FOLDER);
  pyodide.FS.chdir(FOLDER);
  // The user's files go into the current folder, and none of them must ever be imported. Nothing that is loaded
  // now will become garbage, so the collector is spared the search through it.
  pyodide.runPython("import gc, sys; sys.path.remove(''); gc.disable(); import numpy");
  postMessage({ progress: 0.75 });
  const { Session } = pyodide.pyimport("tallymark.app.session");
  pyodide.runPython("gc.freeze(); gc.enable()");
  postMessage({ progress: 1 });
  return { pyodide, Session };
}

let python = null;
let session = null;

async function replaceFiles({ pyodide, Session }, files) {
  session?.destroy();
  session = null;
  for (const name of pyodide.FS.readdir(FOLDER).slice(2)) pyodide.FS.unlink(`${FOLDER}/${name}`);
  for (const file of files) {
    pyodide.FS.writeFile(`${FOLDER}/${file.name}`, new Uint8Array(await file.arrayBuffer()), { canOwn: true });
  }
  session = Session();
}

// The page sends a request only when the one before it has been answered.
self.onmessage = async ({ data }) => {
  try {
    if (data.archives) {
      python = start(data.archives);
      await python;
      return;
    }
    const started = await python;
    if (data.files) await replaceFiles(started, data.files);
    const answer = session[data.method](JSON.stringify(data.request));
    postMessage({ answer: typeof answer === "string" ? answer : answer.toJs() });
    answer.destroy?.();
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
