// Loads what is the same all along a row once, before it.
//
//   for (i ...)                                  const double dz_k = dz[k];
//     out[k, i] = a[k, i] / (2 * dz[k]);   =>    for (i ...) out[k, i] = a[k, i] / (2 * dz_k);
//
// A compiler cannot, since for all it knows each store or call changes `dz`. It would also repeat
// the arithmetic on that value, divisions included, for each vector.
//
// Legal when every iteration makes the read, and no store in the loop can reach it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/cost.h"
#include "ir/analysis/dependence.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/invariants.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Hoister {
 public:
  Hoister(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  // Returns the statements that take the loop's place.
  Block run(Stmt stmt, const Scope& scope) {
    Loop& loop = *stmt.as<Loop>();
    Block result;
    std::vector<std::string> names;
    bool needs_guard = false;
    for (const Expr& value : invariants(loop, scope)) {
      result.push_back({hold(*region_, loop, value), stmt.location});
      needs_guard = needs_guard || !dependences_.model().is_stable(value);
      if (const std::string& name = (*region_)[value->symbol].name;
          std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
    if (!names.empty())
      context_->applied(stmt.location,
                        fmt::format("the {} loop loads {} only once", (*region_)[loop.counter].name,
                                    fmt::join(names, ", ")));
    // An empty loop reads nothing.
    const Expr runs = needs_guard ? is_entered(dependences_.model(), header(loop)) : boolean(true);
    const Location location = stmt.location;
    result.push_back(std::move(stmt));
    return needs_guard ? Block{{If{runs, std::move(result), {}}, location}} : result;
  }

 private:
  std::vector<Expr> invariants(const Loop& loop, const Scope& scope) {
    const Scope body = inside(scope, header(loop));
    const std::vector<Access> all = accesses(*region_, loop.body, body);
    std::vector<Access> stores;
    std::ranges::copy_if(all, std::back_inserter(stores), &Access::write);
    std::vector<Expr> found;
    bool asked = false;
    bool has_calls = false;
    visit(loop.body, [&](const Stmt& stmt) {
      for (const Expr* expr : expressions(stmt))
        has_calls = has_calls || any(*expr, is_library_call);
    });
    for (const Access& read : all) {
      const Symbol& symbol = (*region_)[read.symbol];
      // A compiler does know that other types, and a function's own variables, stay as they are.
      const auto seems_to_reach = [&](const Access& store) {
        return (*region_)[store.symbol].is_field() && (*region_)[store.symbol].type == symbol.type;
      };
      // A size may stand in subscripts, where another name would hide it from the analyses.
      const bool is_size = !symbol.is_field() && symbol.type.is_integer() &&
                           dependences_.model().is_stable(region_->read(read.symbol));
      if (is_size || !is_invariant_load(dependences_.model(), loop, body, read) ||
          (!has_calls && std::ranges::none_of(stores, seems_to_reach)))
        continue;
      if (!std::exchange(asked, true))
        if (const Verdict parallel = dependences_.is_parallel(loop, scope))
          region_->assumptions.add(parallel.assumptions);
      const Expr value = region_->read(read.symbol, read.index);
      if (std::ranges::count(found, value) == 0 && is_out_of_reach(scope, stores, read))
        found.push_back(value);
    }
    return found;
  }

  // The gain is worth no entry check but those that the loop needs in any case to be parallel.
  bool is_out_of_reach(const Scope& scope, const std::vector<Access>& stores, const Access& read) {
    Region& region = *region_;
    const Verdict verdict = dependences_.no_conflict(stores, {read}, scope, {});
    const auto is_covered = [&](const Access& store) {
      return store.symbol == read.symbol || are_known_apart(region, store.symbol, read.symbol);
    };
    if (!verdict || !std::ranges::all_of(stores, is_covered)) return false;
    region.assumptions.add(verdict.assumptions);
    return true;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
};

void run_hoist_loads(Region& region, Context& context) {
  Hoister hoister(region, context);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
    for (std::size_t n = block.size(); n-- > 0;)
      if (may_hoist_from(block[n])) replace(block, n, hoister.run(block[n], scope));
  });
}

const bool hoist_loads_added = add_pass({"HoistLoads",
                                         "Loads what is the same all along a row once, before it",
                                         Stage::Oir,
                                         {},
                                         run_hoist_loads,
                                         false,
                                         any_platform()});

}  // namespace
}  // namespace stencilcc::passes
