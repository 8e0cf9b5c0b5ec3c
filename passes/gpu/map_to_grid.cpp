// Makes a launch of each nest's outermost parallel loops, with a thread for each of their points.
//
//   for (j ...)  parallel             launch {
//     for (i ...)  parallel     =>      for (j ...)  over the grid's y
//       for (k ...)  sequential           for (i ...)  over the grid's x
//                                           for (k ...)
//
// Legal when each of the loops is parallel, or is so but for the same reductions. Every thread
// repeats what stands between them, so that may only define scalars from what the nest leaves
// alone.

#include "passes/gpu/map_to_grid.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/contributions.h"
#include "passes/gpu/warp_reductions.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Parallel loops that lie within one another, outermost first.
struct Nest {
  std::vector<PlacedLoop> loops;
  std::vector<Assumptions> assumptions;  // For each of them.
  std::map<SymbolId, Reduction> reductions;
};

class Mapper {
 public:
  Mapper(Region& region, Context& context, Dependences& dependences, int threads)
      : region_(&region), context_(&context), dependences_(&dependences), threads_(threads) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      if (block[n].as<Launch>() || (block[n].as<Loop>() && launch(block, n, scope))) continue;
      const auto inner = blocks(block[n]);
      for (std::size_t side = 0; side < inner.size(); ++side)
        run(*inner[side], inside(scope, block[n], side));
    }
  }

  bool launch(Block& block, std::size_t n, const Scope& scope) {
    if (has_launch({&block[n], 1}) || has_library_node({&block[n], 1})) return false;
    Launch launch{.body = {block[n]}};
    const Nest nest = find_nest({launch.body.data(), scope});
    if (nest.loops.empty() || !can_contribute_in_launch(dependences_->model(), block[n], scope))
      return false;
    for (const Assumptions& assumptions : nest.assumptions) region_->assumptions.add(assumptions);

    const std::vector<PlacedLoop> axes = choose_axes(nest);
    std::vector<std::string> names;
    for (const PlacedLoop& level : axes) {
      if (nest.reductions.empty() || !names.empty()) {
        level.loop().schedule.spread = GpuMapping::Grid;
        level.loop().schedule.axis = static_cast<int>(names.size());
      }
      names.push_back(
          fmt::format("{} ({})", (*region_)[level.loop().counter].name, "xyz"[names.size()]));
    }
    const Location location = block[n].location;
    context_->applied(location,
                      fmt::format("a launch has threads along {}", fmt::join(names, ", ")));
    const int along_x = !nest.reductions.empty() || threads_ % (2 * warp_threads) != 0
                            ? warp_threads
                            : 2 * warp_threads;
    launch.block =
        axes.size() == 1 ? std::array{threads_, 1, 1} : std::array{along_x, threads_ / along_x, 1};

    Block result;
    if (!nest.reductions.empty()) {
      names.clear();
      for (const auto& [scalar, reduction] : nest.reductions)
        names.push_back((*region_)[scalar].name);
      const std::string note = fmt::format("{} reduced by warps, in order", fmt::join(names, ", "));
      context_->applied(location, note);
      add_note(nest.loops[0].loop(), note);
      result =
          reduce_by_warps(*region_, dependences_->model(), launch, nest.loops, nest.reductions);
    }
    std::ranges::move(contribute_in_launch(*region_, dependences_->model(), launch, scope),
                      std::back_inserter(result));
    std::string comment = std::exchange(launch.body[0].comment, {});
    result.push_back({std::move(launch), location, std::move(comment)});
    replace(block, n, std::move(result));
    return true;
  }

 private:
  Nest find_nest(const PlacedLoop& outermost) {
    Nest nest;
    Verdict between;
    for (std::optional<PlacedLoop> level = outermost; level && between;
         level = inner_loop(*dependences_, *level, nest.reductions.empty(), between)) {
      if (!constant_value(level->loop().step)) break;
      Verdict verdict = dependences_->is_parallel(level->loop(), level->scope);
      if ((!verdict || !nest.reductions.empty()) && !has_countable_tiles(*level, nest)) break;
      if (!verdict) verdict = only_reduces(*level, nest);
      if (!verdict) break;
      verdict &= between;
      nest.loops.push_back(*level);
      nest.assumptions.push_back(verdict.assumptions);
    }
    // Short loops stay inside the threads.
    while (!nest.loops.empty() && is_short(nest.loops.back().loop())) {
      nest.loops.pop_back();
      nest.assumptions.pop_back();
    }
    return nest;
  }

  bool has_countable_tiles(const PlacedLoop& level, const Nest& nest) {
    const Loop& loop = level.loop();
    Model& model = dependences_->model();
    const auto is_outer = [&](const PlacedLoop& outer) {
      return header_mentions(loop, outer.loop().counter);
    };
    return has_plain_header(model, loop) && std::ranges::none_of(nest.loops, is_outer) &&
           upper_bound(model, level.scope, trip_count(header(loop)));
  }

  Verdict only_reduces(const PlacedLoop& level, Nest& nest) {
    const auto [found, verdict] = find_reductions(*dependences_, level.loop(), level.scope);
    if (found.empty() || (!nest.loops.empty() && found != nest.reductions))
      return Verdict::no("it is sequential");
    if (verdict) nest.reductions = found;
    return verdict;
  }

  // For x, y and z. Any other loop is left for each thread to go through.
  std::vector<PlacedLoop> choose_axes(const Nest& nest) const {
    std::vector<PlacedLoop> axes;
    for (const PlacedLoop& level : std::views::reverse(nest.loops))
      if (!is_short(level.loop())) axes.push_back(level);
    const auto coalesced = std::ranges::find_if(axes, [&](const PlacedLoop& level) {
      return is_along_memory(*region_, level.loop(), level.scope);
    });
    if (coalesced != axes.end() && nest.reductions.empty())
      std::rotate(axes.begin(), coalesced, coalesced + 1);
    axes.resize(std::min<std::size_t>(axes.size(), 3));
    return axes;
  }

  Region* region_;
  Context* context_;
  Dependences* dependences_;
  int threads_;  // In a block.
};

void run_map_to_grid(Region& region, Context& context) {
  Dependences dependences(region);
  Mapper(region, context, dependences, static_cast<int>(context.option("warps")) * warp_threads)
      .run(region.body, nullptr);
}

const bool map_to_grid_added =
    add_pass({"MapToGrid",
              "Makes a launch of each nest's parallel loops and reductions",
              Stage::Oir,
              {{"warps", 8, 1, 32, "The warps in a block"}},
              run_map_to_grid,
              true,
              {Platform::Device}});

}  // namespace

bool map_to_grid(Region& region, Context& context, Dependences& dependences, Block& block,
                 std::size_t n, const Scope& scope, int threads) {
  return Mapper(region, context, dependences, threads).launch(block, n, scope);
}

}  // namespace stencilcc::passes
