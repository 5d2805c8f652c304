// Asks the daemon for /view every few seconds and draws it. Names come from sensors and peers, so
// they only ever become text nodes, never markup.

import { duration, figure, fleetPlot, historyPlot } from "./plot.js";

const REFRESH_MS = 2000;
const CHOOSING_MS = 20000;
const TABS_IN_VIEW = 9;
const ELEMENTS_AT_ONCE = 3;

const chosenElements = new Map();
let view = null;
let choosingUntil = 0;
let timer = 0;
let requests = 0;

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function fill(id, ...children) {
  document.getElementById(id).replaceChildren(...children.filter(Boolean));
}

function count(value) {
  return Math.round(value ?? 0).toLocaleString("en");
}

function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

function bytes(value) {
  const power = Math.min(Math.floor(Math.log10(value || 1) / 3), 4);
  return `${(value / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function table(headings, rows, empty) {
  if (!rows.length) return make("p", "faint", empty);
  const line = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  return make("table", "", headings && line("th", headings), ...rows.map((cells) => line("td", cells)));
}

function setHealth(tone, text) {
  Object.assign(document.getElementById("health"), { className: `badge ${tone}`, textContent: text });
}

function drawHeader({ status }) {
  document.title = `${status.node} · diffestd`;
  fill("node", status.node);
  fill("version", `diffestd ${status.version}`);
  setHealth(status.healthy ? "good" : "bad", status.healthy ? "Healthy" : "Needs attention");
  const figures = [["Readings", count(status.lines.accepted)]];
  if (status.gossip.enabled)
    figures.push(["Neighbours", count(status.gossip.peers)], ["Nodes known", count(status.gossip.nodes)],
      ["Sent", bytes(status.gossip.bytes_sent)]);
  figures.push(["Up", duration(status.uptime)]);
  fill("figures", ...figures.map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
  fill("problems", ...status.problems.map((text) => make("p", "problem bad", text)),
    ...status.mismatches.map(({ model, node, reason }) =>
      make("p", "problem warn", `${model} cannot pool with ${node}: ${reason}`)));
}

// Redrawn only when it changes, since redrawing takes the keyboard's focus away.
function drawModels({ models, model }) {
  const tabs = Object.entries(models).map(([name, parameters]) =>
    [name, Object.values(parameters).some(({ verdict }) => verdict === "differs")]);
  // A long list scrolls, and must not hide the very ones that need a look.
  if (tabs.length > TABS_IN_VIEW) tabs.sort((a, b) => b[1] - a[1]);
  const nav = document.getElementById("models"), drawn = JSON.stringify([tabs, model]);
  if (nav.drawn === drawn) return;
  nav.drawn = drawn;
  fill("models", ...tabs.map(([name, differs]) => {
    const link = make("a", differs ? "warn" : "", name);
    link.href = `#${new URLSearchParams({ model: name })}`;
    if (differs) link.title = "A parameter differs from every other node's";
    if (name === model) link.setAttribute("aria-current", "page");
    return link;
  }));
  nav.scrollTop = (nav.querySelector("[aria-current]")?.offsetTop ?? 0) - nav.clientHeight / 2;
}

// What `status` says of the model that is shown.
function modelStatus() {
  return view.status.models[view.model.split("/")[0]];
}

function summary({ report, status }) {
  if (!report)
    return Object.keys(status.models).length ? "No readings yet." : "This node has no models. It relays for others.";
  const refusal = !report.observations && modelStatus().last_refusal;
  return [`${report.type} model`, counted(report.observations, "reading"), refusal && `passed over a line (${refusal})`,
    report.effective_observations > 0 && `worth ${count(report.effective_observations)} independent`,
    report.set_aside > 0 && `${count(report.set_aside)} set aside`].filter(Boolean).join(" · ");
}

function pick(values, index) {
  return { estimate: values?.estimate?.[index], low: values?.low?.[index], high: values?.high?.[index] };
}

function valueLines({ estimate, low, high }, size) {
  const unit = (high - low) / 10;
  return [make("p", size, figure(estimate, unit)),
    make("p", "faint", Number.isFinite(low) ? `95%: ${figure(low, unit)} to ${figure(high, unit)}` : "no estimate yet")];
}

function pastPoints(name, label, pooled, alone) {
  const { ages, parameters } = view.history;
  const series = (Object.hasOwn(parameters, name) && Object.hasOwn(parameters[name], label)) ? parameters[name][label] : [];
  return series
    .map((point, i) => point && { age: ages[i], estimate: point[0], low: point[1], high: point[2], alone: point[3] })
    .concat({ age: 0, ...pooled, alone: alone.estimate })
    .filter((point) => Number.isFinite(point?.estimate));
}

function isCovariance(name) {
  return /^covariance(\.\d+)?$/.test(name);
}

// A figure in squared units is easily taken for a standard deviation.
function elementName(name, labels, index) {
  if (name === "noise") return `${labels[index]} variance`;
  if (!isCovariance(name)) return labels[index];
  if (labels.length === 1) return `${labels[index]} variance`;
  const onDiagonal = index % (Math.sqrt(labels.length) + 1) === 0;
  return onDiagonal ? `${labels[index].slice(0, labels[index].length >> 1)} variance` : labels[index];
}

// Returns the row, and a function that draws its plots once the row has a width.
function elementRow(name, parameter, index) {
  const label = parameter.labels[index], pooled = pick(parameter, index), alone = pick(parameter.alone, index);
  const sources = (view.fleet[name]?.nodes ?? [])
    .map((node, i) => ({ name: node.name, group: node.group, self: i === 0, ...pick(node, index) }))
    .filter((source) => Number.isFinite(source.estimate) && Number.isFinite(source.low));
  const points = pastPoints(name, label, pooled, alone);
  // Under diffusion no node has an estimate from its own readings alone.
  const mixed = modelStatus().combine === "diffusion";
  const fleet = make("div", "", make("h3", "", `${mixed ? "Each node's estimate" : "Each node alone"}, coloured by group`));
  const history = make("div", "", make("h3", "", "This node over time"));
  const row = make("div", "element",
    make("div", "values", make("h3", "key", `${elementName(name, parameter.labels, index)}, pooled`), ...valueLines(pooled, "large"),
      ...(mixed ? [] : [make("h3", "key alone", "this node alone"), ...valueLines(alone, "medium")])),
    fleet, history);
  const plot = () => {
    const forest = sources.length && fleetPlot(fleet.clientWidth, sources, pooled);
    const height = Math.min(Math.max(forest ? Number(forest.getAttribute("height")) : 0, 140), 260);
    fleet.append(forest || make("p", "faint", "Nothing to compare yet."));
    history.append(points.length > 1 ? historyPlot(history.clientWidth, height, points) : make("p", "faint", "No history yet."));
  };
  return { row, plot };
}

function verdictBadge(name, parameter) {
  const { verdict, seconds } = view.models[view.model][name] ?? {};
  const others = Object.values(parameter.shared_with ?? {});
  const since = Number.isFinite(seconds) && make("span", "faint", `for ${duration(seconds)}`);
  if (!others.length || view.fleet[name]?.nodes.length === 1) return [make("span", "badge", "This node only")];
  if (verdict === "differs") return [make("span", "badge warn", `Differs from ${counted(others.length, "other")}`), since];
  if (verdict !== "shared") return [make("span", "badge", "Undecided"), since];
  return [make("span", "badge good", `Shared with ${others.length - Object.keys(parameter.not_shared).length} of ${others.length}`), since];
}

// A covariance is symmetric, so half its elements are enough, and its variances come first.
function elementOrder(name, labels) {
  const all = labels.map((_, i) => i), side = Math.sqrt(all.length);
  if (!isCovariance(name) || !Number.isInteger(side)) return all;
  return [...all.filter((i) => i % (side + 1) === 0), ...all.filter((i) => i % side > Math.floor(i / side))];
}

function elementChooser(key, labels, order, chosen) {
  const select = make("select", "", ...order.map((i) => new Option(labels[i], i, false, i === chosen)));
  select.setAttribute("aria-label", "Element");
  select.onfocus = () => (choosingUntil = performance.now() + CHOOSING_MS);
  select.onchange = () => {
    chosenElements.set(key, Number(select.value));
    drawParameters();
  };
  return select;
}

function drawParameters() {
  const holder = document.getElementById("parameters"), plots = [];
  const cards = Object.entries(view.report?.parameters ?? {}).map(([name, parameter]) => {
    const key = `${view.model} ${name}`, order = elementOrder(name, parameter.labels);
    const chosen = order.includes(chosenElements.get(key)) ? chosenElements.get(key) : order[0];
    const many = order.length > ELEMENTS_AT_ONCE;
    const rows = (many ? [chosen] : order).map((index) => elementRow(name, parameter, index));
    plots.push(...rows.map(({ plot }) => plot));
    return make("section", "card",
      make("div", "title", make("h2", "", name), ...verdictBadge(name, parameter),
        many && elementChooser(key, parameter.labels, order, chosen)),
      ...rows.map(({ row }) => row));
  });
  // The page must not shrink while the plots are missing, or it loses its scroll position.
  holder.style.minHeight = `${holder.offsetHeight}px`;
  holder.replaceChildren(...cards);
  plots.forEach((plot) => plot());
  holder.style.minHeight = "";
}

function drawPeers({ peers, status }) {
  const tones = { alive: "good", relayed: "" };
  fill("peers", table(["Node", "State", "Hops", "Heard"], peers.nodes.map((peer) => [
    peer.trusted ? peer.node : `${peer.node} (not trusted)`, make("span", `badge ${tones[peer.state] ?? "warn"}`, peer.state),
    count(peer.hops), Number.isFinite(peer.last_heard) ? `${duration(peer.last_heard)} ago` : "–"]),
  status.gossip.enabled ? "No node has been heard yet." : "This node works alone."));
}

function drawInputs({ status: { inputs, lines } }) {
  const example = (cause, line, number) => [make("div", "", cause, make("p", "faint", make("code", "", line))), count(number)];
  const rejections = Object.entries(lines.reasons).map(([reason, number]) =>
    example(lines.causes[reason], lines.last_rejected[reason], number));
  const partly = lines.partly_used;
  if (partly.count) rejections.push(example(`${partly.cause} (another model took it)`, partly.last, partly.count));
  fill("inputs",
    table(["Source", "Accepted", "Rejected"], inputs.map((input) => [
      make("div", "", input.path, make("p", "faint", [input.kind, input.problem].filter(Boolean).join(": "))),
      count(input.accepted), count(input.rejected)]), "This node has no inputs."),
    rejections.length && table(["Last rejected line of each kind", "Lines"], rejections));
}

function draw() {
  drawHeader(view);
  drawModels(view);
  fill("summary", summary(view));
  // Redrawing would close a list that the user has open.
  if (document.activeElement.tagName !== "SELECT" || performance.now() > choosingUntil) drawParameters();
  drawPeers(view);
  drawInputs(view);
  fill("events", table(null, view.events.map((event) =>
    [event.message, make("span", "faint", `${duration(event.age)} ago`)]), "Nothing has happened yet."));
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden && view) return;
  const request = ++requests, started = performance.now();
  const reply = await fetch(`view?${location.hash.slice(1)}`, { signal: AbortSignal.timeout?.(15000) })
    .then((response) => (response.ok ? response.json() : null)).catch(() => null);
  if (request !== requests) return;
  // A slow gateway is asked less often.
  timer = setTimeout(refresh, reply ? Math.max(REFRESH_MS, 10 * (performance.now() - started)) : REFRESH_MS);
  document.body.classList.toggle("offline", !reply);
  if (!reply) return setHealth("bad", "Not answering");
  view = reply;
  draw();
}

addEventListener("hashchange", refresh);
addEventListener("resize", () => view && draw());
document.addEventListener("visibilitychange", refresh);
refresh();
