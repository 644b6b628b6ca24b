// Why one tensor has its shape: each size, traced back through `data.steps` to inputs and constants.

const MOST_STEPS = 40;
const tensorsByName = new Map(data.tensors.map((tensor) => [tensor.name, tensor]));

function tensorLink(name) {
  const tensor = tensorsByName.get(name);
  return tensor ? html("button", { type: "button", class: "link", onclick: () => reveal(tensor) }, name) : code(name);
}

function account(step) {
  const place = "axis" in step ? `axis ${step.axis}` : `element ${step.element}`;
  if (step.kind !== "made") return [`is ${place} of the ${step.kind} `, tensorLink(step.tensor)];
  return [
    `is ${place} of `, tensorLink(step.tensor), step.node && `, made by ${step.node}`,
    step.constants.length > 0 && faint(` with ${step.constants.join(", ")}`),
  ];
}

/** Each step is followed once. */
function traceItem(number, seen) {
  const step = data.steps[number];
  if (seen.has(number)) return html("li", {}, code(step.size), faint(" as above"));
  seen.add(number);
  const sources = seen.size < MOST_STEPS
    ? step.from.map((source) => traceItem(source, seen))
    : html("li", { class: "faint" }, "choose that tensor to go on");
  return html("li", {}, html("b", {}, code(step.size)), " ", account(step), step.from.length > 0 && html("ul", {}, sources));
}

const traces = (noun, numbers = []) =>
  numbers.map((number, index) => [html("h3", {}, `${noun} ${index}`), html("ul", {}, traceItem(number, new Set()))]);

function explain(tensor) {
  const [why, remedy] = data.causes[tensor.cause] ?? [];
  const panel = byId("explanation");
  panel.replaceChildren();
  panel.scrollTop = 0;
  fill(panel, {}, [
    html("h3", {}, tensor.name),
    html("p", {}, code(tensor.type), " ", faint(code(tensor.range)), tensor.bytes > 0 && faint(` at most ${bytes(tensor.bytes)}`)),
    tensor.node && html("p", { class: "faint" }, `Computed by ${tensor.op} '${tensor.node}'`),
    tensor.macs && html("p", {}, faint("Multiply-accumulates: "), code(tensor.macs)),
    tensor.uncounted && html("p", { class: "diagnostic warning" }, `Its cost is not counted: ${tensor.uncounted}.`),
    why && html("p", { class: "diagnostic warning" }, `It is not exact because ${why}. ${remedy}`),
    traces("Axis", tensor.axes),
    traces("Element", tensor.elements),
  ]);
}
