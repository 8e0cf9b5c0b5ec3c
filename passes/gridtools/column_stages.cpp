// What stands between a column's loops is done at the first or the last level of one of them, or at
// a level of its own just beyond.
//
//   x[0] = b[0];                               for (k = 0 .. nk - 1) {
//   for (k = 1 .. nk - 1)                =>      if (k == 0) x[k] = b[k];
//     x[k] = b[k] - x[k - 1];                    if (k >= 1) x[k] = b[k] - x[k - 1];
//                                              }
#include "passes/gridtools/column_stages.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/widen.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class ColumnSplitter {
 public:
  ColumnSplitter(Region& region, Dependences& dependences, Grid& grid)
      : region_(&region), dependences_(&dependences), grid_(&grid) {}

  std::vector<PlainStage> run() {
    find_parts();
    if (!levels_ || !has_vertical_field() ||
        !dependences_->model().is_stable(binary(Op::Less, levels_->first, levels_->last)))
      return {};
    // Work arrays and heights are only asked for once all is known to go well.
    const std::optional<Expr> shallow = region_->declined;
    find_vertical_axes();
    std::vector<Range> covered;
    for (std::size_t n = 0; n < parts_.size(); n += 3) {
      covered.push_back(covered_by(n));
      const auto wider = hull(*levels_, covered.back());
      const bool has_ends = !parts_[n].empty() || !parts_[n + 2].empty();
      if (!wider ||
          (has_ends && !require_height(*region_, dependences_->model(), covered.back(), 1))) {
        region_->declined = shallow;
        return {};
      }
      levels_ = wider;
    }
    if (!spread_over_grid(*region_, *dependences_, *grid_, handed_on(*region_, parts_), parts_)) {
      region_->declined = shallow;
      return {};
    }
    find_vertical_axes();
    std::vector<PlainStage> stages;
    for (std::size_t n = 0; n < parts_.size(); n += 3) stages.push_back(stage(n, covered[n / 3]));
    return stages;
  }

 private:
  [[nodiscard]] const Loop& loop_after(std::size_t part) const {
    return *parts_[part + 1][0].as<Loop>();
  }

  bool is_sweep(const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop || is_short(*loop) || std::abs(constant_value(loop->step).value_or(0)) != 1 ||
        !has_signed_header(*region_, *loop) ||
        !is_position(*region_, loop->counter, range_of(*loop)))
      return false;
    std::set<SymbolId> varying = uses(grid_->body).written;
    for (const Dimension& dimension : grid_->dimensions) varying.insert(dimension.counter);
    const auto wider = hull(levels_.value_or(range_of(*loop)), range_of(*loop));
    if (!wider || !is_invariant(runs_at_all(header(*loop)), varying)) return false;
    levels_ = wider;
    return true;
  }

  // A cheap definition that comes out the same at every level.
  bool may_repeat(const Stmt& stmt) {
    constexpr std::int64_t cheap = 4;
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || (*region_)[declare->symbol].is_field() ||
        cost(*declare->value) > cheap || assigned(grid_->body).contains(declare->symbol))
      return false;
    for (const SymbolId id : declared(grid_->body))
      if (mentions(*declare->value, id) && !declares(repeated_, id)) return false;
    return is_granted(
        *region_,
        dependences_->no_conflict(reads(*region_, *declare->value, grid_->scope),
                                  accesses(*region_, grid_->body, grid_->scope), grid_->scope, {}));
  }

  // Three for each sweep: what comes before it, its loop, and what comes after.
  void find_parts() {
    Block between;
    for (const Stmt& stmt : grid_->body) {
      if (!is_sweep(stmt)) {
        (may_repeat(stmt) ? repeated_ : between).push_back(stmt);
        continue;
      }
      auto rest = between.begin();
      if (!parts_.empty()) {
        const std::set<SymbolId> results = assigned(parts_[parts_.size() - 2]);
        for (auto next = rest; next != between.end(); ++next)
          for (const SymbolId id : assigned({&*next, 1}))
            if ((*region_)[id].is_field() && results.contains(id)) rest = next + 1;
        parts_.back() = Block(between.begin(), rest);
      }
      parts_.insert(parts_.end(), {Block(rest, between.end()), {stmt}, {}});
      between.clear();
    }
    if (!parts_.empty()) parts_.back() = std::move(between);
  }

  // The sum over a window or over a row's entries is not worth a sweep.
  [[nodiscard]] bool has_vertical_field() const {
    for (std::size_t n = 0; n < parts_.size(); n += 3) {
      for (const Access& access : accesses(*region_, loop_after(n).body, nullptr)) {
        std::set<std::optional<std::size_t>> axes = {last_axis_with(access, loop_after(n).counter)};
        for (const Dimension& dimension : grid_->dimensions)
          axes.insert(last_axis_with(access, dimension.counter));
        if (!axes.contains(std::nullopt) && axes.size() > grid_->dimensions.size()) return true;
      }
    }
    return false;
  }

  void find_vertical_axes() {
    for (std::size_t n = 0; n < parts_.size(); n += 3) {
      const Expr counter = region_->read(loop_after(n).counter);
      for (const Access& access : accesses(*region_, loop_after(n).body, nullptr))
        for (std::size_t axis = 0; axis < access.index.size(); ++axis)
          if (constant_difference(access.index[axis], counter)) vertical_[access.symbol] = axis;
    }
  }

  [[nodiscard]] bool stores_at(const Block& part, const Expr& level) const {
    return std::ranges::any_of(all_accesses(*region_, part, nullptr), [&](const Access& access) {
      const auto axis = vertical_.find(access.symbol);
      return access.write && axis != vertical_.end() &&
             constant_difference(access.index[axis->second], level) == 0;
    });
  }

  // The levels of the loop, and of what stands before and after it.
  [[nodiscard]] Range covered_by(std::size_t part) const {
    const bool backward = runs_backward(loop_after(part).step);
    Range range = range_of(loop_after(part));
    if (stores_at(parts_[backward ? part + 2 : part], offset_by(range.first, -1)))
      range.first = offset_by(range.first, -1);
    if (stores_at(parts_[backward ? part : part + 2], offset_by(range.last, 1)))
      range.last = offset_by(range.last, 1);
    return range;
  }

  [[nodiscard]] Stmt at_level(Block part, const Expr& counter, const Expr& level) const {
    rewrite(part, [&](const Expr& node) {
      const auto axis = node->op == Op::Read ? vertical_.find(node->symbol) : vertical_.end();
      if (axis == vertical_.end()) return node;
      std::vector<Expr> index = node->operands;
      const auto distance = constant_difference(index[axis->second], level);
      if (distance && std::abs(*distance) <= widest_margin)
        index[axis->second] = offset_by(counter, *distance);
      return node.with(std::move(index));
    });
    return {If{binary(Op::Equal, counter, level), std::move(part), {}}};
  }

  PlainStage stage(std::size_t part, const Range& covered) {
    const Stmt& stmt = parts_[part + 1][0];
    const Loop& loop = *stmt.as<Loop>();
    const bool backward = runs_backward(loop.step);
    const Expr counter = region_->read(loop.counter);
    Block body = repeated_;
    body.insert(body.end(),
                {at_level(parts_[part], counter, backward ? covered.last : covered.first),
                 {If{within(counter, range_of(loop), *levels_), loop.body, {}}, stmt.location},
                 at_level(parts_[part + 2], counter, backward ? covered.first : covered.last)});
    remove_unused(*region_, body);
    Loop whole = loop_over({loop.counter, *levels_}, std::move(body), backward);
    simplify(dependences_->model(), whole.body, inside(grid_->scope, header(whole)));

    PlainStage result{.execution = backward ? Execution::Backward : Execution::Forward,
                      .location = stmt.location,
                      .comment = stmt.comment,
                      .merged = loop.merged,
                      .notes = loop.notes};
    if (is_granted(*region_, dependences_->is_provably_parallel(whole, grid_->scope)))
      result.execution = Execution::Parallel;
    result.dimensions[dim_k] = {loop.counter, *levels_};
    result.body = std::move(whole.body);
    return result;
  }

  Region* region_;
  Dependences* dependences_;
  Grid* grid_;
  Block repeated_;
  std::vector<Block> parts_;
  std::optional<Range> levels_;
  std::map<SymbolId, std::size_t> vertical_;  // The axis of each field that the sweeps follow.
};

}  // namespace

std::vector<PlainStage> column_stages(Region& region, Dependences& dependences, Grid& grid) {
  return ColumnSplitter(region, dependences, grid).run();
}

}  // namespace stencilcc::passes
