// The panels of worked steps, and the staircase's player.

const MILLISECONDS_TO_PLAY = 12000;
const LONGEST_MOVE = 900;

// The app shows one page after another in the same document. Handlers of the whole window are therefore set as
// properties, so that each page's replace the last one's.
document.querySelector(".tallymark").classList.add("has-script");

// A panel that shares its opening with an earlier one holds only a link to it.
for (const link of document.querySelectorAll("[data-copy]")) {
  const blocks = [...link.popoverTargetElement.querySelector(".brief").children].slice(0, link.dataset.copy);
  link.replaceWith(...blocks.map((block) => block.cloneNode(true)));
}

// Left to the browser, a panel would close as soon as the threshold is touched.
const panels = [...document.querySelectorAll("[popover]")];
for (const panel of panels) panel.popover = "manual";

let lastOpener = null;
const openPanel = () => panels.find((panel) => panel.matches(":popover-open"));

function closePanel() {
  if (!openPanel()) return;
  openPanel().hidePopover();
  lastOpener.focus();
}

for (const opener of document.querySelectorAll(".figure")) {
  opener.addEventListener("click", () => {
    // The click goes on to toggle the panel, which only its own opener may close.
    if (opener !== lastOpener) openPanel()?.hidePopover();
    lastOpener = opener;
  });
}
for (const panel of panels) {
  panel.firstElementChild.addEventListener("click", closePanel);
  // Opening or closing one reflows the page.
  panel.addEventListener("toggle", () => document.querySelector(".figure:focus")?.scrollIntoView({ block: "nearest" }));
}
document.onkeydown = (event) => {
  if (event.key === "Escape") closePanel();
};

function setUpPlayer(player) {
  const stages = JSON.parse(player.dataset.stages);
  const [play, back, position, forward, caption] = player.children;
  const [area, , path] = player.parentElement.querySelector("svg").children;
  const corners = path.getAttribute("points").split(" ");
  const floor = corners[0].split(",")[1];
  const last = stages.length - 1;
  let timer = null;

  function show(stage) {
    position.value = stage;
    const [corner, text] = stages[position.valueAsNumber];
    const passed = corners.slice(0, corner + 1).join(" ");
    path.setAttribute("points", passed);
    area.setAttribute("points", `${passed} ${corners[corner].split(",")[0]},${floor}`);
    caption.textContent = text;
  }

  function toggle() {
    [play.textContent, play.dataset.other] = [play.dataset.other, play.textContent];
    if (timer) {
      clearInterval(timer);
      timer = null;
      return;
    }
    if (position.valueAsNumber === last) show(0);
    const advance = () => {
      show(position.valueAsNumber + 1);
      if (position.valueAsNumber === last) toggle();
    };
    timer = setInterval(advance, Math.min(MILLISECONDS_TO_PLAY / last, LONGEST_MOVE));
  }

  function stepBy(moves) {
    if (timer) toggle();
    show(position.valueAsNumber + moves);
  }

  play.addEventListener("click", toggle);
  back.addEventListener("click", () => stepBy(-1));
  forward.addEventListener("click", () => stepBy(1));
  position.addEventListener("input", () => stepBy(0));
}
for (const player of document.querySelectorAll(".player")) setUpPlayer(player);
