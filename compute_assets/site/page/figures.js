// Drawing a figure with Plotly: on the screen, and at a fixed width for print and for pictures.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Plotly reads some HTML tags in its labels.
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const AXIS = { fixedrange: true, automargin: true, gridcolor: "#e6e9ed", zeroline: false };
const NARROW = 480;
const CLEAR = "rgba(0,0,0,0)";
// Stripes mean carried, in every figure.
const STRIPES = { shape: "\\", size: 5, solidity: 0.3, fgcolor: "rgba(255,255,255,0.55)", bgcolor: CLEAR };
const LEGEND_ABOVE = { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemclick: false, itemdoubleclick: false };

// By figure: its `rows`, and a function that gives its `drawing`.
const contents = new Map();
let drawn = Promise.resolve();

// `chart` gives the traces and the layout for a width. `headings` names the columns of `rows` that the table shows.
function showFigure(id, { title, subtitle, rows, headings, chart, empty }) {
  const figure = byId(id);
  const node = figure.querySelector(".drawing");
  for (const [part, text] of Object.entries({ title, subtitle })) if (text) figure.querySelector(`.${part}`).textContent = text;
  figure.classList.toggle("is-empty", !rows.length);
  if (!rows.length) {
    Plotly.purge(node);
    for (const name of ["role", "aria-label"]) node.removeAttribute(name);
    figure.querySelector(".printed").replaceChildren();
    return node.replaceChildren(element("p", { class: "empty" }, empty));
  }
  const plot = (width, family) => {
    const { traces, layout } = chart(width);
    const font = { family, size: 12, color: colour("ink") };
    const margin = { l: 4, r: 4, t: 4, b: 4, pad: 4, ...layout.margin };
    const hoverlabel = { bgcolor: "#fff", font, align: "left" };
    return { data: traces, layout: { font, showlegend: false, dragmode: false, hoverlabel, ...layout, margin, width } };
  };
  node.querySelector(".empty")?.remove();
  node.setAttribute("role", "img");
  node.setAttribute("aria-label", `${textOf(figure.querySelector(".title"))}. The table that follows has its figures.`);
  Plotly.react(node, { ...plot(node.clientWidth, getComputedStyle(node).fontFamily), config: { displayModeBar: false } });
  const cells = rows.map((row) => Object.keys(headings).map((column) => row[column]));
  figure.querySelector(".numbers div").replaceChildren(...table(Object.values(headings), cells));
  keepFigure(figure, rows, async () => {
    const fixed = plot(PICTURE_WIDTH, PICTURE_FONT);
    const address = await Plotly.toImage(fixed, { format: "svg", width: PICTURE_WIDTH, height: fixed.layout.height });
    const text = decodeURIComponent(address.slice(address.indexOf(",") + 1));
    return document.importNode(new DOMParser().parseFromString(text, "image/svg+xml").documentElement, true);
  });
}

// A browser does not wait for a chart to be drawn again when it prints, so the copy for paper is made beforehand.
function keepFigure(figure, rows, drawing) {
  const content = { rows, drawing };
  contents.set(figure, content);
  drawn = drawn.then(async () => {
    if (contents.get(figure) === content) figure.querySelector(".printed").replaceChildren(await drawing());
  });
}

function bars(traces, labels, xaxis = {}, rowHeight = 20) {
  const rows = labels.map((_, index) => index);
  return {
    traces: traces.map((trace) => ({ type: "bar", orientation: "h", y: rows, cliponaxis: false, ...trace })),
    layout: {
      height: labels.length * rowHeight + 34,
      barmode: "stack",
      bargap: 0.22,
      margin: { t: 26, r: 24 },
      xaxis: { ...AXIS, side: "top", ...xaxis },
      yaxis: { ...AXIS, showgrid: false, tickvals: rows, ticktext: labels.map(inert), range: [labels.length - 0.5, -0.5] },
    },
  };
}

// To lay over bars: the carried part of each, which ends at `ends`.
const striped = (carried, ends) => ({
  name: "Carried",
  x: carried,
  base: ends.map((end, at) => end - carried[at]),
  hoverinfo: "skip",
  marker: { color: CLEAR, pattern: STRIPES },
});

// One bar for each value, with its figure at the end. `carried` has the part of each that is.
function labelledBars(labels, values, color, { digits = 0, width, carried }) {
  const text = values.map((value) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }));
  const trace = { x: values, text, textposition: "outside", textfont: { size: 11 }, hoverinfo: "skip", marker: { color } };
  const most = Math.max(...values);
  const xaxis = { range: [0, most * (width < NARROW ? 1.25 : 1.12)], dtick: most < 6 && !digits ? 1 : undefined };
  return bars(carried ? [trace, striped(carried, values)] : [trace], labels.map((label) => clipped(label, width < NARROW ? 22 : 32)), xaxis);
}

function dateAxis(days) {
  const span = (Date.parse(days.at(-1)) - Date.parse(days[0])) / 864e5;
  const daily = span < 10 ? { dtick: 864e5 * Math.max(1, Math.ceil(span / 4)), tickformat: "%-d %b<br>%Y" } : {};
  return { ...AXIS, type: "date", showgrid: false, showline: true, ticks: "outside", hoverformat: "%-d %B %Y", ...daily };
}
