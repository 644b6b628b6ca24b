// The title, the theme and the diagnostics, and then the other parts.

function diagnostic({ severity, code: name, text, inputs, notes }) {
  return html("div", { class: `diagnostic ${severity}` },
    html("p", {}, html("b", {}, `${severity}: `), text, " ", faint(code(name))),
    inputs.map(([tensor, type, range]) => html("div", {}, tensorLink(tensor), " ", code(`${type} ${range}`))),
    notes.map((note) => html("div", { class: "faint" }, note)));
}

function showDiagnostics(diagnostics) {
  fill(byId("diagnostics"), {}, [
    diagnostics.length > 0 ? some(diagnostics, diagnostic) : html("p", { class: "faint" }, "None."),
    data.printed && html("details", {}, html("summary", {}, "What the command printed"), html("pre", { tabindex: 0 }, data.printed)),
  ]);
}

function setUpTheme() {
  const setDark = (isDark) => byId("theme").setAttribute("aria-pressed", document.documentElement.classList.toggle("dark", isDark));
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setDark(system.matches));
  byId("theme").addEventListener("click", () => setDark(!document.documentElement.classList.contains("dark")));
  setDark(system.matches);
}

if (data.model) document.title = byId("title").textContent = data.model;
setUpTheme();
showVerdict(data.check);
showTensors();
showMemory(data.memory);
showDiagnostics(data.diagnostics);
