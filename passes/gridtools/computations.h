// What the passes for GridTools share: building stages, and putting them into sweeps.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ir/analysis/dependence.h"
#include "ir/gridtools/stages.h"

namespace stencilcc::passes {

// Stages' ranges differ by no more than this from each other, and intervals from the column's ends.
inline constexpr std::int64_t widest_margin = 3;

struct Dimension {
  ir::SymbolId counter{};
  ir::Range range;
};

// A stage of one interval, taken apart.
struct PlainStage {
  std::array<Dimension, 3> dimensions;  // Along i, j and k.
  ir::Block body;
  ir::Execution execution = ir::Execution::Parallel;
  ir::Location location;
  std::string comment;
  std::vector<ir::Location> merged;
  std::vector<std::string> notes;
};

ir::Loop loop_over(const Dimension& dimension, ir::Block body, bool backward = false);
// The condition that the counter is in the range, where it is known to be in `outer`.
ir::Expr within(const ir::Expr& counter, const ir::Range& range, const ir::Range& outer);
// The least range that holds both, if their ends differ by small constants.
std::optional<ir::Range> hull(const ir::Range& a, const ir::Range& b);

// The loops of a stage, which share no symbol with another copy.
ir::Stmt stage_loops(ir::Region& region, const PlainStage& stage);
// Nothing if the computation has temporaries, caches, extents or intervals.
std::optional<std::vector<PlainStage>> plain_stages(const ir::Region& region,
                                                    const ir::Computation& computation);

// Whether two stages touch no element, where one stores, from points that differ along `dim`.
ir::Verdict meet_only_at_one(ir::Dependences& dependences, const ir::Stmt& first,
                             const ir::Stmt& second, std::size_t dim, const ir::Scope& scope,
                             const std::set<ir::SymbolId>& exempt = {});
// Whether the verdict holds under what the region assumes already.
bool is_granted(const ir::Region& region, const ir::Verdict& verdict);
// Puts the stages, which run one after another in each column, into as few sweeps as keep that so.
ir::Block into_sweeps(ir::Region& region, ir::Dependences& dependences,
                      std::span<const PlainStage> stages, const ir::Scope& scope);

// Has the original code run unless `last - first + 1` is at least `height`. Returns false, and does
// nothing, if that cannot be tested on entry or is never so.
bool require_height(ir::Region& region, ir::Model& model, const ir::Range& levels,
                    std::int64_t height);

void for_each_computation(ir::Block& block,
                          const std::function<void(ir::Stmt&, const ir::Scope&)>& action);

}  // namespace stencilcc::passes
