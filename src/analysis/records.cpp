#include "analysis/records.h"

namespace sw {

Tensor with_fields(Tensor handle, Tensors fields) {
  handle.contents = std::make_shared<const Contents>(
      Contents{.container = Container::Record, .length = std::ssize(fields), .items = std::move(fields)});
  return handle;
}

std::span<const Tensor> fields_of(const Tensor& tensor) {
  const Contents* contents = tensor.contents.get();
  if (contents == nullptr || contents->container != Container::Record) return {};
  return *contents->items;
}

Tensors flatten_records(std::span<const Tensor> tensors, std::span<const Tensor> pattern) {
  Tensors flat;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::span<const Tensor> fields = fields_of(tensors[i]);
    const size_t count = fields_of(pattern[i]).size();
    flat.push_back(tensors[i]);
    flat.back().contents = nullptr;
    if (fields.size() == count)
      flat.insert(flat.end(), fields.begin(), fields.end());
    else
      flat.insert(flat.end(), count, tensors[i].reached ? Tensor() : Tensor::unreached());
  }
  return flat;
}

Tensors rebuild_records(Tensors flat, std::span<const Tensor> pattern) {
  Tensors tensors;
  auto next = flat.begin();
  for (const Tensor& model : pattern) {
    const auto count = std::ssize(fields_of(model));
    tensors.push_back(count == 0 ? std::move(*next) : with_fields(*next, Tensors(next + 1, next + 1 + count)));
    next += 1 + count;
  }
  return tensors;
}

}  // namespace sw
