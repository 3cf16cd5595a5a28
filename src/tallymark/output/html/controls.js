// The panels of worked steps, the staircase's player, and printing.

const MILLISECONDS_TO_PLAY = 12000;
const LONGEST_MOVE = 900;

document.querySelector("main").classList.add("has-script");

// Left to the browser, a panel would close as soon as the threshold is touched.
const panels = [...document.querySelectorAll("[popover]")];
function closePanels() {
  for (const panel of panels) if (panel.matches(":popover-open")) panel.hidePopover();
}
for (const panel of panels) panel.popover = "manual";
for (const opener of document.querySelectorAll(".figure")) {
  opener.addEventListener("click", () => opener.popoverTargetElement.matches(":popover-open") || closePanels());
}
// Opening one reflows the page.
for (const panel of panels)
  panel.addEventListener("toggle", () => document.querySelector(".figure:focus")?.scrollIntoView({ block: "nearest" }));
document.addEventListener("keydown", (event) => event.key === "Escape" && closePanels());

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

window.addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
