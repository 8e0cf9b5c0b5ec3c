// Prints what the run-time header needs to make sure that ranks with whole arrays have the same
// data.
#pragma once

#include <string>

#include "emitters/mpi/parts.h"
#include "ir/kernel.h"

namespace stencilcc::emitters::mpi {

// A preview that opens the region is made before the split, for the fields that are split. It tells
// all that the call touches of those that have no other.
std::string print_early_preview(const ir::Region& region, const ExpressionPrinter& print,
                                const RankCall& call);
std::set<ir::SymbolId> foreseen_on_entry(const ir::Region& region);
// Names the arrays that have no previews.
std::string print_unforeseen(const ir::Kernel& kernel, const ExpressionPrinter& print,
                             const RankCall& call);
// Gives the boxes around what may be used of those, once the ranks have split the call.
std::string print_envelopes(const ir::Region& region, const ExpressionPrinter& print,
                            const RankCall& call);
// Compares the scalars whose values come from the caller, and starts the call.
std::string print_start(const ir::Kernel& kernel, const ExpressionPrinter& print,
                        const RankCall& call);
// What is left of it to say in its place.
std::string print_preview(const ir::Kernel& kernel, const ExpressionPrinter& print,
                          const RankCall& call, const ir::Stmt& preview);

}  // namespace stencilcc::emitters::mpi
