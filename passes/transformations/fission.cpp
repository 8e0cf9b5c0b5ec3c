// Gives the statements in a loop a loop each.
//
//   for (i ...) {                   double t[n];
//     const double t = a[i] * 2;    for (i ...) { t[i] = a[i] * 2; b[i] = t[i]; }
//     b[i] = t;               =>    for (i ...) c[i] = t[i] + 1;
//     c[i] = t + 1;
//   }
//
// Legal when no part conflicts with a later iteration of a part before it. What one part hands to
// another gains an axis, unless it depends on the position alone, and can be defined again.

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/transformation.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/widen.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct Parts {
  Block repeated;
  std::vector<Block> parts;
};

// Without `after`, a part ends with each statement that is a loop or leaves a result.
Parts cut_up(const Model& model, const Block& body, std::int64_t after) {
  const std::set<SymbolId> own = declared(body);
  const std::set<SymbolId> variables = assigned(body);
  Substitution repeated;
  Parts result{.parts = {Block()}};
  bool is_closed = false;
  for (std::size_t n = 0; n < body.size(); ++n) {
    const auto* declare = body[n].as<Declare>();
    if (declare && declare->value && !model.region()[declare->symbol].is_field() &&
        !variables.contains(declare->symbol) &&
        model.is_positional(substitute(*declare->value, repeated))) {
      repeated.emplace(declare->symbol, substitute(*declare->value, repeated));
      result.repeated.push_back(body[n]);
    } else {
      if (std::exchange(is_closed, false) && !result.parts.back().empty())
        result.parts.emplace_back();
      result.parts.back().push_back(body[n]);
    }
    is_closed = is_closed || (after > 0 ? std::cmp_equal(n + 1, after)
                                        : has_loop({&body[n], 1}) ||
                                              !std::ranges::includes(own, assigned({&body[n], 1})));
  }
  return result;
}

Verdict may_distribute(Edit& edit, const Cursor& at, const std::vector<Block>& parts) {
  const Loop& loop = at.loop();
  if (Verdict parallel = edit.dependences.is_parallel(loop, at.scope)) return parallel;
  const Scope body = inside(at.scope, at.stmt());
  Verdict verdict;
  std::vector<Access> earlier;
  for (const Block& part : parts) {
    std::vector<Access> own = accesses(edit.region, part, body);
    std::erase_if(own, [&](const Access& access) {
      return declares(loop.body, edit.region.owner(access.symbol));
    });
    verdict &= edit.dependences.no_conflict(own, earlier, at.scope,
                                            {{header(loop), header(loop), Order::Is::Later}});
    std::ranges::move(own, std::back_inserter(earlier));
  }
  return verdict;
}

Verdict split_loop(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  Model& model = edit.dependences.model();
  Stmt stmt = at.stmt();
  Loop& loop = *stmt.as<Loop>();
  auto [repeated, parts] = cut_up(model, loop.body, edit.number("after"));
  if (parts.size() < 2)
    return Verdict::no(edit.number("after") > 0
                           ? "that leaves nothing to do on one side"
                           : "it has one result; 'after' would say where to cut");
  Verdict verdict = has_free_header(model, loop);
  if (verdict) verdict = may_distribute(edit, at, parts);
  const std::vector<SymbolId> handed = handed_on(edit.region, parts);
  const auto length = upper_bound(model, at.scope, trip_count(header(loop)));
  const std::int64_t step = constant_value(loop.step).value_or(0);
  for (const SymbolId id : handed) {
    verdict &= may_widen(edit.dependences, id, loop.body);
    if (!length || std::abs(step) != 1 || !has_signed_header(edit.region, loop))
      verdict &= Verdict::no(
          fmt::format("{} would need an array, and so a loop with step 1 and a known length",
                      edit.region[id].name));
  }
  if (!edit.allows(verdict)) return verdict;

  Block result;
  const Expr position =
      ((Polynomial(edit.region.read(loop.counter)) - Polynomial(loop.first)) * step).expr();
  for (const SymbolId id : handed)
    result.push_back(widen(edit.region, id, position, *length, parts));
  add_note(loop, "split");
  for (const Block& part : parts) {
    loop.body = repeated;
    std::ranges::copy(part, std::back_inserter(loop.body));
    result.push_back(clone(edit.region, {stmt})[0]);
    stmt.comment.clear();
  }
  replace(*at.block, at.index, std::move(result));
  return {};
}

const bool fission_added = add_transformation(
    {"MapFission",
     "Gives each result of a loop, or each nest in it, a loop of its own",
     {{"after", 0, 0, 100000,
       "Cut once, after this many statements of the body; 0 cuts everywhere"}},
     [](Region& region) {
       return loops_where(region, [](const Cursor& at) { return at.loop().body.size() > 1; });
     },
     split_loop});

}  // namespace
}  // namespace stencilcc::passes
