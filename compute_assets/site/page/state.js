// What the reader has chosen. Each choice is a menu, and is kept in the address, so that links, reload and Back work.

const menus = Object.fromEntries(all("[data-state]").map((menu) => [menu.dataset.state, menu]));
const defaults = Object.fromEntries(Object.entries(menus).map(([name, menu]) => [name, menu.value]));
const state = { ...defaults };

const scheme = () => data.schemes[state.tiers];
const inScheme = (row, column) => row[scheme().prefix + column];
const countryName = (code) => data.countries[code]?.name ?? code;
const providerName = (id) => (Object.hasOwn(data.providers, id) ? data.providers[id] : id);
const providerNames = (commaSeparated) => commaSeparated.split(",").map(providerName).join(", ");
const tierLabel = (tier) => element("span", { class: "tight" }, element("span", { class: `swatch ${tier}` }), data.tiers[tier]);

// Returns the names of the choices that changed. What no menu offers is passed over.
function readAddress() {
  const asked = new URLSearchParams(location.search);
  return Object.keys(menus).filter((name) => {
    const before = state[name];
    const offered = [...menus[name].options].find((option) => option.value.toLowerCase() === asked.get(name)?.toLowerCase());
    menus[name].value = state[name] = offered?.value ?? defaults[name];
    return state[name] !== before;
  });
}

function writeAddress(name, value, section) {
  const address = new URL(location);
  if (value === defaults[name] && name !== "country") address.searchParams.delete(name);
  else address.searchParams.set(name, value);
  address.hash = section ?? address.hash;
  history.pushState(null, "", address);
}

// A section names each function that draws a part of it, and the choices after which that is drawn again.
const drawnAfter = [];
const drawAfter = (drawPart, ...choices) => drawnAfter.push([drawPart, ...choices]);

function drawScheme() {
  for (const node of all("[data-scheme]")) node.hidden = node.dataset.scheme !== state.tiers;
  const name = state.tiers === "extended" ? "Extended tiers, labelled by an AI model" : data.tiers_name;
  for (const node of all("[data-scheme-name]")) node.textContent = name;
}

drawAfter(drawScheme, "tiers");
