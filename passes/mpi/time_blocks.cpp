// The steps between two exchanges become a loop of their own, which TimeTiling can take.
//
//   for (t ...) {                 preview a, b; preview b, a
//     preview a, b                for (t_block ...; t_block += 3) {
//     b = f(a)             =>       exchange a and b
//     swap(a, b)                    for (t in block) { b = f(a); swap(a, b) }
//   }                             }
//
// Previews may come early, as long as they keep their order. Once the swaps have brought each name
// back to its own memory, they tell nothing new.
#include "passes/mpi/time_blocks.h"

#include <algorithm>
#include <utility>

#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// Whether each step comes to all its previews, and each array that is swapped has its partners'
// shape.
bool can_hoist_previews(const Region& region, const Block& step) {
  const std::set<SymbolId> swaps = swapped(step);
  const auto follows_swaps = [&](const PreviewedBox& each) {
    return !swaps.contains(region.owner(each.field)) ||
           region.distribution->parts.contains(each.field);
  };
  return std::ranges::all_of(step, [&](const Stmt& stmt) {
    const auto* preview = stmt.as<Preview>();
    return preview ? std::ranges::all_of(preview->boxes, follows_swaps)
                   : !has_communication({&stmt, 1});
  });
}

Block hoist_previews(const Region& region, Loop& time) {
  if (!can_hoist_previews(region, time.body)) return {};
  std::map<SymbolId, SymbolId> memory;  // What each name stands for.
  for (const SymbolId id : swapped(time.body)) memory[id] = id;
  const auto is_home = [](const auto& entry) { return entry.first == entry.second; };
  Block result;
  for (std::int64_t step = 0; step == 0 || !std::ranges::all_of(memory, is_home); ++step) {
    Block previews;
    for (const Stmt& stmt : time.body) {
      if (const auto* swap = stmt.as<Swap>()) std::swap(memory.at(swap->a), memory.at(swap->b));
      if (!stmt.as<Preview>()) continue;
      for (PreviewedBox& each : previews.emplace_back(stmt).as<Preview>()->boxes)
        if (memory.contains(each.field)) each.field = memory.at(each.field);
    }
    if (previews.empty()) break;
    const Location location = previews[0].location;
    const Expr is_made = is_nonnegative(Polynomial(time.bound) - Polynomial(time.first) - step - 1);
    result.push_back({If{is_made, std::move(previews), {}}, location});
  }
  std::erase_if(time.body, [](const Stmt& stmt) { return stmt.as<Preview>() != nullptr; });
  return result;
}

}  // namespace

Block in_time_blocks(Region& region, Stmt time, std::int64_t steps, Block exchange) {
  Loop& loop = *time.as<Loop>();
  Block result = hoist_previews(region, loop);
  const SymbolId counter = region.add(
      {.name = region[loop.counter].name + "_block", .type = wide_type(), .role = Role::Counter});
  Stmt blocks = {Loop{counter, loop.first, loop.bound, integer(steps), std::move(exchange)},
                 time.location, std::exchange(time.comment, {})};
  loop.first = region.read(counter);
  loop.bound =
      binary(Op::Min, Polynomial(loop.bound).expr(wide_type()), offset_by(loop.first, steps));
  blocks.as<Loop>()->body.push_back(std::move(time));
  result.push_back(std::move(blocks));
  return result;
}

}  // namespace stencilcc::passes::mpi
