#include "emitters/mpi/rims.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/identifiers.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// One loop of the nest.
struct RimAxis {
  std::vector<SymbolId> declared;  // Its bounds in this rim, and then their difference, if named.
  Expr first, end;                 // In the whole nest.
  std::size_t dimension = 0;
  Polynomial below, above;  // The widths of its rims.
};

// The operands of the call in `max(first, rim_first(...))` or `min(end, rim_end(...))`.
const std::vector<Expr>* rim_operands(const Stmt& stmt, Op op) {
  const auto* declare = stmt.as<Declare>();
  if (!declare || !declare->value || (*declare->value)->op != op) return nullptr;
  const std::vector<Expr>& sides = (*declare->value)->operands;
  const std::vector<Expr>& rim = sides[1]->operands;
  const bool is_first = op == Op::Max;
  return sides[1]->intrinsic == (is_first ? Intrinsic::RimFirst : Intrinsic::RimEnd) &&
                 rim.size() == 5 && rim[3]->op == Op::Max && rim[4]->op == Op::Min &&
                 rim[2] == sides[0] && rim[2] == rim[is_first ? 3 : 4]->operands[0]
             ? &rim
             : nullptr;
}

// From the statements that start with its bounds.
std::optional<RimAxis> rim_axis(const Region& region, const Loop& rims, std::int64_t level,
                                std::span<const Stmt> stmts) {
  const auto* from = stmts.size() > 2 ? rim_operands(stmts[0], Op::Max) : nullptr;
  const auto* to = from ? rim_operands(stmts[1], Op::Min) : nullptr;
  const auto is_of_level = [&](const std::vector<Expr>& rim) {
    return rim[0] == region.read(rims.counter) && constant_value(rim[1]) == level &&
           rim[3] == (*from)[3] && rim[4] == (*from)[4];
  };
  if (!to || !is_of_level(*from) || !is_of_level(*to)) return std::nullopt;
  RimAxis axis{
      {stmts[0].as<Declare>()->symbol, stmts[1].as<Declare>()->symbol}, (*from)[2], (*to)[2]};
  if (const auto* count = stmts[2].as<Declare>();
      count && count->value == binary(Op::Subtract, region.read(axis.declared[1]),
                                      region.read(axis.declared[0])))
    axis.declared.push_back(count->symbol);
  for (const Dimension& own : region.distribution->dimensions) {
    axis.below = Polynomial((*from)[3]->operands[1]) - Polynomial(region.read(own.first));
    axis.above = Polynomial(region.read(own.end)) - Polynomial((*from)[4]->operands[1]);
    if (axis.below.as_constant() && axis.above.as_constant()) return axis;
    ++axis.dimension;
  }
  return std::nullopt;
}

// None unless it is a loop over rims in just the form that STENCIL_RIM stands for.
std::vector<RimAxis> rim_axes(const Region& region, const Stmt& stmt) {
  const Loop* rims = stmt.as<Loop>();
  std::vector<RimAxis> axes;
  if (!rims || rims->body.empty() || !rims->body.back().as<Await>() ||
      constant_value(rims->first) != -1 || constant_value(rims->bound).value_or(0) <= 0)
    return axes;
  std::span<const Stmt> rest = rims->body;
  while (auto axis = rim_axis(region, *rims, std::ssize(axes), rest)) {
    rest = rest.subspan(axis->declared.size());
    axes.push_back(std::move(*axis));
  }
  return axes;
}

std::string print_rim_axis(const Region& region, const ExpressionPrinter& print, Names& names,
                           const RankCall& call, const RimAxis& axis) {
  static const std::vector<std::string> endings = {"_from", "_to", "_count"};
  const std::string& from = region[axis.declared[0]].name;
  const std::string stem =
      unused_name(from.substr(0, from.rfind(endings[0])), [&](const std::string& each) {
        return names.is_macro(each) || std::ranges::any_of(endings, [&](const std::string& ending) {
                 return names.is_taken(each + ending);
               });
      });
  for (std::size_t n = 0; n < endings.size(); ++n) {
    names.reserve(stem + endings[n]);
    if (n < axis.declared.size()) names.bind(axis.declared[n], stem + endings[n]);
  }
  return fmt::format("({}, {}, {}, {}, {}, {})", stem, print.assigned(axis.first),
                     print.assigned(axis.end), call.ranges.at(axis.dimension),
                     *axis.below.as_constant(), *axis.above.as_constant());
}

}  // namespace

std::optional<std::string> print_rim(const Region& region, const ExpressionPrinter& print,
                                     Names& names, const RankCall& call, const Declare& declare) {
  std::optional<std::string> text;
  const auto declares_it = [&](const RimAxis& axis) {
    return std::ranges::count(axis.declared, declare.symbol) > 0;
  };
  visit(region.body, [&](const Stmt& stmt) {
    const std::vector<RimAxis> axes = rim_axes(region, stmt);
    if (text || std::ranges::none_of(axes, declares_it)) return;
    text = "";
    if (declare.symbol != axes[0].declared[0]) return;
    std::vector<std::string> lists;
    lists.reserve(axes.size());
    for (const RimAxis& axis : axes)
      lists.push_back(print_rim_axis(region, print, names, call, axis));
    text = fmt::format("STENCIL_RIM({}, {}, {});\n", call.name,
                       names.of(region, stmt.as<Loop>()->counter), fmt::join(lists, ", "));
  });
  return text;
}

bool ends_a_rim(const Region& region, const Stmt& await) {
  bool found = false;
  visit(region.body, [&](const Stmt& stmt) {
    found = found || (!rim_axes(region, stmt).empty() && &stmt.as<Loop>()->body.back() == &await);
  });
  return found;
}

}  // namespace stencilcc::emitters::mpi
