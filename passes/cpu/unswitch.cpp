// Takes a test that does not change along an innermost loop out of it, since a compiler would
// leave the loop scalar.
//
//   for (i ...) {                     if (k > 0)
//     u[i] -= ...;             =>       for (i ...) { u[i] -= ...; w[i] -= ...; }
//     if (k > 0) w[i] -= ...;         else
//   }                                   for (i ...) u[i] -= ...;
//
// A choice between two rows of one field needs no second copy, and moves into the subscript.
// Several tests that fail only at the domain's edges, as fusion leaves them, are made together. The
// rows at the edges then run a loop for each test, which is legal if the loop is parallel.
#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/dependence.h"
#include "ir/simplify.h"
#include "ir/text/print.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool reads_element(const Expr& expr) {
  return any(expr,
             [](const Expr& node) { return node->op == Op::Read && !node->operands.empty(); });
}

class Unswitcher {
 public:
  Unswitcher(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region), model_(region) {}

  // `copies` is how many versions of the loop it may still become.
  void run(Stmt& stmt, const Scope& scope, std::int64_t copies) {
    if (lift_sole_test(stmt)) return run(stmt.as<If>()->then_body[0], inside(scope, stmt), copies);
    Loop* loop = stmt.as<Loop>();
    if (loop && !has_loop(loop->body)) choose_rows(*loop, stmt.location);
    const auto test =
        copies > 1 && loop && !has_loop(loop->body) ? fixed_test(*loop, scope) : std::nullopt;
    if (!test) return;
    context_->applied(stmt.location,
                      fmt::format("{} is tested before the {} loop", print(*region_, *test),
                                  (*region_)[loop->counter].name));
    if (split_off_edges(stmt, scope)) return;
    Block versions = {{If{*test, {stmt}, clone(*region_, {stmt})}, stmt.location, stmt.comment}};
    for (Block* version : blocks(versions[0])) (*version)[0].comment.clear();
    simplify(model_, versions, scope);
    if (versions.size() != 1) return;
    stmt = std::move(versions[0]);
    for (std::size_t side = 0; side < blocks(stmt).size() && stmt.as<If>(); ++side)
      for (Stmt& version : *blocks(stmt)[side]) run(version, inside(scope, stmt, side), copies / 2);
  }

 private:
  // `j > 0 ? a[j - 1, i] : a[j, i]` is `a[j > 0 ? j - 1 : j, i]`.
  void choose_rows(Loop& loop, const Location& location) {
    const auto is_fixed = [&](const Expr& value) {
      return model_.is_positional(value) && !mentions(value, loop.counter);
    };
    const std::set<SymbolId> stored = assigned(loop.body);
    rewrite(loop.body, [&](const Expr& node) {
      if (node->op != Op::Select) return node;
      const Expr& test = node->operands[0];
      const Expr& yes = node->operands[1];
      const Expr& no = node->operands[2];
      if (!is_fixed(test) || yes->op != Op::Read || no->op != Op::Read ||
          yes->symbol != no->symbol || yes->operands.empty() || stored.contains(yes->symbol))
        return node;
      std::vector<Expr> index = no->operands;
      for (std::size_t axis = 0; axis < index.size(); ++axis) {
        const Expr& other = yes->operands[axis];
        if (constant_difference(other, index[axis]) == 0) continue;
        if (!is_fixed(other) || !is_fixed(index[axis])) return node;
        index[axis] = select(test, other, index[axis]);
      }
      context_->applied(
          location, fmt::format("{} chooses a row of {} before the {} loop", print(*region_, test),
                                (*region_)[no->symbol].name, (*region_)[loop.counter].name));
      return no.with(std::move(index));
    });
  }

  // A test around the whole body needs no second copy, so it may be on the locals of a tile too.
  bool lift_sole_test(Stmt& stmt) {
    auto* loop = stmt.as<Loop>();
    const If* branch = loop && loop->body.size() == 1 ? loop->body[0].as<If>() : nullptr;
    if (!branch || !branch->else_body.empty() || has_loop(loop->body) || loop->schedule.threads ||
        model_.is_positional(branch->condition))
      return false;
    const std::set<SymbolId> changed = uses(stmt).written;
    const auto must_stay = [&](const Expr& node) {
      if (node->op != Op::Read) return node->op == Op::Divide || node->op == Op::Remainder;
      const Symbol& symbol = (*region_)[node->symbol];
      return symbol.is_field() || changed.contains(node->symbol) ||
             (symbol.role == Role::External && !model_.is_stable(node));
    };
    if (any(branch->condition, must_stay)) return false;
    If lifted = *branch;
    loop->body = std::exchange(lifted.then_body, {});
    Stmt result{{}, stmt.location, std::exchange(stmt.comment, {})};
    lifted.then_body.push_back(std::move(stmt));
    result.node = std::move(lifted);
    stmt = std::move(result);
    return true;
  }

  bool split_off_edges(Stmt& stmt, const Scope& scope) {
    const Loop& loop = *stmt.as<Loop>();
    std::vector<std::pair<Expr, Block>> runs;  // Of statements under one test.
    std::vector<Expr> tests;
    for (const Stmt& part : loop.body) {
      const auto* branch = part.as<If>();
      const bool is_at_edges = branch && branch->else_body.empty() && !branch->then_body.empty() &&
                               model_.is_positional(branch->condition) &&
                               !mentions(branch->condition, loop.counter) &&
                               fails_only_at_edges(*region_, branch->condition);
      if (!is_at_edges && !part.as<Assign>()) return false;
      const Expr test = branch ? branch->condition : boolean(true);
      if (runs.empty() || runs.back().first != test) runs.emplace_back(test, Block());
      Block own = branch ? branch->then_body : Block{part};
      if (own[0].comment.empty()) own[0].comment = part.comment;
      std::ranges::move(own, std::back_inserter(runs.back().second));
      if (branch && std::ranges::count(tests, test) == 0) tests.push_back(test);
    }
    const std::set<SymbolId> locals = declared(loop.body);
    const auto is_shared_scalar = [&](SymbolId id) {
      return !(*region_)[id].is_field() && !locals.contains(id);
    };
    if (tests.size() < 2 || has_effects(loop.body) ||
        std::ranges::any_of(assigned(loop.body), is_shared_scalar))
      return false;
    const Verdict parallel = dependences_.is_parallel(loop, scope);
    // The first loop may overwrite what the header reads.
    if (!parallel || reads_element(loop.first) || reads_element(loop.bound)) return false;

    Stmt whole = stmt;
    whole.comment.clear();
    whole.as<Loop>()->body.clear();
    Block edges;
    for (const auto& [test, body] : runs) {
      Stmt own = whole;
      own.as<Loop>()->body = body;
      modify(own.as<Loop>()->body, [](Stmt& each) { each.comment.clear(); });
      if (fixed_test(*own.as<Loop>(), scope)) return false;
      edges.push_back({If{test, clone(*region_, {own}), {}}, stmt.location});
    }
    for (auto& [test, body] : runs)
      std::ranges::move(body, std::back_inserter(whole.as<Loop>()->body));
    edges[0].comment = "The rows at the edges lack some of the statements.";
    Expr all = boolean(true);
    for (const Expr& test : tests) all = both(all, test);
    Block versions = {{If{all, {std::move(whole)}, std::move(edges)}, stmt.location, stmt.comment}};
    simplify(model_, versions, scope);
    if (versions.size() != 1) return false;
    region_->assumptions.add(parallel.assumptions);
    stmt = std::move(versions[0]);
    return true;
  }

  // As around the stores to a boundary, which are too few to be worth copies of their loop.
  [[nodiscard]] bool picks_a_rank(const Expr& test) const {
    const auto is_in_test = [&](const Dimension& own) {
      return mentions(test, own.first) || mentions(test, own.end);
    };
    return region_->distribution && model_.is_stable(test) &&
           std::ranges::any_of(region_->distribution->dimensions, is_in_test);
  }

  // One that decides whether an element is touched. A choice between numbers costs little.
  std::optional<Expr> fixed_test(const Loop& loop, const Scope& scope) {
    std::vector<Expr> tests;
    const std::function<void(const Expr&)> add = [&](const Expr& test) {
      if (model_.is_positional(test) && !mentions(test, loop.counter))
        tests.push_back(test);
      else if (test->op == Op::And || test->op == Op::Or || test->op == Op::Not)
        std::ranges::for_each(test->operands, add);
    };
    visit(loop.body, [&](const Stmt& stmt) {
      if (const auto* branch = stmt.as<If>()) add(branch->condition);
      for (const Expr* expr : expressions(stmt))
        visit(*expr, [&](const Expr& node) {
          if (node->op == Op::Select &&
              (reads_element(node->operands[1]) || reads_element(node->operands[2])))
            add(node->operands[0]);
        });
    });
    const auto open = std::ranges::find_if(tests, [&](const Expr& test) {
      return !picks_a_rank(test) && !model_.proves(scope, test) &&
             !model_.proves(scope, negation(test));
    });
    return open == tests.end() ? std::nullopt : std::optional(*open);
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  Model model_;
};

void run_unswitch(Region& region, Context& context) {
  Unswitcher unswitcher(region, context);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    // An outermost loop is yet to be shared among threads.
    if (loops(scope).empty()) return;
    for (Stmt& stmt : block)
      if (const Loop* loop = stmt.as<Loop>())
        unswitcher.run(
            stmt, scope,
            std::min<std::int64_t>(4, context.option("max_statements") /
                                          std::max<std::int64_t>(statement_count(loop->body), 1)));
  });
  remove_unused(region, region.body);
}

const bool unswitch_added = add_pass(
    {"Unswitch",
     "Takes tests on outer counters and on settings out of innermost loops",
     Stage::Oir,
     {{"max_statements", 160, 0, 10000, "The most statements in all versions of one loop"}},
     run_unswitch});

}  // namespace
}  // namespace stencilcc::passes
