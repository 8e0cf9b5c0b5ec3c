// Gives each of the nests in a parallel loop a copy of that loop, so that threads can be spread
// along the rows too.
//
//   for (j ...) {                          double t[nj][ni];
//     double t[ni];                        for (j ...)
//     for (i ...) t[i] = a[j, i];    =>      for (i ...) t[j, i] = a[j, i];
//     for (i ...) b[j, i] = t[i - 1];      for (j ...)
//   }                                        for (i ...) b[j, i] = t[j, i - 1];
//
// Legal when the loop is parallel. What one nest hands to the next gains an axis. The loop also
// goes inside a sweep that holds several nests.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/widen.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Separator {
 public:
  Separator(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const Loop* loop = block[n].as<Loop>();
      // Each thread then has a column, and runs all of it.
      if (loop && is_row(block[n], scope)) continue;
      const auto inner = blocks(block[n]);
      for (std::size_t side = 0; side < inner.size(); ++side)
        run(*inner[side], inside(scope, block[n], side));
      if (loop && has_loop(loop->body)) try_loop(block, n, scope);
    }
  }

 private:
  bool is_row(const Stmt& stmt, const Scope& scope) {
    const Loop* loop = stmt.as<Loop>();
    return loop && !is_short(*loop) && is_along_memory(*region_, *loop, scope) &&
           dependences_.is_parallel(*loop, scope);
  }

  bool holds_row(const Stmt& stmt, const Scope& scope) {
    if (is_row(stmt, scope)) return true;
    const auto inner = blocks(stmt);
    for (std::size_t side = 0; side < inner.size(); ++side) {
      const Scope where = inside(scope, stmt, side);
      if (std::ranges::any_of(*inner[side], [&](const Stmt& s) { return holds_row(s, where); }))
        return true;
    }
    return false;
  }

  void try_loop(Block& block, std::size_t n, const Scope& scope) {
    const Loop& loop = *block[n].as<Loop>();
    if (!has_plain_header(dependences_.model(), loop)) return;
    const Verdict parallel = dependences_.is_parallel(loop, scope);
    if (!parallel) return;
    Block result = separated(block[n], scope);
    if (statement_count(result) == statement_count({&block[n], 1})) return;
    context_->applied(block[n].location, fmt::format("each nest in the {} loop gets a copy of it",
                                                     (*region_)[loop.counter].name));
    region_->assumptions.add(parallel.assumptions);
    replace(block, n, std::move(result));
  }

  // What a parallel loop becomes.
  Block separated(Stmt stmt, const Scope& scope) {
    Loop& loop = *stmt.as<Loop>();
    const Scope body = inside(scope, stmt);
    Block repeated;
    std::vector<Block> parts = parts_of(loop.body, body, repeated);
    if (parts.size() == 1 && repeated.empty() && parts[0].size() == 1)
      return sunk(std::move(stmt), scope);
    const std::vector<SymbolId> handed = handed_on(*region_, parts);
    Verdict widens;
    for (const SymbolId id : handed) widens &= may_widen(dependences_, id, loop.body);
    const auto length = upper_bound(dependences_.model(), scope, trip_count(header(loop)));
    if (parts.size() < 2 || (!handed.empty() && (!length || constant_value(loop.step) != 1)) ||
        !widens)
      return {std::move(stmt)};

    Block result;
    region_->assumptions.add(widens.assumptions);
    const Expr position = (Polynomial(region_->read(loop.counter)) - Polynomial(loop.first)).expr();
    for (const SymbolId id : handed)
      result.push_back(widen(*region_, id, position, *length, parts));
    for (const Block& part : parts) {
      if (part.empty()) continue;
      loop.body = repeated;
      std::ranges::copy(part, std::back_inserter(loop.body));
      Block copy = clone(*region_, {stmt});
      remove_unused(*region_, copy);
      for (Stmt& nest : copy)
        std::ranges::move(sunk(std::move(nest), scope), std::back_inserter(result));
      stmt.comment.clear();
    }
    return result;
  }

  // Moves a parallel loop inside the one statement of its body, if it comes apart there.
  Block sunk(Stmt stmt, const Scope& scope) {
    const Loop& loop = *stmt.as<Loop>();
    const Loop* sweep = only_inner_loop(loop);
    if (!sweep || !has_plain_header(dependences_.model(), *sweep) ||
        header_mentions(*sweep, loop.counter) || is_row(loop.body[0], inside(scope, stmt)))
      return {std::move(stmt)};
    Stmt outer = loop.body[0];
    Stmt inner = stmt;
    inner.as<Loop>()->body = sweep->body;
    Block parts = separated(std::move(inner), inside(scope, outer));
    if (statement_count(parts) <= statement_count(sweep->body) + 1) return {std::move(stmt)};
    outer.as<Loop>()->body = std::move(parts);
    outer.as<Loop>()->promised = false;  // That was for one iteration of the loop now inside.
    return {std::move(outer)};
  }

  // Each statement that holds a row is a part, and so is each run of others. Definitions that
  // depend on the position alone go to `repeated`.
  std::vector<Block> parts_of(const Block& body, const Scope& scope, Block& repeated) {
    const std::set<SymbolId> variables = assigned(body);
    std::vector<Block> parts;
    bool is_open = false;
    for (const Stmt& stmt : body) {
      const auto* declare = stmt.as<Declare>();
      if (declare && declare->value && !(*region_)[declare->symbol].is_field() &&
          !variables.contains(declare->symbol) &&
          dependences_.model().is_positional(*declare->value)) {
        repeated.push_back(stmt);
      } else if (holds_row(stmt, scope)) {
        for (Stmt& piece : pieces_of(stmt)) parts.push_back({std::move(piece)});
        is_open = false;
      } else {
        if (!std::exchange(is_open, true)) parts.emplace_back();
        parts.back().push_back(stmt);
      }
    }
    return parts;
  }

  // A condition on the position is put around each statement under it.
  Block pieces_of(const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    const auto has_declaration = [](const Block* side) {
      return std::ranges::any_of(*side, [](const Stmt& s) { return s.as<Declare>() != nullptr; });
    };
    if (!branch || !dependences_.model().is_positional(branch->condition) ||
        std::ranges::any_of(blocks(stmt), has_declaration))
      return {stmt};
    Block pieces;
    const auto add = [&](const Block& side, const Expr& condition) {
      for (const Stmt& inner : side)
        for (Stmt& piece : pieces_of(inner))
          pieces.push_back({If{condition, {std::move(piece)}, {}}, inner.location});
    };
    add(branch->then_body, branch->condition);
    add(branch->else_body, negation(branch->condition));
    pieces[0].comment = stmt.comment;
    return pieces;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run_separate_nests(Region& region, Context& context) {
  Separator(region, context).run(region.body, nullptr);
}

const bool separate_nests_added =
    add_pass({"SeparateNests",
              "Splits outer parallel loops, so that each row loop has threads",
              Stage::Oir,
              {},
              run_separate_nests,
              false,
              {Platform::Device, Platform::GridTools}});

}  // namespace
}  // namespace stencilcc::passes
