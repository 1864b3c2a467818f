// The table shows one page of its rows at a time, however many there are.

const PAGE_SIZE = 50;
const collator = new Intl.Collator("en", { numeric: true });

function tableRow(entry) {
  const cell = (...children) => html("td", {}, ...children);
  const context = !entry.reported && html("span", { class: "faint" }, " (upstream of this scan)");
  const note = [
    html(entry.to_fix ? "strong" : "span", { title: entry.detail }, entry.note),
    html("small", {}, ...withCode(entry.meaning || entry.detail)),
  ];
  return html(
    "tr",
    {},
    cell(badge(entry)),
    cell(showButton(entry), context),
    html("td", { class: "wide" }, ...(entry.note ? note : [])),
    html("td", { "data-label": "Declared" }, entry.declared),
    html("td", { "data-label": "Newest data" }, entry.newest),
    html("td", { class: "number", "data-label": "Age" }, entry.age),
  );
}

// What has no value goes last either way: an unmeasured dataset is neither newest nor oldest.
function ordering(key, sign) {
  const isBlank = (entry) => entry[key] === null || entry[key] === "";
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  return (a, b) => isBlank(a) - isBlank(b) || sign * compare(a[key], b[key]) || a.id - b.id;
}

class Table {
  #entries;
  #texts;
  #matching = [];
  #narrowing = null;
  #first = 0;
  #headings = [...document.querySelectorAll("th[data-sort]")];

  constructor(entries) {
    this.#entries = entries;
    this.#texts = entries.map(({ name, state, note, declared, detail }) =>
      [name, state, note, declared, detail].join(" ").toLowerCase(),
    );
    for (const heading of this.#headings) {
      heading.replaceChildren(html("button", {}, heading.textContent));
      heading.onclick = () => this.#sortBy(heading);
    }
    byId("search").oninput = byId("filter").onchange = () => this.#update();
    byId("narrowing").onclick = () => this.narrow(null);
    byId("previous").onclick = () => this.#turnBy(-PAGE_SIZE);
    byId("next").onclick = () => this.#turnBy(PAGE_SIZE);
    this.#sortBy(this.#headings[0]);
  }

  // Lists only the entries that `keeps` accepts, under a `label`. Null lists all again.
  narrow(narrowing) {
    this.#narrowing = narrowing;
    byId("search").value = byId("filter").value = "";
    byId("narrowing").hidden = !narrowing;
    byId("narrowing").textContent = narrowing ? `${narrowing.label} (clear)` : "";
    this.#update();
    byId("search").focus({ preventScroll: true });
    byId("datasets").scrollIntoView();
  }

  #sortBy(heading) {
    const order = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    this.#headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", order);
    this.#update();
  }

  #update() {
    const query = byId("search").value.trim().toLowerCase();
    const words = query.split(/\s+/);
    const fits = (entry) =>
      query.startsWith("urn:")
        ? entry.urn.toLowerCase().includes(query)
        : words.every((word) => this.#texts[entry.id].includes(word));
    const filter = byId("filter").value;
    // A search also finds what is only upstream of the scan, such as a cause.
    const isListed = this.#narrowing?.keeps ?? ((entry) => entry.reported || query);
    const passes = (entry) =>
      filter === "To fix"
        ? entry.to_fix && (!this.#narrowing || isListed(entry))
        : isListed(entry) && (!filter || entry.state === filter);
    const heading = this.#headings.find((each) => each.hasAttribute("aria-sort"));
    const sign = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
    this.#matching = this.#entries
      .filter((entry) => passes(entry) && fits(entry))
      .sort(ordering(heading.dataset.sort, sign));
    this.#turnTo(0);
  }

  #turnBy(rows) {
    const before = this.#first;
    this.#turnTo(before + rows);
    if (this.#first !== before) byId("datasets").scrollIntoView();
  }

  #turnTo(first) {
    const total = this.#matching.length;
    if (first < 0 || (first > 0 && first >= total)) return;
    this.#first = first;
    const last = Math.min(first + PAGE_SIZE, total);
    byId("rows").replaceChildren(...this.#matching.slice(first, last).map(tableRow));
    byId("count").textContent = total
      ? `${number(first + 1)} to ${number(last)} of ${number(total)}`
      : "No dataset matches";
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    byId("previous").setAttribute("aria-disabled", first === 0);
    byId("next").setAttribute("aria-disabled", last === total);
    byId("pages").hidden = total <= PAGE_SIZE;
  }
}
