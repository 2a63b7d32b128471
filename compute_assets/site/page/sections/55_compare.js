// Up to five countries or groups, side by side.

const placeMenus = all("#places select");
const pickedPlaces = () => [...new Set(placeMenus.map((menu) => menu.value).filter(Boolean))].join(",");

for (const menu of placeMenus) {
  const groups = element("optgroup", { label: "Groups" }, Object.keys(data.groups).map((name) => element("option", { value: name }, name)));
  const [withZones, ...others] = all("optgroup", menus.country).map((part) => part.cloneNode(true));
  menu.append(element("option", { value: "" }, "None"), withZones, groups, ...others);
  menu.value = "";
}
on("#places select", "change", (menu) => choose("compare", pickedPlaces(), "compare", menu));

function drawComparison() {
  const codes = state.compare.split(",").filter(Boolean);
  // A menu that the reader has just set keeps its place, even after an empty one.
  if (pickedPlaces() !== state.compare) placeMenus.forEach((menu, at) => (menu.value = codes[at] ?? ""));
  byId("compared").hidden = !codes.length;
  if (!codes.length) return;
  const names = joined(codes.map(countryName));
  const columns = codes.map((code) => scheme().profiles[code].column);
  const cells = Object.keys(columns[0]).map((label) => [label, ...columns.map((column) => column[label])]);
  byId("side-by-side").replaceChildren(...table(["Measure", ...codes.map(countryName)], cells, { named: true }));

  const rows = codes.map(zoneRow);
  const days = rows.flatMap((row) => [row.observed_from, row.observed_to]).filter(Boolean);
  const dated = days.length ? ` Data of ${span(days)}.` : "";
  showFigure("compared-zones", {
    title: `Zones in each tier: ${names}`,
    subtitle: `Number of zones seen.${dated}`,
    rows,
    headings: ZONE_HEADINGS,
    chart: (width) => tierBars(codes, width, { rowHeight: 44 }),
  });
  if (data.trend) drawComparedTrend(codes, names);

  const command = ["compute-assets country", ...codes.map((code) => placeOf(code).argument ?? code)];
  if (state.tiers === "extended") command.push("--extended");
  byId("compared-citation").textContent = `${names} compared.${dated} In: ${scheme().citation} The same figures: ${command.join(" ")} ${data.options}`;
}

function drawComparedTrend(codes, names) {
  const lines = codes.map((code) =>
    trendRows(placeOf(code).trend).map(({ like_for_like_tier_1_zones, ...row }) => ({ country: code, country_name: countryName(code), ...row })),
  );
  const rows = lines.flat();
  const chart = () => {
    const traces = lines.flatMap((own, at) => {
      const line = lineOf(inert(countryName(codes[at])), own, "tier_1_zones", LINE_COLOURS[at], tier1IsCarried);
      const [solid, dotted] = partlyDotted(line, own, tier1IsCarried);
      return own.length ? [{ ...solid, name: line.name, showlegend: true }, { ...dotted, showlegend: false }] : [];
    });
    const named = rows.map((row) => ({ ...row, break: row.break && `${row.country_name}, ${row.break}` }));
    return overTime(traces, named, { height: 300, showlegend: true, legend: LEGEND_ABOVE, margin: { t: 30, r: 20 } });
  };
  showFigure("compared-trend", {
    title: `Zones that can train large models: ${names}`,
    rows,
    headings: { country_name: "Place", snapshot_date: "Snapshot", tier_1_zones: "Tier 1", carried_tier_1_zones: "Of those, carried", break: "What was observed changed" },
    chart,
    empty: "No zone of these places was observed on two days.",
  });
}

drawAfter(drawComparison, "tiers", "compare");
