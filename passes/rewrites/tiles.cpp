#include "passes/rewrites/tiles.h"

#include <algorithm>
#include <utility>

#include <set>
#include "ir/analysis/extents.h"
#include "ir/simplify.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

std::int64_t lanes_of(const Type& type) { return std::max<std::int64_t>(line_bits / type.bits, 1); }

bool is_block_of(const Loop& part, const Header& blocks) {
  return constant_value(blocks.step) > 1 && Polynomial(part.first).as_symbol() == blocks.counter;
}

Stmt strip_mine(Region& region, Stmt loop, const std::string& role,
                std::optional<std::int64_t> size) {
  Loop& inner = *loop.as<Loop>();
  const std::string name = region[inner.counter].name + "_" + role;
  // Wide, so that the step past the last tile cannot overflow.
  const SymbolId counter = region.add({.name = name, .type = wide_type(), .role = Role::Counter});
  const Symbol setting{.name = name + "_size", .type = wide_type(), .role = Role::Setting};
  Loop tiles{
      counter, inner.first, inner.bound,
      size ? integer(*size * *constant_value(inner.step)) : region.read(region.add(setting))};
  tiles.promised = true;  // Proved by the caller, and harder to prove of the tiles.
  tiles.merged = std::exchange(inner.merged, {});
  tiles.notes = std::exchange(inner.notes, {});
  inner.first = region.read(counter);
  inner.bound =
      runs_backward(inner.step)
          ? binary(Op::Max, offset_by(inner.first, *constant_value(tiles.step) + 1), inner.bound)
          : binary(Op::Min, binary(Op::Add, inner.first, tiles.step), inner.bound);
  // Threads or blocks take whole tiles.
  ScheduleRequest& wish = region[inner.counter].wish;
  region[counter].wish = {wish.run, wish.block_threads, wish.most_blocks};
  if (wish.run != ScheduleRequest::For::Order) wish = {.simd = wish.simd, .lanes = wish.lanes};
  Stmt result = {{}, loop.location, std::exchange(loop.comment, {})};
  tiles.body.push_back(std::move(loop));
  result.node = std::move(tiles);
  return result;
}

Expr tile_size(Model& model, const Header& loop, const Scope& scope,
               const std::vector<Header>& team, std::int64_t least,
               const std::optional<Expr>& most) {
  Expr others = integer(1);
  for (const Header& outer : team) {
    Expr count = trip_count(outer);
    if (!model.is_stable(count)) count = for_all_rims(Polynomial(count)).expr(wide_type());
    if (model.is_stable(count))
      others = constant_value(others) == 1 ? count : binary(Op::Multiply, others, count);
  }
  const Expr length = upper_bound(model, scope, trip_count(loop)).value_or(integer(least));
  return call(Intrinsic::TileSize, wide_type(),
              {length, others, integer(least), most.value_or(length)});
}

Expr cache_holds(const Polynomial& elements) {
  return call(Intrinsic::CacheHolds, wide_type(), {elements.expr(wide_type())});
}

std::int64_t planes_in_use(const std::vector<Access>& all, SymbolId counter) {
  std::set<std::pair<SymbolId, Polynomial>> planes;
  std::set<SymbolId> fields;
  for (const Access& access : all) {
    if (const auto axis = last_axis_with(access, counter)) {
      planes.emplace(access.symbol, Polynomial(access.index[*axis]));
      fields.insert(access.symbol);
    }
  }
  return planes.size() > fields.size() ? static_cast<std::int64_t>(planes.size()) : 0;
}

Expr buffer_origin(const Expr& least) {
  constexpr std::int64_t near = 16;
  const std::int64_t value = Polynomial(least).as_constant().value_or(-1);
  return value >= 0 && value <= near ? integer(0) : least;
}

std::optional<BufferAxis> stored_part(Model& model, const std::vector<Access>& all,
                                      std::size_t axis) {
  std::vector<std::pair<const Access*, Range>> stores;
  for (const Access& access : all) {
    if (!access.write) continue;
    const auto range = polynomial_range(model, access.scope, Polynomial(access.index[axis]));
    if (!range) return std::nullopt;
    stores.emplace_back(&access, *range);
  }
  if (stores.empty()) return std::nullopt;
  // It takes no minimum or maximum where one store's end serves for all.
  const auto outermost = [&](Expr Range::* end, Op op) {
    const auto serves_all = [&](const auto& candidate) {
      return std::ranges::all_of(stores, [&](const auto& store) {
        const Polynomial beyond =
            Polynomial(candidate.second.*end) - Polynomial(store.first->index[axis]);
        return &store == &candidate || model.proves_nonnegative(model.domain(store.first->scope),
                                                                beyond * (op == Op::Min ? -1 : 1));
      });
    };
    if (const auto found = std::ranges::find_if(stores, serves_all); found != stores.end())
      return found->second.*end;
    Expr result = stores[0].second.*end;
    for (const auto& [store, range] : stores)
      result = simplified(model, binary(op, result, range.*end), nullptr);
    return result;
  };
  const Expr origin = buffer_origin(outermost(&Range::first, Op::Min));
  const Polynomial last(outermost(&Range::last, Op::Max));
  return BufferAxis{axis, origin, (last - Polynomial(origin) + 1).expr(wide_type())};
}

bool is_our_array(const Region& region, const Expr& element) {
  return region[element->symbol].role == Role::Local && !region[element->symbol].alias_of;
}

SymbolId add_buffer(Region& region, const std::string& name, const Type& type,
                    const std::vector<Expr>& lengths) {
  std::vector<Expr> sizes = lengths;
  for (Expr& length : sizes)
    if (const Polynomial most = for_all_rims(Polynomial(length)); most != Polynomial(length))
      length = most.expr(wide_type());
  Symbol buffer{.name = name, .type = type, .axes = std::vector<Axis>(sizes.size())};
  buffer.index_type = sizes.size() > 1 ? wide_type() : int_type();
  Expr size = integer(1);
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    buffer.axes[axis] = {sizes[axis], size};
    const Expr length = Polynomial(sizes[axis]).expr(wide_type());
    size = constant_value(size) == 1 ? length : binary(Op::Multiply, length, size);
  }
  buffer.size = size;
  return region.add(std::move(buffer));
}

}  // namespace stencilcc::passes
