#include "report/page.h"

#include <set>
#include <tuple>

#include "analysis/codes.h"
#include "check/wording.h"
#include "report/messages.h"
#include "report/page_parts.h"
#include "report/summary.h"
#include "report/verdict.h"

namespace sw {
namespace {

constexpr std::string_view kPageDataMark = "PAGE_DATA";

void write_page_diagnostic(const Report& report, const Diagnostic& diagnostic, JsonWriter& json) {
  const Model& model = report.model();
  json.begin_object();
  json.key("severity").string(label_of(report, diagnostic));
  json.key("code").string(to_string(diagnostic.code));
  json.key("text").string(in_words(model, diagnostic.node, diagnostic.message));
  json.key("notes").strings(diagnostic.notes);
  json.key("inputs").begin_array();
  if (shows_inputs(diagnostic)) {
    const Facts& facts = diagnostic.witness ? diagnostic.witness->facts : report.facts();
    Presenter show(model, facts);
    for (const ValueId input : shown_inputs(model, diagnostic.node))
      json.strings(std::vector{printable(model[input].name), show.type(facts[input]), show.details(facts[input])});
  }
  json.end_array();
  json.end_object();
}

/// Those of `check`, and then whatever else the command said.
void write_page_diagnostics(const PageContent& content, JsonWriter& json) {
  std::set<std::tuple<Code, NodeId, std::string_view>> seen;
  json.begin_array();
  for (const Report* report : {&content.checked, &content.own})
    for (const Diagnostic& each : report->diagnostics)
      if (!each.is_minor && each.code != Code::SomeSizesInvalid &&
          seen.emplace(each.code, each.node, each.message).second)
        write_page_diagnostic(*report, each, json);
  json.end_array();
}

void write_page_memory(const PageContent& content, JsonWriter& json) {
  json.begin_object();
  json.key("why_not").string(content.why_no_plan);
  if (content.planned) {
    Presenter show(content.planned->model(), content.planned->facts());
    for (const auto& section : content.planned->sections) section->write_keys(json, show);
  }
  json.end_object();
}

void write_page_data(const PageContent& content, JsonWriter& json) {
  const Report& own = content.own;
  const VerdictSection& checked = *content.checked.find<VerdictSection>();
  Presenter show(own.model(), own.facts());
  TextWriter printed({});
  write_text(own, printed);

  json.begin_object();
  json.key("model").string(printable(own.model().path));
  json.key("printed").string(printed.take());
  json.key("assumptions").strings(own.facts().assumptions);
  json.key("check").begin_object();
  checked.write_keys(json, show);
  json.key("fails_everywhere").boolean(checked.verdict.fails_everywhere);
  json.key("only_has_limits").boolean(checked.verdict.only_has_limits);
  write_pictures(checked.verdict, show, json);
  json.end_object();
  write_page_diagnostics(content, json.key("diagnostics"));
  write_page_memory(content, json.key("memory"));
  json.key("sizes").begin_object();
  write_size_fields(content, show, json);
  json.end_object();
  write_tensor_rows(own, content.cost.get(), show, json);
  json.end_object();
  json.finish();
}

}  // namespace

std::string write_page(const PageContent& content) {
  const std::string_view frame = page_template();
  const size_t mark = frame.find(kPageDataMark);
  std::string page(frame.substr(0, mark));
  // With no `<` in the data, no name can end its script element. JSON has that character in strings only.
  JsonWriter json(
      [&](std::string_view piece) {
        for (const char c : piece) c == '<' ? page += "\\u003c" : page += c;
      },
      0);
  write_page_data(content, json);
  page += frame.substr(mark + kPageDataMark.size());
  return page;
}

}  // namespace sw
