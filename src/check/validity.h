// The sizes that the premises allow, those among them that meet the requirements, and a size that lies between.
//
// Requirements are necessary, so a point at which one is false is a size at which the model fails. Limits count as
// requirements here: past one, the model fails on ordinary data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "symbolic/space.h"

namespace sw {

/// One conjunct of a requirement.
struct Conjunct {
  Cond condition;
  const Requirement* source;
};

struct Violation {
  Point point;
  Conjunct demand;  ///< The first that is false there.
};

/// The outcome of looking for a size that fails.
struct Refutation {
  std::optional<Violation> violation;
  std::vector<Conjunct> open;  ///< Without a violation: the demands that were neither broken nor proved.
};

/// A glance serves the commands that work on any size that can run, so it leaves the limits out.
enum class Effort : uint8_t { Glance, Thorough };

class Validity {
 public:
  Validity(const Facts& facts, Effort effort);

  const Facts& facts() const { return facts_; }
  const Space& allowed() const { return allowed_; }
  const Space& valid() const { return valid_; }
  /// Over input symbols alone, in the order of the graph.
  const std::vector<Conjunct>& demands() const { return demands_; }
  /// Those that also depend on the inputs' elements, and those that depend on sizes which are not known.
  const std::vector<Conjunct>& on_data() const { return on_data_; }
  const std::vector<Conjunct>& on_unknowns() const { return on_unknowns_; }
  /// What no search can settle: the unchecked nodes, and the conditions on sizes that are not known.
  std::vector<Remark> doubts() const;
  /// The conditions on data, in words.
  std::vector<Remark> data_conditions() const;
  /// The search for the least valid size.
  const Search& least_valid() const { return least_valid_; }
  Budget budget() const;

  /// A valid size if there is one, and else an allowed one.
  std::optional<Point> sample() const;
  /// A valid size near these values of symbols, if one is found. Other symbols stay near their least.
  std::optional<Point> valid_near(const std::vector<std::pair<std::string, int64_t>>& sizes) const;
  /// The first demand that is false at `point`.
  std::optional<Conjunct> broken_at(const Point& point) const;
  /// Looks among the allowed sizes at which `region` holds.
  Refutation probe(Cond region = Cond(true)) const;

 private:
  void sort_requirements();
  void add_implied_ranges();
  Violation telling(Space space, const Point& start, const Violation& found) const;

  const Facts& facts_;
  Effort effort_;
  Space allowed_;
  Space valid_;
  std::vector<Conjunct> demands_;
  std::vector<Conjunct> on_data_;
  std::vector<Conjunct> on_unknowns_;
  Search least_valid_;
};

}  // namespace sw
