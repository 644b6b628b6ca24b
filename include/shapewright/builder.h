// Builds an ONNX model in code. Tensors go by name, and each must be defined before it is read.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shapewright/error.h"
#include "shapewright/model.h"
#include "shapewright/rule.h"

namespace shapewright {

/// A mistake, such as a name that is missing or taken, is an InputError and adds nothing.
class ModelBuilder {
 public:
  explicit ModelBuilder(int64_t opset = 21);
  ModelBuilder(const ModelBuilder&) = delete;
  ModelBuilder& operator=(const ModelBuilder&) = delete;
  ~ModelBuilder();

  /// Each size is a number or a symbol's name: `{"batch", "768"}`.
  void input(std::string_view name, std::string_view dtype, const std::vector<std::string>& shape);
  /// An int64 initializer. The elements are row-major.
  void constant(std::string_view name, const std::vector<int64_t>& shape, const std::vector<int64_t>& elements);
  /// `op` is `Relu`, or `my.domain::Fuse` for version 1 of another domain. An empty name omits an input or output.
  void node(std::string_view op, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
            const std::map<std::string, Attribute>& attributes = {});
  void output(std::string_view name);

  /// The model so far.
  Model build() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shapewright
