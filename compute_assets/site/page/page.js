// Putting the page together, once every section has said what it draws.

// What has the keyboard's focus can be drawn anew, or hidden for its like. Its key finds it again.
const focusKey = () => document.activeElement.dataset.key ?? document.activeElement.id;

function restoreFocus(key) {
  const found = key && [byId(key), ...all("[data-key]").filter((node) => node.dataset.key === key)].find((node) => node?.checkVisibility());
  if (found) found.focus({ preventScroll: true });
}

// Without `changed`, everything.
async function draw(changed, focused = focusKey()) {
  delete document.body.dataset.ready;
  for (const [drawPart, ...choices] of drawnAfter) if (!changed || choices.some((name) => changed.includes(name))) drawPart();
  restoreFocus(focused);
  const waitedFor = drawn;
  await waitedFor;
  if (waitedFor === drawn) document.body.dataset.ready = "true";
}

// Keys take a closed menu through each option on the way to the one that is meant. All those steps are one choice.
let [keyedMenu, steppedMenu] = [null, null];
on("select", "keydown", (menu, { key }) => (key === "Enter" ? (steppedMenu = null) : (keyedMenu = menu)));
for (const type of ["blur", "pointerdown"]) on("select", type, () => (keyedMenu = steppedMenu = null));

function choose(name, value, section, menu) {
  const address = addressWith(name, value);
  address.hash = section ?? address.hash;
  if (menu === steppedMenu || address.href === location.href) {
    history.replaceState(null, "", address);
  } else {
    history.replaceState({ focused: focusKey() }, "");
    history.pushState(null, "", address);
  }
  steppedMenu = menu === keyedMenu ? menu : null;
  draw(readAddress());
}

function openCountry(code) {
  choose("country", code, "profile");
  byId("profile").scrollIntoView();
  restoreFocus("profile-heading");
}

on("[data-state]", "change", (menu) => choose(menu.dataset.state, menu.value, menu.closest("section")?.id, menu));
on("[data-open]", "click", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openCountry(link.dataset.open);
});
addEventListener("popstate", (event) => {
  steppedMenu = null;
  const focused = event.state?.focused;
  draw(readAddress(), focused);
  // The browser goes on to move the focus to the address's section.
  setTimeout(() => restoreFocus(focused));
});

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
// The charts have moved what the address points to. One that names only a choice opens at that choice's section.
const firstChoice = ["compare", "country", "group", "chip"].find((name) => menus[name] && new URLSearchParams(location.search).has(name));
(byId(location.hash.slice(1)) ?? menus[firstChoice]?.closest("section"))?.scrollIntoView();
