//   for (j ...)                       var sum_table[...] = 0
//     for (i ...)                     launch {
//       contribute(0, a[j, i])  =>      for (j ...) for (i ...) add_term(sum_table, a[j, i])
//                                     } after { collect_terms(0, sum_table) }
//
// A floating minimum or maximum needs its place in the source's order. The places that a launch may
// reach are a box, so a thread gives the number of its place in that.
#include "passes/gpu/contributions.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/calls.h"
#include "ir/text/ranks.h"
#include "ir/walk.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Of a table, as the run-time header has them.
constexpr std::int64_t table_columns = 256;
constexpr std::int64_t exact_sum_rows = 72;

struct NumberedPlace {
  Expr number = integer(0, wide_type());
  Expr count = integer(1, wide_type());
  std::vector<Expr> ranges;  // For each part, its least value and how many it takes.
};

// `own` is what the launch declares.
std::optional<NumberedPlace> numbered_place(Model& model, const Contribute& share,
                                            const Scope& scope, const std::set<SymbolId>& own) {
  NumberedPlace result;
  if (share.fold < ReduceOp::FirstLeast) return result;
  for (const Expr& part : std::span(share.arguments).subspan(2)) {
    if (std::ranges::none_of(own, [&](SymbolId id) { return mentions(part, id); })) {
      result.ranges.insert(result.ranges.end(), {part, integer(1)});
      continue;
    }
    const auto range = polynomial_range(model, scope, Polynomial(part));
    if (!range) return std::nullopt;
    const Polynomial first(range->first);
    const Expr length =
        binary(Op::Max, (Polynomial(range->last) - first + 1).expr(wide_type()), integer(0));
    result.number = (Polynomial(result.number) * Polynomial(length) + Polynomial(part) - first)
                        .expr(wide_type());
    result.count = (Polynomial(result.count) * Polynomial(length)).expr(wide_type());
    result.ranges.insert(result.ranges.end(), {range->first, length});
  }
  return result;
}

class ContributionLowering {
 public:
  ContributionLowering(Region& region, Launch& launch, Location location)
      : region_(&region), launch_(&launch), location_(location) {}

  // The statements that take the contribution's place.
  Block run(const Contribute& share, const NumberedPlace& place) {
    const std::string fold = "<" + text::run_time_name(share.fold) + ">";
    if (share.fold == ReduceOp::ExactSum)
      return through_table(share, exact_sum_rows, "add_term", "collect_terms");
    if (share.fold < ReduceOp::ExactSum)
      return through_table(share, 1, "add_integer" + fold, "collect_integers" + fold);
    if (constant_value(share.arguments[1]) == 1)
      return through_table(share, 2, "add_extreme" + fold, "collect_extremes" + fold, place);
    const SymbolId values = buffer("run_results", share.arguments[0]->type, place.count, false);
    const SymbolId seen = buffer("runs_seen", int_type(), place.count, true);
    collect("collect_runs", share, {first_of(values), first_of(seen)}, place.ranges);
    return {{Assign{region_->read(values, {place.number}), share.arguments[0]}, location_},
            {Assign{region_->read(seen, {place.number}), convert(share.arguments[1], int_type())},
             location_}};
  }

  Block declarations;

 private:
  Block through_table(const Contribute& share, std::int64_t rows, const std::string& add,
                      const std::string& collector, const NumberedPlace& place = {}) {
    const Type word = {Kind::Unsigned, 64, "unsigned long"};
    const Expr table = first_of(buffer("table", word, integer(rows * table_columns), true));
    std::vector<Expr> arguments = {slice(table, 0), share.arguments[0]};
    if (share.fold >= ReduceOp::FirstLeast) arguments.push_back(place.number);
    collect(collector, share, {table}, place.ranges);
    const Stmt effect = {Assign{table, binary(Op::Add, table, convert(share.arguments[0], word))},
                         location_};
    return {{Call{call("stencilcc::" + add, int_type(), arguments), {effect}}, location_}};
  }

  void collect(const std::string& function, const Contribute& share,
               const std::vector<Expr>& buffers, const std::vector<Expr>& ranges) {
    std::vector<Expr> arguments = {integer(share.slot)};
    for (const Expr& each : buffers) arguments.push_back(slice(each, 0));
    std::ranges::copy(ranges, std::back_inserter(arguments));
    const Stmt effect = {Contribute{share.slot, share.fold, {buffers.front(), buffers.back()}},
                         location_};
    launch_->after.push_back(
        {Call{call("stencilcc::" + function, int_type(), arguments), {effect}}, location_});
  }

  SymbolId buffer(const std::string& name, const Type& type, const Expr& length, bool is_cleared) {
    const SymbolId id = add_buffer(*region_, name, type, {length});
    declarations.push_back(
        {Declare{id, is_cleared ? std::optional(integer(0, type)) : std::nullopt}, location_});
    return id;
  }

  [[nodiscard]] Expr first_of(SymbolId id) const { return region_->read(id, {integer(0)}); }

  Region* region_;
  Launch* launch_;
  Location location_;
};

}  // namespace

bool can_contribute_in_launch(Model& model, const Stmt& nest, const Scope& scope) {
  if (!has_contribution({&nest, 1})) return true;
  Block copy = {nest};
  const std::set<SymbolId> own = declared(copy);
  bool can = true;
  outermost_first(copy, scope, [&](Block& block, const Scope& where) {
    for (const Stmt& stmt : block)
      if (const auto* share = stmt.as<Contribute>())
        can = can && numbered_place(model, *share, where, own);
  });
  return can;
}

bool has_contribution(std::span<const Stmt> block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) { found = found || stmt.as<Contribute>(); });
  return found;
}

Block contribute_in_launch(Region& region, Model& model, Launch& launch, const Scope& scope) {
  const std::set<SymbolId> own = declared(launch.body);
  ContributionLowering lowering(region, launch, launch.body[0].location);
  outermost_first(launch.body, scope, [&](Block& block, const Scope& where) {
    for (std::size_t n = block.size(); n-- > 0;)
      if (const auto* share = block[n].as<Contribute>())
        replace(block, n, lowering.run(*share, *numbered_place(model, *share, where, own)));
  });
  return std::move(lowering.declarations);
}

}  // namespace stencilcc::passes
