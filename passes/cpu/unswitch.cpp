// Takes a test that does not change along an innermost loop out of it, since a compiler would
// leave the loop scalar.
//
//   for (i ...) {                     if (k > 0)
//     u[i] -= ...;             =>       for (i ...) { u[i] -= ...; w[i] -= ...; }
//     if (k > 0) w[i] -= ...;         else
//   }                                   for (i ...) u[i] -= ...;
#include <fmt/format.h>

#include <algorithm>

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
      : region_(&region), context_(&context), model_(region) {}

  // `copies` is how many versions of the loop it may still become.
  void run(Stmt& stmt, const Scope& scope, std::int64_t copies) {
    const Loop* loop = stmt.as<Loop>();
    const auto test =
        copies > 1 && loop && !has_loop(loop->body) ? fixed_test(*loop, scope) : std::nullopt;
    if (!test) return;
    context_->applied(stmt.location,
                      fmt::format("{} is tested before the {} loop", print(*region_, *test),
                                  (*region_)[loop->counter].name));
    Block versions = {{If{*test, {stmt}, clone(*region_, {stmt})}, stmt.location, stmt.comment}};
    for (Block* version : blocks(versions[0])) (*version)[0].comment.clear();
    simplify(model_, versions, scope);
    if (versions.size() != 1) return;
    stmt = std::move(versions[0]);
    for (std::size_t side = 0; side < blocks(stmt).size() && stmt.as<If>(); ++side)
      for (Stmt& version : *blocks(stmt)[side]) run(version, inside(scope, stmt, side), copies / 2);
  }

 private:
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
      return !model_.proves(scope, test) && !model_.proves(scope, negation(test));
    });
    return open == tests.end() ? std::nullopt : std::optional(*open);
  }

  Region* region_;
  Context* context_;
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
