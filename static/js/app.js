// Behaviour that every page shares. Listeners sit on the document, so they survive htmx swaps.

// A page that has stopped updating must say so: old numbers would otherwise pass for current ones.

const READ_TIMEOUT_MS = 20_000;
const warning = document.getElementById("connection-lost");
const failures = new Map(); // The element whose last request failed, and what to say about it.

function showFailures() {
  for (const element of failures.keys()) if (!element.isConnected) failures.delete(element);
  const [message = ""] = failures.values();
  if (warning.textContent !== message) warning.textContent = message;
  warning.hidden = !message;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "get") detail.timeout = READ_TIMEOUT_MS;
});

for (const name of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  document.addEventListener(name, ({ detail }) => {
    if (failures.has(detail.elt)) return;
    failures.set(
      detail.elt,
      detail.requestConfig.verb === "get"
        ? "This page is no longer updating, so what it shows may be out of date. Reload it if this lasts."
        : "That change may not have been saved. Reload the page to check.",
    );
    showFailures();
  });
}

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) failures.delete(detail.requestConfig.elt);
  showFailures();
});

// A refresh keeps open what the reader has opened.

let disclosures = [];

document.addEventListener("htmx:beforeSwap", () => {
  disclosures = [...document.querySelectorAll("details[id]")].map(({ id, open }) => ({ id, open }));
});

document.addEventListener("htmx:afterSwap", () => {
  for (const { id, open } of disclosures) document.getElementById(id)?.toggleAttribute("open", open);
});

// A table wider than the screen must be reachable by keyboard, to be scrolled.

const overflows = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});

function watchOverflows() {
  overflows.disconnect();
  for (const element of document.querySelectorAll(".table-scroll, pre")) overflows.observe(element);
}

watchOverflows();
document.addEventListener("htmx:afterSwap", watchOverflows);

// Tabs

const tabsBeside = (tab) => [...tab.parentElement.querySelectorAll("[role=tab]")];

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest("[role=tab]");
  for (const tab of chosen ? tabsBeside(chosen) : []) {
    tab.setAttribute("aria-selected", tab === chosen);
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
});

document.addEventListener("keydown", ({ target, key }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step || !target.matches("[role=tab]")) return;
  const tabs = tabsBeside(target);
  const next = tabs.at((tabs.indexOf(target) + step) % tabs.length);
  next.focus();
  next.click();
});

// The account menu

const menu = document.querySelector(".account-menu");
document.addEventListener("click", ({ target }) => menu?.contains(target) || menu?.removeAttribute("open"));
menu?.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// Forms that ask first

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
