// Taking things away: a figure as a picture or as numbers, and the citation.

const PICTURE_WIDTH = 700;
const PICTURE_FONT = "Arial, Helvetica, sans-serif";
const MARGIN = 20;
const STYLES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin", "vector-effect", "paint-order",
  "font-size", "font-weight",
];

const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();

// A copy of a drawing that needs no style sheet, and can stand in the same page.
function standalone(svg, width, height) {
  const copy = svg.cloneNode(true);
  const originals = all("*", svg);
  all("*", copy).forEach((node, i) => {
    const style = getComputedStyle(originals[i]);
    for (const name of STYLES) node.setAttribute(name, style.getPropertyValue(name).replace(/url\("#(.*)"\)/, "url(#$1-copy)"));
    for (const name of ["class", "data-country", "data-key", "role", "tabindex", "aria-label"]) node.removeAttribute(name);
    if (node.id) node.id += "-copy";
  });
  for (const name of ["id", "class", "style", "role", "aria-label", "aria-describedby"]) copy.removeAttribute(name);
  for (const [name, value] of Object.entries({ width, height, "font-family": PICTURE_FONT })) copy.setAttribute(name, value);
  return copy;
}

// The drawing with its title, key, notes and source, as one SVG.
function picture(figure, drawing) {
  const ruler = element("canvas").getContext("2d");
  const parts = [];
  let y = MARGIN;
  const widthOf = (text, size, weight = "normal") => {
    ruler.font = `${weight} ${size}px ${PICTURE_FONT}`;
    return ruler.measureText(text).width;
  };
  const write = (selector, size, fill, weight = "normal") => {
    for (const text of all(selector, figure).map(textOf).filter(Boolean)) {
      const lines = [];
      for (const word of text.split(" ")) {
        const longer = `${lines.at(-1)} ${word}`;
        if (lines.length && widthOf(longer, size, weight) <= PICTURE_WIDTH) lines[lines.length - 1] = longer;
        else lines.push(word);
      }
      for (const line of lines) parts.push(element("text", { x: MARGIN, y: (y += size * 1.35), fill, "font-size": size, "font-weight": weight }, line));
      y += 4;
    }
  };
  const place = (svg, x) => parts.push(element("g", { transform: `translate(${x} ${y})` }, svg));

  write(".title", 18, "#1b2530", "bold");
  write(".subtitle", 13, "#55616d");
  y += 6;
  let x = MARGIN;
  for (const item of all(".legend li", figure)) {
    const key = item.querySelector("svg");
    const [keyWidth, label] = [Number(key.getAttribute("width")), textOf(item)];
    const width = keyWidth + 5 + widthOf(label, 12);
    if (x + width > MARGIN + PICTURE_WIDTH) [x, y] = [MARGIN, y + 20];
    place(standalone(key, keyWidth, 14), x);
    parts.push(element("text", { x: x + keyWidth + 5, y: y + 11, fill: "#1b2530", "font-size": 12 }, label));
    x += width + 16;
  }
  y += x > MARGIN ? 24 : 0;
  place(drawing, MARGIN);
  y += Number(drawing.getAttribute("height")) + 6;
  write(".note, .source", 11, "#55616d");
  const size = { width: PICTURE_WIDTH + 2 * MARGIN, height: Math.ceil(y + MARGIN) };
  return element("svg", { ...size, "font-family": PICTURE_FONT }, element("rect", { ...size, fill: "#fff" }), parts);
}

const markup = (svg) => new XMLSerializer().serializeToString(svg);

async function asPng(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(markup(svg))}`;
  await image.decode();
  const canvas = element("canvas", { width: image.width * 3, height: image.height * 3 });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

// Text that a spreadsheet would run as a formula is led by an apostrophe, as in an export.
function asCsv(rows, source) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const printable = value.replace(/\p{Cc}/gu, (sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, "0")}`);
    return `"${printable.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  };
  const credit = { report_date: data.day, report_snapshot_id: data.id, report_sources: textOf(source), report_licence: source.dataset.licence };
  const cited = rows.map(({ marks, ...row }) => ({ ...row, ...credit }));
  const columns = Object.keys(cited[0] ?? {});
  return [columns, ...cited.map((row) => columns.map((name) => cell(row[name])))].map((line) => `${line.join(",")}\n`).join("");
}

// `contentOf` gives a figure's `rows`, and a function for its `drawing`.
function offerDownloads(contentOf) {
  on("[data-download]", "click", async (button) => {
    const [figure, form] = [button.closest("figure"), button.dataset.download];
    const { rows, drawing } = contentOf(figure);
    const svg = form === "csv" ? null : picture(figure, await drawing());
    const blob = form === "png" ? await asPng(svg) : new Blob([svg ? markup(svg) : asCsv(rows, figure.querySelector(".source"))], { type: svg ? "image/svg+xml" : "text/csv" });
    const title = figure.querySelector(".title").textContent.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
    const name = (title.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 70);
    const link = element("a", { href: URL.createObjectURL(blob), download: `${name}-${data.day}.${form}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
  on("[data-copy]", "click", async (button) => {
    const [citation, answer] = [byId(button.dataset.copy), button.nextElementSibling];
    try {
      await navigator.clipboard.writeText(citation.textContent);
      answer.value = "Copied.";
    } catch {
      getSelection().selectAllChildren(citation);
      answer.value = "It is selected: copy it with your keyboard.";
    }
  });
  for (const buttons of all(".downloads")) buttons.hidden = false;
}
