// The cost model between recomputing a value and keeping it: from plane to plane, from row to row,
// or along a row.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/analysis/model.h"
#include "passes/schedule/samples.h"

namespace stencilcc::passes {

// One formula of which the lead is computed, and other samples are read back.
struct Reuse {
  Sample lead;
  std::vector<Sample> behind;    // Straight behind the lead, one for each row, the nearest first.
  std::vector<Sample> buffered;  // Those that are read back.
};

struct ReusePlan {
  std::vector<Reuse> reuses;
  std::int64_t cost = 0;  // Of the body, once the plan is carried out.
};

// What a plan must take off the cost of a point. A plane comes from a farther cache than a row, and
// reuse along a row takes a loop of its own.
struct LeastSavings {
  std::int64_t rows = 4;
  std::int64_t planes = 12;
  std::int64_t columns = 6;
};

// `inner` is all of the body of the loop with the counter `rows`.
ReusePlan plan_row_reuse(const ir::Region& region, ir::SymbolId rows, const ir::Loop& inner,
                         std::int64_t least_saving = LeastSavings().rows);

// Each lead is the leftmost of samples in neighbouring columns, which are all read back.
ReusePlan plan_column_reuse(const ir::Region& region, const ir::Loop& loop,
                            std::int64_t least_saving);

// A perfect nest of one to three loops, as far out as values can be kept.
struct ReuseNest {
  const ir::Loop* inner = nullptr;
  std::optional<ir::SymbolId> rows;
  std::optional<ir::SymbolId> planes;
};

// Nothing unless `outer` is the outermost loop of such a nest.
std::optional<ReuseNest> reuse_nest(const ir::Model& model, const ir::Loop& outer);

// What to keep from plane to plane, where only samples straight behind a lead are read back. The
// cost allows for what rows and columns save afterwards.
ReusePlan plan_nest_reuse(const ir::Region& region, const ReuseNest& nest,
                          const LeastSavings& least = {});

bool keeps_planes(const ir::Model& model, const ir::Loop& outer);

// Of one pass through the statements, with all that they could keep.
std::int64_t cost_with_reuse(const ir::Model& model, const ir::Block& block,
                             const LeastSavings& least = {});

// The user's names for the plan's formulas.
std::vector<std::string> names_in(const ir::Region& region, const ReusePlan& plan);

// Whether the body stores to nothing that the plan's formulas read.
ir::Verdict may_keep(ir::Dependences& dependences, const ir::Block& body, const ReusePlan& plan);

}  // namespace stencilcc::passes
