// The table of tensors. Only the rows in view exist as elements, so its speed does not depend on its length.

const LINE_HEIGHT = 16;
const ROW_PADDING = 10;
const CELL_PADDING = 16;
const SPARE_ROWS = 4;
const byText = new Intl.Collator("en", { numeric: true }).compare;
const textColumn = (title, text, wraps = false) => ({ title, text, wraps, compare: (a, b) => byText(text(a), text(b)) });
const amountColumn = (title, unit, amount) => ({
  title,
  text: (item) => (amount(item)?.value === 0n ? "" : amountIn(unit, amount(item))),
  compare: (a, b) => Number(amount(a)?.value ?? -1) - Number(amount(b)?.value ?? -1),
});

function shapeAtSizes(tensor) {
  const list = (amounts) => `[${amounts.map((amount) => amountIn(String, amount)).join(", ")}]`;
  if (!tensor.shapeNow) return "";
  return list(tensor.shapeNow) + (tensor.values ? ` = ${list(tensor.values.map(valueAt))}` : "");
}

const COLUMNS = [
  textColumn("Name", (item) => item.name),
  textColumn("Operator", (item) => (isModule(item) ? `${count(item.tensorCount)} tensors` : item.op + (item.output ? ", output" : ""))),
  textColumn("Type", (item) => [item.type, item.remark].filter(Boolean).join("  "), true),
  textColumn("At these sizes", shapeAtSizes, true),
  amountColumn("MACs", metric, (item) => item.macsNow),
  amountColumn("Memory", bytes, (item) => item.bytesNow),
];

/** `tops` has the offset of each row that is shown, and then that of the end. */
const table = { shown: [], tops: [0], isTree: false, chosen: null, column: null, direction: 0 };

function tableRow(item, index) {
  const attributes = {
    id: `row-${index}`, role: "row", class: isModule(item) ? "row module" : "cause" in item ? "row inexact" : "row",
    style: `top: ${table.tops[index]}px; height: ${table.tops[index + 1] - table.tops[index]}px;
      --depth: ${table.isTree ? item.parent.depth + 1 : 0}`,
    "aria-rowindex": index + 2, "aria-selected": item === table.chosen,
    onclick: () => (isModule(item) ? setOpen(item, !item.isOpen) : choose(item)),
    ...(isModule(item) && { "aria-expanded": item.isOpen }),
  };
  const cell = ({ text, wraps }) =>
    html("div", { role: "gridcell", class: wraps ? "wraps" : "", title: text(item) }, html("bdi", { dir: "ltr" }, text(item)));
  return html("div", attributes, COLUMNS.map(cell));
}

/** A shape takes as many lines as it needs. The font is monospaced, so that is known without drawing it. */
function layOutRows() {
  const characterWidth = byId("ruler").getBoundingClientRect().width / byId("ruler").textContent.length;
  const wrapping = COLUMNS.map(({ text, wraps }, index) => ({ text, width: wraps ? byId("columns").children[index].clientWidth : 0 }))
    .filter(({ width }) => width > 0)
    .map(({ text, width }) => ({ text, room: Math.max(1, Math.floor((width - CELL_PADDING - 1) / characterWidth)) }));
  table.tops = [0];
  for (const item of table.shown) {
    const lines = Math.max(1, ...wrapping.map(({ text, room }) => Math.ceil(text(item).length / room)));
    table.tops.push(table.tops.at(-1) + lines * LINE_HEIGHT + ROW_PADDING);
  }
  drawRows();
}

/** The row that covers an offset. */
function rowAt(offset) {
  let [low, high] = [0, table.shown.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (table.tops[middle] <= offset) low = middle;
    else high = middle;
  }
  return low;
}

function drawRows() {
  const viewport = byId("viewport");
  byId("rows").style.height = `${table.tops.at(-1)}px`;
  const first = Math.max(0, rowAt(viewport.scrollTop) - SPARE_ROWS);
  const inView = table.shown.slice(first, rowAt(viewport.scrollTop + viewport.clientHeight) + SPARE_ROWS);
  byId("rows").replaceChildren(...inView.map((item, offset) => tableRow(item, first + offset)));
  const chosen = inView.indexOf(table.chosen);
  viewport.setAttribute("aria-activedescendant", chosen < 0 ? "" : `row-${first + chosen}`);
}

/** A tensor must match every word. Modules are shown only while nothing is filtered or sorted. */
function listRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const inexactOnly = byId("inexact").checked;
  const matching = data.tensors.filter((tensor) =>
    (!inexactOnly || "cause" in tensor) && words.every((word) => tensor.searched.includes(word)));
  if (table.direction !== 0) matching.sort((a, b) => table.direction * table.column.compare(a, b));
  table.isTree = byId("grouped").checked && words.length === 0 && !inexactOnly && table.direction === 0;
  table.shown = table.isTree ? openRows() : matching;
  byId("count").textContent = `${count(matching.length)} of ${count(data.tensors.length)} tensors`;
  byId("grid").setAttribute("aria-rowcount", table.shown.length + 1);
  layOutRows();
}

function listFromTop() {
  byId("viewport").scrollTop = 0;
  listRows();
}

/** Ascending, then descending, then in the order of the graph again. */
function sortBy(column) {
  table.direction = table.column !== column || table.direction === 0 ? 1 : table.direction === 1 ? -1 : 0;
  table.column = column;
  const order = ["descending", "none", "ascending"][table.direction + 1];
  COLUMNS.forEach((each, index) => byId("columns").children[index].setAttribute("aria-sort", each === column ? order : "none"));
  listFromTop();
}

function setOpen(module, isOpen) {
  module.isOpen = isOpen;
  table.chosen = module;
  listRows();
}

function choose(item) {
  const viewport = byId("viewport");
  const index = table.shown.indexOf(item);
  table.chosen = item;
  viewport.scrollTop = Math.min(table.tops[index], Math.max(viewport.scrollTop, table.tops[index + 1] - viewport.clientHeight));
  drawRows();
  if (!isModule(item)) explain(item);
}

/** Chooses a tensor that the filter or a closed module may be hiding. */
function reveal(item) {
  if (!table.shown.includes(item)) {
    byId("search").value = "";
    byId("inexact").checked = false;
    for (let module = item.parent; module; module = module.parent) module.isOpen = true;
    listRows();
  }
  choose(item);
  byId("viewport").focus();
}

function onTableKey(event) {
  const opens = { ArrowRight: true, ArrowLeft: false, Enter: !table.chosen?.isOpen }[event.key];
  if (opens !== undefined && table.chosen && isModule(table.chosen)) return setOpen(table.chosen, opens);
  const page = Math.floor(byId("viewport").clientHeight / (LINE_HEIGHT + ROW_PADDING));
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
    tensor.searched = [tensor.name, tensor.op, tensor.output && "output", tensor.type, tensor.range, tensor.remark, tensor.node]
      .join("\n").toLowerCase();
  buildModules();
  byId("grouped").parentElement.hidden = rootModule.modules.size === 0;
  fill(byId("columns"), {}, COLUMNS.map((column) =>
    html("div", { role: "columnheader" }, html("button", { type: "button", onclick: () => sortBy(column) }, column.title))));
  fill(byId("viewport"), { tabindex: 0, onscroll: drawRows, onkeydown: onTableKey }, []);
  fill(byId("search"), { oninput: listFromTop, onkeydown: onSearchKey }, []);
  for (const id of ["inexact", "grouped"]) fill(byId(id), { onchange: listFromTop }, []);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  showSizeFields(() => {
    measure();
    listRows();
  });
  new ResizeObserver(layOutRows).observe(byId("columns"));
  const firstOutput = data.tensors.find((tensor) => tensor.output);
  if (firstOutput) explain(firstOutput);
}
