// Keeps the session of someone who is reading or typing, warns before it ends, and then clears the screen.
// The server holds the clock. The page's copy lets it act in time, even with the network down.

const WARN_MS = 120_000;
const ASK_EVERY_MS = 60_000;
const ASK_WHILE_WARNING_MS = 5_000;
const PATIENCE_MS = 5_000;

const banner = document.getElementById("idle-warning");
const [message, timer, button] = banner.children;
const headers = JSON.parse(document.body.getAttribute("hx-headers"));
const initial = JSON.parse(document.getElementById("session-countdown").textContent);

let endsAt, isFinal, askedAt;
let wasUsed = false;
let isAsking = false;

function adopt({ seconds, final }) {
  endsAt = Date.now() + seconds * 1000;
  isFinal = final;
}

function leave() {
  clearInterval(ticking);
  document.title = "icuweb";
  document.body.replaceChildren();
  location.replace(`${banner.dataset.signIn}?next=${encodeURIComponent(location.pathname)}`);
}

async function ask() {
  if (isAsking) return;
  const method = wasUsed ? "POST" : "GET";
  [isAsking, wasUsed, askedAt] = [true, false, Date.now()];
  const options = { method, headers, redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(banner.dataset.url, options).catch(() => null);
  const answer = response?.ok ? await response.json().catch(() => null) : null;
  isAsking = false;
  // Another tab may have signed out, or signed someone else in.
  const isOver = response?.type === "opaqueredirect" || (answer && answer.user !== initial.user);
  if (answer) adopt(answer);
  else wasUsed ||= method === "POST" && response?.status !== 403;
  if (isOver || Date.now() >= endsAt) leave();
  else show();
}

function show() {
  const left = endsAt - Date.now();
  // Hidden at once, as on waking from sleep; shown again if another tab turns out to have kept the session.
  document.body.style.visibility = left > 0 ? "" : "hidden";
  banner.hidden = left > WARN_MS || (wasUsed && !isFinal) || (isAsking && banner.hidden);
  button.hidden = isFinal;
  const text = isFinal
    ? "This session is about to reach its limit. Save your work, then sign in again."
    : "You are about to be signed out for inactivity.";
  const said = banner.hidden ? "" : text;
  if (message.textContent !== said) message.textContent = said;
  timer.textContent = `${Math.max(0, Math.ceil(left / 1000))} s left`;
}

function tick() {
  const left = endsAt - Date.now();
  const pause = left > WARN_MS ? ASK_EVERY_MS : ASK_WHILE_WARNING_MS;
  if (left <= 0 || Date.now() - askedAt >= pause) ask();
  show();
}

for (const name of ["keydown", "pointerdown", "pointermove", "wheel", "input", "click"]) {
  const noteUse = () => {
    if (Date.now() >= endsAt) return;
    wasUsed = true;
    if (!banner.hidden && !isFinal) ask();
  };
  document.addEventListener(name, noteUse, { capture: true, passive: true });
}

document.addEventListener("visibilitychange", () => document.hidden || ask());

adopt(initial);
askedAt = Date.now();
const ticking = setInterval(tick, 1000);
