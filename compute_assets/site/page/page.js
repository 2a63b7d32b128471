// Putting the page together, once every section has said what it draws.

// Without `changed`, everything.
async function draw(changed) {
  delete document.body.dataset.ready;
  for (const [drawPart, ...choices] of drawnAfter) if (!changed || choices.some((name) => changed.includes(name))) drawPart();
  const waitedFor = drawn;
  await waitedFor;
  if (waitedFor === drawn) document.body.dataset.ready = "true";
}

function choose(name, value, section) {
  writeAddress(name, value, section);
  draw(readAddress());
}

function openCountry(code) {
  choose("country", code, "profile");
  byId("profile").scrollIntoView();
}

on("[data-state]", "change", (menu) => choose(menu.dataset.state, menu.value, menu.closest("section")?.id));
on("[data-open]", "click", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openCountry(link.dataset.open);
});
addEventListener("popstate", () => draw(readAddress()));

// Paper has nothing to click, so what is folded away is opened for it.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));

// A phone's address bar changes the height at every scroll, so only a new width draws again.
let drawnWidth = document.body.clientWidth;
let pendingDraw;
addEventListener("resize", () => {
  if (document.body.clientWidth === drawnWidth || matchMedia("print").matches) return;
  drawnWidth = document.body.clientWidth;
  clearTimeout(pendingDraw);
  pendingDraw = setTimeout(() => draw(), 120);
});

offerDownloads((figure) => contents.get(figure));
readAddress();
draw();
// The charts have moved what the address points to.
byId(location.hash.slice(1))?.scrollIntoView();
