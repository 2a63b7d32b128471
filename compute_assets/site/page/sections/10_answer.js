// The map. Its outlines are in the page; this colours them and places the markers.

const MARKER_RADIUS = 5;
// Where a marker is tried, in pixels from its place, until it is clear of the others.
const MARKER_OFFSETS = [[0, 0], [0, 12], [12, 12], [12, -12], [-12, -12], [-12, 12], [18, 26], [18, -26], [-18, -26], [-18, 26]];

const fillOf = (code) => scheme().profiles[code]?.best ?? data.countries[code]?.status ?? "no_zone";
const couldBeHigher = (code) => scheme().profiles[code]?.could_be_higher;

function drawMap() {
  const codes = Object.keys(data.countries).filter((code) => code !== "ZZ");
  const rows = codes.map((code) => ({
    country: code,
    country_name: countryName(code),
    status: data.countries[code].status,
    best_tier: scheme().profiles[code].best,
    could_be_higher: Boolean(couldBeHigher(code)),
    tiers: state.tiers,
  }));
  // Markers are laid out in pixels, so the copy for paper and pictures is drawn at its own size.
  byId("map").classList.add("posed");
  colourMap();
  const copy = standalone(byId("map"), PICTURE_WIDTH, byId("map").clientHeight);
  byId("map").classList.remove("posed");
  colourMap();
  keepFigure(byId("where"), rows, () => copy.cloneNode(true));
}

function colourMap() {
  const map = byId("map");
  map.setAttribute("viewBox", data.views[state.view].join(" "));
  map.classList.toggle("regional", state.view !== "World");
  const pixel = 1 / (map.getScreenCTM()?.a || 1);
  for (const pattern of map.querySelectorAll("pattern")) pattern.setAttribute("patternTransform", `rotate(45) scale(${pixel})`);
  const overlay = [];
  for (const shape of byId("land").children) {
    const code = shape.dataset.country;
    shape.setAttribute("class", fillOf(code));
    if (couldBeHigher(code)) overlay.push(element("path", { class: "partly", d: shape.getAttribute("d") }));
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
        couldBeHigher(code) ? element("circle", { ...circle, class: "partly" }) : null,
        element("text", label, cramped ? code : countryName(code)),
      );
      group.replaceChildren(element("line", { x1: (placeX - x) / pixel, y1: (placeY - y) / pixel, x2: cx, y2: cy }), body);
      box = body.getBoundingClientRect();
      if (!overlaps(box)) break;
    }
    taken.push(box);
  }
}

function showTip(event) {
  const code = event.target.dataset.country;
  const tip = byId("tip");
  tip.hidden = !data.countries[code] || event.pointerType === "touch";
  if (tip.hidden) return;
  tip.replaceChildren(element("strong", {}, countryName(code)), scheme().profiles[code].summary);
  const frame = byId("map-frame").getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left + 14, frame.width - tip.offsetWidth))}px`;
  tip.style.top = `${event.clientY - frame.top + 18}px`;
}

drawAfter(drawMap, "tiers", "view");
on("#map", "pointermove", (_, event) => showTip(event));
on("#map", "pointerleave", () => (byId("tip").hidden = true));
on("#map", "click", (_, { target }) => data.countries[target.dataset.country] && openCountry(target.dataset.country));
