// Decides where the ranks exchange what.
#pragma once

#include <map>
#include <vector>

#include "passes/mpi/ownership.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes::mpi {

struct Exchanges {
  std::map<const ir::Stmt*, std::vector<ir::Halo>> before;
  // For a time loop with wide halos: what is exchanged at the start of every `steps` steps, and how
  // far beyond its own range a rank runs each of its statements, along each cut.
  std::map<const ir::Stmt*, std::vector<ir::Halo>> every_few_steps;
  std::int64_t steps = 1;
  std::map<const ir::Stmt*, std::vector<std::int64_t>> margins;
  // The copy from which each far touch reads.
  std::map<const HaloAccess*, ir::SymbolId> copies;
  std::optional<ir::Location> sweep;  // A loop along an axis, with an exchange at each level.
};

// Adds the copies to the region, and widens the touches that have margins. Throws Refusal.
Exchanges plan_exchanges(ir::Region& region, ir::Dependences& dependences, Ownership& survey,
                         std::int64_t steps, Context& context);

// Why the statement cannot run on what was exchanged before it, if it cannot.
std::optional<Refusal> inner_flow(ir::Region& region, ir::Dependences& dependences,
                                  Ownership& survey, const ir::Stmt& stmt);
// The halos for these reads of one field, which are near, at a point within `scope`.
std::vector<ir::Halo> halos_for(ir::Model& model, const std::vector<HaloAccess>& reads,
                                const ir::Scope& scope);
// The touches' elements. Throws Refusal unless each axis has a range.
std::vector<ir::Box> known_boxes(ir::Model& model, const std::vector<ir::Access>& accesses);
// The fields that the statement stores to or swaps, and their swap partners.
std::set<ir::SymbolId> changed_fields(const ir::Region& region, const ir::Stmt& stmt);

// Gives the loop wide halos, or says why not.
std::optional<std::string> widen_halos(ir::Region& region, ir::Dependences& dependences,
                                       Ownership& survey, const ir::Stmt& stmt,
                                       Exchanges& exchanges);

}  // namespace stencilcc::passes::mpi
