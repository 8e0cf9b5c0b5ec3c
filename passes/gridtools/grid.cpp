#include "passes/gridtools/grid.h"

#include <fmt/format.h>

#include <cstdlib>
#include <ranges>
#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/inner_loop.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/widen.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// A loop of the nest. If its bounds vary within the nest, it runs over `hull` under a condition.
struct NestLevel {
  PlacedLoop placed;
  std::optional<Range> hull;
  Assumptions assumptions;
};

class GridFinder {
 public:
  GridFinder(Region& region, Dependences& dependences, Stmt nest, Scope scope)
      : region_(&region),
        dependences_(&dependences),
        nest_({std::move(nest)}),
        scope_(std::move(scope)),
        varying_(uses(nest_).written) {}

  Grid run() {
    const std::vector<NestLevel> levels = find_levels();
    if (levels.empty()) return std::move(grid_);
    if (levels.size() > 3) return {Verdict::no("it has more than three parallel loops")};
    grid_.verdict = {};
    name_bounds(levels[0].placed.loop());
    for (const NestLevel& level : std::views::reverse(levels)) {
      grid_.verdict.assumptions.add(level.assumptions);
      grid_.dimensions.insert(grid_.dimensions.begin(), open(level));
    }
    grid_.scope = scope_;
    for (const Dimension& dimension : grid_.dimensions)
      grid_.scope = inside(grid_.scope, header(loop_over(dimension, {})));
    grid_.body = std::move(nest_);
    simplify(dependences_->model(), grid_.body, grid_.scope);
    return std::move(grid_);
  }

 private:
  std::vector<NestLevel> find_levels() {
    std::vector<NestLevel> levels;
    Verdict between;
    for (std::optional<PlacedLoop> placed = PlacedLoop{nest_.data(), scope_}; placed && between;
         placed = inner_loop(*dependences_, *placed, true, between)) {
      const Loop& loop = placed->loop();
      Verdict verdict = constant_value(loop.step) ? dependences_->is_parallel(loop, placed->scope)
                                                  : Verdict::no("its step is not a constant");
      if (!verdict) {
        grid_.verdict = Verdict::no(fmt::format("the {} loop is sequential: {}",
                                                (*region_)[loop.counter].name, *verdict.refusal));
        break;
      }
      NestLevel level{*placed, std::nullopt, (verdict &= between).assumptions};
      if (!levels.empty() && !is_invariant(runs_at_all(header(loop)), varying_)) {
        level.hull = hull_of(*placed);
        if (!level.hull) break;
      }
      levels.push_back(std::move(level));
    }
    // Short loops stay inside the stage.
    while (!levels.empty() && is_short(levels.back().placed.loop())) {
      levels.pop_back();
      grid_.verdict = Verdict::no("its parallel loops are too short");
    }
    return levels;
  }

  std::optional<Range> hull_of(const PlacedLoop& placed) {
    Model& model = dependences_->model();
    const Loop& loop = placed.loop();
    if (!has_plain_header(model, loop) || !has_signed_header(*region_, loop)) return std::nullopt;
    const Range ends = range_of(loop);
    const auto low = model.range(placed.scope, Polynomial(ends.first));
    const auto high = model.range(placed.scope, Polynomial(ends.last));
    // A band along the diagonal would leave nearly all of its hull idle.
    if (!low || !high || constant_difference(ends.last, ends.first)) return std::nullopt;
    return Range{low->first, high->last};
  }

  // The host reads the outermost loop's bounds once.
  void name_bounds(Loop& loop) {
    for (const auto& [bound, ending] : {std::pair(&loop.first, "_first"), {&loop.bound, "_end"}}) {
      if (is_invariant(*bound, varying_)) continue;
      const SymbolId id =
          region_->add({.name = (*region_)[loop.counter].name + ending, .type = (*bound)->type});
      grid_.before.push_back({Declare{id, *bound}, nest_[0].location});
      *bound = region_->read(id);
    }
  }

  // Leaves the loop's body in its place.
  Dimension open(const NestLevel& level) {
    Loop loop = std::move(level.placed.loop());
    Block body = {{If{boolean(true), std::move(loop.body), {}}, level.placed.stmt->location}};
    if (level.hull) {
      const Expr counter = region_->read(loop.counter);
      Expr condition = within(counter, header(loop));
      if (const std::int64_t step = std::abs(*constant_value(loop.step)); step != 1) {
        const Expr distance = (Polynomial(counter) - Polynomial(loop.first)).expr();
        condition =
            both(condition,
                 binary(Op::Equal, binary(Op::Remainder, distance, integer(step)), integer(0)));
      }
      body[0].as<If>()->condition = condition;
      loop = loop_over({loop.counter, *level.hull}, {});
    }
    Dimension dimension = {loop.counter, range_of(loop)};
    if (std::abs(*constant_value(loop.step)) != 1 || !has_signed_header(*region_, loop) ||
        !is_position(*region_, loop.counter, dimension.range))
      dimension = count_from_zero(loop, body);
    level.placed.stmt->node = std::move(body[0].node);
    level.placed.stmt->comment.clear();
    return dimension;
  }

  Dimension count_from_zero(const Loop& loop, Block& body) {
    const Symbol& old = (*region_)[loop.counter];
    const SymbolId counter =
        region_->add({.name = old.name, .type = wide_type(), .role = Role::Counter});
    const Polynomial value =
        Polynomial(loop.first) + Polynomial(region_->read(counter)) * Polynomial(loop.step);
    substitute_counters(body, {{loop.counter, value.expr(wide_type())}});
    Expr last = offset_by(trip_count(header(loop)), -1);
    if (!has_signed_header(*region_, loop))
      last = select(runs_at_all(header(loop)), last, integer(-1, wide_type()));
    return {counter, {integer(0), last}};
  }

  Region* region_;
  Dependences* dependences_;
  Block nest_;
  Scope scope_;
  std::set<SymbolId> varying_;
  Grid grid_;
};

}  // namespace

Grid grid_of(Region& region, Dependences& dependences, Stmt nest, const Scope& scope) {
  return GridFinder(region, dependences, std::move(nest), scope).run();
}

bool is_position(const Region& region, SymbolId counter, const Range& range) {
  // The run-time header leaves this much room between the longest axis and the largest int.
  constexpr std::int64_t room = 1 << 20;
  return region[counter].type == int_type() ||
         std::abs(constant_value(range.first).value_or(room)) < room;
}

Verdict spread_over_grid(Region& region, Dependences& dependences, Grid& grid,
                         const std::vector<SymbolId>& symbols, std::vector<Block>& parts) {
  Verdict verdict;
  if (symbols.empty()) return verdict;
  for (const SymbolId id : symbols) verdict &= may_widen(dependences, id, grid.body);
  std::vector<Expr> lengths;
  for (const Dimension& dimension : grid.dimensions) {
    const auto length =
        upper_bound(dependences.model(), grid.scope, trip_count(header(loop_over(dimension, {}))));
    if (!length) return Verdict::no("the size of its work arrays is not known on entry");
    lengths.push_back(*length);
  }
  if (!verdict) return verdict;
  region.assumptions.add(verdict.assumptions);
  for (SymbolId id : symbols) {
    parts.emplace_back();
    for (std::size_t n = lengths.size(); n-- > 0;) {
      const auto& [counter, range] = grid.dimensions[n];
      const Expr position = (Polynomial(region.read(counter)) - Polynomial(range.first)).expr();
      Stmt declaration = widen(region, id, position, lengths[n], parts);
      id = declaration.as<Declare>()->symbol;
      parts.back() = {std::move(declaration)};
    }
    grid.before.push_back(std::move(parts.back()[0]));
    parts.pop_back();
  }
  return verdict;
}

}  // namespace stencilcc::passes
