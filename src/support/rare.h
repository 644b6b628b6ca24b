// A member that few objects have. It costs the others one pointer, and reads as `T()` in them.
#pragma once

#include <memory>
#include <utility>

namespace sw {

template <class T>
class Rare {
 public:
  Rare() = default;
  Rare(T value) : value_(value == kAbsent ? nullptr : std::make_unique<T>(std::move(value))) {}
  Rare(const Rare& other) : value_(other.value_ ? std::make_unique<T>(*other.value_) : nullptr) {}
  Rare(Rare&&) noexcept = default;
  Rare& operator=(Rare other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~Rare() = default;

  const T& operator*() const { return value_ ? *value_ : kAbsent; }
  const T* operator->() const { return &**this; }
  T& edit() {
    if (!value_) value_ = std::make_unique<T>();
    return *value_;
  }

 private:
  static inline const T kAbsent{};

  std::unique_ptr<T> value_;
};

}  // namespace sw
