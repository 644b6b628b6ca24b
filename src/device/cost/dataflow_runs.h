// How often a node runs where branches and loops are made of plain nodes (`graph/frames.h`).
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "device/cost/repetition.h"
#include "graph/frames.h"

namespace sw {

class DataflowRuns {
 public:
  DataflowRuns(const Model& model, const Facts& facts, GraphId graph);

  /// The branches and loops that a node lies in, innermost first. Throws `Uncountable` if one was not followed.
  std::vector<Repetition*> around(NodeId node);

 private:
  /// Within one trip of its frame.
  struct Liveness {
    std::optional<Cond> guard = Cond(true);  ///< Absent if a predicate is unknown.
    bool is_in_body = false;                 ///< It lies behind the loop's test, which runs once more than it does.
  };

  Liveness of_node(NodeId node) const;
  Liveness of_value(ValueId value) const;
  Liveness derive(const Step& step) const;
  Repetition* repetition(NodeId owner, Expr times);

  const Model& model_;
  const Facts& facts_;
  std::optional<Frames> frames_;
  HashMap<NodeId, StepId> steps_;
  HashMap<NodeId, Liveness> liveness_;
  HashMap<NodeId, HashMap<Expr, Repetition*>> known_;
  std::deque<Repetition> repetitions_;
};

}  // namespace sw
