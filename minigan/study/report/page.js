"use strict";
// Each run's frames and curves come as JSON. Text from it is only ever set as textContent.
const runs = JSON.parse(document.getElementById("data").textContent);
const articles = document.querySelectorAll("article");
const [slider, play] = ["slider", "play"].map((id) => document.getElementById(id));
const steps = [...new Set(runs.flatMap((run) => run.frames.map((frame) => frame.step)))];
steps.sort((a, b) => a - b);

const whole = (n) => n.toLocaleString("en");
function short(n) {
  if (n === null || n === undefined) return "–";
  const rounded = Number(n.toPrecision(3)), size = Math.abs(rounded);
  return size && (size < 1e-3 || size >= 1e5) ? rounded.toExponential() : String(rounded);
}

function add(svg, tag, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  svg.append(element);
}

// A line through the points, broken where one is not finite.
function line(svg, points, style) {
  const good = (point) => point?.every(Number.isFinite);
  const parts = points.map((p, i) => (good(p) ? (good(points[i - 1]) ? "L" : `M${p}L`) + p : ""));
  add(svg, "path", { d: parts.join(""), class: style });
}

// Maps the values' range to the pixels from `start` to `end`, and picks round ticks.
function scale(values, start, end, log) {
  const raw = (v) => (v === null || (log && v <= 0) ? NaN : log ? Math.log10(v) : v);
  const known = values.map(raw).filter(Number.isFinite);
  let low = known.length ? Math.min(...known) : 0, high = known.length ? Math.max(...known) : 1;
  if (high - low < 1e-9 * (1 + Math.abs(high))) high = low + 1 + Math.abs(low);
  const rough = (high - low) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const gap = log ? Math.ceil(rough) : power * [1, 2, 5, 10].find((m) => m * power >= rough);
  const first = Math.floor(low / gap), last = Math.ceil(high / gap);
  if (log) [low, high] = [Math.floor(low), Math.ceil(high)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * gap)
    .filter((tick) => tick >= low - 1e-9 * gap && tick <= high + 1e-9 * gap)
    .map((tick) => (log ? 10 ** tick : tick));
  return { ticks, at: (v) => start + ((raw(v) - low) / (high - low)) * (end - start) };
}

function clear(svg, height) {
  svg.replaceChildren();
  svg.setAttribute("height", height);
  return svg.clientWidth;
}

function drawFlow(svg, run, now) {
  const layers = run.frames.at(-1).layers;
  const row = Math.max(15, Math.min(28, 350 / layers.length)), bottom = (layers.length + 1) * row;
  const width = clear(svg, bottom + 20);
  const x = scale(runs.flatMap((r) => r.frames.flatMap((f) => f.flow)), 128, width - 14, true);
  const split = layers.filter((name) => name.startsWith("D")).length;
  const y = (i) => (i + 0.5 + (i >= split)) * row, border = (split + 0.5) * row;
  for (const tick of x.ticks) {
    line(svg, [[x.at(tick), 0], [x.at(tick), bottom]], "grid");
    add(svg, "text", { x: x.at(tick), y: bottom + 10, "text-anchor": "middle" }, short(tick));
  }
  layers.forEach((name, i) => add(svg, "text", { x: 0, y: y(i) }, name.slice(0, 21)));
  add(svg, "text", { x: 0, y: border, "font-style": "italic" }, "the fake samples");
  line(svg, [[104, border], [width, border]], "mark");
  for (const frame of [...run.frames.filter((f) => f !== now), now]) {
    const points = frame.flow.map((size, i) => [x.at(size), y(i)]);
    const weight = frame === now ? "bold" : "faint";
    line(svg, points.slice(0, split + 1), `judge ${weight}`);
    line(svg, points.slice(split), `fake ${weight}`);
    if (frame !== now) continue;
    points.forEach(([cx, cy], i) => {
      if (!Number.isFinite(cx)) return add(svg, "text", { x: 128, y: cy }, short(frame.flow[i]));
      add(svg, "circle", { cx, cy, r: 3.5, class: i < split ? "judge" : "fake" });
      add(svg.lastChild, "title", {}, short(frame.flow[i]));
    });
  }
}

function drawCurves(figure, curves, step) {
  const svg = figure.querySelector("svg"), width = clear(svg, 150), bottom = 128;
  const keys = [...figure.querySelectorAll("[data-column]")];
  const columns = keys.map((key) => key.dataset.column);
  const values = runs.flatMap((run) => columns.flatMap((column) => run.curves[column]));
  const x = scale([0, steps.at(-1)], 40, width - 10);
  const y = scale(values, bottom, 6, columns[0] === "g_signal");
  for (const tick of y.ticks) {
    line(svg, [[40, y.at(tick)], [width - 10, y.at(tick)]], "grid");
    add(svg, "text", { x: 35, y: y.at(tick), "text-anchor": "end" }, short(tick));
  }
  for (const tick of x.ticks.filter(Number.isInteger)) {
    add(svg, "text", { x: x.at(tick), y: bottom + 14, "text-anchor": "middle" }, whole(tick));
  }
  const latest = curves.step.findLastIndex((logged) => logged <= step);
  keys.forEach((key, k) => {
    const column = curves[columns[k]];
    line(svg, column.map((value, i) => [x.at(curves.step[i]), y.at(value)]), key.className);
    key.querySelector("span").textContent = short(column[latest]);
  });
  line(svg, [[x.at(step), 0], [x.at(step), bottom]], "mark");
}

function showPicture(section, source) {
  const picture = section.querySelector("img");
  picture.onload = () =>
    picture.classList.toggle("enlarged", picture.clientWidth * devicePixelRatio > 1.5 * picture.naturalWidth);
  if (source) picture.src = source;
  picture.hidden = !source;
  section.querySelector(".missing").hidden = Boolean(source);
}

function show() {
  const step = steps[slider.value];
  document.getElementById("step").textContent = `step ${whole(step)}`;
  slider.setAttribute("aria-valuetext", `step ${step}`);
  runs.forEach((run, i) => {
    const article = articles[i], frame = run.frames.findLast((f) => f.step <= step) ?? run.frames[0];
    for (const label of article.querySelectorAll(".at")) label.textContent = `step ${whole(frame.step)}`;
    for (const part of ["samples", "signal"]) showPicture(article.querySelector(`.${part}`), frame[part]);
    drawFlow(article.querySelector(".flow svg"), run, frame);
    for (const figure of article.querySelectorAll("figure")) drawCurves(figure, run.curves, frame.step);
  });
}

let timer = null;
function pause() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

function advance() {
  slider.value = (Number(slider.value) + 1) % steps.length;
  show();
  if (slider.value === slider.max) pause();
}

play.addEventListener("click", () => {
  if (timer) return pause();
  play.textContent = "Pause";
  timer = setInterval(advance, 300);
  advance();
});
slider.addEventListener("input", () => {
  pause();
  show();
});
addEventListener("resize", show);
slider.max = steps.length - 1;
slider.value = slider.max;
slider.disabled = play.disabled = steps.length < 2;
show();
