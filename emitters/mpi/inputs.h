// Prints what the run-time header needs to make sure that ranks with whole arrays have the same
// data.
#pragma once

#include <string>

#include "emitters/mpi/parts.h"
#include "ir/kernel.h"

namespace stencilcc::emitters::mpi {

// Names the arrays that have no previews.
std::string print_unforeseen(const ir::Kernel& kernel, const ExpressionPrinter& print,
                             const RankCall& call);
// Gives the boxes around what may be used of those, once the ranks have split the call.
std::string print_envelopes(const ir::Region& region, const ExpressionPrinter& print,
                            const RankCall& call);
// Compares the scalars whose values come from the caller, and starts the call.
std::string print_start(const ir::Kernel& kernel, const ExpressionPrinter& print,
                        const RankCall& call);
std::string print_preview(const ir::Region& region, const ExpressionPrinter& print,
                          const RankCall& call, const ir::Preview& preview);

}  // namespace stencilcc::emitters::mpi
