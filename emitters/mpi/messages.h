// Prints the statements that only a region on ranks has.
#pragma once

#include <optional>
#include <string>

#include "emitters/mpi/parts.h"

namespace stencilcc::emitters::mpi {

std::optional<std::string> print_on_ranks(const ir::Kernel& kernel, const ExpressionPrinter& print,
                                          Names& names, const RankCall& call, const ir::Stmt& stmt);

}  // namespace stencilcc::emitters::mpi
