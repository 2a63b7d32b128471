// The method's two indicators.

const ZONE_HEADINGS = { country_name: "Place", total_zones: "Zones", ...data.tiers, carried_zones: "Carried", observed_from: "Oldest data", observed_to: "Newest data" };
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// Of a country or a group. One that was not observed has no counts.
function zoneRow(country) {
  const { total, counts, carried, ...profile } = scheme().profiles[country];
  const known = (zones) => (total === null ? null : zones);
  return {
    country,
    country_name: countryName(country),
    total_zones: total,
    ...Object.fromEntries(Object.keys(data.tiers).map((tier) => [tier, known(counts[tier])])),
    fully_observed: profile.fully_observed,
    tiers: state.tiers,
    ai_zones: profile.ai_zones,
    carried_zones: known(sum(Object.values(carried))),
    carried_tier_1_zones: known(carried.tier_1),
    only_limited: profile.only_limited,
    price_premium: profile.price_premium,
    observed_from: profile.observed_from,
    observed_to: profile.observed_to,
  };
}

// A bar for each place, of its zones by tier: their number, or their `shares`.
function tierBars(codes, width, { shares = false, rowHeight }) {
  const places = codes.map((code) => scheme().profiles[code]);
  const most = shares ? 1 : Math.max(1, ...places.map((place) => place.total));
  const scaled = (part, tier) => places.map((place) => place[part][tier] / (shares ? place.total : 1));
  let ends = places.map(() => 0);
  const layers = Object.entries(data.tiers).map(([tier, name]) => {
    const [x, fill] = [scaled("counts", tier), colour(tier)];
    ends = ends.map((end, at) => end + x[at]);
    const hovertext = places.map((place, at) => `${inert(countryName(codes[at]))}<br>${name}: ${place.counts[tier]} of ${place.total} zones, ${place.carried[tier]} carried`);
    // Each figure stands on a plain square, clear of the stripes.
    const figures = {
      type: "scatter",
      mode: "markers+text",
      hoverinfo: "skip",
      x: ends.map((end, at) => (x[at] / most > (width < NARROW ? 0.08 : 0.045) ? end - x[at] / 2 : null)),
      text: places.map((place) => String(place.counts[tier])),
      marker: { symbol: "square", size: 14, color: fill },
      textfont: { size: 10, color: ["tier_1", "tier_2", "no_gpu"].includes(tier) ? "#fff" : colour("ink") },
    };
    const bar = { name, x, hovertext, hovertemplate: "%{hovertext}<extra></extra>", marker: { color: fill, line: { color: "#fff", width: 0.5 } } };
    return [bar, striped(scaled("carried", tier), ends), figures];
  });
  const labels = places.map(({ fully_observed, only_limited, total }, at) =>
    `${clipped(countryName(codes[at]), width < NARROW ? 15 : 24)}${fully_observed ? "" : "†"}${only_limited ? "*" : ""} (${total ?? "not observed"})`,
  );
  const xaxis = shares ? { tickformat: ".0%", dtick: 0.25 } : { dtick: most < 6 ? 1 : undefined };
  return bars([0, 1, 2].flatMap((layer) => layers.map((traces) => traces[layer])), labels, { range: [0, most], ...xaxis }, rowHeight);
}

function drawShares() {
  const codes = scheme().order;
  showFigure("shares", { rows: codes.map(zoneRow), chart: (width) => tierBars(codes, width, { shares: true }), headings: ZONE_HEADINGS });
}

const chipLabel = (chip) => `${chip.accelerator_model}${chip.only_limited ? "*" : ""}`;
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
    carried_zones: chip.carried_zones,
    only_limited: chip.only_limited,
  }));
  const colours = chips.map((chip) => colour(inScheme(chip, "tier")));
  showFigure("accelerators", {
    rows,
    headings: { accelerator_model: "Chip", tier: "Tier", providers: "Providers", zone_count: "Zones", carried_zones: "Carried" },
    chart: (width) => labelledBars(rows.map(chipLabel), rows.map((row) => row.zone_count), colours, { width, carried: rows.map((row) => row.carried_zones) }),
    empty: "No observed zone offers an accelerator.",
  });
}

drawAfter(drawShares, "tiers");
drawAfter(drawAccelerators, "tiers");
