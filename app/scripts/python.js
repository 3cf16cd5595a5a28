// The page's side of the worker: requests go to it one at a time, and it is started anew to cancel one.

import { archives, built } from "./built.js";

export class Cancelled extends Error {}
export class Failure extends Error {}

export class Python {
  // How far it has started, from 0 to 1.
  progress = 0;
  // Why it could not start, if it could not.
  failure = null;
  #worker = null;
  #waiting = [];
  #running = null;
  // The list of files that the worker has.
  #files = null;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isBusy() {
    return this.#running !== null || this.#waiting.length > 0;
  }

  get secondsAtWork() {
    return this.#running && this.progress === 1 ? (performance.now() - this.#running.since) / 1000 : 0;
  }

  // A request that is still waiting gives way to a later one of the same method, and is cancelled.
  ask(method, request, files) {
    return new Promise((resolve, reject) => {
      this.#reject(new Cancelled(), (job) => job.method === method && method === "screen");
      this.#waiting.push({ method, request, files, resolve, reject });
      this.#next();
    });
  }

  // Python cannot be interrupted from a page that was opened as a file, so its worker is ended.
  cancel() {
    this.#reject(new Cancelled());
    if (this.#running) this.#restart(new Cancelled());
    this.#onChange();
  }

  async start() {
    this.progress = 0;
    this.#onChange();
    const parts = { ...(await archives()), lock: built.lock };
    // A page that was opened as a file may start a module worker only from a data: address.
    this.#worker = new Worker(`data:text/javascript,${encodeURIComponent(built.worker)}`, { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => this.#receive({ failure: event.message ?? "The worker did not load." });
    this.#worker.postMessage({ archives: parts });
  }

  #receive({ progress, answer, failure }) {
    if (progress !== undefined) {
      this.progress = progress;
    } else if (failure === undefined) {
      this.#running.resolve(answer);
      this.#running = null;
    } else if (this.progress < 1) {
      this.failure = failure;
    } else {
      // After a fault, and above all after running out of memory, that Python cannot be trusted with more work.
      this.#restart(new Failure(failure));
    }
    this.#next();
  }

  #next() {
    if (this.failure) this.#reject(new Cancelled());
    if (this.progress === 1 && !this.#running && this.#waiting.length) {
      this.#running = { ...this.#waiting.shift(), since: performance.now() };
      const { method, request, files } = this.#running;
      this.#worker.postMessage({ method, request, files: files === this.#files ? null : files });
      this.#files = files;
    }
    this.#onChange();
  }

  #restart(error) {
    this.#worker.onmessage = null;
    this.#worker.terminate();
    this.#running?.reject(error);
    this.#running = null;
    this.#files = null;
    this.start();
  }

  #reject(error, isMeant = () => true) {
    for (const job of this.#waiting.filter(isMeant)) job.reject(error);
    this.#waiting = this.#waiting.filter((job) => !isMeant(job));
  }
}
