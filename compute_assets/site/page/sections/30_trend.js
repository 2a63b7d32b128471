// The trend of all providers, or of the one that is chosen.

function drawTrend() {
  if (!data.trend) return;
  const trend = state.provider ? data.provider_trends[state.provider] : data.trend;
  const whose = state.provider ? providerName(state.provider) : "all observed providers";
  byId("trend-summary").textContent = trend ? `${state.provider ? `${whose}: ` : ""}${trend.summary[state.tiers]}` : "";
  showTrend("trend", trend, { title: `Zones that can train large models: ${whose}`, height: 340 });
}

drawAfter(drawTrend, "tiers", "provider");
