// The transformations that change the order of a band's loops. rewrites/interchange.h has the rule.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "passes/rewrites/loops.h"
#include "passes/transformations/bands.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

Verdict interchange(Edit& edit, const Place& place) {
  Verdict verdict = move_outward(edit, place, 1, 0);
  add_note(edit.at(place).loop(), "loops reordered");
  return verdict;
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
  add_note(edit.at(place).loop(), "loops reordered");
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
