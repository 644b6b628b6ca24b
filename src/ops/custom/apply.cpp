// The rule that a signature makes: match the inputs, require the rest, build the outputs.
#include <algorithm>
#include <map>

#include "ops/custom/signature.h"
#include "support/error.h"
#include "symbolic/parse.h"

namespace sw::custom {
namespace {

bool has_run(const Pattern& pattern) { return std::ranges::count(pattern, Entry::Kind::Run, &Entry::kind) > 0; }

bool fits(const Pattern& pattern, size_t length) {
  return has_run(pattern) ? length + 1 >= pattern.size() : length == pattern.size();
}

bool fits(const Op& op, const Signature& signature) {
  if (op.input_count() > std::ssize(signature.inputs)) return false;
  for (int i = 0; i < std::ssize(signature.inputs); ++i) {
    const InputPattern& expected = signature.inputs[i];
    const Tensor* input = op.optional_input(i);
    if (!input && !expected.optional) return false;
    if (input && input->ranked() && expected.shape && !fits(*expected.shape, input->sizes().size())) return false;
  }
  return true;
}

/// The values of a signature's names on one node.
class Match {
 public:
  Match(Op& op, const Signature& signature) : op_(op), signature_(signature) {}

  Tensors apply() {
    for (const AttributePattern& attribute : signature_.attributes) match(attribute);
    op_.expect(op_.input_count() <= std::ssize(signature_.inputs), "its rule has only {} inputs",
               signature_.inputs.size());
    for (int i = 0; i < std::ssize(signature_.inputs); ++i)
      if (!signature_.inputs[i].optional || op_.optional_input(i)) match(signature_.inputs[i], op_.input(i));
    if (complete_) require_relations();

    Tensors outputs;
    for (const OutputPattern& output : signature_.outputs) outputs.push_back(build(output));
    return outputs;
  }

 private:
  /// A size that must equal an expression, whose names may get their values from later inputs.
  struct Relation {
    Expr actual;
    std::string_view expected;
    std::string_view owner;
  };

  void match(const AttributePattern& attribute) {
    if (attribute.list) {
      const auto list = op_.attr<IntList>(attribute.name);
      match(*attribute.list, Exprs(list.begin(), list.end()), attribute.name);
    } else {
      sizes_[attribute.name] =
          attribute.fallback ? op_.integer(attribute.name, *attribute.fallback) : op_.attr<int64_t>(attribute.name);
    }
  }

  void match(const InputPattern& expected, const Tensor& input) {
    if (expected.dtype && input.dtype != DType::Unknown)
      op_.expect(input.dtype == *expected.dtype, "'{}' must be {}, not {}", expected.name, *expected.dtype,
                 input.dtype);
    if (!expected.shape) return;
    if (!input.ranked() && has_run(*expected.shape)) return give_up("the rank of an input is unknown");
    const int rank = input.ranked() ? input.rank() : static_cast<int>(expected.shape->size());
    match(*expected.shape, op_.sizes(input, rank, quote(expected.name)), expected.name);
    if (!expected.elements) return;
    const std::optional<Exprs> elements = op_.elements(input);
    if (!elements) return give_up("the elements of an input are unknown");
    match(*expected.elements, *elements, expected.name);
  }

  void match(const Pattern& pattern, std::span<const Expr> actual, std::string_view owner) {
    const bool open = has_run(pattern);
    op_.expect(fits(pattern, actual.size()), "'{}' must have {}{} entries, not {}", owner, open ? "at least " : "",
               pattern.size() - (open ? 1 : 0), actual.size());
    const size_t run_length = actual.size() + 1 - pattern.size();
    for (const Entry& entry : pattern) {
      const size_t length = entry.kind == Entry::Kind::Run ? run_length : 1;
      if (entry.kind == Entry::Kind::Run) match_run(entry.text, actual.first(length), owner);
      if (entry.kind == Entry::Kind::Size) match_size(entry.text, actual.front(), owner);
      actual = actual.subspan(length);
    }
  }

  void match_size(std::string_view text, Expr actual, std::string_view owner) {
    if (!is_symbol_name(text) || !sizes_.emplace(text, actual).second) relations_.push_back({actual, text, owner});
  }

  void match_run(std::string_view name, std::span<const Expr> actual, std::string_view owner) {
    const Exprs& known = runs_.emplace(name, Exprs(actual)).first->second;
    op_.expect(known.size() == actual.size(), "'{}' must have {} sizes for {}, not {}", owner, known.size(), name,
               actual.size());
    for (size_t i = 0; i < actual.size(); ++i)
      op_.require_equal(known[i], actual[i], "'{}' must agree with the other inputs on {}", owner, name);
  }

  void give_up(std::string_view reason) {
    op_.unchecked(reason);
    complete_ = false;
  }

  Expr evaluate(std::string_view text) const {
    return parse_expr(text, [&](std::string_view name) { return sizes_.at(name); });
  }

  void require_relations() {
    for (const auto& [actual, expected, owner] : relations_)
      op_.require_equal(actual, evaluate(expected), "'{}' must have {} where its rule says so", owner, expected);
    if (signature_.condition.empty()) return;
    const Cond condition = parse_cond(signature_.condition, [&](std::string_view name) { return sizes_.at(name); });
    op_.require(condition, "its rule demands that {}", signature_.condition);
  }

  Tensor build(const OutputPattern& output) {
    const std::optional<int> input = output.type.empty() ? 0 : signature_.input_named(output.type);
    if (!output.shape) return op_.input(*input).like();
    const DType type = input ? op_.input(*input).dtype : named_type(output.type);
    if (!complete_) return Tensor::unranked(type);
    Shape shape;
    for (const Entry& entry : *output.shape) {
      if (entry.kind == Entry::Kind::Run) {
        shape.append(runs_.at(entry.text));
      } else {
        shape.push_back(build(entry));
      }
    }
    for (const Expr size : shape) op_.require(ge(size, 0), "an output's size must not be negative");
    return {type, shape};
  }

  Expr build(const Entry& entry) {
    if (entry.kind == Entry::Kind::Size) return evaluate(entry.text);
    return op_.data_size("size", entry.text.empty() ? std::nullopt : std::optional(evaluate(entry.text)));
  }

  DType named_type(std::string_view name) const {
    if (const std::optional<DType> type = parse_dtype(name)) return *type;
    return dtype_from_onnx(sizes_.at(name).constant().value());
  }

  Op& op_;
  const Signature& signature_;
  std::map<std::string_view, Expr> sizes_;
  std::map<std::string_view, Exprs> runs_;
  std::vector<Relation> relations_;
  bool complete_ = true;
};

}  // namespace

Tensors apply_signatures(Op& op, std::span<const Signature> signatures) {
  const auto fitting = [&](const Signature& signature) { return fits(op, signature); };
  const auto first = std::ranges::find_if(signatures, fitting);
  // With none that fits, the first one says why.
  const Signature& signature = first == signatures.end() ? signatures.front() : *first;
  for (int i = 0; i < op.input_count(); ++i) {
    const Tensor* input = op.optional_input(i);
    if (input && !input->ranked() && std::ranges::count_if(signatures, fitting) > 1)
      return {op.unranked(DType::Unknown)};
  }
  op.note_assumption(format("{} behaves as its rule says", signature.op));
  try {
    return Match(op, signature).apply();
  } catch (const InputError& error) {
    op.fail("its rule has no value here: {}", error.what());
  }
}

}  // namespace sw::custom
