import { fold, stackWhenNarrow } from "./shared/elements.js";
import { journalMap } from "./shared/map.js";

const dataOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

function makeSearchable(figure) {
  const input = figure.querySelector("input");
  const rows = [...figure.querySelectorAll("tbody tr")];
  const filter = () => {
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const text = words.length ? fold([...row.cells].map((cell) => cell.textContent).join(" ")) : "";
      row.hidden = !words.every((word) => text.includes(word));
    }
    const found = rows.filter((row) => !row.hidden).length;
    figure.querySelector("output").value = words.length ? `${found.toLocaleString("en")} found` : "";
  };
  input.addEventListener("input", filter);
  // After Back, the browser fills the box in again without an event.
  addEventListener("pageshow", () => setTimeout(filter));
}

// With a view box, the picture scales to the paper.
function makePrintable(plot) {
  const layers = plot.querySelectorAll(".main-svg");
  const [width, height] = ["width", "height"].map((side) => layers[0].getAttribute(side));
  for (const layer of layers) layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
  plot.parentElement.style.setProperty("--width", `${width}px`);
  plot.style.setProperty("--shape", `${width} / ${height}`);
}

async function drawChart(figure) {
  const { data, layout } = dataOf(figure);
  const plot = figure.querySelector(".plot");
  // A swipe scrolls the page. Only a mouse draws a box to zoom into.
  const isTouched = matchMedia("(any-pointer: coarse)").matches;
  await Plotly.newPlot(plot, data, { ...layout, dragmode: !isTouched && "zoom" }, {
    responsive: true,
    displayModeBar: !isTouched && "hover",
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["resetScale2d", "toImage"]],
    toImageButtonOptions: { format: "svg", filename: figure.id },
  });
  makePrintable(plot);
  plot.on("plotly_afterplot", () => makePrintable(plot));
}

document.querySelectorAll(".scroll").forEach(stackWhenNarrow);
document.querySelectorAll("figure.long").forEach(makeSearchable);
for (const figure of document.querySelectorAll("figure.map")) {
  figure.querySelector("figcaption").after(journalMap(dataOf(figure)));
}
for (const figure of document.querySelectorAll("figure.chart")) {
  await new Promise((resume) => setTimeout(resume)); // the page stays readable meanwhile
  await drawChart(figure);
}
document.body.dataset.drawn = "true";
