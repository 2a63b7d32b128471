// Other people's estimates of capacity and energy.

const MOST_CAPACITY_BARS = 15;

function drawContext() {
  const named = (rows) => rows.map((row) => ({ ...row, country_name: row.country === "ZZ" ? "Country not known" : countryName(row.country) }));
  const barsOf = (rows, column) => (width) =>
    labelledBars(rows.map((row) => row.country_name), rows.map((row) => row[column]), colour("all"), { width });
  if (data.capacity.length) {
    const rows = named(data.capacity);
    const sized = rows.filter((row) => row.h100_equivalents).slice(0, MOST_CAPACITY_BARS);
    const headings = { country_name: "Country", clusters: "Clusters", h100_equivalents: "H100 equivalents", clusters_without_h100_equivalents: "Clusters of unknown size" };
    showFigure("capacity", { rows, headings, chart: barsOf(sized, "h100_equivalents") });
  }
  if (data.energy.length) {
    const rows = named(data.energy);
    const headings = {
      country_name: "Country",
      tier_1_grid_gco2_per_kwh: "g CO2e a kWh",
      zones_with_region_grid: "Zones with the region's figure",
      zones_with_country_grid: "With the country's",
      grid_years: "Years",
    };
    showFigure("energy", { rows, headings, chart: barsOf(rows, "tier_1_grid_gco2_per_kwh") });
  }
}

drawAfter(drawContext);
