// Prints an exchange of halos.
#pragma once

#include <string>

#include "emitters/mpi/parts.h"

namespace stencilcc::emitters::mpi {

std::string print_exchange(const ExpressionPrinter& print, const RankCall& call,
                           const ir::HaloExchange& exchange);

}  // namespace stencilcc::emitters::mpi
