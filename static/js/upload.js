// Sends files laid end to end, in pieces, so that neither their number nor their size matters.

const ATTEMPTS = 6;
const form = document.getElementById("upload");
const zone = form.querySelector(".drop-zone");
const sending = form.querySelector(".sending");
const refusal = form.querySelector("[role=alert]");
const { dataset, maxBytes, pieceBytes } = form.dataset;

class Refusal extends Error {}

const isHidden = ({ name }) => /(^|\/)(\.|~\$|__MACOSX)/.test(name);
const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });
const warnBeforeLeaving = (event) => event.preventDefault();

async function post(url, body) {
  const headers = { "X-CSRFToken": form.csrfmiddlewaretoken.value, "Content-Type": "application/octet-stream" };
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
    if (response?.redirected) throw new Refusal("You have been signed out. Sign in and choose the files again.");
    if (response && response.status < 500) {
      const answer = await response.json().catch(() => ({}));
      if (response.ok) return answer;
      throw new Refusal(answer.error ?? `The server refused the files (${response.status}). Reload the page and try again.`);
    }
    await new Promise((resolve) => setTimeout(resolve, 250 * 2 ** attempt));
  }
  throw new Refusal("The server cannot be reached, or a file changed while it was being sent. Choose the files again.");
}

async function send(chosen) {
  const files = chosen.filter((entry) => !isHidden(entry)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const whole = new Blob(files.map(({ file }) => file));
  if (whole.size > maxBytes) {
    throw new Refusal(`An upload is limited to ${maxBytes / 2 ** 30} GB; compress the files or use icuweb import.`);
  }
  const listed = files.map(({ name, file }) => ({ name, size: file.size }));
  const { url } = await post(form.action, JSON.stringify({ dataset, files: listed }));
  for (let offset = 0; offset < whole.size; ) {
    sending.querySelector("progress").value = offset / whole.size;
    sending.querySelector("[role=status]").textContent = `${megabytes(offset)} of ${megabytes(whole.size)} MB`;
    const piece = whole.slice(offset, offset + Number(pieceBytes));
    offset = (await post(`${url}pieces/${offset}/`, piece)).received;
  }
  return url;
}

async function upload(gather) {
  if (zone.hidden) return;
  [zone.hidden, sending.hidden, refusal.hidden] = [true, false, true];
  addEventListener("beforeunload", warnBeforeLeaving);
  try {
    const url = await send(await gather());
    removeEventListener("beforeunload", warnBeforeLeaving);
    location.replace(url);
  } catch (error) {
    removeEventListener("beforeunload", warnBeforeLeaving);
    refusal.textContent = error instanceof Refusal ? error.message : "A file or folder could not be read.";
    [zone.hidden, sending.hidden, refusal.hidden] = [false, true, false];
    form.reset();
  }
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return [{ name: entry.fullPath.slice(1), file: await new Promise((...settle) => entry.file(...settle)) }];
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is listed some entries at a time.
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(await Promise.all(batch.map(filesUnder)));
  }
  return found.flat(2);
}

const named = (file) => ({ name: file.webkitRelativePath || file.name, file });

form.addEventListener("change", ({ target }) => target.files.length && upload(() => [...target.files].map(named)));

// The whole page takes the drop, so that a near miss does not open the file instead.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("is-over");
});
document.addEventListener("dragleave", () => zone.classList.remove("is-over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("is-over");
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesUnder(entry) : [named(item.getAsFile())];
  });
  if (items.length) upload(async () => (await Promise.all(found)).flat());
});
