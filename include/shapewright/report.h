// What a command found: as plain values, as text for a person, and as JSON.
//
// A report keeps its model alive. It works out answers on demand, so use it and its copies from one thread at a time.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sw {
struct Report;
}

namespace shapewright {

/// The command's exit status.
enum class Status : uint8_t { Done = 0, Failed = 1, Undecided = 3 };

/// A size, an element or a symbol.
struct Integer {
  std::string expression;      ///< Python source. Empty for an element that is not known.
  std::optional<int64_t> low;  ///< Inclusive, and absent where open.
  std::optional<int64_t> high;
};

struct TensorInfo {
  std::string name;
  std::string dtype;                          ///< NumPy's name. Empty if it is not known.
  std::optional<std::vector<Integer>> shape;  ///< Absent if the rank is not known.
  std::vector<Integer> values;                ///< Every element of a small integer tensor, row-major, or none.
  bool exact = false;                         ///< The input sizes settle its dtype and shape.
};

struct Requirement {
  std::string condition;  ///< Python source.
  std::string node;
  std::string reason;
};

struct Diagnostic {
  std::string severity;  ///< `error`, `warning` or `note`.
  std::string code;
  std::string node;
  std::string message;
  std::vector<std::string> notes;
};

/// A value for each of some symbols.
using Sizes = std::map<std::string, int64_t, std::less<>>;

struct TextStyle {
  bool all = false;  ///< List every tensor, and cut no list short.
  bool colour = false;
};

class Report {
 public:
  Status status() const;

  /// Names of the main graph's tensors, in the order of the graph.
  std::vector<std::string> inputs() const;
  std::vector<std::string> outputs() const;
  std::vector<std::string> tensors() const;
  std::optional<TensorInfo> tensor(std::string_view name) const;
  std::vector<Integer> symbols() const;
  std::vector<Requirement> requirements() const;
  /// What ordinary data needs of the sizes besides, such as tokens with no padding among them.
  std::vector<Requirement> limits() const;
  std::vector<std::string> assumptions() const;
  std::vector<Diagnostic> diagnostics() const;
  /// The value of an expression of this report. Absent if it needs a symbol that `sizes` lacks.
  std::optional<int64_t> evaluate(std::string_view expression, const Sizes& sizes) const;

  /// What the command prints on standard output, and on standard error.
  std::string text(const TextStyle& style = {}) const;
  std::string messages(const TextStyle& style = {}) const;
  std::string json() const;

  /// For the library's own use.
  explicit Report(sw::Report report);
  sw::Report& internal() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace shapewright
