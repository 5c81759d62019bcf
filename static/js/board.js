// Searches the ward board in the page, so that a patient's name never reaches a URL or a server log.

const search = document.getElementById("bed-search");
const plain = (text) => text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase();

function filter() {
  const words = plain(search.value).split(/\s+/);
  const rows = [...document.querySelectorAll("tr[data-search]")];
  for (const row of rows) row.hidden = !words.every((word) => plain(row.dataset.search).includes(word));
  const noMatch = document.getElementById("no-match");
  if (noMatch) noMatch.hidden = rows.some((row) => !row.hidden);
}

search.addEventListener("input", filter);
document.addEventListener("htmx:afterSwap", filter);

document.addEventListener("keydown", (event) => {
  const links = [...document.querySelectorAll("tr[data-search]:not([hidden]) .row-link")];
  const place = links.indexOf(event.target);
  const inBoard = place >= 0 || event.target === search;
  if (event.key === "/" && event.target !== search) search.focus();
  else if (event.key === "Enter" && event.target === search && links.length === 1) links[0].click();
  else if (event.key === "ArrowDown" && inBoard) links[place + 1]?.focus();
  else if (event.key === "ArrowUp" && place >= 0) (links[place - 1] ?? search).focus();
  else return;
  event.preventDefault();
});
