// The tensors as a tree of modules, by the paths in their nodes' names.

const DEEPEST_MODULE = 16;
const rootModule = { name: "", depth: -1, isOpen: true, members: [], modules: new Map() };

function buildModules() {
  // Modules come in the order in which they run, which that of the weights does not tell.
  const [computed, given] = [true, false].map((hasNode) => data.tensors.filter((tensor) => "node" in tensor === hasNode));
  for (const tensor of [...computed, ...given]) {
    let module = rootModule;
    for (const name of (tensor.module ?? "").split("/").filter(Boolean).slice(0, DEEPEST_MODULE)) {
      if (!module.modules.has(name)) {
        const inner = { name, parent: module, depth: module.depth + 1, isOpen: false, members: [], modules: new Map() };
        module.modules.set(name, inner);
        module.members.push(inner);
      }
      module = module.modules.get(name);
    }
    tensor.parent = module;
  }
  for (const tensor of data.tensors) tensor.parent.members.push(tensor);
  // A module that holds all the others is open, or there would be nothing to compare.
  for (let module = rootModule; module.modules.size === 1; ) {
    [module] = module.modules.values();
    module.isOpen = true;
  }
}

const isModule = (item) => "members" in item;

/** A sum of amounts, which is unknown if any is. */
const total = (amounts) =>
  amounts.reduce((a, b) => a && b && { value: a.value + b.value, onData: a.onData || b.onData }, { value: 0n, onData: false });

/** Gives each tensor and module its `macsNow` and `bytesNow`, at the sizes in the fields. */
function measure(item = rootModule) {
  if (isModule(item)) {
    item.members.forEach((member) => measure(member));
    item.tensorCount = item.members.reduce((sum, member) => sum + (member.tensorCount ?? 1), 0);
    item.macsNow = total(item.members.map((member) => member.macsNow));
    item.bytesNow = total(item.members.map((member) => member.bytesNow));
    return;
  }
  item.macsNow = item.uncounted ? null : valueAt(item.macs ?? 0);
  item.shapeNow = item.shape?.map(valueAt);
  const bits = item.bits && item.shapeNow?.reduce(
    (a, b) => a && b && { value: a.value * b.value, onData: a.onData || b.onData }, { value: BigInt(item.bits), onData: false });
  item.bytesNow = item.bits === 0 ? valueAt(0) : bits ? { value: (bits.value + 7n) / 8n, onData: bits.onData } : null;
}

/** Modules come before the tensors beside them, which may be thousands. */
function openRows(module = rootModule) {
  const inner = [...module.modules.values()].flatMap((each) => [each, ...(each.isOpen ? openRows(each) : [])]);
  return inner.concat(module.members.filter((member) => !isModule(member)));
}
