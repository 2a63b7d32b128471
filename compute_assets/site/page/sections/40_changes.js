// What changed: first what the providers did, and apart from it what only our sight of them did.

function changeCells(change) {
  const byProvider = change.cause === "provider";
  const [before, after] = ["tier_before", "tier_after"].map((column) => inScheme(change, column));
  const named = (word, models) => (models.length ? element("div", {}, `${word} ${models.join(", ")}`) : null);
  // Where only one day saw the zone, its chips were neither added nor removed.
  const [gained, lost] = byProvider ? ["Added:", "Removed:"] : ["Now seen:", "Seen before:"];
  const absent = change.cause === "coverage" ? "Not observed" : "Not listed";
  return [
    countryName(change.country),
    [providerName(change.provider), element("small", {}, change.zones.join(", "))],
    before === after ? tierLabel(after) : [before ? tierLabel(before) : absent, " → ", after ? tierLabel(after) : absent],
    [named(gained, change.accelerators_added), named(lost, change.accelerators_removed)],
    element("div", {}, element("time", {}, change.observed_before ?? "–"), " → ", element("time", {}, change.observed_after ?? "–")),
    ...(byProvider ? [] : [data.reasons[change.cause]]),
  ];
}

function drawChanges() {
  const headings = ["Country", "Provider and zones", "Tier", "Chips", "Data of"];
  const keptTier = (change) => inScheme(change, "tier_before") === inScheme(change, "tier_after");
  const changes = data.changes.toSorted((a, b) => keptTier(a) - keptTier(b));
  for (const [id, byProvider, more] of [["provider-changes", true, []], ["other-changes", false, ["Why"]]]) {
    const rows = changes.filter((change) => (change.cause === "provider") === byProvider).map(changeCells);
    if (rows.length) byId(id).replaceChildren(...table([...headings, ...more], rows, { first: 8, stacked: true }));
  }
}

drawAfter(drawChanges, "tiers");
