// The page's two plots, as SVG. Names come from sensors and peers, so they only ever become text
// nodes, never markup.

const AXIS = 20;
const NAMED_ROWS = 24;
const GROUP_COLOURS = 5;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// A value with just enough digits to show a difference of `unit`.
export function figure(value, unit) {
  if (!Number.isFinite(value)) return "–";
  const place = Math.floor(Math.log10(unit > 0 ? unit : Math.abs(value) / 1000 || 1));
  const size = value ? Math.floor(Math.log10(Math.abs(value))) : 0;
  const text = value && (size > 11 || (size < -4 && size >= place))
    ? value.toExponential(Math.min(Math.max(size - place, 0), 8))
    : value.toFixed(Math.min(Math.max(-place, 0), 9));
  return text.replace(/^-(?=[0.]+$)/, "").replace(/^-/, "−");
}

export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

function median(values) {
  return values.filter(Number.isFinite).sort((a, b) => a - b)[values.length >> 1] || 0;
}

// Every value fits, with a typical interval around it. A far wider one is cut at the edge, so that
// one vague node does not flatten the rest.
function scale(values, reach, from, to) {
  const known = values.filter(Number.isFinite);
  const least = Math.min(...known), most = Math.max(...known);
  const margin = Math.max(1.2 * reach, 0.06 * (most - least)) || Math.abs(most) / 100 || 1;
  const low = least - margin, high = most + margin;
  const place = (value) => from + (to - from) * Math.min(Math.max((value - low) / (high - low), 0), 1);
  place.ticks = (wanted) => {
    const rough = (high - low) / wanted, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(low / step);
    return Array.from({ length: wanted + 1 }, (_, i) => (first + i) * step)
      .filter((value) => value <= high)
      .map((value) => ({ at: place(value), text: figure(value, step * 1.001) }));
  };
  return place;
}

// This node's group is always the page's own colour, and groups of one are grey.
function colours(sources) {
  const sizes = new Map(), classes = new Map([[sources.find((s) => s.self)?.group, "ours"]]);
  for (const { group } of sources) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  let next = 0;
  for (const [group, size] of [...sizes].sort((a, b) => b[1] - a[1]))
    if (!classes.has(group)) classes.set(group, size > 1 ? `group-${next++ % GROUP_COLOURS + 1}` : "lone");
  return classes;
}

function shorten(name) {
  const letters = [...name];
  return letters.length > 18 ? `${letters.slice(0, 7).join("")}…${letters.slice(-10).join("")}` : name;
}

// One row per source: its own estimate and interval. The band is this node's pooled interval.
export function fleetPlot(width, sources, pooled) {
  const named = sources.length <= NAMED_ROWS;
  const row = named ? Math.min(Math.max(120 / sources.length, 14), 30) : 300 / sources.length;
  const height = row * sources.length;
  const labelled = sources.filter((source) => named || source.self);
  const left = 12 + 6.6 * Math.max(0, ...labelled.map((source) => shorten(source.name).length));
  const x = scale([...sources.map((source) => source.estimate), pooled.estimate],
    median(sources.map((source) => (source.high - source.low) / 2)), left, width - 8);
  const svg = shape("svg", { width, height: height + AXIS, role: "img", "aria-label": "Each node's own estimate" });
  for (const { at, text } of x.ticks(Math.max(3, Math.floor((width - left) / 60))))
    svg.append(shape("line", { class: "grid", x1: at, x2: at, y2: height }),
      shape("text", { x: at, y: height + 15, "text-anchor": "middle" }, text));
  if (Number.isFinite(pooled.estimate))
    svg.append(shape("rect", { class: "band", x: x(pooled.low), width: x(pooled.high) - x(pooled.low), height }),
      shape("path", { class: "pooled", d: `M${x(pooled.estimate)} 0V${height}` }));

  const classes = colours(sources);
  [...sources].sort((a, b) => b.estimate - a.estimate).forEach((source, i) => {
    const y = row * (i + 0.5), unit = (source.high - source.low) / 10;
    const mark = shape("g", { class: `source ${classes.get(source.group)}${source.self ? " self" : ""}` },
      shape("title", {}, `${source.name}: ${figure(source.estimate, unit)} ` +
        `(${figure(source.low, unit)} to ${figure(source.high, unit)})`),
      shape("rect", { y: row * i, width, height: row }),
      shape("line", { x1: x(source.low), x2: x(source.high), y1: y, y2: y, "stroke-width": Math.min(3, row / 2) }),
      shape("circle", { cx: x(source.estimate), cy: y, r: source.self ? 4.5 : Math.min(3.5, Math.max(row / 2.5, 1)) }));
    if (named || source.self)
      mark.append(shape("text", { x: left - 10, y: y + 4, "text-anchor": "end" }, shorten(source.name)));
    svg.append(mark);
  });
  return svg;
}

// Points are {age, estimate, low, high, alone}, oldest first.
export function historyPlot(width, height, points) {
  const bottom = height - AXIS, span = points[0].age || 1;
  // The first estimates of a run can be wild; they may leave the frame.
  const settled = points.slice(Math.floor(points.length / 12));
  const y = scale(settled.flatMap((point) => [point.estimate, point.alone]),
    median(settled.map((point) => (point.high - point.low) / 2)), bottom, 0);
  const ticks = y.ticks(bottom > 150 ? 6 : 4);
  const left = 10 + 6.6 * Math.max(0, ...ticks.map((tick) => tick.text.length));
  const x = (age) => width - (width - left) * age / span;
  const trace = (list, key) => list.filter((point) => Number.isFinite(point[key]))
    .map((point) => `${x(point.age)},${y(point[key])}`).join(" ");

  const svg = shape("svg", { width, height, role: "img", "aria-label": "This node's recent estimates" });
  for (const { at, text } of ticks)
    svg.append(shape("line", { class: "grid", x1: left, x2: width, y1: at, y2: at }),
      shape("text", { x: left - 8, y: at + 4, "text-anchor": "end" }, text));
  svg.append(
    shape("polygon", { class: "band", points: `${trace(points, "high")} ${trace([...points].reverse(), "low")}` }),
    shape("polyline", { class: "pooled", points: trace(points, "estimate") }),
    shape("polyline", { class: "alone", points: trace(points, "alone") }),
    shape("text", { x: left, y: bottom + 15 }, `${duration(span)} ago`),
    shape("text", { x: width, y: bottom + 15, "text-anchor": "end" }, "now"));
  return svg;
}
