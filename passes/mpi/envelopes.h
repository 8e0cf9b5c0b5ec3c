// Bounds what a region uses of an array, where it cannot say just which elements those are.
#pragma once

#include "ir/analysis/model.h"

namespace stencilcc::passes::mpi {

// For one of the caller's arrays. Nothing if no call can show that its boxes lie within it.
std::optional<ir::Envelope> envelope_of(ir::Region& region, ir::Model& model, ir::SymbolId array);

}  // namespace stencilcc::passes::mpi
