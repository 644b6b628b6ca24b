// Rules for custom operators. A rule gives a node's output types from its input types, and states what it requires.
//
// It is trusted to state every size condition of its operator, or else to call `unchecked`. It may run many times for
// one node, and on several threads at once.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace shapewright {

/// A number, or an expression over the symbols of the analysis at hand.
class Size {
 public:
  Size(int64_t number = 0);
  explicit Size(std::string expression) : expression_(std::move(expression)) {}

  /// Python source.
  const std::string& expression() const { return expression_; }

 private:
  std::string expression_;
};

/// It has no truth value, since it may hold at some sizes only.
struct Condition {
  std::string expression;  ///< Python source.
};

Size operator+(const Size& a, const Size& b);
Size operator-(const Size& a, const Size& b);
Size operator*(const Size& a, const Size& b);
Size floor_div(const Size& a, const Size& b);
Size floor_mod(const Size& a, const Size& b);
Size min(const Size& a, const Size& b);
Size max(const Size& a, const Size& b);
Condition equal(const Size& a, const Size& b);
Condition at_most(const Size& a, const Size& b);

struct TensorType {
  std::string dtype;  ///< NumPy's name. Empty if it is not known.
  std::vector<Size> shape;
};

using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>, std::vector<std::string>>;

/// What a rule sees of a node. It lasts for one call, and a rule must let the exceptions of its methods pass.
class RuleContext {
 public:
  virtual ~RuleContext() = default;

  /// An omitted input is absent.
  virtual const std::vector<std::optional<TensorType>>& inputs() const = 0;
  virtual int output_count() const = 0;
  /// Absent if the node has none of that name, or it is a tensor, a type or a graph.
  virtual std::optional<Attribute> attribute(std::string_view name) const = 0;
  /// The elements of a small integer input of fixed shape, row-major. Absent for any other.
  virtual std::optional<std::vector<Size>> elements(int input) = 0;

  /// Every run that succeeds meets this. If none can, the node fails and the rule ends here.
  virtual void require(const Condition& condition, std::string_view reason) = 0;
  /// A size that depends on the inputs' elements.
  virtual Size data_size(const std::optional<Size>& at_most) = 0;
  /// Says that the operator has size conditions which the rule does not state.
  virtual void unchecked(std::string_view reason) = 0;
};

/// It replaces any other rule for its operator. It is not called for a node with an input of unknown rank.
struct CustomRule {
  std::string domain;
  std::string op;
  std::function<std::vector<TensorType>(RuleContext&)> infer;
};

}  // namespace shapewright
