#include "passes/rewrites/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Whether the statement is or holds a loop that runs alike in each column.
bool runs_alike(const Model& model, SymbolId column, const Stmt& stmt) {
  if (const auto* loop = stmt.as<Loop>())
    return has_plain_header(model, *loop) && !header_mentions(*loop, column);
  const auto* branch = stmt.as<If>();
  const auto is_alike = [&](const Stmt& part) { return runs_alike(model, column, part); };
  return branch && model.is_positional(branch->condition) &&
         (std::ranges::any_of(branch->then_body, is_alike) ||
          std::ranges::any_of(branch->else_body, is_alike));
}

// The first statement that holds a loop, and that is not moved out.
const Stmt* first_unlike(const Model& model, SymbolId column, const Block& block) {
  for (const Stmt& stmt : block) {
    if (has_loop({&stmt, 1}) && !runs_alike(model, column, stmt)) return &stmt;
    for (const Block* inner : stmt.as<If>() ? blocks(stmt) : std::vector<const Block*>())
      if (const Stmt* found = first_unlike(model, column, *inner)) return found;
  }
  return nullptr;
}

class Sinker {
 public:
  Sinker(Region& region, const Model& model, std::span<const SlabAxis> slab, const Block& column)
      : region_(&region),
        model_(&model),
        slab_(slab),
        varying_(uses(column).written),
        changed_(assigned(column)) {
    for (const SlabAxis& axis : slab) varying_.insert(axis.loop.counter);
  }

  // `guard` is what the column's own index must meet for the block to run.
  Block sink(Block block, const Expr& guard) {
    Block result;
    Block part;
    for (std::size_t n = 0; n < block.size(); ++n) {
      // An assertion may be what keeps a later value from trapping.
      if (block[n].as<Declare>() && is_uniform(*block[n].as<Declare>(), guard) &&
          !has_effects(part)) {
        varying_.erase(block[n].as<Declare>()->symbol);
        result.push_back(block[n]);
      } else if (block[n].as<Declare>() && outlives_part(block, n)) {
        expand(block, n, result, part);
      } else if (!holds_loop(block[n])) {
        part.push_back(block[n]);
      } else {
        close(part, guard, result);
        sink_into(block[n], guard, result);
      }
    }
    close(part, guard, result);
    return result;
  }

  Polynomial elements_per_column = 0;

 private:
  [[nodiscard]] bool holds_loop(const Stmt& stmt) const {
    return std::ranges::all_of(
        slab_, [&](const SlabAxis& axis) { return runs_alike(*model_, axis.loop.counter, stmt); });
  }

  [[nodiscard]] bool differs_by_column(const Expr& condition) const {
    return std::ranges::any_of(
        slab_, [&](const SlabAxis& axis) { return mentions(condition, axis.loop.counter); });
  }

  bool is_uniform(const Declare& declare, const Expr& guard) const {
    return guard->op == Op::Literal && declare.value && !(*region_)[declare.symbol].is_field() &&
           !changed_.contains(declare.symbol) && !any(*declare.value, [&](const Expr& node) {
             return node->op == Op::Read && std::ranges::any_of(varying_, [&](SymbolId id) {
                      return region_->owner(id) == region_->owner(node->symbol);
                    });
           });
  }

  [[nodiscard]] bool outlives_part(const Block& block, std::size_t n) const {
    const SymbolId id = block[n].as<Declare>()->symbol;
    const auto next_loop = std::find_if(block.begin() + static_cast<std::ptrdiff_t>(n), block.end(),
                                        [&](const Stmt& stmt) { return holds_loop(stmt); });
    return std::any_of(next_loop, block.end(), [&](const Stmt& stmt) { return touches(stmt, id); });
  }

  void expand(Block& block, std::size_t n, Block& result, Block& part) {
    const Declare declare = *block[n].as<Declare>();
    Symbol wider = (*region_)[declare.symbol];
    const Polynomial size = wider.size ? Polynomial(*wider.size) : 1;
    elements_per_column = elements_per_column + size;
    const bool is_scalar = wider.axes.empty();
    Polynomial wider_size = size;
    std::vector<Expr> lane;
    for (const SlabAxis& side : slab_) {
      for (Axis& axis : wider.axes)
        axis.stride = (Polynomial(*axis.stride) * Polynomial(side.width)).expr();
      wider.axes.push_back({side.width, integer(1)});
      wider_size = wider_size * Polynomial(side.width);
      lane.push_back(binary(Op::Subtract, region_->read(side.loop.counter), side.tile));
    }
    wider.size = wider_size.expr();
    wider.nested = false;
    wider.index_type = wide_type();
    const SymbolId id = region_->add(std::move(wider));
    varying_.insert(id);
    const auto widen = [&](const Expr& node) {
      if (node->op != Op::Read || node->symbol != declare.symbol) return node;
      std::vector<Expr> index = node->operands;
      index.insert(index.end(), lane.begin(), lane.end());
      return region_->read(id, std::move(index));
    };
    result.push_back({Declare{id, is_scalar ? std::nullopt : declare.value}, block[n].location});
    if (is_scalar && declare.value)
      part.push_back(
          {Assign{region_->read(id, lane), *declare.value}, block[n].location, block[n].comment});
    rewrite(block, widen);
  }

  void sink_into(Stmt stmt, const Expr& guard, Block& result) {
    if (auto* branch = stmt.as<If>(); branch && differs_by_column(branch->condition)) {
      const auto append = [&](Block& body, const Expr& condition) {
        std::ranges::move(sink(std::move(body), both(guard, condition)),
                          std::back_inserter(result));
      };
      append(branch->then_body, branch->condition);
      append(branch->else_body, negation(branch->condition));
      return;
    }
    for (Block* body : blocks(stmt)) *body = sink(std::move(*body), guard);
    result.push_back(std::move(stmt));
  }

  // The statements gathered so far become a nest over the slab.
  void close(Block& part, const Expr& guard, Block& result) {
    if (part.empty()) return;
    const Location location = {part[0].location.line, part[0].location.column,
                               part.back().location.last_line};
    if (guard->op != Op::Literal) part = {{If{guard, std::move(part), {}}, location}};
    for (const SlabAxis& axis : std::views::reverse(slab_)) {
      const Header& loop = axis.loop;
      const SymbolId counter = region_->add((*region_)[loop.counter]);
      rename(part, {{loop.counter, counter}});
      part = {{Loop{counter, loop.first, loop.bound, loop.step, std::move(part), true}, location}};
    }
    result.push_back(std::move(std::exchange(part, {})[0]));
  }

  Region* region_;
  const Model* model_;
  std::span<const SlabAxis> slab_;
  std::set<SymbolId> varying_;
  std::set<SymbolId> changed_;
};

}  // namespace

Verdict may_sink(Dependences& dependences, const Loop& loop, const Scope& scope) {
  const Region& region = dependences.region();
  const Model& model = dependences.model();
  Verdict verdict = dependences.is_parallel(loop, scope);
  const Stmt* unlike = first_unlike(model, loop.counter, loop.body);
  visit(loop.body, [&](const Stmt& stmt) {
    if (&stmt == unlike || stmt.as<Swap>())
      verdict &= Verdict::no(
          fmt::format("line {} may run differently in each column", stmt.location.line));
    if (const auto* declare = stmt.as<Declare>(); declare && region[declare->symbol].is_field()) {
      verdict &= dependences.distinct_elements(declare->symbol);
      if (declare->value && !model.is_stable(*declare->value))
        verdict &= Verdict::no(fmt::format("{} starts from another value in each column",
                                           region[declare->symbol].name));
      for (const Symbol& symbol : region.symbols)
        if (symbol.view_of == declare->symbol)
          verdict &= Verdict::no(fmt::format("{} is used in two shapes", symbol.name));
    }
  });
  return verdict;
}

Sunk sink(Region& region, const Model& model, std::span<const SlabAxis> slab, Block column) {
  Sinker sinker(region, model, slab, column);
  Block body = sinker.sink(std::move(column), boolean(true));
  return {std::move(body), sinker.elements_per_column};
}

}  // namespace stencilcc::passes
