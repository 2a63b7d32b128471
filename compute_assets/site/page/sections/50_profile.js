// The profile of the country that is chosen.

function facts(list) {
  return list.map(([label, text, share]) =>
    element("div", share === null ? {} : { style: `--share: ${share * 100}%` }, element("dt", {}, label), element("dd", {}, text)),
  );
}

function drawCountry() {
  const { name, zones = [], chips = [], evidence, trend } = data.countries[state.country];
  const profile = scheme().profiles[state.country];
  const titled = (id, heading, headings, rows, options) =>
    byId(id).replaceChildren(...(rows.length ? [element("h3", {}, heading), ...table(headings, rows, options)] : []));
  byId("country-name").textContent = name;
  byId("country-summary").textContent = profile.summary;
  byId("country-page")?.setAttribute("href", /^(?!ZZ)[A-Z]{2}$/.test(state.country) ? addressWith("tiers", state.tiers, `countries/${state.country}.html`) : "#files");
  byId("country-evidence").textContent = evidence ?? "";
  byId("country-limited").hidden = !zones.some((zone) => zone.limited.length);
  byId("answers").replaceChildren(...facts(profile.answers));
  byId("country-more").replaceChildren(...profile.more.map((sentence) => element("li", {}, sentence)));
  byId("layers").replaceChildren(
    ...profile.layers.map(([heading, list]) => element("div", {}, element("h4", {}, heading), element("dl", {}, facts(list)))),
  );
  byId("definitions").hidden = !profile.layers.length;
  const chipCells = byTierThenZones(chips).map((chip) => [
    chipLabel(chip), tierLabel(inScheme(chip, "tier")), providerNames(chip.providers), chip.zone_count,
  ]);
  titled("country-chips", `Chips on offer: ${name}`, ["Chip", "Tier", "Providers", "Zones"], chipCells, { first: 9 });
  const zoneCells = zones.map((zone) => [
    zone.zone_id, providerName(zone.provider), zone.region, tierLabel(inScheme(zone, "tier")),
    zone.accelerators.map((model) => (zone.limited.includes(model) ? `${model}*` : model)).join(", "),
    `${zone.observed_on}${zone.carried ? ", carried" : ""}`,
  ]);
  titled("country-zones", `Zones: ${name}`, ["Zone", "Provider", "Region", "Tier", "Chips", "Data of"], zoneCells, { first: 6, stacked: true });
  if (!data.trend) return;
  byId("country-trend").hidden = !trend;
  const title = `Zones that can train large models: ${name}`;
  if (trend) showTrend("country-trend", trend, { title, subtitle: trend.summary[state.tiers], height: 260 });
}

drawAfter(drawCountry, "tiers", "country");
