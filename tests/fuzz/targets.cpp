#include "targets.h"

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "formats/model_file.h"
#include "ops/custom/signature.h"
#include "shapewright/check.h"
#include "shapewright/infer.h"
#include "support/error.h"
#include "symbolic/parse.h"
#include "symbolic/scope.h"

namespace sw::fuzz {
namespace {

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines(1);
  for (const char c : text) {
    if (c == '\n')
      lines.emplace_back();
    else
      lines.back() += c;
  }
  return lines;
}

void analyse(const shapewright::Model& model, const shapewright::Options& options = {}) {
  const shapewright::Report report = shapewright::infer(model, options);
  report.text({.all = true});
  report.messages();
  report.json();
  if (report.status() == shapewright::Status::Done) shapewright::annotated_bytes(report);
}

/// What was read must be read again once it is written.
void round_trip(std::string_view bytes, FileFormat format) {
  const std::string written = encode_model(decode_model(std::string(bytes), format));
  try {
    decode_model(written, format == FileFormat::Onnx ? format : FileFormat::GraphDef);
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

/// Each line is assumed if it is a condition, and else simplified, bounded and printed.
void expressions(std::string_view text) {
  Scope scope;
  const auto resolve = [&](std::string_view name) {
    const std::optional<SymbolId> known = scope.find(name);
    return known ? scope.expr(*known) : scope.declare({.name = std::string(name), .declared = Bounds::at_least(0)});
  };
  for (const std::string& line : lines_of(text)) {
    if (line.find_first_of("<>=") != std::string::npos && line.find(" if ") == std::string::npos) {
      const Cond solved = scope.solve(parse_cond(line, resolve));
      to_string(solved);
      scope.assume(solved);
    } else {
      const Expr e = parse_expr(line, resolve);
      scope.bounds(e);
      to_string(scope.present(scope.simplify(e)));
    }
  }
}

/// `x: float32[n, m]`, `k: int64[2]`, `y = Reshape(x, k)`
shapewright::Model small_model() {
  using namespace std::string_literals;
  return shapewright::Model::from_bytes(
      "\x08\x08\x42\x02\x10\x11\x3a\x41\x0a\x12\x0a\x01x\x0a\x01k\x12\x01y\x22\x07Reshape"
      "\x5a\x15\x0a\x01x\x12\x10\x0a\x0e\x08\x01\x12\x0a\x0a\x03\x12\x01n\x0a\x03\x12\x01m"
      "\x5a\x0f\x0a\x01k\x12\x0a\x0a\x08\x08\x07\x12\x04\x0a\x02\x08\x02\x62\x03\x0a\x01y"s);
}

/// A line's first character says which option the rest of it is.
void options(std::string_view text) {
  shapewright::Options given;
  const std::vector<std::vector<std::string>*> lists{&given.inputs, &given.dims, &given.values, &given.assume};
  const std::vector<std::string*> flags{&given.trtexec.min_shapes,     &given.trtexec.opt_shapes,
                                        &given.trtexec.max_shapes,     &given.trtexec.shapes,
                                        &given.atc.input_shape,        &given.atc.input_shape_range,
                                        &given.atc.input_format,       &given.atc.dynamic_batch_size,
                                        &given.atc.dynamic_image_size, &given.atc.dynamic_dims};
  for (const std::string& line : lines_of(text)) {
    if (line.empty()) continue;
    const size_t which = static_cast<unsigned char>(line[0] - 'a') % (lists.size() + flags.size());
    (which < lists.size() ? lists[which]->emplace_back() : *flags[which - lists.size()]) = line.substr(1);
  }
  shapewright::check(small_model(), given).json();
}

}  // namespace

void run_target(std::string_view name, std::string_view bytes) try {
  if (name == "onnx") return round_trip(bytes, FileFormat::Onnx);
  if (name == "analysis") return analyse(shapewright::Model::from_bytes(std::string(bytes)));
  if (name == "graphdef") return analyse(shapewright::Model::from_bytes(std::string(bytes), "pb"));
  if (name == "graphdef-text") return round_trip(bytes, FileFormat::GraphDefText);
  if (name == "expressions") return expressions(bytes);
  if (name == "options") return options(bytes);
  if (name != "rules") throw std::invalid_argument("there is no such fuzz target");
  custom::parse_signatures(bytes, "rules");
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refusing bad input is the right answer.
} catch (const JobError&) {    // NOLINT(bugprone-empty-catch)
}

}  // namespace sw::fuzz
