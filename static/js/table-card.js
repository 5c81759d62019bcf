// Shrinks a card that is too large for one sheet of A4 or Letter, and prints it.

const card = document.getElementById("score-card");
const paper = card.parentElement;

function overflows() {
  const room = paper.getBoundingClientRect();
  const isTooWide = card.querySelector("table").getBoundingClientRect().width > room.width + 1;
  return isTooWide || card.getBoundingClientRect().height > room.height;
}

for (let zoom = 0.96; overflows() && zoom > 0.2; zoom *= 0.96) card.style.zoom = zoom;

document.getElementById("print").addEventListener("click", () => print());
