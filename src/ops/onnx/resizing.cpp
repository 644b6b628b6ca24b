// Resize and Upsample. ONNX Runtime multiplies a size by its scale in float32, and ignores the region.
#include <algorithm>

#include "graph/axes.h"
#include "ops/onnx/decoding.h"
#include "ops/rules/arithmetic.h"
#include "ops/rules/conditions.h"
#include "ops/rules/elements.h"

namespace sw::onnx {
namespace {

using rules::Binary;

constexpr Precision kPrecision = Precision::Single;

/// An empty tensor stands for an omitted input.
const Tensor* given(const Op& op, int index) {
  const Tensor* input = op.optional_input(index);
  return input && input->static_count() != 0 ? input : nullptr;
}

class Resizer {
 public:
  /// `length` is the number of scales or sizes, which gives the rank if nothing else does.
  Resizer(Op& op, std::optional<int64_t> length) : op_(op), x_(op.input(0)) {
    const IntList named = op.integers("axes");
    check_filter();
    if (!x_.ranked() && (!length || !named.empty())) return;
    shape_ = x_.ranked() ? x_.sizes()
                         : op.sizes(x_, static_cast<int>(std::min<int64_t>(*length, kMaxRank + 1)), "the input");
    const auto rank = static_cast<int>(shape_->size());
    for (const int64_t axis : named) axes_.push_back(op.normalize_axis(axis, rank));
    for (int axis = 0; named.empty() && axis < rank; ++axis) axes_.push_back(axis);
    if (length && length != std::ssize(axes_)) {
      // The runtime may return an empty result before it counts them.
      op.require(rules::is_empty(*shape_), "there must be a scale or size for each of {} axes", axes_.size());
      shape_.reset();
      return;
    }
    rules::mark_axes(op, named, rank, false);
    rules::expect_for_runtime(op, rank > 0, "a scalar cannot be resized");
    if (op.version() >= 11) check_region(given(op, 1));
  }

  Tensor by_scales(const std::optional<std::vector<Real>>& scales) {
    if (!shape_ || !scales) return unknown();
    require_interpolable([&](size_t i) { return Cond((*scales)[i].constant().value_or(1) == 1); });
    for (size_t i = 0; i < axes_.size(); ++i) {
      const RealBounds bounds = op_.scope().bounds((*scales)[i]);
      op_.expect(bounds.high > 0, "a scale must be positive");
      if (op_.node().op == "Upsample" && !(bounds.low >= 1)) op_.unchecked("the runtime upsamples only by 1 or more");
      if (!(bounds.low > 0)) op_.unchecked("a scale may not be positive");
      Expr& size = (*shape_)[axes_[i]];
      size = rules::scaled_size(op_, size, (*scales)[i], kPrecision);
    }
    return {x_.dtype, *shape_};
  }

  Tensor to_sizes(const std::optional<Exprs>& sizes) {
    if (!shape_ || !sizes) return unknown();
    const std::string_view policy = op_.text("keep_aspect_ratio_policy", "stretch");
    for (size_t i = 0; policy == "stretch" && i < axes_.size(); ++i) {
      const Expr from = (*shape_)[axes_[i]];
      const Expr to = (*sizes)[i];
      op_.require_of(from, to, (ge(from, 1) && ge(to, 1)) || (eq(from, 0) && eq(to, 0)),
                     "axis {} must be empty both before and after, or neither", axes_[i]);
    }

    if (policy != "stretch") {
      require_interpolable([](size_t /*i*/) { return Cond(false); });
      return keeping_ratio(*sizes, policy == "not_larger" ? Binary::Min : Binary::Max);
    }
    require_interpolable([&](size_t i) { return eq((*sizes)[i], (*shape_)[axes_[i]]); });
    for (size_t i = 0; i < axes_.size(); ++i) (*shape_)[axes_[i]] = (*sizes)[i];
    return {x_.dtype, *shape_};
  }

 private:
  void check_filter() const {
    const std::string_view mode = op_.text("mode", "nearest");
    const bool antialias = op_.flag("antialias");
    rules::expect_for_runtime(op_, !antialias || mode != "nearest", "antialias needs the mode linear or cubic");
    rules::expect_for_runtime(op_, !op_.flag("exclude_outside") || mode == "cubic" || antialias,
                              "exclude_outside needs the mode cubic, or antialias");
  }

  /// The region is read only for a crop.
  void check_region(const Tensor* region) const {
    if (op_.text("coordinate_transformation_mode", "") != "tf_crop_and_resize") return;
    rules::expect_for_runtime(op_, region != nullptr, "a crop needs its region");
    rules::presume_count(op_, region, 2 * std::ssize(axes_), "the region");
  }

  /// Beyond three axes, ONNX Runtime interpolates only if the batch and the channels keep their sizes.
  void require_interpolable(FunctionRef<Cond(size_t)> is_unscaled) {
    if (op_.text("mode", "nearest") == "nearest") return;
    const size_t rank = shape_->size();
    SmallVector<Cond> kept(rank, Cond(true));
    for (size_t i = 0; i < axes_.size(); ++i) kept[axes_[i]] = is_unscaled(i);
    Cond runs(rank == 2 || (rank == 3 && op_.text("mode", "") != "cubic"));
    if (rank == 4) runs = kept[0] && (kept[1] || kept[3]);
    if (rank == 5 && op_.text("mode", "") != "cubic") runs = kept[0] && kept[1];
    rules::require_for_runtime(op_, runs, "only the spatial axes of an image or volume can be interpolated");
  }

  Tensor unknown() {
    if (!shape_) return op_.unranked(x_.dtype);
    for (const int axis : axes_) (*shape_)[axis] = op_.data_size("resized", std::nullopt);
    return op_.unchecked({x_.dtype, *shape_}, "the scales or sizes are unknown");
  }

  Tensor keeping_ratio(const Exprs& sizes, Binary pick) {
    const auto is_positive = [&](Expr size) { return op_.provably(ge(size, 1)); };
    if (!std::ranges::all_of(sizes.span(), is_positive)) return unknown();
    std::optional<Real> scale;
    for (size_t i = 0; i < axes_.size(); ++i) {
      const auto own = rules::apply(op_, Binary::TruncDiv, to_real(sizes[i], kPrecision),
                                    to_real((*shape_)[axes_[i]], kPrecision), kPrecision);
      scale = own && i > 0 ? rules::apply(op_, pick, *scale, *own, kPrecision) : own;
      if (!scale) return unknown();
    }
    for (const int axis : axes_) {
      const Real exact = apply(RealOp::Mul, *scale, to_real((*shape_)[axis], kPrecision), kPrecision);
      const std::optional<Expr> rounded = op_.scope().floor(apply(RealOp::Add, exact, Real(0.5), Precision::Double));
      if (!rounded) return unknown();
      rules::presume_filled(op_, {*rounded});
      (*shape_)[axis] = *rounded;
    }
    return {x_.dtype, *shape_};
  }

  Op& op_;
  const Tensor& x_;
  std::optional<Shape> shape_;
  SmallVector<int> axes_;
};

Tensor by_scales(Op& op, const Tensor& scales) {
  return Resizer(op, scales.static_count()).by_scales(scales.real_values());
}

Tensor resize(Op& op) {
  const Tensor* scales = given(op, 2);
  const Tensor* sizes = given(op, 3);
  op.expect(scales || sizes, "there must be scales or sizes");
  if (!sizes || (scales && scales->static_count() && !sizes->static_count())) return by_scales(op, *scales);
  // If both are there and the length of the sizes is unknown, either may be the empty one.
  if (scales && !sizes->static_count()) return Resizer(op, std::nullopt).to_sizes(std::nullopt);
  op.expect(!scales || !scales->static_count(), "there cannot be both scales and sizes");
  return Resizer(op, sizes->static_count()).to_sizes(op.elements(*sizes));
}

Tensor upsample(Op& op) {
  if (const Tensor* scales = op.optional_input(1)) return by_scales(op, *scales);
  const auto scales = op.attr<FloatList>("scales");
  return Resizer(op, std::ssize(scales)).by_scales(std::vector<Real>(scales.begin(), scales.end()));
}

/// Whether entry `i` of the scales or sizes leaves the axis in question as it is.
bool is_unscaled(const AxisQuery& q, size_t i) {
  if (const auto* listed = find_attribute<std::vector<float>>(q.node.node(), "scales"))
    return i < listed->size() && (*listed)[i] == 1;
  if (const std::optional<Exprs> sizes = q.node.elements(3); sizes && i < sizes->size())
    return (*sizes)[i] == q.size() && q.node.text("keep_aspect_ratio_policy", "stretch") == "stretch";
  const std::optional<std::vector<Real>> scales = q.node.input(q.node.version() < 11 ? 1 : 2).real_values();
  return scales && i < scales->size() && (*scales)[i].constant() == 1;
}

AxisUse resize_axes(const AxisQuery& q) {
  if (q.input != 0) return {};
  const Ints resized = q.node.integers("axes").value_or(first_axes(q.rank));
  const auto entry = std::ranges::find_if(resized, [&](int64_t axis) { return q.is(axis); });
  if (entry == resized.end()) return AxisUse::keeps(q.axis);
  // These two modes shift or crop even an axis that keeps its size.
  const bool shifts = q.node.text("coordinate_transformation_mode", "").starts_with("tf_");
  return !shifts && is_unscaled(q, entry - resized.begin()) ? AxisUse::keeps(q.axis) : AxisUse::windows(q.axis);
}

}  // namespace

void add_resizing_ops(OpTable::Domain onnx) {
  onnx.add("Upsample", Since{7}, upsample, {.traits = Trait::AxesInPlace, .axes = resize_axes});
  onnx.add("Resize", Since{10}, upsample, {.traits = Trait::AxesInPlace, .axes = resize_axes});
  onnx.add("Resize", Since{11}, resize, {.traits = Trait::AxesInPlace, .axes = resize_axes});
}

}  // namespace sw::onnx
