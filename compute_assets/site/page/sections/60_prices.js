// What an hour of the chosen chip costs, by country and over time.

const LINE_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const LOWEST = "lowest_price_per_chip_hour";
const MEDIAN = "median_price_per_chip_hour";

function drawPrices() {
  if (!data.prices.length) return;
  const { chip, currency, providers, countries, trend } = data.prices[menus.chip.selectedIndex];
  const rows = countries.map((row) => ({ ...row, country_name: countryName(row.country), cheapest_provider: providerName(row.cheapest_provider) }));
  const cost = (row) => `${row[LOWEST].toFixed(2)} ${currency} (${row.country_name}, at ${row.cheapest_provider}, as of ${row.observed_from === row.observed_to ? row.observed_to : `${row.observed_from} to ${row.observed_to}`})`;
  const range = rows.length > 1 ? `runs from ${cost(rows[0])} to ${cost(rows.at(-1))}` : `is ${cost(rows[0])}`;
  const whose = `Its price is known only at ${providers}.`;
  byId("price-summary").textContent = `The lowest known price for an hour of one ${chip} on demand ${range}. ${whose}`;
  const dates = [...new Set([rows.map((row) => row.observed_from).sort()[0], rows.map((row) => row.observed_to).sort().at(-1)])];
  showFigure("country-prices", {
    title: `An hour of one ${chip}, by country`,
    subtitle: `${currency}, on demand, with its share of the machine. Prices of ${dates.join(" to ")}. ${whose}`,
    rows,
    headings: { country_name: "Country", [LOWEST]: "Lowest", [MEDIAN]: "Median", cheapest_provider: "Cheapest at", observed_from: "As of" },
    chart: (width) => {
      const made = labelledBars(rows.map((row) => row.country_name), rows.map((row) => row[LOWEST]), colour("tier_2"), { digits: 2, width });
      const medians = rows.map((row) => row[MEDIAN]);
      const marker = { symbol: "triangle-up", size: 8, color: colour("break") };
      Object.assign(made.traces[0], { textposition: "auto", insidetextanchor: "start", insidetextfont: { color: "#fff" } });
      made.traces.push({ x: medians, y: made.traces[0].y, mode: "markers", marker, hovertemplate: "Median %{x:.2f}<extra></extra>" });
      made.layout.xaxis.range[1] = Math.max(...medians) * 1.05;
      return made;
    },
  });
  drawPriceTrend(chip, currency, trend);
}

function drawPriceTrend(chip, currency, trend) {
  const days = [...new Set(trend.map((row) => row.observed_on))].sort();
  const rows = days.length > 1 ? trend.map((row) => ({ ...row, provider: providerName(row.provider) })) : [];
  const chart = () => {
    const traces = [...new Set(rows.map((row) => row.provider))].map((provider, index) => {
      const own = rows.filter((row) => row.provider === provider);
      const color = LINE_COLOURS[index % LINE_COLOURS.length];
      const marker = { size: 7, color: own.map((row) => (row.source_changed ? "#fff" : color)), line: { color, width: 1.5 } };
      return { name: inert(provider), x: own.map((row) => row.observed_on), y: own.map((row) => row[MEDIAN]), mode: "lines+markers", line: { color }, marker, cliponaxis: false };
    });
    const legend = { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", itemclick: false, itemdoubleclick: false };
    const yaxis = { ...AXIS, range: [0, Math.max(...rows.map((row) => row[MEDIAN])) * 1.1], hoverformat: ".2f" };
    return { traces, layout: { height: 300, showlegend: true, legend, margin: { t: 30, r: 20 }, xaxis: dateAxis(days), yaxis } };
  };
  showFigure("price-trend", {
    title: `An hour of one ${chip}, over time`,
    subtitle: `${currency}, on demand. The median over each provider's machines and regions.`,
    rows,
    headings: { provider: "Provider", observed_on: "As of", offering_count: "Offerings", [LOWEST]: "Lowest", [MEDIAN]: "Median" },
    chart,
    empty: "This report has its price on too few days for a trend.",
  });
}

drawAfter(drawPrices, "chip");
