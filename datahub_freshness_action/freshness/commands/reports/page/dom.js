// The scripts are joined into one module. Text reaches the page only through these helpers, as
// text nodes and attribute values, so none of it is ever parsed as markup.

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en-US");

// An attribute that is false, and a child that is falsy, are left out.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// What stands in backticks is set as code, unless it is cited in double quotes.
const withCode = (text) =>
  text.split(/("[^"]*")|`([^`]+)`/).map((p, place) => (p && place % 3 === 2 ? html("code", {}, p) : p));

const badge = (entry) => html("span", { class: `badge ${entry.tone}` }, entry.state);
const showButton = (entry) => html("button", { class: "link", "data-show": entry.id }, entry.name);
