// The search travels in a header, so that a patient's name never reaches a URL or a server log.

const search = document.getElementById("bed-search");
const beds = document.getElementById("beds");
const typed = () => encodeURIComponent(search.value);
const links = () => [...beds.querySelectorAll(".row-link")];

let shown = ""; // The search that the rows answer.
let wantsToOpen = false;

// Enter may come before the rows do, and must not open a patient of the earlier ones.
function openIfAlone() {
  if (!wantsToOpen || shown !== typed()) return;
  wantsToOpen = false;
  if (links().length === 1) links()[0].click();
}

search.addEventListener("input", () => (wantsToOpen = false));
beds.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["Bed-Search"] = typed()));
beds.addEventListener("htmx:afterSwap", ({ detail }) => {
  shown = detail.requestConfig.headers["Bed-Search"];
  openIfAlone();
});

document.addEventListener("keydown", (event) => {
  const place = links().indexOf(event.target);
  const inBoard = place >= 0 || event.target === search;
  if (event.key === "/" && event.target !== search) search.focus();
  else if (event.key === "Enter" && event.target === search) {
    wantsToOpen = true;
    openIfAlone();
  } else if (event.key === "ArrowDown" && inBoard) links()[place + 1]?.focus();
  else if (event.key === "ArrowUp" && place >= 0) (links()[place - 1] ?? search).focus();
  else return;
  event.preventDefault();
});
