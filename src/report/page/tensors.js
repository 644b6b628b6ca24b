// The table of tensors. Only the rows in view exist as elements, so its speed does not depend on its length.

const ROW_HEIGHT = 26;
const SPARE_ROWS = 4;
const byText = new Intl.Collator("en", { numeric: true }).compare;
const textColumn = (title, text) => ({ title, text, compare: (a, b) => byText(text(a), text(b)) });
const COLUMNS = [
  textColumn("Name", (tensor) => tensor.name),
  textColumn("Operator", (tensor) => tensor.op + (tensor.output ? ", output" : "")),
  textColumn("Type", (tensor) => tensor.type),
  textColumn("Range or value", (tensor) => tensor.range),
  {
    title: "At most",
    text: (tensor) => (tensor.bytes === null ? "" : bytes(tensor.bytes)),
    compare: (a, b) => (a.bytes ?? -1) - (b.bytes ?? -1),
  },
];

const table = { sorted: data.tensors, shown: data.tensors, chosen: null, column: null, direction: 0 };

function tensorRow(tensor, index) {
  const attributes = {
    id: `row-${index}`, role: "row", class: "cause" in tensor ? "row inexact" : "row", style: `top: ${index * ROW_HEIGHT}px`,
    "aria-rowindex": index + 2, "aria-selected": tensor === table.chosen, onclick: () => choose(tensor),
  };
  const cell = (text) => html("div", { role: "gridcell", title: text }, html("bdi", { dir: "ltr" }, text));
  return html("div", attributes, COLUMNS.map((column) => cell(column.text(tensor))));
}

function drawRows() {
  const viewport = byId("viewport");
  byId("rows").style.height = `${table.shown.length * ROW_HEIGHT}px`;
  const first = Math.max(0, Math.floor(viewport.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const inView = table.shown.slice(first, first + Math.ceil(viewport.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  byId("rows").replaceChildren(...inView.map((tensor, offset) => tensorRow(tensor, first + offset)));
  const chosen = inView.indexOf(table.chosen);
  viewport.setAttribute("aria-activedescendant", chosen < 0 ? "" : `row-${first + chosen}`);
}

/** A tensor must match every word. */
function filterRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const inexactOnly = byId("inexact").checked;
  table.shown = table.sorted.filter((tensor) =>
    (!inexactOnly || "cause" in tensor) && words.every((word) => tensor.searched.includes(word)));
  byId("count").textContent = `${count(table.shown.length)} of ${count(data.tensors.length)} tensors`;
  byId("grid").setAttribute("aria-rowcount", table.shown.length + 1);
  byId("viewport").scrollTop = 0;
  drawRows();
}

/** Ascending, then descending, then in the order of the graph again. */
function sortBy(column) {
  table.direction = table.column !== column || table.direction === 0 ? 1 : table.direction === 1 ? -1 : 0;
  table.column = column;
  table.sorted = [...data.tensors].sort((a, b) => table.direction * column.compare(a, b));
  const order = ["descending", "none", "ascending"][table.direction + 1];
  COLUMNS.forEach((each, index) => byId("columns").children[index].setAttribute("aria-sort", each === column ? order : "none"));
  filterRows();
}

function choose(tensor) {
  const viewport = byId("viewport");
  const top = table.shown.indexOf(tensor) * ROW_HEIGHT;
  table.chosen = tensor;
  viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, top + ROW_HEIGHT - viewport.clientHeight));
  drawRows();
  explain(tensor);
}

/** Chooses a tensor that the filter may be hiding. */
function reveal(tensor) {
  if (!table.shown.includes(tensor)) {
    byId("search").value = "";
    byId("inexact").checked = false;
    filterRows();
  }
  choose(tensor);
  byId("viewport").focus();
}

function onTableKey(event) {
  const page = Math.floor(byId("viewport").clientHeight / ROW_HEIGHT);
  const move = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
  if (!move || table.shown.length === 0) return;
  event.preventDefault();
  choose(table.shown[Math.max(0, Math.min(table.shown.length - 1, table.shown.indexOf(table.chosen) + move))]);
}

function onSearchKey(event) {
  if ((event.key !== "Enter" && event.key !== "ArrowDown") || table.shown.length === 0) return;
  event.preventDefault();
  reveal(table.shown[0]);
}

function showTensors() {
  for (const tensor of data.tensors)
    tensor.searched = [...COLUMNS.map(({ text }) => text(tensor)), tensor.node].join("\n").toLowerCase();
  fill(byId("columns"), {}, COLUMNS.map((column) =>
    html("div", { role: "columnheader" }, html("button", { type: "button", onclick: () => sortBy(column) }, column.title))));
  fill(byId("viewport"), { tabindex: 0, onscroll: drawRows, onkeydown: onTableKey }, []);
  fill(byId("search"), { oninput: filterRows, onkeydown: onSearchKey }, []);
  fill(byId("inexact"), { onchange: filterRows }, []);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  filterRows();
  const firstOutput = data.tensors.find((tensor) => tensor.output);
  if (firstOutput) explain(firstOutput);
}
