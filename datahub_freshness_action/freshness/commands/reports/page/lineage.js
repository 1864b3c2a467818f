// Draws the neighbourhood of one entry, and says what is known about it.

const ARROW = 7;
const CYCLE_DROP = 16;
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function edgeShapes({ from, to, stops, cycle, indirect }) {
  // The line that closes a cycle meets its boxes lower down, clear of the line that goes forwards.
  const points = stops.map(({ x, y, entry }) => ({ x, y: y + (cycle && entry ? CYCLE_DROP : 0) }));
  const curves = points.slice(1).map(({ x, y }, index) => {
    const [previous, middle] = [points[index], x - GAP.x / 2];
    return `H${previous.x + BOX.width} C${middle},${previous.y} ${middle - ARROW},${y} ${x},${y}`;
  });
  const start = `${points[0].x + BOX.width},${points[0].y}`;
  const tip = cycle ? start : `${points.at(-1).x},${points.at(-1).y}`;
  const carriesStaleness = (entry) => entry.state === "Stale" || entry.tone === "plain";
  const ends = [from, to];
  const isStale = ends.every(carriesStaleness) && ends.some((entry) => entry.state === "Stale");
  const kinds = [isStale && "stale", cycle && "cycle", indirect && "indirect"].filter(Boolean);
  return [
    svg("path", { class: ["edge", ...kinds].join(" "), d: `M${start} ${curves.join(" ")}` }),
    svg("path", {
      class: isStale ? "arrow stale" : "arrow",
      d: `M${tip} l${cycle ? ARROW : -ARROW},-4.5 v9 z`,
    }),
  ];
}

function nodeButton({ entry, x, y }, centre, drawn) {
  const cut = Math.max(entry.name.lastIndexOf("."), entry.name.indexOf(":"));
  const [prefix, title] = entry.lines ?? [entry.name.slice(0, Math.max(cut, 0)), entry.name.slice(cut + 1)];
  const status = [entry.state, entry.note].filter(Boolean).join(", ");
  const undrawn = (direction, side) => {
    // The console sends only a part of the graph, and counts the rest.
    const unsent = entry.unsent?.[direction] ?? 0;
    const count = unsent + entry[direction].filter((each) => !drawn.has(each)).length;
    return count && html("span", { class: `tab ${side}` }, `+${number(count)}`);
  };
  const label = `${entry.name}: ${status}${entry.to_fix ? ", to fix" : ""}`;
  const button = html(
    "button",
    {
      class: `node ${entry.tone}${entry.to_fix ? " to-fix" : ""}`,
      title: label,
      tabindex: entry === centre ? 0 : -1,
      "aria-label": label,
      "aria-current": entry === centre && "true",
      "data-show": entry.id,
    },
    html("span", { class: "faint" }, html("bdi", {}, prefix)),
    html("strong", {}, title),
    html("span", { class: "signed" }, status.replace(/(?<=layered break) of .*/, "")),
    entry.to_fix && html("span", { class: "tab flag" }, "To fix"),
    undrawn("upstreams", "before"),
    undrawn("downstreams", "after"),
  );
  const place = { left: x, top: y - BOX.height / 2, ...BOX };
  for (const [property, pixels] of Object.entries(place)) button.style[property] = `${pixels}px`;
  return button;
}

function description(entry, related) {
  const fact = (term, value) =>
    value && html("div", {}, html("dt", {}, term), html("dd", {}, value));
  const list = (direction, word) =>
    related[direction].size &&
    html(
      "button",
      { class: "link", "data-list": direction, "data-of": entry.id },
      `List ${number(related[direction].size)} ${word}`,
    );
  const row = (tag, ...children) => html(tag, { class: "row" }, ...children);
  return [
    row("div", html("h3", {}, entry.name), badge(entry), entry.note && html("span", {}, entry.note)),
    entry.meaning && html("p", {}, entry.meaning),
    html("p", { class: "faint" }, ...withCode(entry.detail)),
    row(
      "dl",
      fact("Owner", entry.owners),
      fact("Declared", entry.declared),
      fact("Newest data", entry.newest && `${entry.newest} (${entry.age} old)`),
      fact("Due", entry.overdue ? `${entry.due} (${entry.overdue} overdue)` : entry.due),
      fact("Echoes", entry.echoes && number(entry.echoes)),
    ),
    entry.causes.length &&
      row(
        "p",
        entry.state === "Stale" ? "Caused by" : "Stale upstream",
        ...entry.causes.map(showButton),
        entry.more_causes && html("span", {}, `and ${number(entry.more_causes)} more`),
      ),
    row(
      "p",
      list("upstreams", "upstream"),
      list("downstreams", "downstream"),
      entry.link && html("a", { href: entry.link }, "Open in DataHub"),
    ),
  ].filter(Boolean);
}

// Turns the positions that entries refer to each other by into the entries themselves.
function linked(entries) {
  for (const entry of entries) entry.downstreams = [];
  for (const entry of entries) {
    entry.causes = entry.causes.map((id) => entries[id]);
    entry.upstreams = entry.upstreams.map((id) => entries[id]);
    for (const upstream of entry.upstreams) upstream.downstreams.push(entry);
  }
  return entries;
}

// Returns the entries that it drew.
function drawGraph(centre) {
  const { drawn, edges } = neighbourhood(centre);
  const { boxes, links, width, height } = layOut([...drawn], edges);
  const canvas = html(
    "div",
    { class: "canvas" },
    svg("svg", { width, height, "aria-hidden": true }, ...links.flatMap(edgeShapes)),
    ...boxes.map((box) => nodeButton(box, centre, drawn)),
  );
  canvas.style.width = `${width}px`;
  const graph = byId("graph");
  graph.replaceChildren(canvas);
  const { x, y } = boxes.find((box) => box.entry === centre);
  graph.scrollTo(x + (BOX.width - graph.clientWidth) / 2, y - graph.clientHeight / 2);
  return drawn;
}

// Returns the entry's box.
function showLineage(centre) {
  const drawn = drawGraph(centre);
  const upstreams = reachable(centre, "upstreams");
  const downstreams = reachable(centre, "downstreams");
  const total = new Set([centre, ...upstreams.keys(), ...downstreams.keys()]).size;
  byId("extent").textContent = `${drawn.size} of ${number(total)} drawn, around ${centre.name}`;
  byId("selected").replaceChildren(...description(centre, { upstreams, downstreams }));
  return byId("graph").querySelector("[aria-current]");
}

// Up and down stay in the column. Left and right go to the nearest box of the next one.
function moveFocus(event) {
  if (!(event.key in ARROW_KEYS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [right, down] = ARROW_KEYS[event.key];
  const dx = (node) => node.offsetLeft - event.target.offsetLeft;
  const dy = (node) => node.offsetTop - event.target.offsetTop;
  const liesThatWay = (node) => (right ? dx(node) * right > 0 : !dx(node) && dy(node) * down > 0);
  const [nearest] = [...byId("graph").querySelectorAll(".node")]
    .filter(liesThatWay)
    .sort((a, b) => Math.abs(dx(a)) - Math.abs(dx(b)) || Math.abs(dy(a)) - Math.abs(dy(b)));
  nearest?.focus();
}
