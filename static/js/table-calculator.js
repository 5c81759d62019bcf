// Adds up a score table as values are typed. It follows ml/clinical/bands.py and ml/models/requirements.py.

const rules = JSON.parse(document.getElementById("rules").textContent);
const form = document.getElementById("calculator");
const lines = [...form.querySelectorAll("tbody")].map((row, place) => ({
  ...rules.items[place],
  row,
  field: row.querySelector("input, select"),
}));

const isGiven = (line) => line.field.value !== "";
const isImpossible = (line) => !line.field.validity.valid;

// In single precision, as the product holds its values.
function bandOf(line) {
  const value = Math.fround(Number(line.field.value));
  const isBeyond = (edge) => (edge.inclusive ? value > Math.fround(edge.value) : value >= Math.fround(edge.value));
  return line.edges.filter(isBeyond).length;
}

function mark(line) {
  const band = isImpossible(line) ? null : isGiven(line) ? bandOf(line) : line.points.length;
  const points = [...line.points, line.missing][band];
  line.row.querySelectorAll("li").forEach((cell, place) => (cell.ariaCurrent = place === band ? "true" : null));
  line.row.querySelector(".band-points").textContent = points ?? "–";
  line.field.ariaInvalid = isImpossible(line) ? "true" : null;
  return points;
}

function whyUnknown() {
  const impossible = lines.find(isImpossible);
  if (impossible) return `${impossible.label}: that is not a possible value. Check it and its unit.`;

  const { youngest, routine, at_least: atLeast } = rules.requirements;
  const age = lines.find((line) => line.variable === "age");
  if (youngest !== null && !isGiven(age)) return "Enter the age.";
  if (youngest !== null && Number(age.field.value) < youngest) return `This table is not for patients under ${youngest}.`;

  const measured = new Set(lines.filter((line) => isGiven(line) && "measurement" in line.row.dataset).map((line) => line.variable));
  const isEnough = measured.size > 0 && routine.filter((name) => measured.has(name)).length >= atLeast;
  return isEnough ? null : "Too little has been entered to give a risk.";
}

function update() {
  const total = lines.map(mark).reduce((sum, points) => sum + points, 0);
  const reason = whyUnknown();
  const missing = lines.filter((line) => !isGiven(line)).length;
  document.getElementById("total").textContent = Number.isNaN(total) || missing === lines.length ? "–" : total;
  document.getElementById("risk").textContent = reason ? "–" : rules.risk_texts[total];
  document.getElementById("remark").textContent =
    reason ?? (missing ? `${missing} of ${lines.length} values are missing, so the true risk may be higher.` : "");
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// The fields are cleared only after the event.
form.addEventListener("reset", () => setTimeout(update));
update();
