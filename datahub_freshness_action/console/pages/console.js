// Joined after the report's scripts, whose graph it uses.

const SECONDS_BETWEEN_REFRESHES = 15;

const holder = document.querySelector("[data-graph]");
if (holder) {
  const { centre, entries } = JSON.parse(holder.dataset.graph);
  drawGraph(linked(entries)[centre]);
  holder.addEventListener("keydown", moveFocus);
  holder.addEventListener("click", (event) => {
    const chosen = entries[event.target.closest("[data-show]")?.dataset.show];
    if (chosen) location.href = chosen.page;
  });
  // Later than the browser's own move to the address's section, which drops the focus.
  const focusGraph = () => holder.querySelector("[aria-current]").focus({ preventScroll: true });
  if (location.hash === `#${holder.closest("section").id}`) {
    addEventListener("load", () => setTimeout(focusGraph));
  }
}

const controls = () => [...document.querySelectorAll("main :is(a, button, summary)")];
const labelOf = (control) => `${control.href} ${control.ariaLabel ?? control.textContent}`;

// Replaces the page's content with the server's latest, and keeps the focus and what is open.
async function refresh() {
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
    if (answer.status === 401) return location.reload();
    const latest = new DOMParser().parseFromString(await answer.text(), "text/html");
    const main = latest.querySelector("main:has([data-refreshes])");
    if (!main) throw new Error("This is not our page.");
    for (const { id } of document.querySelectorAll("details[open]")) {
      latest.getElementById(id)?.setAttribute("open", "");
    }
    const focused = labelOf(document.activeElement);
    document.querySelector("main").replaceWith(main);
    document.title = latest.title;
    controls().find((control) => labelOf(control) === focused)?.focus({ preventScroll: true });
  } catch {
    byId("unreachable").hidden = false;
    document.title = "The console is not answering";
  }
  setTimeout(refresh, 1000 * SECONDS_BETWEEN_REFRESHES);
}

if (document.querySelector("[data-refreshes]")) setTimeout(refresh, 1000 * SECONDS_BETWEEN_REFRESHES);
