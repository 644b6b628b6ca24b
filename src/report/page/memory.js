// Live bytes over the steps of the plan.

const CHART_COLUMNS = 1200;

/** The step with the most live bytes in each column, so that no peak is lost when steps outnumber pixels. */
function columnPeaks(live) {
  const columns = Math.min(CHART_COLUMNS, live.length);
  const peaks = [];
  live.forEach((amount, step) => {
    const column = Math.floor((step * columns) / live.length);
    if (peaks[column] === undefined || amount > live[peaks[column]]) peaks[column] = step;
  });
  return peaks;
}

function memoryChart(plan) {
  const live = plan.live_bytes;
  const peaks = columnPeaks(live);
  const y = (amount) => (100 - (97 * amount) / Math.max(plan.arena_bytes, 1)).toFixed(2);
  const outline = peaks.map((step, column) => `V${y(live[step])}H${column + 1}`).join("");
  const cursor = svg("line", { class: "cursor", y1: 0, y2: 100 });
  const readout = html("p", { id: "readout", class: "mono" });

  let current = 0;
  function moveTo(step) {
    current = Math.max(0, Math.min(live.length - 1, step));
    const x = ((current + 0.5) * peaks.length) / live.length;
    readout.textContent = `step ${count(current)}: ${bytes(live[current])} live at ${plan.steps[current]}`;
    fill(cursor, { x1: x, x2: x }, []);
    fill(chart, { "aria-valuenow": current, "aria-valuetext": readout.textContent }, []);
  }
  function onpointermove(event) {
    const box = chart.getBoundingClientRect();
    moveTo(peaks[Math.floor(((event.clientX - box.left) / box.width) * peaks.length)] ?? current);
  }
  function onkeydown(event) {
    const leap = Math.ceil(live.length / 20);
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    moveTo(current + move);
  }

  const slider = { role: "slider", tabindex: 0, "aria-label": "Live bytes at each step", "aria-valuemin": 0, "aria-valuemax": live.length - 1 };
  const chart = picture({ id: "chart", ...slider, onpointermove, onkeydown }, peaks.length, 100, [
    svg("path", { class: "live", d: `M0 100${outline}V100Z` }),
    svg("line", { class: "arena", x1: 0, x2: peaks.length, y1: y(plan.arena_bytes), y2: y(plan.arena_bytes) }),
    cursor,
  ]);
  moveTo(plan.peak.step ?? 0);
  return [ticks(`arena, ${bytes(plan.arena_bytes)}`), chart, ticks("step 0", `step ${count(live.length - 1)}`), readout];
}

function showMemory({ plan, target, why_not: whyNot }) {
  // The advice names options of `plan`, which the command that wrote this page may not take.
  const reason = whyNot ? ["No plan. For one, run ", code("shapewright plan"), `, which says: ${whyNot}.`] : "No plan: see the diagnostics.";
  if (!plan) return fill(byId("memory"), {}, [html("p", { class: "faint" }, reason)]);
  const figures = [
    ["Total", plan.total_bytes], ["Arena", plan.arena_bytes], ["Lower bound", plan.lower_bound_bytes],
    ["Weights", plan.weight_bytes], ["Inputs", plan.input_bytes],
  ].map(([name, amount]) => html("div", {}, html("dt", {}, name), html("dd", {}, bytes(amount))));
  fill(byId("memory"), {}, [
    html("p", { class: "faint" }, `The most that any valid size needs, on the target ${target}.`),
    html("dl", { class: "figures" }, figures),
    plan.live_bytes.length > 0 && memoryChart(plan),
    folded("Live at the peak", plan.peak.live, (each) => [tensorLink(each.tensor), ` ${bytes(each.bytes)}`]),
  ]);
}
