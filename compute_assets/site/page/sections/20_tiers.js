// The method's two indicators.

function drawShares() {
  const rows = scheme().order.map((country) => {
    const { total, counts } = scheme().profiles[country];
    const zones = Object.fromEntries(Object.keys(data.tiers).map((tier) => [tier, counts[tier]]));
    return { country, country_name: countryName(country), total_zones: total, ...zones, fully_observed: !data.countries[country].missing, tiers: state.tiers };
  });
  const chart = (width) => {
    const traces = Object.entries(data.tiers).map(([tier, name]) => ({
      name,
      x: rows.map((row) => row[tier] / row.total_zones),
      text: rows.map((row) => (row[tier] / row.total_zones > (width < NARROW ? 0.09 : 0.045) ? String(row[tier]) : "")),
      hovertext: rows.map((row) => `${inert(row.country_name)}<br>${name}: ${row[tier]} of ${row.total_zones} zones`),
      hovertemplate: "%{hovertext} (%{x:.0%})<extra></extra>",
      textposition: "inside",
      constraintext: "none",
      insidetextanchor: "middle",
      textangle: 0,
      textfont: { size: 10, color: ["tier_1", "tier_2", "no_gpu"].includes(tier) ? "#fff" : colour("ink") },
      marker: { color: colour(tier), line: { color: "#fff", width: 0.5 } },
    }));
    const label = (row) => `${clipped(row.country_name, width < NARROW ? 15 : 24)}${row.fully_observed ? "" : "†"} (${row.total_zones})`;
    return bars(traces, rows.map(label), { range: [0, 1], tickformat: ".0%", dtick: 0.25 });
  };
  showFigure("shares", { rows, chart, headings: { country_name: "Country", total_zones: "Zones", ...data.tiers } });
}

const byTierThenZones = (chips) =>
  [...chips].sort((a, b) => inScheme(a, "tier").localeCompare(inScheme(b, "tier")) || b.zone_count - a.zone_count);

function drawAccelerators() {
  const chips = byTierThenZones(data.accelerators);
  const rows = chips.map((chip) => ({
    accelerator_model: chip.accelerator_model,
    tier: data.tiers[inScheme(chip, "tier")],
    providers: providerNames(chip.providers),
    zone_count: chip.zone_count,
    tiers: state.tiers,
  }));
  const colours = chips.map((chip) => colour(inScheme(chip, "tier")));
  showFigure("accelerators", {
    rows,
    headings: { accelerator_model: "Chip", tier: "Tier", providers: "Providers", zone_count: "Zones" },
    chart: (width) => labelledBars(rows.map((row) => row.accelerator_model), rows.map((row) => row.zone_count), colours, { width }),
    empty: "No observed zone offers an accelerator.",
  });
}

drawAfter(drawShares, "tiers");
drawAfter(drawAccelerators, "tiers");
