// What the build has put into the page: its words, its examples, its limits and the worker's source.

export const built = JSON.parse(document.getElementById("built").textContent);

// Python and the packages are the last and by far the largest part of the page, so they arrive after it is in use.
export async function archives() {
  if (document.readyState === "loading") {
    await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  }
  return {
    python: document.getElementById("archive-python").textContent,
    packages: document.getElementById("archive-packages").textContent,
  };
}
