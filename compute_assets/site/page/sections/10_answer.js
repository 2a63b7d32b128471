// The map. Its outlines are in the page; this colours them and places the markers.

const MARKER_RADIUS = 5;
// Where a marker is tried, in pixels from its place, until it is clear of the others.
const MARKER_OFFSETS = [[0, 0], [0, 12], [12, 12], [12, -12], [-12, -12], [-12, 12], [18, 26], [18, -26], [-18, -26], [-18, 26]];

const fillOf = (code) => scheme().profiles[code]?.best ?? data.countries[code]?.status ?? "no_zone";
const couldBeHigher = (code) => scheme().profiles[code]?.could_be_higher;
// The classes of what is drawn over a country's colour.
const patternsOf = (code) => [couldBeHigher(code) && "partly", scheme().profiles[code]?.best_is_carried && "carried"].filter(Boolean);
const NOT_A_TIER = { not_observed: "not observed", no_zone: "no zone among the providers observed" };
// The map is one stop for the Tab key, at this country.
let mapStop;

function spokenName(code) {
  const { best, best_is_carried, only_limited, observed_from, observed_to } = scheme().profiles[code];
  const facts = [data.tiers[best] ?? NOT_A_TIER[fillOf(code)], couldBeHigher(code) && "could be higher", only_limited && "restricted or sold out"];
  facts.push(best_is_carried && "carried", best && `data of ${span([observed_from, observed_to])}`);
  return `${countryName(code)}: ${facts.filter(Boolean).join(", ")}`;
}

// Returns the countries that the arrow keys reach: those in view that have a cloud, in the order of their names.
function nameCountries() {
  const frame = byId("map").getBoundingClientRect();
  const inView = (box) => box.left < frame.right && frame.left < box.right && box.top < frame.bottom && frame.top < box.bottom;
  // A marker comes after its country's outline, and speaks for it.
  const shapes = new Map(all("#map [data-country]").map((shape) => [shape.dataset.country, shape]));
  for (const [code, shape] of shapes) {
    if (!data.countries[code]) continue;
    for (const [name, value] of Object.entries({ role: "link", tabindex: -1, "data-key": `map ${code}`, "aria-label": spokenName(code) })) shape.setAttribute(name, value);
  }
  const stops = [...shapes].filter(([code, shape]) => fillOf(code) !== "no_zone" && inView(shape.getBoundingClientRect()));
  stops.sort(([a], [b]) => countryName(a).localeCompare(countryName(b), "en"));
  (stops.find(([code]) => code === mapStop) ?? stops[0])?.[1].setAttribute("tabindex", 0);
  return stops.map(([, shape]) => shape);
}

function stepOnMap(event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter") openCountry(event.target.dataset.country);
  if (!step || event.altKey) return;
  event.preventDefault();
  const stops = nameCountries();
  const next = stops.at((stops.indexOf(event.target) + step) % stops.length);
  mapStop = next?.dataset.country;
  nameCountries();
  next?.focus();
}

function drawMap() {
  const codes = Object.keys(data.countries).filter((code) => code !== "ZZ");
  const rows = codes.map((code) => ({
    country: code,
    country_name: countryName(code),
    status: data.countries[code].status,
    best_tier: scheme().profiles[code].best,
    could_be_higher: Boolean(couldBeHigher(code)),
    best_is_carried: scheme().profiles[code].best_is_carried,
    only_limited: scheme().profiles[code].only_limited,
    observed_from: scheme().profiles[code].observed_from,
    observed_to: scheme().profiles[code].observed_to,
    tiers: state.tiers,
  }));
  // Markers are laid out in pixels, so the copy for paper and pictures is drawn at its own size.
  byId("map").classList.add("posed");
  colourMap();
  const copy = standalone(byId("map"), PICTURE_WIDTH, byId("map").clientHeight);
  byId("map").classList.remove("posed");
  colourMap();
  nameCountries();
  keepFigure(byId("where"), rows, () => copy.cloneNode(true));
}

function colourMap() {
  const map = byId("map");
  map.setAttribute("viewBox", data.views[state.view].join(" "));
  map.classList.toggle("regional", state.view !== "World");
  const pixel = 1 / (map.getScreenCTM()?.a || 1);
  for (const pattern of map.querySelectorAll("pattern")) pattern.setAttribute("patternTransform", `rotate(${pattern.id === "carried" ? -45 : 45}) scale(${pixel})`);
  const overlay = [];
  for (const shape of byId("land").children) {
    const code = shape.dataset.country;
    shape.setAttribute("class", fillOf(code));
    for (const pattern of patternsOf(code)) overlay.push(element("path", { class: pattern, d: shape.getAttribute("d") }));
  }
  byId("overlay").replaceChildren(...overlay);
  drawMarkers(pixel, map.clientWidth < 600 && state.view === "World");
}

function drawMarkers(pixel, cramped) {
  const taken = [];
  const overlaps = (a) => taken.some((b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
  const markers = Object.entries(data.markers).filter(([code, at]) => at && fillOf(code) !== "no_zone");
  byId("markers").replaceChildren();
  for (const [code, [placeX, placeY, x, y]] of markers) {
    const group = element("g", { transform: `translate(${x} ${y}) scale(${pixel})` });
    byId("markers").append(group);
    let box;
    for (const [cx, cy] of MARKER_OFFSETS) {
      // Circles go back to the map's units, in which the patterns are scaled.
      const circle = { cx: cx * pixel, cy: cy * pixel, r: MARKER_RADIUS * pixel, transform: `scale(${1 / pixel})` };
      const side = cx < 0 || x < placeX ? -1 : 1;
      const label = { x: cx + side * (MARKER_RADIUS + 3), y: cy + 4, "text-anchor": side < 0 ? "end" : "start" };
      const body = element("g", {},
        element("circle", { ...circle, class: fillOf(code), "data-country": code }),
        patternsOf(code).map((pattern) => element("circle", { ...circle, class: pattern })),
        element("text", { ...label, "aria-hidden": true }, cramped ? code : countryName(code)),
      );
      group.replaceChildren(element("line", { x1: (placeX - x) / pixel, y1: (placeY - y) / pixel, x2: cx, y2: cy }), body);
      box = body.getBoundingClientRect();
      if (!overlaps(box)) break;
    }
    taken.push(box);
  }
}

function showTip({ target, clientX, clientY, pointerType }) {
  const code = target.dataset.country;
  const tip = byId("tip");
  tip.hidden = !data.countries[code] || pointerType === "touch";
  if (tip.hidden) return;
  tip.replaceChildren(element("strong", {}, countryName(code)), `${scheme().profiles[code].summary} ${data.countries[code].evidence ?? ""}`);
  const frame = byId("map-frame").getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(clientX - frame.left + 14, frame.width - tip.offsetWidth))}px`;
  tip.style.top = `${clientY - frame.top + 18}px`;
}

drawAfter(drawMap, "tiers", "view");
on("#map", "pointermove", (_, event) => showTip(event));
on("#map-frame", "focusin", (_, { target }) => {
  const { left, bottom } = target.getBoundingClientRect();
  if (target.matches(":focus-visible")) showTip({ target, clientX: left, clientY: bottom - 12 });
});
for (const type of ["pointerleave", "focusout"]) on("#map-frame", type, () => (byId("tip").hidden = true));
on("#map", "keydown", (_, event) => stepOnMap(event));
on("#map", "click", (_, { target }) => data.countries[target.dataset.country] && openCountry(target.dataset.country));
