// Undoes the tiles that the source cut by hand, so that the nest is an ordinary one to later
// passes.
//
//   for (jj = 0; jj < nj; jj += 4)
//     for (ii = 0; ii < ni; ii += 4)                       for (j = 0; j < nj; ++j)
//       for (j = jj; j < min(jj + 4, nj); ++j)       =>      for (i = 0; i < ni; ++i)
//         for (i = ii; i < min(ii + 4, ni); ++i)               b[j, i] = a[j, i];
//           b[j, i] = a[j, i];
//
// Legal when each tile ends where the next begins, and all the loops from the first over tiles to
// the last within one are parallel once they are joined. A nest that transposes keeps its tiles.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class TileJoiner {
 public:
  TileJoiner(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(Stmt& stmt, const Scope& outer) {
    const Loop* part = only_inner_loop(*stmt.as<Loop>());
    while (part && !header_mentions(*part, stmt.as<Loop>()->counter)) part = only_inner_loop(*part);
    if (!part) return;
    Stmt joined = stmt;
    std::set<SymbolId> whole;
    const Expr has_tiles = have_positive_sizes(*stmt.as<Loop>());
    const Scope scope = under(outer, has_tiles);
    join_within(joined, scope, whole);
    // A loop around the tiles need not be parallel, so they are taken on their own.
    if (joined.as<Loop>()->counter == stmt.as<Loop>()->counter) return;
    const std::string tiles =
        "the tiles of the " + (*region_)[stmt.as<Loop>()->counter].name + " loop";
    const Verdict verdict = may_join(joined, scope, whole);
    if (!verdict) {
      context_->refused(stmt.location, fmt::format("{} stay: {}", tiles, *verdict.refusal));
      return;
    }
    context_->applied(stmt.location, tiles + " are joined");
    region_->assumptions.add(verdict.assumptions);
    add_note(*joined.as<Loop>(), "the source's tiles joined");
    joined.location = stmt.location;
    joined.comment = stmt.comment;
    stmt = std::move(joined);
    if (has_tiles != boolean(true)) offer(stmt, {has_tiles, {}, {}}, &If::then_body);
  }

 private:
  // With any other step that is given at run time, the source's loop is empty or never ends.
  static Expr have_positive_sizes(const Loop& nest) {
    Expr all = boolean(true);
    for (const Loop* loop = &nest; loop; loop = only_inner_loop(*loop))
      if (loop->step->op == Op::Max)
        all = both(all, binary(Op::Greater, loop->step->operands[0], integer(0)));
    return all;
  }

  // The innermost first, as tiles may lie within tiles. `whole` gets the counters of joined loops.
  void join_within(Stmt& stmt, const Scope& scope, std::set<SymbolId>& whole) {
    Loop& tiles = *stmt.as<Loop>();
    if (!only_inner_loop(tiles)) return;
    join_within(tiles.body[0], inside(scope, stmt), whole);
    Loop* part = only_inner_loop(tiles);
    while (part && !header_mentions(*part, tiles.counter)) part = only_inner_loop(*part);
    if (!part || !tiles.hints.empty() || uses(part->body).contains(tiles.counter)) return;
    const auto span = span_of(tiles, *part, scope);
    if (!span) return;
    std::tie(part->first, part->bound) = *span;
    whole.insert(part->counter);
    stmt = Stmt(std::move(tiles.body[0]));
  }

  // The first value and the bound of `part` over all the tiles, if those leave no gap.
  std::optional<std::pair<Expr, Expr>> span_of(const Loop& tiles, const Loop& part,
                                               const Scope& scope) {
    Model& model = dependences_.model();
    const std::set<SymbolId> inner = declared(tiles.body);
    const auto is_known = [&](const Expr& value) {
      return model.is_positional(value) &&
             std::ranges::none_of(inner, [&](SymbolId id) { return mentions(value, id); });
    };
    const std::array all = {tiles.first, tiles.bound, tiles.step, part.first, part.bound};
    if (constant_value(part.step) != 1 || runs_backward(tiles.step) ||
        !has_signed_header(*region_, tiles) || !has_signed_header(*region_, part) ||
        !std::ranges::all_of(all, is_known))
      return std::nullopt;
    const Polynomial tile(region_->read(tiles.counter));
    const auto slope = Polynomial(part.first).folded().coefficient(tiles.counter);
    if (!slope || slope->as_constant().value_or(0) < 1) return std::nullopt;
    const auto start_of = [&](const Polynomial& number) {
      return wide(Polynomial(part.first).folded() + *slope * (number - tile));
    };
    const Polynomial next = tile + Polynomial(tiles.step);
    const Scope within = inside(scope, header(tiles));
    const Expr has_next = binary(Op::Less, wide(next), tiles.bound);
    if (!model.proves(under(within, has_next), binary(Op::Equal, part.bound, start_of(next))))
      return std::nullopt;

    const Expr first = start_of(Polynomial(tiles.first));
    const Expr runs = runs_at_all(header(tiles));
    // The last tile may be empty, and end before its start.
    const Expr end =
        binary(Op::Max, convert(part.bound, wide_type()), wide(Polynomial(part.first)));
    const auto is_bound = [&](const Expr& bound) {
      return !mentions(bound, tiles.counter) &&
             model.proves(under(within, negation(has_next)), binary(Op::Equal, end, bound)) &&
             model.proves(under(scope, negation(runs)), binary(Op::LessEqual, bound, first));
    };
    const Polynomial beyond =
        Polynomial(tiles.first) + Polynomial(trip_count(header(tiles))) * Polynomial(tiles.step);
    std::vector<Expr> plain = {start_of(Polynomial(tiles.bound)), start_of(beyond)};
    visit(part.bound, [&](const Expr& node) {
      if (node->type.kind == Kind::Signed)
        for (const int offset : {0, 1}) plain.push_back(wide(Polynomial(node) + offset));
    });
    if (const auto found = std::ranges::find_if(plain, is_bound); found != plain.end())
      return std::pair(first, *found);

    const Expr last = wide(beyond - Polynomial(tiles.step));
    const Expr bound =
        simplified(model, substitute(end, {{tiles.counter, last}}), under(scope, runs));
    return std::pair(first, is_bound(bound) ? bound : select(runs, bound, first));
  }

  Verdict may_join(const Stmt& nest, Scope scope, std::set<SymbolId> whole) {
    const std::vector<Access> all = accesses(*region_, {&nest, 1}, scope);
    // A table along an outer axis is contiguous too, but small.
    std::size_t rank = 0;
    for (const Access& access : all) rank = std::max(rank, access.index.size());
    Verdict verdict;
    for (const Loop* loop = nest.as<Loop>(); verdict && !whole.empty();
         loop = only_inner_loop(*loop)) {
      const auto is_full_row = [&](const Access& access) {
        return access.index.size() == rank && is_contiguous(access, loop->counter);
      };
      const auto is_across = [&](const Access& access) {
        return crosses_rows(access, loop->counter);
      };
      if (std::ranges::any_of(all, is_across) && std::ranges::any_of(all, is_full_row))
        return Verdict::no("the nest transposes");
      verdict &= dependences_.is_provably_parallel(*loop, scope);
      whole.erase(loop->counter);
      scope = inside(scope, header(*loop));
    }
    return verdict;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run_join_tiles(Region& region, Context& context) {
  TileJoiner joiner(region, context);
  outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block)
      if (stmt.as<Loop>()) joiner.run(stmt, scope);
  });
}

const bool join_tiles_added = add_pass({"JoinTiles",
                                        "Undoes the tiles that the source cut by hand",
                                        Stage::Gtir,
                                        {},
                                        run_join_tiles,
                                        false,
                                        any_platform()});

}  // namespace
}  // namespace stencilcc::passes
