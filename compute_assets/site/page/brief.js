// A brief reads without this. It adds the downloads, and the same page by the extended tiers.

const tiers = new URLSearchParams(location.search).get("tiers")?.toLowerCase() === "extended" ? "extended" : "method";
if (tiers === "extended") document.querySelector("main").replaceChildren(byId("extended").content);
byId("other-tiers").hidden = false;

offerDownloads((figure) => {
  const svg = figure.querySelector(".drawing");
  const { width, height } = svg.viewBox.baseVal;
  // A trend has the columns of both sets of tiers.
  const rows = figure.id === "peers" ? data.peers[tiers].map((row) => ({ ...row, tiers })) : data.trend;
  return { rows, drawing: () => standalone(svg, PICTURE_WIDTH, (PICTURE_WIDTH * height) / width) };
});
