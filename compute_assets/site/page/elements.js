"use strict";
// A page's scripts run as one, and this comes first. Data enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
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
// On a phone, a stacked one lists each row's cells.
function table(headings, rows, { first = Infinity, stacked = false } = {}) {
  const align = (column) => (rows.some((row) => typeof row[column] === "number") ? "figure" : "");
  const cut = rows.length > first + 2 ? first : rows.length;
  const shown = (cell) => (typeof cell === "number" ? cell.toLocaleString("en", { maximumFractionDigits: 2 }) : cell ?? "–");
  const line = (row, at) =>
    element("tr", at < cut ? {} : { class: "later" }, row.map((cell, i) => element("td", { class: align(i), "data-label": headings[i] }, shown(cell))));
  const head = element("tr", {}, headings.map((heading, i) => element("th", { class: align(i) }, heading)));
  const made = element("table", { class: stacked ? "stack" : "" }, element("thead", {}, head), element("tbody", {}, rows.map(line)));
  if (cut === rows.length) return [made];
  const more = element("button", { type: "button", class: "more" }, `Show all ${rows.length} rows`);
  more.addEventListener("click", () => {
    for (const row of all(".later", made)) row.classList.remove("later");
    more.remove();
  });
  return [made, more];
}
