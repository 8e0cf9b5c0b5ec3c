// Has the sweeps of a column solver fetch the levels ahead into the second-level cache.
//
//   for (k = 0; k < nk; ++k)            for (k = 0; k < nk; ++k) {
//     upper[k] = f(a[k, j, i]);   =>      prefetch_levels(k < nk - 4 ? 4 * plane : 0, a[k, j, i]);
//                                         upper[k] = f(a[k, j, i]);
//                                       }
//
// Few threads run at once when their slabs are on the chip, and each has only one level's loads
// under way. That is too few to keep the memory busy. Only elements that the loop reads are
// fetched.

#include <algorithm>

#include "ir/analysis/access.h"
#include "ir/analysis/model.h"
#include "ir/polynomial.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/gpu/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// One element of each row that the loop reads, by the distance from one level to the next.
std::map<Polynomial, std::vector<Expr>> rows_by_stride(const Model& model, const Loop& loop) {
  const Region& region = model.region();
  std::map<Polynomial, std::vector<Expr>> rows;
  std::set<std::pair<SymbolId, std::vector<Polynomial>>> seen;
  for (const Access& access : accesses(region, loop.body, nullptr)) {
    const Symbol& field = region[access.symbol];
    if (access.write || access.scope || access.index.size() < 2 || !field.path.empty() ||
        region[region.owner(access.symbol)].storage != Storage::Device ||
        !std::ranges::all_of(access.index, [&](const Expr& e) { return model.is_positional(e); }))
      continue;
    std::optional<Polynomial> stride = 0;
    std::vector<Polynomial> row;
    for (std::size_t axis = 0; axis < access.index.size() && stride; ++axis) {
      const Polynomial index(access.index[axis]);
      const auto slope = index.coefficient(loop.counter);
      stride = slope ? std::optional(*stride + *slope * Polynomial(*field.axes[axis].stride))
                     : std::nullopt;
      row.push_back(index - index.constant_term());
    }
    if (stride && !stride->as_constant() && seen.emplace(access.symbol, row).second)
      rows[*stride].push_back(region.read(access.symbol, access.index));
  }
  return rows;
}

void prefetch_in_sweep(const Model& model, Loop& loop) {
  constexpr std::int64_t levels = 4;
  const std::int64_t step = constant_value(loop.step).value_or(0);
  if (std::abs(step) != 1 || loop.schedule != Schedule() || has_loop(loop.body) || is_short(loop) ||
      !has_signed_header(model.region(), loop))
    return;
  const Expr is_ahead =
      binary(step > 0 ? Op::Less : Op::GreaterEqual, model.region().read(loop.counter),
             offset_by(loop.bound, -step * levels));
  for (auto& [stride, elements] : rows_by_stride(model, loop)) {
    elements.insert(elements.begin(), select(is_ahead, (stride * (step * levels)).expr(wide_type()),
                                             integer(0, wide_type())));
    loop.body.insert(loop.body.begin(),
                     {Call{call("stencilcc::prefetch_levels", int_type(), std::move(elements))}});
  }
}

}  // namespace

void prefetch_levels(Region& region) {
  const Model model(region);
  for_each_launch(region.body, nullptr, [&](Launch& launch, const Scope&) {
    if (std::ranges::none_of(declared(launch.body),
                             [&](SymbolId id) { return region[id].storage == Storage::PerThread; }))
      return;
    modify(launch.body, [&](Stmt& stmt) {
      if (auto* loop = stmt.as<Loop>()) prefetch_in_sweep(model, *loop);
    });
  });
}

}  // namespace stencilcc::passes
