// Makes of a region what one rank runs.
#pragma once

#include "passes/mpi/halos.h"
#include "passes/mpi/previews.h"

namespace stencilcc::passes::mpi {

// Describes the parts, and gives them their own strides. Throws Refusal.
void make_parts(ir::Region& region, ir::Dependences& dependences, const Ownership& survey,
                const Exchanges& exchanges);
// Clips the loops, guards the other stores, and adds the previews, exchanges and reductions.
void rewrite_for_rank(ir::Region& region, Ownership& survey, const Exchanges& exchanges,
                      const Previews& previews, Context& context);

// A new integer that the emitter sets on entry.
ir::SymbolId add_entry_value(ir::Region& region, const std::string& name);
// The greater or the lesser of the two, by a name of its own if both are known on entry.
ir::Expr clipped(ir::Region& region, const ir::Model& model, ir::Op op, const ir::Expr& bound,
                 const ir::Polynomial& limit, const std::string& name);

}  // namespace stencilcc::passes::mpi
