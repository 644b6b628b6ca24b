// Builds elements. Text only ever becomes a text node, so a name from a model cannot become markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const code = (text) => html("code", {}, text);
const faint = (...children) => html("span", { class: "faint" }, children);
const count = (number) => number.toLocaleString("en");

function bytes(amount) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = amount < 1 ? 0 : Math.floor(Math.log2(amount) / 10);
  return `${power ? (amount / 1024 ** power).toFixed(1) : amount} ${units[power]}`;
}

function metric(amount) {
  const power = amount < 1e4 ? 0 : Math.min(6, Math.floor(Math.log10(amount / 0.9995) / 3));
  return power ? `${(amount / 1000 ** power).toPrecision(3)} ${" kMGTPE"[power]}` : count(amount);
}

/** Draws the first few of many items, and a button for more. */
function some(items, draw, first = 12) {
  const MORE = 500;
  const shown = items.slice(0, first).map(draw);
  const rest = items.slice(first);
  if (rest.length === 0) return shown;
  const expand = () => {
    const added = html("div", { tabindex: -1 }, some(rest, draw, MORE));
    button.replaceWith(added);
    added.focus({ preventScroll: true });
  };
  const button = html("button", { type: "button", class: "more", onclick: expand }, `${count(rest.length)} more`);
  return [shown, button];
}

/** A list under a heading that folds. Nothing, if it has no items. */
function folded(title, items, draw, isOpen = false) {
  if (items.length === 0) return null;
  const list = html("ul", {}, some(items, (item) => html("li", {}, draw(item))));
  return html("details", isOpen ? { open: "" } : {}, html("summary", {}, `${title} (${count(items.length)})`), list);
}
