// The attributes of a node.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "graph/annotation.h"
#include "graph/constant.h"
#include "support/function_ref.h"
#include "support/id.h"

namespace sw {

using GraphId = Id<struct GraphTag>;

/// In a function body: the value of the caller's attribute of this name.
struct AttributeRef {
  std::string_view name;
};

/// TensorFlow's types are integers (a DType), its shapes annotations, and its functions their names.
/// A kind that nothing reads is `monostate`, and survives in `source`.
using AttributeValue = std::variant<std::monostate, int64_t, float, std::string_view, std::vector<int64_t>,
                                    std::vector<float>, std::vector<std::string_view>, const Constant*, GraphId,
                                    const Annotation*, std::vector<const Annotation*>, AttributeRef>;

struct Attribute {
  std::string_view name;
  AttributeValue value;
  std::string_view source;  ///< Empty once the value has changed.

  bool is_graph() const { return std::holds_alternative<GraphId>(value); }
};

/// Copies share one list until one of them is edited, and so do nodes whose attributes are spelt alike in their file.
/// A list is one pointer and one allocation, since a model may have a million.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::vector<Attribute> list);
  Attributes(std::initializer_list<Attribute> list) : Attributes(std::vector(list)) {}
  Attributes(const Attributes& other) : head_(other.head_) {
    if (head_) head_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Attributes(Attributes&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
  Attributes& operator=(Attributes other) noexcept {
    std::swap(head_, other.head_);
    return *this;
  }
  ~Attributes() {
    if (head_) release();
  }

  const Attribute* data() const { return head_ ? head_->items() : nullptr; }
  size_t size() const { return head_ ? head_->size : 0; }
  bool empty() const { return size() == 0; }
  const Attribute* begin() const { return data(); }
  const Attribute* end() const { return data() + size(); }
  const Attribute& operator[](size_t index) const { return head_->items()[index]; }
  /// Quicker than looking at each.
  bool may_hold_graphs() const { return head_ && head_->may_hold_graphs; }

  /// The list, which no other node has until this one is next copied.
  std::span<Attribute> edit();
  /// Takes time for the whole list.
  void add(Attribute attribute);
  void erase_if(FunctionRef<bool(const Attribute&)> goes);

 private:
  /// The attributes follow it in memory.
  struct alignas(Attribute) Head {
    std::atomic<uint32_t> owners;
    uint32_t size : 31;
    uint32_t may_hold_graphs : 1;

    Attribute* items() { return reinterpret_cast<Attribute*>(this + 1); }
  };

  void release();

  Head* head_ = nullptr;
};

}  // namespace sw
