"use strict";
// A page's scripts run as one, and this comes first. Data enters the page only as text nodes.

// See packing.py.
function unpacked(values, at = values.length - 1) {
  const [value, inside] = [values[at], (places) => places.map((place) => unpacked(values, place))];
  if (Array.isArray(value)) return inside(value);
  if (value === null || typeof value !== "object") return value;
  const [keys, ...cells] = inside(value[""]);
  return Object.fromEntries(keys.map((key, i) => [key, cells[i]]));
}

const data = unpacked(JSON.parse(document.getElementById("data").textContent));
const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, attributes = {}, ...children) {
  const drawn = ["circle", "g", "line", "path", "rect", "svg", "text"].includes(tag);
  const node = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

function on(selector, type, act) {
  for (const node of all(selector)) node.addEventListener(type, (event) => act(node, event));
}

// A long table shows its first rows and a button for the rest. In print it shows them all.
// On a phone, a stacked one lists each row's cells. In a `named` one, each row's first cell is its heading.
function table(headings, rows, { first = Infinity, stacked = false, named = false } = {}) {
  const align = (column) => (rows.some((row) => typeof row[column] === "number") ? "figure" : "");
  const cut = rows.length > first + 2 ? first : rows.length;
  const shown = (cell) => (typeof cell === "number" ? cell.toLocaleString("en", { maximumFractionDigits: 2 }) : cell ?? "–");
  const cellOf = (cell, i) =>
    named && !i ? element("th", { scope: "row" }, cell) : element("td", { class: align(i), "data-label": headings[i] }, shown(cell));
  const line = (row, at) => element("tr", at < cut ? {} : { class: "later" }, row.map(cellOf));
  const head = element("tr", {}, headings.map((heading, i) => element("th", { class: align(i) }, heading)));
  const made = element("table", { class: stacked ? "stack" : "" }, element("thead", {}, head), element("tbody", {}, rows.map(line)));
  if (cut === rows.length) return [made];
  const more = element("button", { type: "button", class: "more", "data-key": `more ${headings}` }, `Show all ${rows.length} rows`);
  more.addEventListener("click", () => {
    more.textContent = made.classList.toggle("whole") ? `Show only ${cut} rows` : `Show all ${rows.length} rows`;
  });
  return [made, more];
}
