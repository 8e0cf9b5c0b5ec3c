// Works out the terms of a reduction in vectors, a block at a time, and then folds them in order.
//
//   for (i ...) {                       for (i_block ...; i_block += 64) {
//     b[i] = f(a[i]);                     for (i in block) {  simd
//     most = fmax(most, b[i]);    =>        b[i] = f(a[i]);
//   }                                       most_terms[i - i_block] = b[i];
//                                         }
//                                         if (any term may raise most)
//                                           for (i in block) most = fmax(most, most_terms[...]);
//                                       }
//
// Legal when the loop is parallel but for scalars on which no store to a field depends, and no
// store changes what the folds still read. The folds are the source's own, in its order, so this
// serves any sum, and a minimum with its place. Most blocks change no minimum, and skip them.
// A maximum of magnitudes is folded only once for each row (rewrites/running_maxima.h).

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/reduction_terms.h"
#include "passes/rewrites/running_maxima.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t block_size = 64;
constexpr std::size_t most_arrays = 8;

Verdict may_separate(Dependences& dependences, const Stmt& row, const FoldedBody& body,
                     const Scope& scope) {
  const Region& region = dependences.region();
  const Loop& loop = *row.as<Loop>();
  const std::set<SymbolId> carried = assigned(body.folds);
  const auto is_held = [&](const Access& access) {
    return std::ranges::count(body.arrays, access.symbol) > 0;
  };
  std::vector<Access> early = accesses(region, body.terms, inside(scope, row));
  std::vector<Access> late = accesses(region, body.folds, inside(scope, row));
  std::erase_if(early, is_held);
  std::erase_if(late, is_held);

  Verdict verdict;
  for (const Access& fold : late) {
    for (const Access& term : early) {
      if (!fold.write && !term.write) continue;
      // To assume this of two fields would rule out calls that work in place.
      if (!fold.index.empty() && !term.index.empty() &&
          !are_known_apart(region, fold.symbol, term.symbol))
        return Verdict::no(
            fmt::format("{} may be overwritten before it is folded", describe(region, fold)));
      verdict &= dependences.separate(fold.symbol, term.symbol);
    }
    // Another name for a carried scalar would hide a change from the test that skips a block.
    for (const SymbolId scalar : carried)
      if (scalar != fold.symbol) verdict &= dependences.separate(scalar, fold.symbol);
  }
  verdict &= dependences.no_conflict(early, early, scope,
                                     {{header(loop), header(loop), Order::Is::Later}});
  // The threads may rest on a `map` promise, which is there because the fields do overlap.
  for (const auto& [pair, separation] : verdict.assumptions.separate)
    if (region[pair.first].is_field() && region[pair.second].is_field() &&
        !region.assumptions.separate.contains(pair))
      return Verdict::no(
          fmt::format("{} may overlap {}", region[pair.first].name, region[pair.second].name));
  return verdict;
}

// A sum's own additions wait for each other, and cheap terms are worked out meanwhile.
bool pays(const Region& region, const FoldedBody& body, const Context& context) {
  bool calls = false;
  visit(body.terms, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt)) calls = calls || any(*expr, is_library_call);
  });
  if (body.arrays.empty() || body.arrays.size() > most_arrays || (calls && !region.vector_math))
    return false;
  return std::ranges::any_of(body.folds, is_exact_term) || may_change_anything(body) ||
         cost(body.terms) >= context.option("least_operations");
}

Block in_blocks(Region& region, Stmt row, const Polynomial& start, FoldedBody body) {
  const Loop loop = *row.as<Loop>();
  const auto end_after = [&](const Polynomial& first) {
    return binary(Op::Min, wide(first + block_size), loop.bound);
  };
  const auto over = [&](const Polynomial& first, const Expr& end, Block stmts) {
    if (first != start) substitute_counters(stmts, {{*start.as_symbol(), wide(first)}});
    Loop part{loop.counter, wide(first), end, integer(1), std::move(stmts)};
    return clone(region, {{std::move(part), row.location}})[0];
  };
  const auto test = may_change_anything(body);
  const auto add_folds = [&](Block& block, const Polynomial& first, const Expr& end) {
    Stmt folds = over(first, end, body.folds);
    if (test) {
      // As wide as the terms, so that a vector of tests needs no packing.
      const Type type = region[body.arrays[0]].type.bits == 64 ? wide_type() : int_type();
      const Expr count = region.read(region.add({.name = "changes", .type = type}));
      block.push_back({Declare{count->symbol, integer(0, type)}});
      block.push_back(over(first, end, {{Assign{count, binary(Op::Add, count, *test)}}}));
      block.back().location = {};
      folds = {If{binary(Op::Greater, count, integer(0)), {std::move(folds)}, {}}};
    }
    block.push_back(std::move(folds));
  };

  const auto reset = keep_running_maxima(body);
  Block result;
  Block each;
  const Expr end =
      wide(add_constant(region, each, region[loop.counter].name + "_end", end_after(start)));
  for (const SymbolId array : body.arrays)
    (reset ? result : each).push_back({Declare{array, std::nullopt}});
  each.push_back(over(start, end, std::move(body.terms)));
  each.back().as<Loop>()->promised = true;
  const Polynomial first(loop.first);
  if (reset) {
    result.push_back(over(first, end_after(first), *reset));
    result.back().location = {};
  } else {
    add_folds(each, start, end);
  }

  Loop blocks{*start.as_symbol(), loop.first, loop.bound, integer(block_size), std::move(each)};
  blocks.schedule = loop.schedule;
  blocks.merged = loop.merged;
  blocks.notes = loop.notes;
  add_note(blocks, reset ? "a running maximum for each lane"
                         : "terms worked out in blocks and folded in order");
  result.push_back(row);
  result.back().node = std::move(blocks);
  if (reset) add_folds(result, first, end_after(first));
  return result;
}

bool suits_blocks(const Model& model, Loop loop) {
  // The terms of an exact sum may come in any order, so threads can share out the blocks.
  if (std::erase_if(loop.body, is_exact_term) > 0) loop.schedule.threads = false;
  return suits_vectors(model.region(), loop) && constant_value(loop.step) == 1 &&
         has_plain_header(model, loop) && has_signed_header(model.region(), loop);
}

void vectorize_row(Region& region, Context& context, Dependences& dependences, Block& block,
                   std::size_t position, const Scope& scope) {
  const Stmt& row = block[position];
  const Loop& loop = *row.as<Loop>();
  if (has_loop(loop.body) || !suits_blocks(dependences.model(), loop)) return;
  const std::string name = region[loop.counter].name;
  const Polynomial start = add_counter(region, name + "_block");
  const Expr lane = (Polynomial(region.read(loop.counter)) - start).expr();
  auto body = separate_folds(region, loop.body, lane, block_size);
  if (!body || !pays(region, *body, context)) return;
  const Verdict verdict = may_separate(dependences, row, *body, scope);
  if (!verdict) {
    context.refused(row.location, fmt::format("the terms of the {} loop are not vectorised: {}",
                                              name, *verdict.refusal));
    return;
  }
  context.applied(row.location,
                  fmt::format("the {} loop works out its terms in vectors, and then folds them in "
                              "order",
                              name));
  region.assumptions.add(verdict.assumptions);
  replace(block, position, in_blocks(region, row, start, std::move(*body)));
}

void run_vectorize_terms(Region& region, Context& context) {
  Dependences dependences(region);
  const std::set<SymbolId> taken = counters_in_lanes(region.body);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;)
      if (const auto* loop = block[n].as<Loop>(); loop && !taken.contains(loop->counter))
        vectorize_row(region, context, dependences, block, n, scope);
  });
}

const bool vectorize_terms_added =
    add_pass({"VectorizeTerms",
              "Works out the terms of a minimum, a maximum or a sum in vectors, and folds them in "
              "order",
              Stage::Oir,
              {{"least_operations", 24, 0, 1000000, "The least work in the terms of a sum", {8}}},
              run_vectorize_terms,
              true});

}  // namespace
}  // namespace stencilcc::passes
