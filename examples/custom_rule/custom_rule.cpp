// Builds a graph with a custom operator, gives that operator a rule, and reads the facts.
#include <shapewright/builder.h>
#include <shapewright/infer.h>
#include <shapewright/rule.h>

#include <iostream>

namespace {

using shapewright::Size;
using shapewright::TensorType;

/// Joins each `count` neighbouring frames into one: [batch, frames, width] gives [batch, frames/count, width*count].
std::vector<TensorType> stack_frames(shapewright::RuleContext& node) {
  const TensorType& x = node.inputs().at(0).value();
  const Size count = std::get<int64_t>(node.attribute("count").value());
  node.require(equal(floor_mod(x.shape.at(1), count), 0), "the frames must fill whole stacks");
  return {{x.dtype, {x.shape.at(0), floor_div(x.shape.at(1), count), x.shape.at(2) * count}}};
}

shapewright::Model make_model() {
  shapewright::ModelBuilder graph;
  graph.input("audio", "float32", {"batch", "frames", "80"});
  graph.constant("rows", {2}, {-1, 320});
  graph.node("my.domain::StackFrames", {"audio"}, {"stacked"}, {{"count", 4}});
  graph.node("Reshape", {"stacked", "rows"}, {"features"});
  graph.output("features");
  return graph.build();
}

}  // namespace

int main() try {
  shapewright::Options options;
  options.dims = {"batch=1..8", "frames=1..3000"};
  options.custom_rules = {{"my.domain", "StackFrames", stack_frames}};

  const shapewright::Report report = shapewright::infer(make_model(), options);
  if (report.status() != shapewright::Status::Done) {
    std::cerr << report.messages();
    return 1;
  }
  const shapewright::Integer rows = report.tensor("features").value().shape.value().at(0);
  std::cout << "rows: " << rows.expression << ", at most " << rows.high.value() << '\n';
  std::cout << "rows at batch 2, 100 frames: "
            << report.evaluate(rows.expression, {{"batch", 2}, {"frames", 100}}).value() << '\n';
  for (const shapewright::Requirement& each : report.requirements())
    std::cout << "requires " << each.condition << ": " << each.reason << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
