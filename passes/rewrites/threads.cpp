#include "passes/rewrites/threads.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct NestWork {
  std::vector<Expr> trips;
  std::int64_t each = 0;
};

// Whether one loop inside goes from the counter to its next value, as strip_mine() makes it.
bool has_whole_tiles(const Loop& tiles) {
  const Loop* inner = &tiles;
  bool found = false;
  while (!found && !inner->body.empty() && (inner = inner->body.back().as<Loop>()) != nullptr)
    found = Polynomial(inner->first).as_symbol() == tiles.counter &&
            mentions(inner->bound, tiles.counter);
  return found;
}

// A loop over tiles or pieces, as one over the points within them. Its counter marks their start.
std::optional<Header> parts_of(const Stmt& stmt) {
  if (const auto* tiles = stmt.as<Loop>();
      tiles && (!constant_value(tiles->step) || has_whole_tiles(*tiles)))
    return Header{tiles->counter, tiles->first, tiles->bound,
                  integer(runs_backward(tiles->step) ? -1 : 1)};
  const auto* pieces = stmt.as<While>();
  if (!pieces || pieces->condition->op != Op::Less) return std::nullopt;
  const Expr& start = pieces->condition->operands[0];
  const auto starts_there = [&](const Stmt& part) {
    return part.as<Loop>() && part.as<Loop>()->first == start;
  };
  if (start->op != Op::Read || !start->type.is_integer() ||
      std::ranges::none_of(pieces->body, starts_there))
    return std::nullopt;
  return Header{start->symbol, integer(0), pieces->condition->operands[1], integer(1)};
}

// Which of a split loop's parts is the longest may depend on the call.
void add_sibling(NestWork& work, const NestWork& other) {
  work.each += other.each;
  const auto is_clipped = [](const Expr& node) {
    return node->op == Op::Min || node->op == Op::Max;
  };
  for (std::size_t n = 0; n < work.trips.size(); ++n) {
    Expr& trips = work.trips[n];
    if (trips != other.trips[n] && any(trips, is_clipped))
      trips =
          any(other.trips[n], is_clipped) ? binary(Op::Max, trips, other.trips[n]) : other.trips[n];
  }
}

// Whether iterations may differ much in their work, as loops inside run for as long as the data or
// the position says.
bool is_uneven(const Model& model, const Stmt& nest, int collapse) {
  std::vector<SymbolId> shared;
  const Loop* loop = nest.as<Loop>();
  // The source's own blocks, whose size is known only on entry, may be few and cut short.
  if (loop->step->op == Op::Max && has_loop(loop->body)) return true;
  for (shared.push_back(loop->counter); std::cmp_less(shared.size(), collapse);
       shared.push_back(loop->counter))
    loop = only_inner_loop(*loop);
  bool found = false;
  std::set<SymbolId> loaded;  // Integers such as a column's depth.
  const auto reads_element = [&](const Expr& node) {
    return node->op == Op::Read && (!node->operands.empty() || loaded.contains(node->symbol));
  };
  visit(loop->body, [&](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    const auto* inner = stmt.as<Loop>();
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value &&
                                                  (*declare->value)->type.is_integer() &&
                                                  any(*declare->value, reads_element))
      loaded.insert(declare->symbol);
    found = found || (stmt.as<While>() && !parts_of(stmt)) ||
            (branch && has_loop({&stmt, 1}) && any(branch->condition, reads_element));
    if (!inner || constant_value(nest.as<Loop>()->step) != 1) return;
    const Polynomial length = Polynomial(inner->bound) - Polynomial(inner->first);
    found = found || any(length.expr(), reads_element) ||
            (model.is_positional(length.expr()) && std::ranges::any_of(shared, [&](SymbolId id) {
               return length.coefficient(id).value_or(0) != 0;
             }));
  });
  return found;
}

// The deepest nest's trip counts, with the cost of everything that is as deep.
NestWork estimate(Model& model, const Stmt& nest, const Stmt& stmt, const Scope& scope,
                  std::set<SymbolId> tiles) {
  std::optional<Header> loop = parts_of(stmt);
  if (loop)
    tiles.insert(loop->counter);
  else if (stmt.as<Loop>())
    loop = header(*stmt.as<Loop>());
  NestWork work;
  const auto inner = blocks(stmt);
  for (std::size_t n = 0; n < inner.size(); ++n) {
    const Scope where = inside(scope, stmt, n);
    for (const Stmt& child : *inner[n]) {
      const NestWork part = estimate(model, nest, child, where, tiles);
      if (part.trips.size() > work.trips.size())
        work = part;
      else if (part.trips.size() == work.trips.size())
        add_sibling(work, part);
    }
  }
  if (inner.empty()) work.each = cost(Block{stmt});
  const auto is_within = [&](SymbolId id) {
    return mentions(loop->first, id) || mentions(loop->bound, id);
  };
  if (!loop || std::ranges::any_of(tiles, is_within)) return work;
  const Expr trips = trip_count(*loop);
  constexpr std::int64_t guess = 16;
  const bool is_of_rim =
      for_all_rims(Polynomial(trips)) != Polynomial(trips) && is_known_before(model, trips, nest);
  const bool is_stable = scope == nullptr || is_of_rim || model.is_stable(trips);
  std::optional<Expr> most = is_stable ? trips : upper_bound(model, scope, trips);
  if (!most) most = upper_bound(model, scope, trip_count(from_least_remainder(*loop)));
  work.trips.insert(work.trips.begin(),
                    most.value_or(is_known_before(model, trips, nest) ? trips : integer(guess)));
  return work;
}

Expr is_worthwhile(Model& model, const Stmt& stmt, const Scope& scope) {
  NestWork work = estimate(model, stmt, stmt, scope, {});
  const Loop& loop = *stmt.as<Loop>();
  if (!parts_of(stmt) && !work.trips.empty()) work.trips[0] = trip_count(header(loop));
  Expr points = convert(work.trips.at(0), wide_type());
  for (std::size_t n = 1; n < work.trips.size(); ++n)
    points = binary(Op::Multiply, points, Polynomial(work.trips[n]).expr());
  // Around a loop that the user shares out, the threads are awake and the data lies in their
  // caches.
  constexpr std::int64_t head_start = 8;
  const std::int64_t each = std::max<std::int64_t>(work.each, 1);
  return call(Intrinsic::WorthThreads, bool_type(),
              {points, integer(model.region().has_own_threads ? head_start * each : each)});
}

}  // namespace

Header from_least_remainder(Header loop) {
  constexpr std::int64_t most_colours = 32;
  loop.first = rewrite(loop.first, [](const Expr& node) {
    if (node->op != Op::Remainder && node->op != Op::BitAnd) return node;
    const std::int64_t divisor = constant_value(node->operands[1]).value_or(0);
    if (divisor <= 0 || divisor > most_colours) return node;
    return integer(node->op == Op::Remainder && node->type.kind == Kind::Signed ? 1 - divisor : 0,
                   node->type);
  });
  return loop;
}

bool is_known_before(const Model& model, const Expr& expr, const Stmt& nest) {
  const Region& region = model.region();
  const std::set<SymbolId> own = declared({&nest, 1});
  const std::set<SymbolId> changed = assigned(region.body);
  return model.is_stable(rewrite(expr, [&](const Expr& node) {
    if (node->op != Op::Read || own.contains(node->symbol)) return node;
    const Symbol& symbol = region[node->symbol];
    const bool is_named_value = symbol.role == Role::Local && !symbol.is_field() &&
                                node->type.is_integer() && !changed.contains(node->symbol);
    // Not a constant that would make a division look safe.
    return is_named_value || symbol.role == Role::Counter ? integer(0, node->type) : node;
  }));
}

void share_among_threads(Region& region, Model& model, Stmt& stmt, const Scope& scope,
                         int collapse) {
  Loop& loop = *stmt.as<Loop>();
  loop.schedule.threads = true;
  loop.schedule.collapse = collapse;
  loop.schedule.worthwhile = is_worthwhile(model, stmt, scope);
  if (is_uneven(model, stmt, collapse)) {
    Expr count = trip_count(header(loop));
    for (const Loop* inner = &loop; --collapse > 0;) {
      inner = only_inner_loop(*inner);
      count = binary(Op::Multiply, count, trip_count(header(*inner)));
    }
    loop.schedule.chunk = call(Intrinsic::ChunkSize, wide_type(), {count});
  }
  // Even a team of one costs more than a short row does, and here it would for every row.
  if (has_loop(loop.body) || std::ranges::none_of(levels(scope), &Enclosing::repeats)) return;
  const Expr large = *std::exchange(loop.schedule.worthwhile, std::nullopt);
  Block alone = clone(region, {stmt});
  alone[0].as<Loop>()->schedule.threads = false;
  alone[0].comment.clear();
  offer(stmt, {large, {}, std::move(alone)}, &If::then_body);
}

}  // namespace stencilcc::passes
