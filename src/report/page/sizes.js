// Fields for the input sizes, and the cost and the peak of memory at them.

const derivedSymbols = new Map(data.sizes.derived.map((symbol) => [symbol.name, symbol]));
const compiled = new Map();
/** `problem` says why the sizes are not valid. The facts then say nothing of them. */
const chosenSizes = { sizes: new Map(), values: new Map(), problem: null };

class NoValue extends Error {}

/**
 * The `value` of a formula at the current sizes, or null. Symbols that the sizes do not settle are at their greatest,
 * and `onData` then says so.
 */
function evaluate(formula) {
  const text = String(formula);
  if (chosenSizes.values.has(text)) return chosenSizes.values.get(text);
  if (!compiled.has(text)) compiled.set(text, compile(text));
  let result = { value: null, onData: false };
  const valueOf = (name) => {
    if (chosenSizes.sizes.has(name)) return chosenSizes.sizes.get(name);
    const symbol = derivedSymbols.get(name);
    const inner = symbol?.formula ? evaluate(symbol.formula) : null;
    if (!inner) throw new NoValue();
    result.onData ||= inner.onData || !symbol.exact;
    return inner.value;
  };
  try {
    result.value = compiled.get(text)(valueOf);
  } catch (error) {
    // BigInt refuses to divide by zero with a RangeError.
    if (!(error instanceof NoValue || error instanceof RangeError)) throw error;
    result = null;
  }
  chosenSizes.values.set(text, result);
  return result;
}

/** Null at sizes that are not valid. A number is what it is at any. */
const valueAt = (formula) => (formula == null || (chosenSizes.problem && !/^-?\d+$/.test(formula)) ? null : evaluate(formula));
const amountIn = (unit, amount) => (amount ? `${amount.onData ? "~" : ""}${unit(Number(amount.value))}` : "?");

function readSizes() {
  chosenSizes.sizes.clear();
  chosenSizes.values.clear();
  chosenSizes.problem = null;
  for (const field of byId("fields").querySelectorAll("input")) {
    if (/^-?\d{1,18}$/.test(field.value)) chosenSizes.sizes.set(field.dataset.symbol, BigInt(field.value));
    else chosenSizes.problem ??= `${field.dataset.symbol} needs a whole number.`;
  }
  const isFalse = ([condition]) => evaluate(condition)?.value === false && !evaluate(condition).onData;
  const broken = data.sizes.conditions.find(isFalse);
  if (broken) chosenSizes.problem ??= `These sizes are not valid: ${broken[1]} ${broken[0]}.`;
}

function peakFigure() {
  const peak = data.memory.plan?.peak ?? data.sizes.peak;
  const isPlanned = peak && (peak.up_to ?? []).every(([name, most]) => chosenSizes.sizes.get(name) <= most);
  const title = peak && !peak.formula_is_exact ? "Peak of live tensors, roughly" : "Peak of live tensors";
  return [title, isPlanned ? amountIn(bytes, valueAt(peak.formula)) : "?"];
}

function showFigures() {
  const { cost } = data.sizes;
  const figure = (title, unit, formula) => [title + (cost.uncounted ? ", at least" : ""), amountIn(unit, valueAt(formula))];
  const figures = [
    ...(cost ? [
      figure("Multiply-accumulates", metric, cost.macs),
      figure("Other arithmetic", metric, cost.other),
      figure("Bytes read and written", bytes, cost.bytes),
      ["Parameters", amountIn(metric, valueAt(cost.parameters))],
    ] : []),
    peakFigure(),
  ];
  byId("figures").replaceChildren(...figures.map(([title, text]) => html("div", {}, html("dt", {}, title), html("dd", {}, text))));
  byId("problem").textContent = chosenSizes.problem ?? "";
}

function showSizeFields(onChange) {
  const update = () => {
    readSizes();
    showFigures();
    onChange();
  };
  const field = ({ name, value, step }) =>
    html("label", {}, name, " ", html("input", { type: "number", value, step, "data-symbol": name, oninput: update }));
  fill(byId("fields"), {}, data.sizes.inputs.map(field));
  update();
}
