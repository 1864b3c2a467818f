// Unpacks the entries that `entries.py` describes, and wires the page.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return linked(await new Response(stream).json());
}

const entries = await unpack(byId("entries").textContent);
const table = new Table(entries);

document.addEventListener("click", (event) => {
  const { show, list, of, reason } = event.target.closest("button")?.dataset ?? {};
  const section = event.target.closest("nav a")?.hash.slice(1);
  if (section) {
    // Following the link would take the chosen dataset out of the address.
    event.preventDefault();
    byId(section).tabIndex = -1;
    byId(section).focus({ preventScroll: true });
    byId(section).scrollIntoView();
  } else if (show) {
    const address = `#${new URLSearchParams({ urn: entries[show].urn })}`;
    if (address !== location.hash) history.pushState(null, "", address);
    showLineage(entries[show]).focus({ preventScroll: true });
    byId("lineage").scrollIntoView({ block: "nearest" });
  } else if (list) {
    const related = reachable(entries[of], list);
    const label = `${list === "upstreams" ? "Upstream" : "Downstream"} of ${entries[of].name}`;
    table.narrow({ label, keeps: (entry) => related.has(entry) });
  } else if (reason) {
    const keeps = (entry) => entry.reported && entry.reason === reason;
    table.narrow({ label: reason, keeps });
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
byId("graph").addEventListener("keydown", moveFocus);

// Returns whether the address names an entry.
function showAddressed() {
  const urn = new URLSearchParams(location.hash.slice(1)).get("urn");
  const chosen = entries.find((entry) => entry.urn === urn);
  if (entries.length) showLineage(chosen ?? entries[0]);
  if (urn && !chosen) byId("extent").prepend("The dataset in the address is not in this report. ");
  return Boolean(chosen);
}
addEventListener("popstate", showAddressed);

document.body.classList.add("ready");
byId("lineage").hidden = entries.length === 0;
if (showAddressed()) byId("lineage").scrollIntoView();
