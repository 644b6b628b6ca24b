#include "ops/onnx/ml.h"

#include <algorithm>
#include <numeric>

#include "ops/rules/axes.h"
#include "ops/rules/conditions.h"

namespace sw {
namespace {

using namespace rules;

template <class List>
int64_t length_of(const Op& op, std::string_view attribute) {
  return std::ssize(op.find<List>(attribute).value_or(List()));
}

struct ClassLabels {
  DType dtype;
  int64_t count;
};

/// ClassLabels come in one of two attributes, by their type.
ClassLabels labels(const Op& op, std::string_view strings, std::string_view integers) {
  if (const int64_t count = length_of<StringList>(op, strings)) return {DType::String, count};
  return {DType::Int64, length_of<IntList>(op, integers)};
}

struct Samples {
  Expr rows;
  Expr features;
};

/// A matrix has a sample in each row, and a vector is one sample.
Samples samples(Op& op, const Tensor& x) {
  if (!x.ranked() || x.rank() > 2) {
    op.unchecked("the input is not known to be a vector or a matrix");
    return {op.unknown_size(), op.unknown_size()};
  }
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  return {x.rank() == 2 ? x.size(0) : 1, x.size(-1)};
}

Tensor array_feature_extractor(Op& op) {
  const Tensor& x = op.input(0);
  const Tensor& indices = op.input(1);
  if (!x.ranked()) return op.unranked(x.dtype);
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  const Expr count = indices.ranked() ? indices.count() : op.unknown_size();
  op.require(ge(count, 1), "there must be an index");
  const std::optional<Expr> least = op.range(indices).low;
  require_elements(op, indices, least ? min(*least, 0) : 0, x.size(-1) - 1, "the indices");
  Shape shape = x.rank() == 1 ? Shape{1, 0} : x.sizes();
  shape.back() = count;
  return {x.dtype, shape};
}

Tensor normalizer(Op& op) {
  samples(op, op.input(0));
  return op.input(0).like(DType::Float32);
}

Tensor scaler(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(DType::Float32);
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  if (const int64_t scales = length_of<FloatList>(op, "scale"); scales > 1)
    op.require_equal(x.size(x.rank() == 1 ? 0 : 1), scales, "each feature must have its scale");
  return x.like(DType::Float32);
}

Tensor imputer(Op& op) {
  const Tensor& x = op.input(0);
  if (!x.ranked()) return op.unranked(x.dtype);
  op.expect(x.rank() >= 1, "the input must not be a scalar");
  return x.like();
}

Tensor between_strings_and_integers(Op& op) {
  const Tensor& x = op.input(0);
  if (x.dtype == DType::Unknown) return x.like();
  return x.like(x.dtype == DType::String ? DType::Int64 : DType::String);
}

Tensor label_encoder(Op& op) {
  const Tensor& x = op.input(0);
  if (const auto values = op.find<const Constant*>("values_tensor")) return x.like((*values)->dtype);
  if (op.raw_attribute("values_strings")) return x.like(DType::String);
  return x.like(op.raw_attribute("values_floats") ? DType::Float32 : DType::Int64);
}

Tensor one_hot_encoder(Op& op) {
  if (!op.flag("zeros", true)) op.data_condition("each element is one of the categories");
  if (!op.input(0).ranked()) return Tensor::unranked(DType::Float32);
  Shape shape = op.input(0).sizes();
  shape.push_back(labels(op, "cats_strings", "cats_int64s").count);
  return {DType::Float32, shape};
}

Tensor feature_vectorizer(Op& op) {
  const IntList widths = op.integers("inputdimensions");
  op.expect(std::ssize(widths) == op.input_count(), "inputdimensions must have an entry for each input");
  const Expr rows = samples(op, op.input(0)).rows;
  presume_filled(op, {rows});
  for (const Tensor* input : op.inputs(1))
    unchecked_unless(op, eq(samples(op, *input).rows, rows), "the inputs have the same number of rows");
  const Expr width = std::accumulate(widths.begin(), widths.end(), Expr());
  op.require(ge(width, 0), "inputdimensions must not be negative");
  return {DType::Float32, {rows, width}};
}

Tensor dict_vectorizer(Op& op) {
  const auto& map = op.input(0).contents;
  return {map ? map->dtype : DType::Unknown, {1, labels(op, "string_vocabulary", "int64_vocabulary").count}};
}

Tensor cast_map(Op& op) {
  const std::string_view to = op.text("cast_to", "TO_FLOAT");
  const DType type = to == "TO_STRING" ? DType::String : to == "TO_INT64" ? DType::Int64 : DType::Float32;
  if (op.text("map_form", "DENSE") == "DENSE") return {type, {1, op.data_size("entries", std::nullopt)}};
  const int64_t width = op.integer("max_map", 1);
  op.expect(width >= 1, "max_map must be positive");
  op.data_condition("no key is negative");
  return {type, {1, width}};
}

Tensor zip_map(Op& op) {
  const Samples scores = samples(op, op.input(0));
  op.require_equal(scores.features, labels(op, "classlabels_strings", "classlabels_int64s").count,
                   "each column must have its label");
  Contents maps;
  maps.length = scores.rows;
  return Tensor::holding(std::move(maps));
}

/// The rows of the input of a model whose `attribute` holds `sets` sets of coefficients.
Expr weighted_rows(Op& op, std::string_view attribute, int64_t sets) {
  const Samples x = samples(op, op.input(0));
  unchecked_unless(op, eq(x.features * sets, length_of<FloatList>(op, attribute)), "each feature has its coefficient");
  return x.rows;
}

Tensors linear_classifier(Op& op) {
  const ClassLabels classes = labels(op, "classlabels_strings", "classlabels_ints");
  const int64_t planes = length_of<FloatList>(op, "intercepts");
  const Expr rows = weighted_rows(op, "coefficients", planes);
  // One plane parts two classes.
  return {{classes.dtype, {rows}}, {DType::Float32, {rows, planes == 1 && classes.count == 2 ? 2 : planes}}};
}

Tensor linear_regressor(Op& op) {
  const int64_t targets = op.integer("targets", 1);
  op.expect(targets >= 1, "targets must be positive");
  return {DType::Float32, {weighted_rows(op, "coefficients", targets), targets}};
}

Tensors svm_classifier(Op& op) {
  const ClassLabels classes = labels(op, "classlabels_strings", "classlabels_ints");
  const IntList per_class = op.integers("vectors_per_class");
  const int64_t vectors = std::accumulate(per_class.begin(), per_class.end(), int64_t{0}, checked_add);
  const Expr rows =
      vectors > 0 ? weighted_rows(op, "support_vectors", vectors) : weighted_rows(op, "coefficients", classes.count);
  // Without probabilities, support vectors give a score to each pair of classes.
  const bool by_pairs = vectors > 0 && length_of<FloatList>(op, "prob_a") == 0;
  const int64_t scores = by_pairs ? std::max<int64_t>(2, classes.count * (classes.count - 1) / 2) : classes.count;
  return {{classes.dtype, {rows}}, {DType::Float32, {rows, scores}}};
}

Tensor svm_regressor(Op& op) {
  const Samples x = samples(op, op.input(0));
  const int64_t vectors = op.integer("n_supports", 0);
  const int64_t features =
      vectors > 0 ? length_of<FloatList>(op, "support_vectors") / vectors : length_of<FloatList>(op, "coefficients");
  op.require_equal(x.features, features, "each feature must have its coefficient");
  return {DType::Float32, {x.rows, 1}};
}

/// The rows of the input of a forest, which needs every feature that some node names, even a leaf.
Expr forest_rows(Op& op) {
  const IntList features = op.integers("nodes_featureids");
  const int64_t last = features.empty() ? 0 : std::ranges::max(features);
  const Samples x = samples(op, op.input(0));
  op.require_of(x.features, Expr(last) + 1, gt(x.features, last),
                "the input must have every feature that a tree tests");
  return x.rows;
}

Tensors tree_classifier(Op& op) {
  const ClassLabels classes = labels(op, "classlabels_strings", "classlabels_int64s");
  const Expr rows = forest_rows(op);
  return {{classes.dtype, {rows}}, {DType::Float32, {rows, classes.count}}};
}

Tensor tree_regression(Op& op, DType type) {
  const auto targets = op.attr<int64_t>("n_targets");
  op.expect(targets >= 1, "n_targets must be positive");
  return {type, {forest_rows(op), targets}};
}

}  // namespace

void add_ml_ops(OpTable& table) {
  OpTable::Domain ml = table.domain("ai.onnx.ml");
  ml.add("ArrayFeatureExtractor", Since{1}, array_feature_extractor, {.axes = axes::batched<0>});
  ml.add("Binarizer", Since{1}, [](Op& op) { return op.input(0).like(); }, Trait::Elementwise);
  ml.add("CastMap", Since{1}, cast_map);
  ml.add("CategoryMapper", Since{1}, between_strings_and_integers, Trait::Elementwise);
  ml.add("DictVectorizer", Since{1}, dict_vectorizer);
  ml.add("FeatureVectorizer", Since{1}, feature_vectorizer);
  ml.add("Imputer", Since{1}, imputer, {.axes = axes::batched<0>});
  ml.add("LabelEncoder", Since{1}, between_strings_and_integers, Trait::Elementwise);
  ml.add("LabelEncoder", Since{2}, label_encoder, Trait::Elementwise);
  ml.add("LinearClassifier", Since{1}, linear_classifier, {.axes = axes::batched<0>});
  ml.add("LinearRegressor", Since{1}, linear_regressor, {.axes = axes::batched<0>});
  ml.add("Normalizer", Since{1}, normalizer, {.axes = axes::batched<0>});
  ml.add("OneHotEncoder", Since{1}, one_hot_encoder, {.axes = axes::batched<0>});
  ml.add("SVMClassifier", Since{1}, svm_classifier, {.axes = axes::batched<0>});
  ml.add("SVMRegressor", Since{1}, svm_regressor, {.axes = axes::batched<0>});
  ml.add("Scaler", Since{1}, scaler, {.axes = axes::batched<0>});
  ml.add("TreeEnsemble", Since{5}, [](Op& op) { return tree_regression(op, op.input(0).dtype); },
         {.axes = axes::batched<0>});
  ml.add("TreeEnsembleClassifier", Since{1}, tree_classifier, {.axes = axes::batched<0>});
  ml.add("TreeEnsembleRegressor", Since{1}, [](Op& op) { return tree_regression(op, DType::Float32); },
         {.axes = axes::batched<0>});
  ml.add("ZipMap", Since{1}, zip_map, Trait::HostMaps);
}

}  // namespace sw
