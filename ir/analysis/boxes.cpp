#include "ir/analysis/boxes.h"

#include <algorithm>

#include "ir/polynomial.h"

namespace stencilcc::ir {

std::vector<Expr> tests_in(const Expr& condition) {
  if (condition->op != Op::And) return {condition};
  std::vector<Expr> all = tests_in(condition->operands[0]);
  std::ranges::copy(tests_in(condition->operands[1]), std::back_inserter(all));
  return all;
}

std::optional<Polynomial> room_in(const Expr& test) {
  if (test->op < Op::Less || test->op > Op::GreaterEqual ||
      test->operands[0]->type.kind != Kind::Signed)
    return std::nullopt;
  const Polynomial excess = Polynomial(test->operands[0]) - Polynomial(test->operands[1]);
  return (test->op >= Op::Greater ? excess : Polynomial() - excess) -
         (test->op == Op::Less || test->op == Op::Greater ? 1 : 0);
}

namespace {

bool is_at_least(const Polynomial& a, const Polynomial& b) {
  return (a - b).as_constant().value_or(-1) >= 0;
}

// Whether the test holds for a box that is not empty.
bool follows_from_ranges(const Expr& test, const Box& box) {
  const auto room = room_in(test);
  return room && std::ranges::any_of(box.ranges, [&](const auto& range) {
           return is_at_least(*room, Polynomial(range->last) - Polynomial(range->first));
         });
}

bool lies_in(const Box& inner, const Box& outer) {
  const auto holds = [&](const Expr& test) {
    const auto implies = [&](const Expr& known) {
      const auto room = room_in(test);
      const auto least = room_in(known);
      return known == test || (room && least && is_at_least(*room, *least));
    };
    return constant_value(test) == 1 || follows_from_ranges(test, inner) ||
           std::ranges::any_of(tests_in(inner.when), implies);
  };
  const auto is_within = [](const auto& a, const auto& b) {
    return is_at_least(Polynomial(a->first), Polynomial(b->first)) &&
           is_at_least(Polynomial(b->last), Polynomial(a->last));
  };
  return std::ranges::equal(inner.ranges, outer.ranges, is_within) &&
         std::ranges::all_of(tests_in(outer.when), holds);
}

}  // namespace

void tidy_boxes(std::vector<Box>& boxes) {
  std::vector<Box> kept;
  for (Box& box : boxes) {
    Expr when = boolean(true);
    for (const Expr& test : tests_in(box.when))
      if (!follows_from_ranges(test, box)) when = both(when, test);
    box.when = when;
    if (std::ranges::any_of(kept, [&](const Box& other) { return lies_in(box, other); })) continue;
    std::erase_if(kept, [&](const Box& other) { return lies_in(other, box); });
    kept.push_back(std::move(box));
  }
  boxes = std::move(kept);
}

}  // namespace stencilcc::ir
