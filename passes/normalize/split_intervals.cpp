// Splits a loop where a condition on its counter changes, so that each part is free of it.
//
//   for (k = 0; k < nk; ++k)                if (nk > 0) x[0] = a[0];
//     x[k] = k > 0 ? f(k) : a[k];     =>    for (k = 1; k < nk; ++k) x[k] = f(k);
//
// Always legal: the iterations keep their order. It pays for an innermost loop, which can then be
// vectorised, and for a sequential one, whose first and last levels differ from the rest.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/simplify.h"
#include "ir/text/print.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The values p for which `test` is the same for all counters below p, or for all from p on.
std::vector<Polynomial> turning_points(const Expr& test, SymbolId counter) {
  if (test->type.kind != Kind::Bool || test->operands.empty() ||
      test->operands[0]->type.kind != Kind::Signed || test->op == Op::Call || test->op == Op::Read)
    return {};
  Polynomial difference(test->operands[0]);
  if (is_comparison(test->op)) difference = difference - Polynomial(test->operands[1]);
  const std::int64_t slope = difference.coefficient(counter).value_or(0).as_constant().value_or(0);
  if (std::abs(slope) != 1) return {};
  const Polynomial zero = (difference * -slope).map_atoms([&](const Expr& atom) {
    return mentions(atom, counter) ? Polynomial() : Polynomial::atom(atom);
  });
  if (test->op == Op::Less || test->op == Op::GreaterEqual) return {slope > 0 ? zero : zero + 1};
  if (test->op == Op::Greater || test->op == Op::LessEqual) return {slope > 0 ? zero + 1 : zero};
  return {zero, zero + 1};
}

// A test against a type's limit holds for every domain that is worth tuning.
bool is_far_out(const Polynomial& distance) {
  constexpr std::int64_t far = std::int64_t{1} << 30;
  return std::abs(distance.folded().constant_term()) >= far;
}

// Wide, unless it is so near the loop's end that it fits where that does.
Expr exact_point(const Polynomial& point, const Loop& loop) {
  const Expr& top = runs_backward(loop.step) ? loop.first : loop.bound;
  constexpr std::int64_t near = 1024;
  const std::int64_t below = (Polynomial(top) - point).as_constant().value_or(-1);
  return below >= 0 && below <= near && top->type == int_type() ? point.expr() : safe_expr(point);
}

// Each split nests the bounds deeper, and may repeat one within the other, which doubles them.
int clamp_depth(const Expr& bound) {
  int deepest = 0;
  for (const Expr& operand : bound->operands) deepest = std::max(deepest, clamp_depth(operand));
  return deepest + (bound->op == Op::Min || bound->op == Op::Max ? 1 : 0);
}

class Splitter {
 public:
  Splitter(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Block& block, const Scope& scope) {
    std::map<int, std::int64_t> growth;  // By source line, which the parts of a loop share.
    for (std::size_t n = 0; n < block.size();) {
      const auto* loop = block[n].as<Loop>();
      const auto point = loop ? where_to_split(*loop, scope) : std::nullopt;
      if (point) growth[block[n].location.line] += statement_count(loop->body);
      if (!point || growth[block[n].location.line] > context_->option("max_statements")) {
        ++n;
        continue;
      }
      context_->applied(block[n].location,
                        fmt::format("the {0} loop is split at {0} = {1}",
                                    (*region_)[loop->counter].name, print(*region_, *point)));
      replace(block, n, split(block[n], *point, scope));
    }
  }

 private:
  std::optional<Expr> where_to_split(const Loop& loop, const Scope& scope) {
    Model& model = dependences_.model();
    if (!has_plain_header(model, loop) || std::abs(*constant_value(loop.step)) != 1 ||
        has_communication(loop.body))
      return std::nullopt;
    constexpr int deepest_clamp = 5;
    if (std::max(clamp_depth(loop.first), clamp_depth(loop.bound)) > deepest_clamp)
      return std::nullopt;
    // A compiler writes out a loop over a few components, and then knows each test.
    if (is_short(loop) && !has_loop(loop.body) && region_->platform == Platform::Host)
      return std::nullopt;
    std::vector<Polynomial> points;
    const bool nests_only = context_->option("nests_only") != 0;
    const std::set<SymbolId> inner = uses(loop.body).written;
    visit(loop.body, [&](const Stmt& stmt) {
      if (stmt.as<Assert>() || (nests_only && !(stmt.as<If>() && has_loop({&stmt, 1})))) return;
      for (const Expr* expr : expressions(stmt)) {
        visit(*expr, [&](const Expr& test) {
          if (test->type.kind != Kind::Bool || !model.is_positional(test) ||
              std::ranges::any_of(inner, [&](SymbolId id) { return mentions(test, id); }))
            return;
          std::ranges::copy(turning_points(test, loop.counter), std::back_inserter(points));
        });
      }
    });
    std::erase_if(points, is_far_out);
    // On a device, each part of a parallel loop would be a launch of its own.
    const bool may_stay = has_loop(loop.body) || region_->platform != Platform::Host;
    if (points.empty() || (may_stay && dependences_.is_parallel(loop, scope))) return std::nullopt;
    const Scope body = inside(scope, header(loop));
    for (const Polynomial& point : points) {
      const Expr below = binary(Op::Less, region_->read(loop.counter), safe_expr(point));
      if (model.value(point) && !model.proves(body, below) && !model.proves(body, negation(below)))
        return exact_point(point, loop);
    }
    return std::nullopt;
  }

  Block split(const Stmt& stmt, const Expr& point, const Scope& scope) {
    Block parts = {stmt, clone(*region_, {stmt})[0]};
    parts[1].comment.clear();
    Loop& early = *parts[0].as<Loop>();
    Loop& late = *parts[1].as<Loop>();
    const bool backward = runs_backward(early.step);
    const Expr before = exact_point(Polynomial(point) - 1, early);
    early.bound = binary(backward ? Op::Max : Op::Min, early.bound, point);
    late.first =
        backward ? binary(Op::Min, late.first, before) : binary(Op::Max, late.first, point);
    // A start far past the end might not fit the counter. Nor might an end far before the start,
    // which OpenMP converts to the counter's type.
    if (!holds_all_values((*region_)[late.counter].type, (backward ? before : point)->type)) {
      late.first = backward ? binary(Op::Max, late.first, offset_by(late.bound, -1))
                            : binary(Op::Min, late.first, late.bound);
      early.bound = backward ? binary(Op::Min, early.bound, offset_by(early.first, 1))
                             : binary(Op::Max, early.bound, early.first);
    }
    simplify(dependences_.model(), parts, scope);
    return parts;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run_split_intervals(Region& region, Context& context) {
  Splitter splitter(region, context);
  outermost_first(region.body, nullptr,
                  [&](Block& block, const Scope& scope) { splitter.run(block, scope); });
  remove_unused(region, region.body);
}

const bool split_intervals_added = add_pass(
    {"SplitIntervals",
     "Splits sequential and innermost loops at conditions on their counters",
     Stage::Gtir,
     {{"nests_only", 0, 0, 1, "Split only at conditions that hold whole loops"},
      {"max_statements", 120, 0, 10000, "The most statements that one loop's splits may add"}},
     run_split_intervals,
     false,
     any_platform()});

}  // namespace
}  // namespace stencilcc::passes
