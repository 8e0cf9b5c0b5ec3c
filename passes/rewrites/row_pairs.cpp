#include "passes/rewrites/row_pairs.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/windows.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

Block at_next_row(const Region& region, SymbolId rows, Block body) {
  substitute_counters(body, {{rows, offset_by(region.read(rows), 1)}});
  modify(body, [](Stmt& stmt) { stmt.comment.clear(); });
  return body;
}

std::set<Expr> loads_along(const Region& region, const Block& body, SymbolId counter) {
  std::set<Expr> found;
  for (const Access& access : accesses(region, body, nullptr))
    if (!access.write && !access.scope && access.index.size() == 2 &&
        last_axis_with(access, counter) == 0)
      found.insert(region.read(access.symbol, access.index));
  return found;
}

}  // namespace

Block in_pairs_of_rows(Region& region, Stmt nest) {
  Loop& rows = *nest.as<Loop>();
  Block result;
  rows.bound = wide(add_constant(region, result, region[rows.counter].name + "_end", rows.bound));
  result[0].comment = std::exchange(nest.comment, {});
  rows.step = integer(2);
  add_note(rows, "2 rows at once");

  Block pair = clone(region, rows.body);
  Block& body = pair[0].as<Loop>()->body;
  std::ranges::move(at_next_row(region, rows.counter, clone(region, body)),
                    std::back_inserter(body));
  const Expr is_pair = binary(Op::Less, offset_by(region.read(rows.counter), 1), rows.bound);
  rows.body = {{If{is_pair, std::move(pair), std::move(rows.body)}}};
  result.push_back(std::move(nest));
  return result;
}

std::size_t loads_shared_by_rows(const Region& region, const Loop& rows) {
  const Block& body = only_inner_loop(rows)->body;
  const std::set<Expr> own = loads_along(region, body, rows.counter);
  return std::ranges::count_if(
      loads_along(region, at_next_row(region, rows.counter, body), rows.counter),
      [&](const Expr& element) { return own.contains(element); });
}

}  // namespace stencilcc::passes
