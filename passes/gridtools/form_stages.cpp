// Makes a computation of each nest's outermost parallel loops.
//
//   for (j ...)  parallel             computation over(i, j, k) {
//     for (i ...)  parallel     =>      sweep forward { for (j) for (i) for (k) ... }
//       for (k ...)  upward             sweep backward { for (j) for (i) for (k) ... }
//       for (k ...)  downward         }
//
// The innermost parallel loop is along i. An axis that the nest lacks has one point.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/library.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/gridtools/column_stages.h"
#include "passes/normalize/steps.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Why a functor, which may be compiled for a GPU, cannot evaluate this node.
Verdict may_evaluate(const Region& region, const Expr& node) {
  if (node->type.kind == Kind::Complex) return Verdict::no("it computes with complex numbers");
  if (node->type.bits > wide_type().bits) return Verdict::no("it computes with 'long double'");
  if (node->op == Op::Read && table_axes(region[node->symbol]) > 0)
    return Verdict::no(fmt::format("the rows of {} are reached through pointers, not by strides",
                                   region[node->symbol].name));
  if (node->op == Op::Call && !device_function(node))
    return Verdict::no(fmt::format("not every backend has '{}'", node->text));
  return {};
}

Verdict suits_functor(const Region& region, const Block& body) {
  Verdict verdict;
  const std::set<SymbolId> own = declared(body);
  visit(body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) { verdict &= may_evaluate(region, node); });
    const auto* declare = stmt.as<Declare>();
    if (stmt.as<Swap>() || (declare && region[declare->symbol].alias_of))
      verdict &= Verdict::no("it swaps arrays at each point");
  });
  for (const SymbolId id : assigned(body))
    if (!region[id].is_field() && !own.contains(id))
      verdict &= Verdict::no(fmt::format("it stores to the scalar {}", region[id].name));
  return verdict;
}

// Those of the block's own arrays that are too large for a functor's stack.
std::vector<SymbolId> large_arrays(const Region& region, const Block& block) {
  std::vector<SymbolId> found;
  for (const SymbolId id : declared(block))
    if (region[id].is_field() && !fits_on_stack(region[id])) found.push_back(id);
  return found;
}

struct Refusal {
  Location location;
  std::string reason;
};

class StageFormer {
 public:
  StageFormer(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  // Returns the nests that are left as ordinary loops.
  std::vector<Refusal> run(Block& block, const Scope& scope) {
    std::vector<Refusal> refusals;
    for (std::size_t n = block.size(); n-- > 0;) {
      if (block[n].as<Computation>()) continue;
      Verdict verdict = Verdict::no("its iterations cannot be counted beforehand");
      if (block[n].as<Loop>()) verdict = form(block, n, scope);
      if (verdict) continue;
      const int formed = formed_;
      std::vector<Refusal> inner;
      const auto sides = blocks(block[n]);
      for (std::size_t side = 0; side < sides.size(); ++side)
        std::ranges::move(run(*sides[side], inside(scope, block[n], side)),
                          std::back_inserter(inner));
      const auto* loop = block[n].as<Loop>();
      if (formed == formed_ && inner.size() < 2 &&
          (block[n].as<While>() || (loop && !is_short(*loop))))
        inner = {{block[n].location, inner.empty() ? *verdict.refusal : inner[0].reason}};
      refusals.insert(refusals.begin(), inner.begin(), inner.end());
    }
    return refusals;
  }

 private:
  Verdict form(Block& block, std::size_t n, const Scope& scope) {
    if (region_->in_team) return Verdict::no("each thread of the caller's team runs it");
    Grid grid = grid_of(*region_, dependences_, block[n], scope);
    if (!grid.verdict) return grid.verdict;
    if (Verdict suits = suits_functor(*region_, grid.body); !suits) return suits;
    const std::vector<SymbolId> large = large_arrays(*region_, grid.body);
    for (const SymbolId id : large)
      if (grid.dimensions.size() == 3 || !declares(grid.body, id))
        return Verdict::no(
            fmt::format("each point would need a large array, {}", (*region_)[id].name));
    std::vector<Block> whole = {grid.body};
    if (Verdict spread = spread_over_grid(*region_, dependences_, grid, large, whole); !spread)
      return spread;
    grid.body = std::move(whole[0]);
    region_->assumptions.add(grid.verdict.assumptions);

    const std::vector<PlainStage> stages = stages_for(grid, block[n]);
    Computation computation{.body = into_sweeps(*region_, dependences_, stages, scope)};
    std::vector<std::string> axes;
    for (const std::size_t dim : {dim_i, dim_j, dim_k}) {
      const auto& [counter, range] = stages[0].dimensions[dim];
      computation.domain[dim] = range;
      axes.push_back(range.first == range.last ? "1" : (*region_)[counter].name);
    }
    const Location location = block[n].location;
    context_->applied(location, fmt::format("the nest is {} stage{}, over ({})", stages.size(),
                                            stages.size() == 1 ? "" : "s", fmt::join(axes, ", ")));
    grid.before.push_back({std::move(computation), location});
    replace(block, n, std::move(grid.before));
    ++formed_;
    return {};
  }

  std::vector<PlainStage> stages_for(Grid& grid, const Stmt& nest) {
    std::vector<PlainStage> stages;
    if (grid.dimensions.size() < 3) stages = column_stages(*region_, dependences_, grid);
    const bool has_columns = !stages.empty();
    if (!has_columns) stages.push_back({.body = grid.body, .location = nest.location});
    for (PlainStage& stage : stages) {
      for (const std::size_t dim : {dim_i, dim_j, dim_k}) {
        if (dim < grid.dimensions.size())
          stage.dimensions[dim] = grid.dimensions[grid.dimensions.size() - 1 - dim];
        else if (dim != dim_k || !has_columns)
          stage.dimensions[dim] = {region_->add(
              {.name = std::string(1, "ijk"[dim]), .type = int_type(), .role = Role::Counter})};
      }
    }
    PlainStage& first = stages[0];
    if (first.comment.empty()) first.comment = nest.comment;
    if (stages.size() == 1) first.location = nest.location;
    visit(nest, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      if (!loop || stages.size() > 1) return;
      std::ranges::copy(loop->merged, std::back_inserter(first.merged));
      std::ranges::copy(loop->notes, std::back_inserter(first.notes));
    });
    return stages;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  int formed_ = 0;
};

void run_form_stages(Region& region, Context& context) {
  for (const auto& [location, reason] : StageFormer(region, context).run(region.body, nullptr))
    context.warn(location.line == 0 ? region.location : location,
                 "this stays an ordinary loop, outside GridTools, as " + reason);
}

const bool form_stages_added =
    add_pass({"FormStages",
              "Makes GridTools stages of each nest's parallel loops and sweeps",
              Stage::Oir,
              {},
              run_form_stages,
              true,
              {Platform::GridTools}});

}  // namespace
}  // namespace stencilcc::passes
