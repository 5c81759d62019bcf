// Draws the figures left by {% chart %}. Plotly is large, so it is fetched only when one is shown.

const DEFAULT_HEIGHT = 280;

const axis = {
  automargin: true,
  gridcolor: "#edf0f3",
  linecolor: "var(--line)",
  zerolinecolor: "var(--line-strong)",
  title: { standoff: 8 },
  // On a tablet, a drag must scroll the page.
  fixedrange: matchMedia("(pointer: coarse)").matches,
};

const theme = {
  layout: {
    font: { family: "var(--font)", size: 12, color: "var(--ink-soft)" },
    colorway: [1, 2, 3, 4, 5, 6].map((number) => `var(--series-${number})`),
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 12, t: 12, b: 8 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line-strong)", font: { color: "var(--ink)" } },
    xaxis: axis,
    yaxis: axis,
  },
  data: { scatter: [{ line: { width: 2 }, marker: { size: 5 } }] },
};

const config = { displayModeBar: false, showSendToCloud: false, showTips: false };

// Plotly does not read CSS variables, so "var(--danger)" is replaced by its value.
const tokens = getComputedStyle(document.documentElement);
function withTokens(json) {
  return JSON.parse(json, (_, value) => {
    const name = typeof value === "string" && /^var\((--[\w-]+)\)$/.exec(value)?.[1];
    return (name && tokens.getPropertyValue(name).trim()) || value;
  });
}
const template = withTokens(JSON.stringify(theme));

let library;
function loadPlotly({ library: src, skipStyles }) {
  return (library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("meta"), { id: skipStyles }));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }));
}

async function draw(plot, { data, layout }) {
  try {
    await loadPlotly(plot.parentElement.dataset);
    // Between charts the browser gets to paint and to answer the reader.
    await new Promise((resume) => setTimeout(resume));
    if (plot.isConnected) await Plotly.newPlot(plot, data, { template, ...layout, height: plot.clientHeight }, config);
  } catch (error) {
    library = window.Plotly && library;
    plot.textContent = "This chart could not be drawn. Reload the page to try again.";
    plot.removeAttribute("role");
    reportError(error);
  }
}

const undrawn = new WeakMap(); // Each plot that has not been shown yet, with its figure.
let drawing = Promise.resolve();

// A plot gets a width when it is first shown, whether on loading or on opening its tab.
const widths = new ResizeObserver((entries) => {
  for (const { target: plot, contentRect } of entries) {
    if (!contentRect.width) continue;
    const figure = undrawn.get(plot);
    if (undrawn.delete(plot)) drawing = drawing.then(() => draw(plot, figure));
    else if (Math.abs(contentRect.width - plot.querySelector("svg")?.clientWidth) > 1) {
      Plotly.relayout(plot, { autosize: true });
    }
  }
});

function findCharts() {
  for (const plot of document.querySelectorAll(".chart-plot:not([style])")) {
    const figure = withTokens(plot.previousElementSibling.textContent);
    // Takes its final height now, so that the page does not jump when it is drawn.
    plot.style.height = plot.style.minHeight = `${figure.layout?.height ?? DEFAULT_HEIGHT}px`;
    undrawn.set(plot, figure);
    widths.observe(plot);
  }
}

findCharts();
document.addEventListener("htmx:afterSwap", findCharts);
document.addEventListener("htmx:oobAfterSwap", findCharts);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (!target.matches?.(".chart-plot")) return;
  widths.unobserve(target);
  window.Plotly?.purge(target);
});
