#include "passes/mpi/reductions.h"

#include "passes/mpi/cuts.h"
#include "passes/rewrites/partial_results.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

ReduceOp fold_of(const Reduction& reduction, const Type& type) {
  const bool is_real = type.kind == Kind::Floating;
  const bool is_signed = type.kind == Kind::Signed;
  const bool last = reduction.last_of_equals;
  switch (reduction.op) {
    case Op::Add:
      return is_real ? ReduceOp::ExactSum : ReduceOp::Sum;
    case Op::Multiply:
      return ReduceOp::Product;
    case Op::BitAnd:
      return ReduceOp::BitAnd;
    case Op::BitOr:
      return ReduceOp::BitOr;
    case Op::BitXor:
      return ReduceOp::BitXor;
    case Op::Min:
      if (is_real) return last ? ReduceOp::LastLeast : ReduceOp::FirstLeast;
      return is_signed ? ReduceOp::Least : ReduceOp::LeastUnsigned;
    default:
      if (is_real) return last ? ReduceOp::LastGreatest : ReduceOp::FirstGreatest;
      return is_signed ? ReduceOp::Greatest : ReduceOp::GreatestUnsigned;
  }
}

}  // namespace

RankReduction::RankReduction(const Region& region, SymbolId scalar, const Reduction& reduction,
                             int slot)
    : scalar_(scalar),
      reduction_(reduction),
      fold_(fold_of(reduction, region[scalar].type)),
      slot_(slot),
      takes_runs_(region.on_device()
                      ? fold_ >= ReduceOp::FirstLeast && reduction.on_nan == OnNan::Takes
                      : fold_ != ReduceOp::ExactSum) {}

void RankReduction::contribute(Region& region, Block& stmts) const {
  const Location location = stmts[0].location;
  const PartialResult part(region, scalar_, reduction_, stmts);
  Contribute share{slot_, fold_};
  for (const Declare& variable : part.variables()) {
    stmts.insert(stmts.begin(), {variable, location});
    share.arguments.push_back(region.read(variable.symbol));
  }
  if (fold_ >= ReduceOp::FirstLeast) {
    if (place.size() > 3 * most_split_axes)
      throw Refusal{location, "the loops around this reduction are too deep"};
    if (share.arguments.size() == 1) share.arguments.push_back(integer(1));
    std::ranges::copy(place, std::back_inserter(share.arguments));
  }
  stmts.push_back({share, location});
}

Block RankReduction::combine(Region& region, Location location) const {
  Block none;
  const PartialResult all(region, scalar_, reduction_, none);
  Block stmts;
  std::vector<Expr> results;
  for (const Declare& variable : all.variables()) {
    if (results.empty()) region[variable.symbol].name = region[scalar_].name + "_all";
    stmts.push_back({variable, location});
    results.push_back(region.read(variable.symbol));
  }
  const Stmt update = all.fold(results, location);
  if (fold_ >= ReduceOp::FirstLeast && results.size() == 1) {
    const SymbolId seen = region.add({.name = region[scalar_].name + "_seen", .type = int_type()});
    stmts.push_back({Declare{seen, integer(0)}, location});
    results.push_back(region.read(seen));
  }
  stmts.push_back({Combine{slot_, fold_, results}, location});
  stmts.push_back(update);
  return stmts;
}

}  // namespace stencilcc::passes::mpi
