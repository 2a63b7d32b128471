// The roofline of the chips on offer.

function drawRoofline() {
  if (!data.roofline) return;
  const chart = (width) => {
    const { data: traces, layout: { xaxis, yaxis, legend } } = structuredClone(data.roofline);
    const below = width < PICTURE_WIDTH;
    if (below) xaxis.title.text = xaxis.title.text.replace(" (", "<br>(");
    const layout = {
      height: below ? 660 : 460,
      showlegend: true,
      margin: { t: 12, r: 24, b: below ? 370 : 4 },
      xaxis: { ...xaxis, ...AXIS },
      yaxis: { ...yaxis, ...AXIS },
      legend: below ? { ...legend, x: -0.2, y: -0.28, yanchor: "top", maxheight: 320 } : { ...legend, font: { size: 11 } },
    };
    return { traces, layout };
  };
  const headings = { accelerator_model: "Chip", accelerator_variant: "Variant", peak_tflops: "Peak TFLOPS", peak_precision: "In", bandwidth_gb_s: "Memory GB/s" };
  showFigure("roofline", { rows: data.roofline.rows, headings, chart });
}

drawAfter(drawRoofline);
