// Takes a lowered region out of the user's function.
//
//   out(i, j) = c * in(i, j)    =>    kernel(double c, long in_stride, const double* in, ...)
//
// Each External that is still needed becomes a parameter. Nothing else of the user's file is left
// in the region: no macro, typedef, constant or class.
#pragma once

#include "ir/kernel.h"
#include "ir/site.h"

namespace stencilcc::passes {

struct Outlining {
  const ir::SourceFacts* facts = nullptr;
  const ir::Dialect* source = nullptr;
  bool writes_cplusplus = false;       // The kernel's language, which need not be the source's.
  bool views_all_results = false;      // For `--verify`, which names elements by their indices.
  std::set<ir::SymbolId> also_passed;  // For `--profile`, whose formulas are the source's.
};

ir::Kernel outline(ir::Region region, const Outlining& how);

}  // namespace stencilcc::passes
