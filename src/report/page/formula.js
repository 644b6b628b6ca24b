// Evaluates the report's expressions, which are Python. Integers are BigInts, and floats are numbers.

const isInteger = (x) => typeof x === "bigint";
const numeric = (operation) => (a, b) => (isInteger(a) && isInteger(b) ? operation(a, b) : operation(Number(a), Number(b)));
const floorModulo = (a, b) => ((a % b) + b) % b;
const ARITHMETIC = {
  "+": numeric((a, b) => a + b),
  "-": numeric((a, b) => a - b),
  "*": numeric((a, b) => a * b),
  "/": (a, b) => Number(a) / Number(b),
  "//": numeric((a, b) => (a - floorModulo(a, b)) / b),
  "%": numeric(floorModulo),
};
const COMPARISONS = {
  "==": (a, b) => a == b, "!=": (a, b) => a != b, "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};
const FUNCTIONS = new Map(Object.entries({
  min: (...all) => all.reduce((a, b) => (b < a ? b : a)),
  max: (...all) => all.reduce((a, b) => (b > a ? b : a)),
  abs: (x) => (x < 0 ? -x : x),
  f32: (x) => Math.fround(Number(x)),
  floor: (x) => (isInteger(x) ? x : BigInt(Math.floor(x))),
  ceil: (x) => (isInteger(x) ? x : BigInt(Math.ceil(x))),
}));

/** A function from the symbols' values, by name, to the value of `text`. */
function compile(text) {
  const tokens = text.match(/\d+\.?\d*(?:e[-+]?\d+)?|[\p{L}_][\p{L}\p{N}_]*|\/\/|[<>=!]=|\S/gu);
  let at = 0;
  const take = (...wanted) => (wanted.includes(tokens[at]) ? tokens[at++] : null);

  function atom() {
    const token = tokens[at++];
    if (token === "-") {
      const operand = atom();
      return (valueOf) => -operand(valueOf);
    }
    if (token === "(") return list()[0];
    if (/^\d/.test(token)) {
      const number = /^\d+$/.test(token) ? BigInt(token) : Number(token);
      return () => number;
    }
    if (token === "True" || token === "False") return () => token === "True";
    if (!take("(")) return (valueOf) => valueOf(token);
    const operands = list();
    return (valueOf) => FUNCTIONS.get(token)(...operands.map((operand) => operand(valueOf)));
  }
  function list() {
    const items = [choice()];
    while (take(",")) items.push(choice());
    take(")");
    return items;
  }
  /** The first operand, and each further one with the operator before it. */
  function run(operators, operand) {
    const first = operand();
    const rest = [];
    for (let operator; (operator = take(...operators)); ) rest.push([operator, operand()]);
    return [first, rest];
  }
  const folding = (operators, operand, step) => () => {
    const [first, rest] = run(operators, operand);
    if (rest.length === 0) return first;
    return (valueOf) => rest.reduce((left, [operator, right]) => step(operator, left, () => right(valueOf)), first(valueOf));
  };
  const arithmetic = (operator, left, right) => ARITHMETIC[operator](left, right());
  const sum = folding(["+", "-"], folding(["*", "/", "//", "%"], atom, arithmetic), arithmetic);

  function comparison() {
    if (take("not")) {
      const operand = comparison();
      return (valueOf) => !operand(valueOf);
    }
    const [first, rest] = run(Object.keys(COMPARISONS), sum);
    if (rest.length === 0) return first;
    return (valueOf) => {
      const sides = [first, ...rest.map(([, side]) => side)].map((side) => side(valueOf));
      return rest.every(([operator], index) => COMPARISONS[operator](sides[index], sides[index + 1]));
    };
  }
  const conjunction = folding(["and"], comparison, (_, left, right) => left && right());
  const disjunction = folding(["or"], conjunction, (_, left, right) => left || right());

  function choice() {
    const ifTrue = disjunction();
    if (!take("if")) return ifTrue;
    const condition = disjunction();
    take("else");
    const ifFalse = choice();
    return (valueOf) => (condition(valueOf) ? ifTrue : ifFalse)(valueOf);
  }
  return choice();
}
