// A brief reads without this. It only adds the downloads.

offerDownloads((figure) => {
  const svg = figure.querySelector(".drawing");
  const { width, height } = svg.viewBox.baseVal;
  return { rows: data[figure.id], drawing: () => standalone(svg, PICTURE_WIDTH, (PICTURE_WIDTH * height) / width) };
});
