// What an hour of the chosen chip costs, by country and over time.

const LOWEST = "lowest_price_per_chip_hour";
const MEDIAN = "median_price_per_chip_hour";

function drawPrices() {
  if (!data.prices.length) return;
  const { chip, currency, countries, trend } = data.prices[menus.chip.selectedIndex];
  drawPriceTrend(chip, currency, trend);
  const rows = countries
    .filter((row) => !state.group || data.groups[state.group].members.includes(row.country))
    .map((row) => ({ ...row, country_name: countryName(row.country), cheapest_provider: providerName(row.cheapest_provider) }));
  const where = state.group ? ` in ${state.group}` : "";
  const title = `An hour of one ${chip}, by country${where}`;
  if (!rows.length) {
    byId("price-summary").textContent = "";
    return showFigure("country-prices", { title, subtitle: `${currency}, on demand.`, rows, empty: `No price of ${chip} is known${where}.` });
  }
  const datesOf = (some) => span(some.flatMap((row) => [row.observed_from, row.observed_to]));
  const cost = (row) => `${row[LOWEST].toFixed(2)} ${currency} (${row.country_name}, at ${row.cheapest_provider}, as of ${datesOf([row])})`;
  const range = rows.length > 1 ? `runs from ${cost(rows[0])} to ${cost(rows.at(-1))}` : `is ${cost(rows[0])}`;
  const providers = new Set(rows.flatMap((row) => row.providers.split(",")));
  const whose = `Its price is known only at ${joined([...providers].map(providerName).sort())}.`;
  byId("price-summary").textContent = `The lowest known price for an hour of one ${chip} on demand${where} ${range}. ${whose}`;
  showFigure("country-prices", {
    title,
    subtitle: `${currency}, on demand, with its share of the machine. Prices of ${datesOf(rows)}. ${whose}`,
    rows,
    headings: { country_name: "Country", [LOWEST]: "Lowest", [MEDIAN]: "Median", cheapest_provider: "Cheapest at", observed_from: "As of" },
    chart: (width) => {
      const labels = rows.map((row) => `${row.country_name}${row.limited ? "*" : ""}`);
      const carried = rows.map((row) => (row.carried ? row[LOWEST] : 0));
      const made = labelledBars(labels, rows.map((row) => row[LOWEST]), colour("tier_2"), { digits: 2, width, carried });
      const medians = rows.map((row) => row[MEDIAN]);
      const marker = { symbol: "triangle-up", size: 8, color: colour("break") };
      // The figures stand in a column of their own, clear of the stripes and the medians.
      const end = Math.max(...medians) * (width < NARROW ? 1.25 : 1.14);
      made.traces.push({ x: rows.map(() => end), y: made.traces[0].y, text: made.traces[0].text, mode: "text", textposition: "middle left", hoverinfo: "skip" });
      made.traces[0].textposition = "none";
      made.traces.push({ x: medians, y: made.traces[0].y, mode: "markers", marker, hovertemplate: "Median %{x:.2f}<extra></extra>" });
      made.layout.xaxis.range[1] = end;
      return made;
    },
  });
}

function drawPriceTrend(chip, currency, trend) {
  const days = [...new Set(trend.map((row) => row.observed_on))].sort();
  const rows = days.length > 1 ? trend.map((row) => ({ ...row, provider: providerName(row.provider) })) : [];
  const chart = () => {
    const traces = [...new Set(rows.map((row) => row.provider))].map((provider, index) => {
      const own = rows.filter((row) => row.provider === provider);
      const color = LINE_COLOURS[index % LINE_COLOURS.length];
      const marker = { color, size: own.map((row) => (row.source_changed ? 12 : 7)), symbol: own.map((row) => (row.source_changed ? "diamond" : "circle")) };
      return { name: inert(provider), x: own.map((row) => row.observed_on), y: own.map((row) => row[MEDIAN]), mode: "lines+markers", line: { color }, marker, cliponaxis: false };
    });
    const yaxis = { ...AXIS, range: [0, Math.max(...rows.map((row) => row[MEDIAN])) * 1.1], hoverformat: ".2f" };
    return { traces, layout: { height: 300, showlegend: true, legend: LEGEND_ABOVE, margin: { t: 30, r: 20 }, xaxis: dateAxis(days), yaxis } };
  };
  showFigure("price-trend", {
    title: `An hour of one ${chip}, over time`,
    subtitle: `${currency}, on demand. The median over each provider's machines and regions, worldwide.`,
    rows,
    headings: { provider: "Provider", observed_on: "As of", offering_count: "Offerings", [LOWEST]: "Lowest", [MEDIAN]: "Median" },
    chart,
    empty: "This report has its price on too few days for a trend.",
  });
}

drawAfter(drawPrices, "chip", "group");
