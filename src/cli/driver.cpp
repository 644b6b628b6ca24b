#include "cli/driver.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>

#include "cli/console.h"
#include "cli/invocation.h"
#include "report/json_report.h"
#include "support/atomic_file.h"
#include "support/error.h"
#include "support/leftovers.h"
#include "support/parallel.h"
#include "support/system/process.h"

namespace sw::cli {
namespace {

struct Failure {
  int status;
  std::string message;
};

std::optional<Failure> attempt(FunctionRef<void()> job) {
  try {
    job();
    return std::nullopt;
  } catch (const InputError& error) {
    return Failure{kUsageStatus, error.what()};
  } catch (const JobError& error) {
    return Failure{1, error.what()};
  } catch (const std::bad_alloc&) {
    return Failure{1, "out of memory"};
  } catch (const std::exception& error) {
    return Failure{1, format("internal error: {}", error.what())};
  }
}

std::string message_of(const Failure& failure, const Stream& stream) {
  return format("{} {}\n", TextWriter({.colour = stream.takes_colour()}).paint(Ink::Red, "error:"), failure.message);
}

/// Of two statuses, the one that a script most needs to hear of.
int worse(int a, int b) {
  constexpr std::array kGravity = {0, 2, 3, 1};
  return kGravity.at(a) >= kGravity.at(b) ? a : b;
}

/// All that is to be printed for one of several models.
struct Printout {
  int status = 0;
  std::string text;
  std::string messages;
  std::string json;
  bool text_leads = false;
};

class Driver {
 public:
  explicit Driver(const Invocation& call) : call_(call) {
    if (!call.json.empty() && call.json != "-") json_file_.emplace(call.json);
  }

  int run_one() {
    const shapewright::Report report = report_on(call_.models.front());
    if (!call_.json.empty()) {
      JsonWriter json([&](std::string_view piece) { write_json_piece(piece); });
      write_json(report.internal(), json);
      if (json_file_) json_file_->commit();
    }
    const std::string messages = report.messages(style_for(err_));
    const std::string gap = messages.empty() || !out_.is_terminal() ? "" : "\n";
    const bool text_leads = report.internal().errors_are_limits;
    if (!text_leads) err_.write(messages + gap);
    if (call_.prints_text) out_.write(report.text(style_for(out_)));
    if (text_leads) err_.write(gap + messages);
    // Freeing a large model takes a good part of the time that analysing it does, and a process that ends need not.
    std::_Exit(static_cast<int>(report.status()));
  }

  /// Outcomes are printed in the order given, each as soon as those before it are.
  int run_many() {
    outcomes_.resize(call_.models.size());
    err_.show_progress(0, outcomes_.size(), "models");
    in_parallel(outcomes_.size(), call_.jobs, [this](size_t index) { work_on(index); });
    if (write_failure_) throw InputError(write_failure_->message);
    if (json_file_) json_file_->commit();
    return status_;
  }

 private:
  shapewright::TextStyle style_for(const Stream& stream) const { return {call_.all, stream.takes_colour()}; }

  shapewright::Report report_on(const std::string& path) const {
    shapewright::Report report = call_.command->read_and_run(path, call_.format, call_.options);
    report.internal().lists_minor = call_.all;
    for (const auto& extension : call_.extensions) extension->apply(report);
    return report;
  }

  void write_json_piece(std::string_view piece) { json_file_ ? json_file_->write(piece) : out_.write(piece); }

  Printout outcome_of(const std::string& path) const {
    Printout outcome;
    const auto keep = [&](std::string_view piece) { outcome.json += piece; };
    const std::optional<Failure> failure = attempt([&] {
      const shapewright::Report report = report_on(path);
      outcome.status = static_cast<int>(report.status());
      outcome.text_leads = report.internal().errors_are_limits;
      outcome.messages = report.messages(style_for(err_));
      if (call_.prints_text) outcome.text = report.text(style_for(out_));
      if (JsonWriter json(keep, 0); !call_.json.empty()) write_json(report.internal(), json);
    });
    if (!failure) return outcome;
    outcome = {.status = failure->status, .messages = message_of(*failure, err_)};
    if (JsonWriter json(keep, 0); !call_.json.empty())
      write_failure_json(path, failure->status, failure->message, json);
    return outcome;
  }

  void work_on(size_t index) {
    if (const std::scoped_lock lock(printing_); write_failure_) return;
    Printout outcome = outcome_of(call_.models[index]);
    const std::scoped_lock lock(printing_);
    if (write_failure_) return;
    outcomes_[index] = std::move(outcome);
    ++finished_;
    write_failure_ = attempt([&] { print_ready(); });
  }

  void print_ready() {
    err_.clear_progress();
    for (; printed_ < outcomes_.size() && outcomes_[printed_]; ++printed_) {
      const Printout outcome = std::move(*outcomes_[printed_]);
      const std::string title = format("== {}\n", printable(call_.models[printed_]));
      if (call_.prints_text) out_.write((printed_ > 0 ? "\n" : "") + title);
      const bool is_titled = call_.prints_text && out_.is_terminal() && err_.is_terminal();
      if (outcome.text_leads) out_.write(outcome.text);
      if (!outcome.messages.empty()) err_.write((is_titled ? "" : title) + outcome.messages);
      if (!outcome.text_leads) out_.write(outcome.text);
      write_json_piece(outcome.json);
      status_ = worse(status_, outcome.status);
    }
    err_.show_progress(finished_, outcomes_.size(), "models");
  }

  const Invocation& call_;
  const Stream out_{stdout};
  const Stream err_{stderr};
  std::optional<AtomicFile> json_file_;

  std::mutex printing_;  ///< Guards all that follows.
  std::vector<std::optional<Printout>> outcomes_;
  size_t finished_ = 0;
  size_t printed_ = 0;
  int status_ = 0;
  std::optional<Failure> write_failure_;
};

}  // namespace

int run_program(std::span<const std::string> words) {
  os::prepare_heap();
  end_cleanly_on_signals(kUsageStatus);
  int status = 0;
  const std::optional<Failure> failure = attempt([&] {
    const std::variant<Invocation, Notice> parsed = parse_arguments(words);
    if (const Notice* notice = std::get_if<Notice>(&parsed)) return Stream(stdout).write(notice->text);
    const auto& call = std::get<Invocation>(parsed);
    Driver driver(call);
    status = call.models.size() == 1 ? driver.run_one() : driver.run_many();
  });
  if (!failure) return status;
  const Stream err(stderr);
  err.write(message_of(*failure, err));
  return failure->status;
}

}  // namespace sw::cli
