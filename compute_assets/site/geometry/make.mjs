// Prints world.json. README.md says how to run it.
import { createRequire } from "node:module";
import { geoArea, geoCentroid, geoContains, geoEqualEarth, geoPath } from "d3-geo";
import iso from "i18n-iso-countries";
import { feature } from "topojson-client";
import { presimplify, simplify, sphericalTriangleArea } from "topojson-simplify";

const WIDTH = 1000;
const KM2_PER_STERADIAN = 6371 ** 2;
const SMALLEST_DETAIL_KM2 = 350;
const SMALLEST_ISLAND_KM2 = 900;
const MARKER_BELOW_KM2 = 15000;
// Areas that Natural Earth draws apart, and ISO 3166 does not list.
const UNNUMBERED = { Kosovo: "XK", Somaliland: "SO", "N. Cyprus": "CY", "Indian Ocean Ter.": "CX" };
// Areas that ISO 3166 puts under another code than Natural Earth does, each with a point inside it.
const MOVED = {
  GF: [-53, 4], GP: [-61.68, 16.15], MQ: [-61.02, 14.68], RE: [55.5, -21.1], YT: [45.14, -12.8], UA: [34.1, 45.2],
};
// Markers that would hide a neighbour are drawn at sea, with a line to their place.
const AT_SEA = { BH: [63, 4], QA: [56, -5], HK: [132, 21], MO: [134, 13], SG: [96, -11] };
const REGIONS = {
  Americas: [[-128, 56], [-33, -45]],
  Europe: [[-13, 72], [33, 35]],
  "Middle East and Africa": [[-18, 42], [80, -36]],
  "Asia-Pacific": [[62, 48], [179, -47]],
};

const full = createRequire(import.meta.url)("world-atlas/countries-50m.json");
const simple = simplify(presimplify(full, sphericalTriangleArea), SMALLEST_DETAIL_KM2 / KM2_PER_STERADIAN);
const polygons = ({ geometry: { type, coordinates } }) =>
  (type === "Polygon" ? [coordinates] : coordinates).map((rings) => ({ type: "Polygon", coordinates: rings }));
const km2 = (polygon) => geoArea(polygon) * KM2_PER_STERADIAN;

const parts = {};
const outlines = feature(simple, simple.objects.countries).features;
feature(full, full.objects.countries).features.forEach((country, index) => {
  const own = country.id ? iso.numericToAlpha2(country.id) : UNNUMBERED[country.properties.name];
  if (!own || own === "AQ") return;
  polygons(country).forEach((exact, part) => {
    const code = Object.keys(MOVED).find((other) => geoContains(exact, MOVED[other])) ?? own;
    const svalbard = own === "NO" && geoCentroid(exact)[1] > 74;
    (parts[svalbard ? "SJ" : code] ??= []).push({ exact, outline: polygons(outlines[index])[part] });
  });
});

const drawn = (list) => ({
  type: "GeometryCollection",
  // Simplifying can turn a small ring inside out, which on a sphere covers everything else.
  geometries: list.filter((p) => km2(p.exact) > SMALLEST_ISLAND_KM2 && geoArea(p.outline) < 1).map((p) => p.outline),
});
const land = drawn(Object.values(parts).flat());
const projection = geoEqualEarth().rotate([-11, 0]).precision(0).fitWidth(WIDTH, land);
const path = geoPath(projection).digits(1);
const tenths = (values) => values.map((value) => Math.round(value * 10) / 10);

const box = ([[west, north], [east, south]]) => {
  const edge = [north, south, Math.min(Math.max(0, south), north)].flatMap((y) => [[west, y], [east, y]]);
  const [[left, top], [right, bottom]] = path.bounds({ type: "MultiPoint", coordinates: edge });
  return tenths([left, top, Math.min(right, WIDTH) - left, bottom - top]);
};
const views = { World: [0, 0, WIDTH, Math.ceil(path.bounds(land)[1][1])] };
for (const [name, corners] of Object.entries(REGIONS)) views[name] = box(corners);

const rows = Object.keys(parts).sort().map((code) => {
  const bySize = parts[code].map((p) => p.exact).sort((a, b) => km2(b) - km2(a));
  const small = bySize.reduce((sum, polygon) => sum + km2(polygon), 0) < MARKER_BELOW_KM2;
  const place = geoCentroid(bySize[0]);
  const marker = small ? tenths([place, AT_SEA[code] ?? place].flatMap((point) => projection(point))) : null;
  return `"${code}":${JSON.stringify({ marker, outline: (path(drawn(parts[code])) ?? "").replaceAll("L", " ") })}`;
});
console.log(`{"views":${JSON.stringify(views)},"countries":{\n${rows.join(",\n")}\n}}`);
