// Zones over time, like for like and as last known.

const MOST_MARKED_POINTS = 60;

function showTrend(id, trend, { title, subtitle, height }) {
  const rows = (trend?.rows ?? []).map((row) => ({
    snapshot_date: row.snapshot_date,
    like_for_like_tier_1_zones: row[`like_for_like_${scheme().prefix}tier_1_zones`],
    tier_1_zones: inScheme(row, "tier_1_zones"),
    total_zones: row.total_zones,
    break: trend.breaks[row.snapshot_date]?.join("; ") ?? "",
    tiers: state.tiers,
  }));
  const days = rows.map((row) => row.snapshot_date);
  const line = (name, column, style, width, dash = "solid") => ({
    name,
    x: days,
    y: rows.map((row) => row[column]),
    mode: days.length > MOST_MARKED_POINTS ? "lines" : "lines+markers",
    line: { color: colour(style), width, dash },
    marker: { size: width + 3 },
    cliponaxis: false,
  });
  const chart = () => {
    const lines = [
      line(`All zones, ${data.basis}`, "total_zones", "all", 1.5),
      line(`Tier 1, ${data.basis}`, "tier_1_zones", "known", 2.5, "dash"),
      line("Tier 1, like for like", "like_for_like_tier_1_zones", "like", 2.5),
    ];
    const breaks = rows.filter((row) => row.break);
    const marks = {
      name: "Break",
      x: breaks.map((row) => row.snapshot_date),
      y: breaks.map(() => 0),
      mode: "markers",
      cliponaxis: false,
      marker: { symbol: "triangle-up", size: 10, color: colour("break") },
      hovertext: breaks.map((row) => row.break.split("; ").map(inert).join("<br>")),
      hovertemplate: "%{hovertext}<extra></extra>",
    };
    const ends = new Map(lines.map((each) => [each.y.at(-1), each.line.color]).filter(([zones]) => zones !== null));
    const annotations = [...ends].map(([y, color]) => ({ x: days.at(-1), y, text: String(y), font: { color }, xanchor: "left", xshift: 6, showarrow: false }));
    const most = Math.max(1, ...lines[0].y);
    const yaxis = { ...AXIS, range: [0, most * 1.08], dtick: most < 6 ? 1 : undefined };
    return { traces: [...lines, marks], layout: { height, annotations, hovermode: "x unified", margin: { t: 10, r: 30 }, xaxis: dateAxis(days), yaxis } };
  };
  const headings = {
    snapshot_date: "Snapshot",
    like_for_like_tier_1_zones: "Tier 1, like for like",
    tier_1_zones: `Tier 1, ${data.basis}`,
    total_zones: "All zones",
    break: "What was observed changed",
  };
  showFigure(id, { title, subtitle, rows, headings, chart, empty: "There is too little history to show a trend." });
}

function drawTrend() {
  if (!data.trend) return;
  const trend = state.provider ? data.provider_trends[state.provider] : data.trend;
  const whose = state.provider ? providerName(state.provider) : "all observed providers";
  byId("trend-summary").textContent = trend ? `${state.provider ? `${whose}: ` : ""}${trend.summary[state.tiers]}` : "";
  showTrend("trend", trend, { title: `Zones that can train large models: ${whose}`, height: 340 });
}

drawAfter(drawTrend, "tiers", "provider");
