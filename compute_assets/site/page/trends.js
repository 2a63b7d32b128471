// Zones over time. What is carried is striped, hollow or dotted.

const MOST_MARKED_POINTS = 60;
const LINE_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9"];
const MARK_SYMBOLS = { came: "triangle-up", went: "triangle-down", other: "diamond" };

// A point is hollow where `carried` is. A long line has no points.
function lineOf(name, rows, column, color, carried, width = 2.5) {
  return {
    name,
    x: rows.map((row) => row.snapshot_date),
    y: rows.map((row) => row[column]),
    mode: rows.length > MOST_MARKED_POINTS ? "lines" : "lines+markers",
    line: { color, width },
    marker: { size: width + 4, color: rows.map((row) => (carried(row) ? "#fff" : color)), line: { color, width: 1.5 } },
    cliponaxis: false,
  };
}

// The line as two traces: solid between points that were observed, and dotted where it rests on carried zones.
function partlyDotted(line, rows, carried) {
  const solid = { ...line, y: line.y.map((zones, at) => (carried(rows[at]) ? null : zones)), mode: "lines", hoverinfo: "skip" };
  return [{ ...solid, name: "", showlegend: false }, { ...line, line: { ...line.line, width: line.line.width * 0.8, dash: "dot" } }];
}

// `rows` have the `marks` of their day, and their `break` in words. A day's marks stand on each other.
function marksOf(rows, top) {
  const marks = [...Map.groupBy(rows, (row) => row.snapshot_date)].flatMap(([day, own]) => {
    const said = own.flatMap((row) => (row.break ? row.break.split("; ") : [])).map(inert).join("<br>");
    return [...new Set(own.flatMap((row) => row.marks))].map((kind, at) => ({ day, kind, at, said }));
  });
  return {
    name: "Break",
    x: marks.map((mark) => mark.day),
    y: marks.map((mark) => mark.at * top * 0.05),
    mode: "markers",
    showlegend: false,
    cliponaxis: false,
    marker: { symbol: marks.map((mark) => MARK_SYMBOLS[mark.kind]), size: 11, color: colour("break") },
    hovertext: marks.map((mark) => mark.said),
    hovertemplate: "%{hovertext}<extra></extra>",
  };
}

function overTime(lines, rows, layout) {
  const top = Math.max(1, ...lines.flatMap((line) => line.y));
  const yaxis = { ...AXIS, range: [0, top * 1.08], dtick: top < 6 ? 1 : undefined };
  const xaxis = dateAxis(rows.map((row) => row.snapshot_date).sort());
  return { traces: [...lines, marksOf(rows, top)], layout: { hovermode: "x unified", margin: { t: 10, r: 30 }, xaxis, yaxis, ...layout } };
}

const trendRows = (trend) =>
  (trend?.rows ?? []).map((row) => ({
    snapshot_date: row.snapshot_date,
    like_for_like_tier_1_zones: row[`like_for_like_${scheme().prefix}tier_1_zones`],
    tier_1_zones: inScheme(row, "tier_1_zones"),
    carried_tier_1_zones: row[`carried_${scheme().prefix}tier_1_zones`],
    total_zones: row.total_zones,
    carried_zones: row.carried_total_zones,
    break: row.break,
    marks: row.marks,
    tiers: state.tiers,
  }));
// A line at zero rests on carried zones too, if all its zones are.
const tier1IsCarried = (row) => row.carried_tier_1_zones > 0 || row.carried_zones === row.total_zones;

function showTrend(id, trend, { title, subtitle, height }) {
  const rows = trendRows(trend);
  const chart = () => {
    const anyCarried = (row) => row.carried_zones > 0;
    const every = lineOf(`All zones, ${data.basis}`, rows, "total_zones", colour("all"), anyCarried, 1.5);
    const known = lineOf(`Tier 1, ${data.basis}`, rows, "tier_1_zones", colour("known"), tier1IsCarried);
    const like = lineOf("Tier 1, like for like", rows, "like_for_like_tier_1_zones", colour("like"), tier1IsCarried);
    const seen = rows.map((row) => (row.tier_1_zones === null ? null : row.tier_1_zones - row.carried_tier_1_zones));
    const edge = { x: known.x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
    const fillpattern = { ...STRIPES, fgcolor: colour("tier_3") };
    const band = [{ ...edge, y: seen }, { ...edge, name: "Carried", y: known.y, fill: "tonexty", fillpattern }];
    const ends = new Map([every, known, like].map((each) => [each.y.at(-1), each.line.color]).filter(([zones]) => zones !== null));
    const annotations = [...ends].map(([y, color]) => ({ x: known.x.at(-1), y, text: String(y), font: { color }, xanchor: "left", xshift: 6, showarrow: false }));
    const lines = [...partlyDotted(every, rows, anyCarried), ...[known, like].flatMap((line) => partlyDotted(line, rows, tier1IsCarried))];
    return overTime([...band, ...lines], rows, { height, annotations });
  };
  const headings = {
    snapshot_date: "Snapshot",
    like_for_like_tier_1_zones: "Tier 1, like for like",
    tier_1_zones: `Tier 1, ${data.basis}`,
    carried_tier_1_zones: "Of those, carried",
    total_zones: "All zones",
    break: "What was observed changed",
  };
  byId(id).querySelector(".marks").textContent = trend?.marks ?? "";
  showFigure(id, { title, subtitle, rows, headings, chart, empty: "There is too little history to show a trend." });
}
