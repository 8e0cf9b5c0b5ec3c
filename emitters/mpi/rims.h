// Prints the bounds of a nest's rims, and the wait for their halos, as one STENCIL_RIM.
#pragma once

#include <optional>
#include <string>

#include "emitters/mpi/parts.h"

namespace stencilcc::emitters::mpi {

// It stands in the place of the first bound. Nothing if the variable is not one that it declares.
std::optional<std::string> print_rim(const ir::Region& region, const ExpressionPrinter& print,
                                     Names& names, const RankCall& call,
                                     const ir::Declare& declare);
// Whether that statement already waits in its place.
bool ends_a_rim(const ir::Region& region, const ir::Stmt& await);

}  // namespace stencilcc::emitters::mpi
