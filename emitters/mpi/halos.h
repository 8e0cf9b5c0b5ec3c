// Prints an exchange of halos, and the rims that wait for it.
#pragma once

#include <optional>
#include <string>

#include "emitters/mpi/parts.h"

namespace stencilcc::emitters::mpi {

std::string print_exchange(const ExpressionPrinter& print, const RankCall& call,
                           const ir::HaloExchange& exchange);

// The two bounds of a rim are one statement, which stands in the place of the first.
std::optional<std::string> print_rim(const ir::Region& region, const ExpressionPrinter& print,
                                     Names& names, const RankCall& call, const ir::Declare& bound);
// Whether those statements already wait in its place.
bool ends_a_rim(const ir::Region& region, const ir::Stmt& await);

}  // namespace stencilcc::emitters::mpi
