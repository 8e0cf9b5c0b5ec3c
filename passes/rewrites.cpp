#include "passes/rewrites.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The symbol that the statement sets, if it does nothing else.
std::optional<SymbolId> target_of(const Region& region, const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return declare->symbol;
  if (const auto* assign = stmt.as<Assign>()) return region.owner(assign->target->symbol);
  return std::nullopt;
}

struct Needs {
  std::vector<SymbolId> always;
  std::map<SymbolId, std::vector<SymbolId>> of;  // What is needed once that symbol is.
};

// `control` is what the branches and loops around the block read.
void gather_needs(const Region& region, const Block& block, const std::set<SymbolId>& removable,
                  const std::vector<SymbolId>& control, Needs& needs) {
  for (const Stmt& stmt : block) {
    std::vector<SymbolId> inputs = control;
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        if (node->op == Op::Read) inputs.push_back(region.owner(node->symbol));
      });
    if (const auto* swap = stmt.as<Swap>()) inputs.insert(inputs.end(), {swap->a, swap->b});
    for (const Block* inner : blocks(stmt)) gather_needs(region, *inner, removable, inputs, needs);
    if (stmt.as<If>() || stmt.as<Loop>()) continue;
    const auto target = target_of(region, stmt);
    std::ranges::copy(inputs,
                      std::back_inserter(target && removable.contains(*target) ? needs.of[*target]
                                                                               : needs.always));
  }
}

bool remove_settings_of(const Region& region, Block& block, const std::set<SymbolId>& unused) {
  bool changed = false;
  for (Stmt& stmt : block)
    for (Block* inner : blocks(stmt))
      changed = remove_settings_of(region, *inner, unused) || changed;
  // The comment on an index variable is really on the statements that follow it.
  std::string comment;
  Block kept;
  for (Stmt& stmt : block) {
    const auto target = target_of(region, stmt);
    const bool hollow =
        (stmt.as<Loop>() || stmt.as<If>()) && std::ranges::all_of(blocks(stmt), &Block::empty);
    if (hollow || (target && unused.contains(*target))) {
      if (target && region[*target].type.is_integer() && comment.empty()) comment = stmt.comment;
      changed = true;
      continue;
    }
    if (stmt.comment.empty()) stmt.comment = comment;
    comment.clear();
    kept.push_back(std::move(stmt));
  }
  block = std::move(kept);
  return changed;
}

}  // namespace

bool remove_unused(const Region& region, Block& block) {
  std::set<SymbolId> unused;
  visit(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) unused.insert(declare->symbol);
  });
  Needs needs;
  gather_needs(region, block, unused, {}, needs);
  auto& [needed, inputs] = needs;
  while (!needed.empty()) {
    const SymbolId id = needed.back();
    needed.pop_back();
    if (unused.erase(id) > 0) std::ranges::copy(inputs[id], std::back_inserter(needed));
  }
  return remove_settings_of(region, block, unused);
}

void join_declarations(const Region& region, Block& block) {
  for (std::size_t n = block.size(); n-- > 0;) {
    const auto* declare = block[n].as<Declare>();
    if (!declare || region[declare->symbol].is_field() ||
        (declare->value && cost(*declare->value) > 0))
      continue;
    const SymbolId id = declare->symbol;
    const auto from = block.begin() + static_cast<std::ptrdiff_t>(n);
    const auto use = std::find_if(from + 1, block.end(),
                                  [&](const Stmt& stmt) { return uses(stmt).contains(id); });
    const auto* assign = use == block.end() ? nullptr : use->as<Assign>();
    if (assign && assign->target->symbol == id && !mentions(assign->value, id)) {
      use->node = Declare{id, assign->value};
      if (use->comment.empty()) use->comment = from->comment;
      block.erase(from);
    } else if (!declare->value) {
      std::rotate(from, from + 1, use);
    }
  }
}

void remove_stores(const Region& region, Block& block, SymbolId field) {
  std::erase_if(block, [&](const Stmt& stmt) {
    return stmt.as<Assign>() && target_of(region, stmt) == field;
  });
  for (Stmt& stmt : block)
    for (Block* inner : blocks(stmt)) remove_stores(region, *inner, field);
}

Loop* only_inner_loop(Loop& loop) {
  return loop.body.size() == 1 ? loop.body[0].as<Loop>() : nullptr;
}

const Loop* only_inner_loop(const Loop& loop) {
  return loop.body.size() == 1 ? loop.body[0].as<Loop>() : nullptr;
}

bool has_plain_header(const Model& model, const Loop& loop) {
  return model.is_positional(loop.first) && model.is_positional(loop.bound) &&
         constant_value(loop.step) && !loop.schedule.threads && !loop.schedule.simd;
}

bool header_mentions(const Loop& loop, SymbolId counter) {
  return mentions(loop.first, counter) || mentions(loop.bound, counter);
}

Expr within(const Expr& counter, const Header& loop) {
  const bool backward = runs_backward(loop.step);
  return both(binary(backward ? Op::LessEqual : Op::GreaterEqual, counter, loop.first),
              binary(backward ? Op::GreaterEqual : Op::Less, counter, loop.bound));
}

bool is_short(const Loop& loop) {
  constexpr std::int64_t few = 8;
  return constant_value(loop.step) && constant_difference(loop.bound, loop.first) &&
         std::abs(*constant_difference(loop.bound, loop.first)) <= few;
}

bool suits_line_buffers(const Model& model, const Loop& rows) {
  const Loop* inner = only_inner_loop(rows);
  return inner && !has_loop(inner->body) && has_plain_header(model, rows) &&
         has_plain_header(model, *inner) && constant_value(rows.step) == 1 &&
         constant_value(inner->step) == 1 && model.is_stable(runs_at_all(header(*inner)));
}

std::optional<std::size_t> last_axis_with(const Access& access, SymbolId counter) {
  for (std::size_t axis = access.index.size(); axis-- > 0;)
    if (mentions(access.index[axis], counter)) return axis;
  return std::nullopt;
}

bool is_contiguous(const Access& access, SymbolId counter) {
  const auto moved = [&](const Expr& index) { return mentions(index, counter); };
  return std::ranges::count_if(access.index, moved) == 1 && moved(access.index.back());
}

Stmt strip_mine(Region& region, Stmt loop, const std::string& role) {
  Loop& inner = *loop.as<Loop>();
  const std::string name = region[inner.counter].name + "_" + role;
  // Wide, so that the step past the last tile cannot overflow.
  const SymbolId counter = region.add({.name = name, .type = wide_type(), .role = Role::Counter});
  const SymbolId size =
      region.add({.name = name + "_size", .type = wide_type(), .role = Role::Setting});
  Loop tiles{counter, inner.first, inner.bound, region.read(size)};
  tiles.promised = true;  // Proved by the caller, and harder to prove of the tiles.
  tiles.merged = std::exchange(inner.merged, {});
  tiles.notes = std::exchange(inner.notes, {});
  inner.first = region.read(counter);
  inner.bound = binary(Op::Min, binary(Op::Add, inner.first, tiles.step), inner.bound);
  Stmt result = {{}, loop.location, std::exchange(loop.comment, {})};
  tiles.body.push_back(std::move(loop));
  result.node = std::move(tiles);
  return result;
}

std::optional<Expr> upper_bound(Model& model, const Scope& scope, const Expr& value) {
  if (model.is_stable(value)) return value;
  const auto range = polynomial_range(model, scope, Polynomial(value));
  return range ? std::optional(range->last) : std::nullopt;
}

Expr tile_size(Model& model, const Header& loop, const Scope& scope,
               const std::vector<Header>& team, std::int64_t least,
               const std::optional<Expr>& most) {
  Expr others = integer(1);
  for (const Header& outer : team) {
    const Expr count = trip_count(outer);
    if (model.is_stable(count))
      others = constant_value(others) == 1 ? count : binary(Op::Multiply, others, count);
  }
  const Expr length = upper_bound(model, scope, trip_count(loop)).value_or(integer(least));
  return call("stencil_tile_size", wide_type(),
              {length, others, integer(least), most.value_or(length)});
}

Expr cache_holds(const Polynomial& elements) {
  return call("stencil_cache_holds", wide_type(), {elements.expr(wide_type())});
}

void for_each_loop(Dependences& dependences, Block& block, const Scope& scope,
                   const std::vector<Header>& team, const LoopAction& action) {
  for (Stmt& stmt : block) {
    if (stmt.as<Loop>() && action(stmt, scope, team)) continue;
    std::vector<Header> wider = team;
    if (const auto* loop = stmt.as<Loop>();
        loop && has_loop(loop->body) && dependences.is_parallel(*loop, scope))
      wider.push_back(header(*loop));
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      for_each_loop(dependences, *inner[n], inside(scope, stmt, n), wider, action);
  }
}

Expr buffer_origin(const Expr& least) {
  constexpr std::int64_t near = 16;
  const std::int64_t value = Polynomial(least).as_constant().value_or(-1);
  return value >= 0 && value <= near ? integer(0) : least;
}

SymbolId add_buffer(Region& region, const std::string& name, const Type& type,
                    const std::vector<Expr>& lengths) {
  Symbol buffer{.name = name, .type = type, .axes = std::vector<Axis>(lengths.size())};
  buffer.index_type = lengths.size() > 1 ? wide_type() : int_type();
  Expr size = integer(1);
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    buffer.axes[axis] = {lengths[axis], size};
    const Expr length = Polynomial(lengths[axis]).expr(wide_type());
    size = constant_value(size) == 1 ? length : binary(Op::Multiply, length, size);
  }
  buffer.size = size;
  return region.add(std::move(buffer));
}

void add_note(Loop& loop, const std::string& note) {
  if (std::ranges::count(loop.notes, note) == 0) loop.notes.push_back(note);
}

}  // namespace stencilcc::passes
