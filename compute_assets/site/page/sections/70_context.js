// Other people's estimates of capacity and energy.

const MOST_CAPACITY_BARS = 15;

const withNames = (rows) => rows.map((row) => ({ ...row, country_name: row.country === "ZZ" ? "Country not known" : countryName(row.country) }));
const estimateBars = (rows, column, carried) => (width) =>
  labelledBars(rows.map((row) => row.country_name), rows.map((row) => row[column]), colour("all"), { width, carried });

function showCapacity(id, known, size, headings) {
  if (!known.length) return;
  const rows = withNames(known);
  const sized = rows.filter((row) => row[size]).slice(0, MOST_CAPACITY_BARS);
  showFigure(id, { rows, headings: { country_name: "Country", [size]: "H100 equivalents", ...headings }, chart: estimateBars(sized, size) });
}

function drawCapacity() {
  showCapacity("capacity", data.capacity, "h100_equivalents", { clusters: "Clusters", clusters_without_h100_equivalents: "Clusters of unknown size" });
  showCapacity("data-centers", data.data_centers, "data_center_h100_equivalents", { data_centers: "Data centres", data_centers_running: "Running" });
}

function drawEnergy() {
  if (!byId("energy")) return;
  const rows = withNames(scheme().energy).map((row) => ({ ...row, carried: scheme().profiles[row.country].best_is_carried, tiers: state.tiers }));
  const headings = {
    country_name: "Country",
    tier_1_grid_gco2_per_kwh: "g CO2e a kWh",
    zones_with_region_grid: "Zones with the region's figure",
    zones_with_country_grid: "With the country's",
    grid_years: "Years",
  };
  const carried = rows.map((row) => (row.carried ? row.tier_1_grid_gco2_per_kwh : 0));
  showFigure("energy", { rows, headings, chart: estimateBars(rows, "tier_1_grid_gco2_per_kwh", carried), empty: "No Tier 1 zone has a figure." });
}

drawAfter(drawCapacity);
drawAfter(drawEnergy, "tiers");
