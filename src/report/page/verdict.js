// The verdict, and the valid sizes in words and pictures.

function sizesInWords(sizes) {
  const MOST = 8;
  const parts = Object.entries(sizes).map(([name, size]) => `${name} = ${size}`);
  return parts.slice(0, MOST).join(", ") + (parts.length > MOST ? ` and ${parts.length - MOST} more` : "");
}

function conclusion(check) {
  const isFixed = check.symbols.length === 0;
  if (check.verdict === "valid") return isFixed ? "The model runs at its fixed sizes" : "The model accepts every allowed size";
  if (check.verdict === "undecided") return "No allowed size was found to fail, but not all are proved valid";
  if (isFixed) return "The model fails at its fixed sizes";
  if (check.fails_everywhere || !check.counterexample) return "The model fails at every allowed size";
  if (check.only_has_limits) return `No range was given. The model takes the sizes below, and fails at ${sizesInWords(check.counterexample)}`;
  return `The model fails at ${sizesInWords(check.counterexample)}`;
}

/** One rectangle for each run of equal cells. */
function cellRuns(cells, y) {
  return [...cells.matchAll(/v+|p+|x+/g)].map((run) =>
    svg("rect", { class: run[0][0], x: run.index, y, width: run[0].length, height: 1 }));
}

function picture(attributes, width, height, shapes) {
  const frame = { role: "img", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, "shape-rendering": "crispEdges", ...attributes }, shapes);
}

const lastLabel = (axis) => `${axis.last}${axis.open ? " …" : ""}`;
const ticks = (...labels) => html("div", { class: "ticks" }, labels.map((label) => html("span", {}, label)));

function strip(symbol) {
  const label = { class: "strip", "aria-label": `Valid sizes of ${symbol.name}: ${symbol.valid}` };
  const middle = symbol.count > 16 ? String(Math.round((symbol.first + symbol.last) / 2)) : "";
  return html("div", {},
    picture(label, symbol.count, 1, cellRuns(symbol.cells, 0)),
    ticks(String(symbol.first), middle, lastLabel(symbol)));
}

function symbolRow(symbol) {
  return html("div", { class: "symbol" },
    html("div", {},
      html("b", {}, symbol.name), " ", code(symbol.valid), !symbol.exact && faint(" (necessary, not sufficient)"),
      symbol.reasons.slice(0, 2).map((reason) => html("div", { class: "faint" }, reason))),
    symbol.cells && strip(symbol));
}

function relationGrid({ condition, axes: [across, up], rows }) {
  const shapes = rows.map((cells, row) => cellRuns(cells, up.count - 1 - row));
  return html("figure", {},
    html("figcaption", {}, code(condition)),
    ticks(`↑ ${up.name}, ${up.first} to ${lastLabel(up)}`),
    picture({ "aria-label": `Where ${condition} holds` }, across.count, up.count, shapes),
    ticks(String(across.first), `${across.name} →`, lastLabel(across)));
}

function validSizes(check) {
  const isProved = check.undecided.length === 0;
  const keys = [["v", isProved ? "valid" : "not known to fail"], ["p", "some"], ["x", "fails"]];
  const legend = html("span", { class: "legend faint" }, keys.map(([cell, meaning]) => [html("i", { class: cell }), meaning]));
  const title = isProved ? "Valid sizes" : "Sizes that meet the known requirements";
  return [
    html("h3", {}, title, legend),
    some(check.symbols, symbolRow, 8),
    folded("Relations", check.relations, (each) => [code(each.condition), " ", faint(remark(each))], true),
    html("div", { class: "grids" }, check.grids.map(relationGrid)),
  ];
}

const remark = ({ node, reason }) => (node ? `${node}: ${reason}` : reason);

function showVerdict(check) {
  const badge = check.only_has_limits ? "limited" : check.verdict;
  fill(byId("sizes"), { class: badge }, [
    html("h2", { id: "verdict" }, html("span", { class: "badge" }, badge), " ", conclusion(check)),
    check.nearest && html("p", { class: "faint" }, `The nearest valid size is ${sizesInWords(check.nearest)}.`),
    check.symbols.length > 0 && !check.fails_everywhere && validSizes(check),
    folded("Sizes given", check.tried, (each) => `${each.name} is ${each.verdict}: ${sizesInWords(each.sizes)}`, true),
    folded("Not proved", check.undecided, remark, true),
    folded("Conditions on data", check.on_data, remark),
    folded("Assumptions", data.assumptions, (text) => text),
  ]);
}
