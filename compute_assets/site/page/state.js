// What the reader has chosen. Each choice is a menu, and is kept in the address, so that links, reload and Back work.

const MOST_COMPARED = 5;
const menus = Object.fromEntries(all("[data-state]").map((menu) => [menu.dataset.state, menu]));
const defaults = Object.fromEntries(Object.entries(menus).map(([name, menu]) => [name, menu.value]));
const state = { ...defaults };

const scheme = () => data.schemes[state.tiers];
const inScheme = (row, column) => row[scheme().prefix + column];
const placeOf = (code) => data.countries[code] ?? data.groups[code];
const countryName = (code) => placeOf(code)?.name ?? code;
const providerName = (id) => (Object.hasOwn(data.providers, id) ? data.providers[id] : id);
const providerNames = (commaSeparated) => commaSeparated.split(",").map(providerName).join(", ");
const tierLabel = (tier) => element("span", { class: "tight" }, element("span", { class: `swatch ${tier}` }), data.tiers[tier]);
const joined = (names) => new Intl.ListFormat("en-GB").format(names);
const LONG_DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const longDate = (day) => LONG_DATE.format(new Date(day));
// From the first of some days to the last.
const span = (days) => [...new Set([days.toSorted()[0], days.toSorted().at(-1)])].map(longDate).join(" to ");

// A name as `data.spellings` has it. Punctuation counts in a code, so that N/A is not Namibia.
function spelling(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const words = plain.replaceAll("&", " and ").match(/[\p{L}\p{N}]+/gu) ?? [];
  if (words.join("").length <= 3) return plain.replace(/(\..*)\.$/, "$1");
  return words.map((word) => (word === "st" ? "saint" : word)).filter((word) => word !== "the").join("");
}

function findIn(places, text) {
  const key = spelling(text);
  const named = (code) => [code, places[code].name].some((name) => spelling(name) === key) || data.spellings[key] === code;
  return Object.keys(places).find(named);
}

// Each gives the choice for a text in the address, and adds to `unknown` what it cannot place.
const readers = {
  country(text, unknown) {
    const code = findIn(data.countries, text);
    if ([...menus.country.options].some((option) => option.value === code)) return code;
    const why = findIn(data.groups, text) ? `“${text}” is a group, which Compare can show` : `No country is called “${text}”`;
    unknown.push(`${why}. The profile is that of ${countryName(defaults.country)}.`);
  },
  compare(text, unknown) {
    const found = new Set();
    for (const name of text.split(",").filter((part) => part.trim())) {
      const code = findIn(data.countries, name) ?? findIn(data.groups, name);
      if (code) found.add(code);
      else unknown.push(`No country or group is called “${name}”, so it is not compared.`);
    }
    if (found.size > MOST_COMPARED) unknown.push(`Only the first ${MOST_COMPARED} places are compared.`);
    return [...found].slice(0, MOST_COMPARED).join(",");
  },
};

function offered(menu, text, unknown) {
  const options = [...menu.options];
  const isNamed = (option) => [option.value, option.text].some((name) => spelling(name) === spelling(text));
  const found = options.find((option) => option.value === text) ?? options.find(isNamed);
  if (found) return found.value;
  const shown = options.find((option) => option.value === defaults[menu.dataset.state]).text;
  unknown.push(`This page has no ${menu.dataset.state} “${text}”, so it shows “${shown}”.`);
}

// Returns the names of the choices that changed.
function readAddress() {
  const [asked, unknown] = [new URLSearchParams(location.search), []];
  const read = (name, text) => (readers[name] ? readers[name](text, unknown) : offered(menus[name], text, unknown));
  const changed = Object.keys(menus).filter((name) => {
    const before = state[name];
    menus[name].value = state[name] = (asked.has(name) ? read(name, asked.get(name)) : null) ?? defaults[name];
    return state[name] !== before;
  });
  byId("unknown").textContent = unknown.join(" ");
  return changed;
}

// The places are always written, since those that a page opens with can change when the site is updated.
function addressWith(name, value, from = location.href) {
  const address = new URL(from, location);
  if (value === defaults[name] && !readers[name]) address.searchParams.delete(name);
  else address.searchParams.set(name, value);
  address.search = address.search.replaceAll("%2C", ",");
  return address;
}

// A section names each function that draws a part of it, and the choices after which that is drawn again.
const drawnAfter = [];
const drawAfter = (drawPart, ...choices) => drawnAfter.push([drawPart, ...choices]);

const linksToCountries = all("a[data-open], a[href^='countries/'][href$='.html']");

function drawScheme() {
  for (const node of all("[data-scheme]")) node.hidden = node.dataset.scheme !== state.tiers;
  for (const node of all("[data-scheme-name]")) node.textContent = scheme().label;
  for (const link of linksToCountries) link.href = addressWith("tiers", state.tiers, link.href);
  byId("citation").textContent = scheme().citation;
}

drawAfter(drawScheme, "tiers");
