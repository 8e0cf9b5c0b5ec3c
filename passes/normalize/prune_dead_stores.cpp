// Removes the stores to a temporary field that nothing reads, and all that only they needed.
//
//   for (i ...) work[i] = f(a[i]);
//   for (i ...) out[i] = a[i];         =>    for (i ...) out[i] = a[i];
//
// Legal for a scratch field when it overlaps no other memory.

#include <fmt/format.h>

#include "ir/analysis/lifetimes.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

void run_prune_dead_stores(Region& region, Context& context) {
  Dependences dependences(region);
  std::set<SymbolId> read;
  for (const SymbolId id : uses(region.body).read) read.insert(region.owner(id));
  for (const SymbolId field : temporary_fields(region)) {
    if (read.contains(field)) continue;
    const Verdict apart = dependences.separate_from_all(field);
    if (!apart) continue;
    region.assumptions.add(apart.assumptions);
    remove_stores(region, region.body, field);
    context.applied(region.location,
                    fmt::format("{} is never read, so it is not computed", region[field].name));
  }
  remove_unused(region, region.body);
}

const bool prune_dead_stores_added = add_pass({"PruneDeadStores",
                                               "Removes work whose result is never read",
                                               Stage::Gtir,
                                               {},
                                               run_prune_dead_stores,
                                               false,
                                               any_platform()});

}  // namespace
}  // namespace stencilcc::passes
