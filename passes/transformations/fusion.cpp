// The transformations that make one statement of neighbours. MapFusion and StateFusion rest on
// rewrites/fusion.h, and OTFMapFusion on rewrites/recompute.h. SubgraphFusion is made of those.

#include "passes/rewrites/fusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "ir/analysis/cost.h"
#include "ir/calls.h"
#include "ir/walk.h"
#include "passes/pipeline/transformation.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/recompute.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t widest_overhang = 64;

// Loops that follow one another, of which both or neither are parallel.
std::vector<Place> find_neighbours(Region& region, bool parallel) {
  Dependences dependences(region);
  std::vector<Place> found;
  for_each_place(region, [&](const Cursor& at) {
    const auto pair = neighbours_at(dependences.model(), *at.block, at.index);
    const auto is_parallel = [&](const Stmt& loop) {
      return static_cast<bool>(dependences.is_parallel(*loop.as<Loop>(), at.scope));
    };
    if (pair && (is_parallel(pair->first) || is_parallel(pair->second)) == parallel)
      found.push_back({at.place.path, pair->between + 2});
  });
  return found;
}

// Goes on with the loops that come to be neighbours inside, as long as that is legal.
Verdict fuse_at(Edit& edit, const Place& place, bool parallel, std::int64_t depth) {
  const Cursor at = edit.at(place);
  const auto pair = neighbours_at(edit.dependences.model(), *at.block, at.index);
  if (!pair)
    return Verdict::no(
        fmt::format("no loop with plain bounds follows line {}", at.stmt().location.line));
  if (!have_like_bounds(edit.region, *pair->first.as<Loop>(), *pair->second.as<Loop>(),
                        widest_overhang))
    return Verdict::no("the loops differ in their steps, types or ranges");
  Verdict verdict;
  for (const Stmt* loop : {&pair->first, &pair->second}) {
    if (parallel) verdict &= edit.dependences.is_provably_parallel(*loop->as<Loop>(), at.scope);
    if (!verdict)
      return Verdict::no(fmt::format("the loop at line {} is not proved parallel: {}",
                                     loop->location.line, *verdict.refusal));
  }
  verdict &= may_fuse(edit.dependences, *at.block, at.index, *pair, at.scope, parallel);
  if (!edit.allows(verdict)) return verdict;
  const std::size_t seam = fuse(edit.region, *at.block, at.index, *pair);
  if (depth != 1 && seam > 0)
    fuse_at(edit, place.after(pair->between).inner(seam - 1), parallel, depth - 1);
  return {};
}

bool are_twin_branches(const Cursor& at) {
  const auto* first = at.stmt().as<If>();
  const auto* second =
      at.index + 1 < at.block->size() ? (*at.block)[at.index + 1].as<If>() : nullptr;
  return first && second && first->condition == second->condition;
}

std::vector<Place> find_states(Region& region) {
  std::vector<Place> found = find_neighbours(region, false);
  std::erase_if(found,
                [&](const Place& place) { return are_twin_branches(locate(region, place)); });
  for_each_place(region, [&](const Cursor& at) {
    if (are_twin_branches(at)) found.push_back({at.place.path, 2});
  });
  std::ranges::sort(found, {}, &Place::path);
  return found;
}

// Legal when the first branch leaves the condition as it was.
Verdict fuse_states(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (!are_twin_branches(at)) return fuse_at(edit, place, false, 1);
  If& first = *at.stmt().as<If>();
  Verdict verdict =
      edit.dependences.no_conflict(accesses(edit.region, {&at.stmt(), 1}, at.scope),
                                   reads(edit.region, first.condition, at.scope), at.scope, {});
  if (!edit.allows(verdict)) return verdict;
  If& second = *(*at.block)[at.index + 1].as<If>();
  std::ranges::move(second.then_body, std::back_inserter(first.then_body));
  std::ranges::move(second.else_body, std::back_inserter(first.else_body));
  replace(*at.block, at.index + 1, {});
  return {};
}

Verdict is_readable(const Block& before, const Block& after, std::int64_t /*readers*/) {
  constexpr std::int64_t most_growth = 4000;
  return cost(after) - cost(before) > most_growth
             ? Verdict::no("the loop's body would grow too large")
             : Verdict();
}

Verdict fuse_on_the_fly(Edit& edit, const Place& place) {
  const auto outcomes = recompute(edit.region, edit.dependences, *place.variable, is_readable);
  if (std::ranges::any_of(outcomes,
                          [](const Outcome& each) { return static_cast<bool>(each.verdict); }))
    return {};
  if (!outcomes.empty()) return outcomes.back().verdict;
  const Verdict closed = lifetimes(edit.dependences, edit.region.body, *place.variable).complete;
  return closed ? Verdict::no("no nest hands it to a later one") : closed;
}

// From each loop to the last of those that follow it directly.
std::vector<Place> find_subgraphs(Region& region) {
  std::vector<Place> found;
  for_each_place(region, [&](const Cursor& at) {
    const Block& block = *at.block;
    std::size_t last = at.index;
    for (std::size_t n = last; n < block.size() && block[n].as<Loop>(); n = next_compound(block, n))
      last = n;
    if (last > at.index) found.push_back({at.place.path, last - at.index + 1});
  });
  return found;
}

Verdict fuse_subgraph(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  Block& block = *at.block;
  std::size_t last = at.index;
  for (std::int64_t nests = 1; nests < edit.number("nests") && last + 1 < at.index + place.count;
       ++nests)
    last = next_compound(block, last);
  const std::size_t later = block.size() - last - 1;
  const auto is_within = [&](const Lifetime& lifetime) {
    return lifetime.block == &block && lifetime.begin >= at.index &&
           lifetime.end + later <= block.size();
  };
  const std::vector<SymbolId> fields = temporary_fields(edit.region);
  const std::set<SymbolId> stored = assigned(at.statements());
  for (const SymbolId field : std::views::reverse(fields))
    if (stored.contains(field))
      recompute(edit.region, edit.dependences, field, is_readable, is_within);
  for (std::size_t n = at.index; n + later < block.size();) {
    if (!has_loop({&block[n], 1})) {
      ++n;
      continue;
    }
    if (next_compound(block, n) + later >= block.size()) break;
    if (Verdict fused = edit.apply("MapFusion", place.after(n - at.index)); !fused) return fused;
  }
  return {};
}

const bool fusions_added =
    add_transformation({"MapFusion",
                        "Makes one parallel loop of two neighbours, and of the loops inside them",
                        {{"depth", 16, 1, 16, "The most loops of each nest to fuse"}},
                        [](Region& region) { return find_neighbours(region, true); },
                        [](Edit& edit, const Place& place) {
                          return fuse_at(edit, place, true, edit.number("depth"));
                        }}) &&
    add_transformation({"StateFusion",
                        "Joins two neighbouring sequential loops, or two branches on one condition",
                        {},
                        find_states,
                        fuse_states}) &&
    add_transformation({"OTFMapFusion",
                        "Computes a temporary array's elements where they are read",
                        {},
                        all_temporaries,
                        fuse_on_the_fly}) &&
    add_transformation({"SubgraphFusion",
                        "Makes one nest of a run of them, by OTFMapFusion and then MapFusion",
                        {{"nests", 1000, 2, 1000, "The most nests to take"}},
                        find_subgraphs,
                        fuse_subgraph});

}  // namespace
}  // namespace stencilcc::passes
