// The transformations that change the order of a band's loops. shared/exchange.h has the rule.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "passes/shared/exchange.h"
#include "passes/shared/loops.h"
#include "passes/transformations/bands.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

Verdict interchange(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (Verdict suits = suits_exchange(edit.dependences.model(), at.stmt()); !suits) return suits;
  const Loop& outer = at.loop();
  const Loop& inner = *next_in_band(outer);
  Verdict verdict = may_exchange(edit.dependences, at.stmt(), at.scope);
  // A promise proves what the analysis cannot, but not that definitions between them may move.
  const Verdict parallel = edit.dependences.is_parallel(outer, at.scope);
  if (!verdict && parallel && only_inner_loop(outer)) verdict = parallel;
  if (!edit.allows(verdict)) return verdict;

  Stmt result = exchanged(at.stmt());
  Loop& now_outer = *result.as<Loop>();
  only_inner_loop(now_outer)->promised = outer.promised;
  // The inner loop's promise was for one iteration of the outer.
  now_outer.promised = inner.promised && edit.allows(parallel);
  add_note(now_outer, "loops reordered");
  at.stmt() = std::move(result);
  return {};
}

// Each loop in turn moves out to its place. If the final order is legal, so is each step to it.
Verdict shuffle(Edit& edit, const Place& place) {
  Names order;
  for (const Loop* loop : band_of(edit.at(place).loop())) order.push_back(edit.name_of(*loop));
  Names wanted = std::get<Names>(edit.arguments.at("parameters"));
  if (wanted.empty()) wanted.assign(order.rbegin(), order.rend());
  const auto end = order.begin() + std::min(std::ssize(wanted), std::ssize(order));
  if (!std::is_permutation(order.begin(), end, wanted.begin(), wanted.end()))
    return Verdict::no(
        fmt::format("'parameters' must reorder {}, or the first few", fmt::join(order, ", ")));
  if (std::equal(order.begin(), end, wanted.begin()))
    return Verdict::no("the loops have that order");
  for (auto to = order.begin(); to != end; ++to) {
    const auto from = std::find(to, end, wanted[to - order.begin()]);
    if (Verdict moved = move_outward(edit, place, from - order.begin(), to - order.begin()); !moved)
      return moved;
    std::rotate(to, from, from + 1);
  }
  return {};
}

const bool reorderings_added =
    add_transformation({"MapInterchange",
                        "Exchanges a loop with the one inside it",
                        {},
                        find_pairs,
                        interchange}) &&
    add_transformation(
        {"MapDimShuffle",
         "Puts the loops of a nest in any order, by MapInterchange",
         {{"parameters", Names(), 0, 0, "The counters, outermost first; none reverses them"}},
         find_pairs,
         shuffle});

}  // namespace
}  // namespace stencilcc::passes
