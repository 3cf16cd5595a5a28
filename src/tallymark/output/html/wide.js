// Tables and equations that are wider than the screen, or than the paper.

const main = document.querySelector(".tallymark");
const scrollers = [...main.querySelectorAll(".scroll, .equation")];
// Names that take more of the width than this would leave no room for the numbers to pass under them.
const WIDEST_NAMES = 0.7;

function markOverflow(scroller) {
  const hidden = scroller.scrollWidth - scroller.clientWidth;
  const names = scroller.querySelector("tbody th")?.offsetWidth;
  scroller.classList.toggle("is-cut", hidden > 1);
  scroller.classList.toggle("is-scrolled", scroller.scrollLeft > 1);
  scroller.classList.toggle("has-more", hidden - scroller.scrollLeft > 1);
  scroller.classList.toggle("keeps-names", hidden > 1 && names < WIDEST_NAMES * scroller.clientWidth);
}

// The marks change the sizes that are being watched, so they wait for the next frame.
const sizes = new ResizeObserver((entries) => {
  const changed = new Set(entries.map((entry) => entry.target.closest(".scroll, .equation")));
  requestAnimationFrame(() => changed.forEach(markOverflow));
});
for (const scroller of scrollers) {
  scroller.dataset.scrolls = main.dataset.scrolls;
  scroller.addEventListener("scroll", () => markOverflow(scroller));
  for (const part of [scroller, ...scroller.children]) sizes.observe(part);
}

// Paper neither unfolds nor scrolls, so the style shrinks whatever cannot wrap to its width.
window.onbeforeprint = () => {
  for (const folded of main.querySelectorAll("details")) folded.open = true;
  const em = Number.parseFloat(getComputedStyle(main).fontSize);
  const parts = scrollers.flatMap((scroller) => [...scroller.children]);
  for (const part of parts) part.style.cssText = "width: min-content";
  const widths = parts.map((part) => part.getBoundingClientRect().width);
  for (const [index, part] of parts.entries()) part.style.cssText = `--ems: ${widths[index] / em || 1}`;
};
