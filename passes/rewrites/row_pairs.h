// Runs two rows of a stencil in one loop, so that what both read is loaded once.
//
//   for (j ...)                          for (j ...; j += 2)
//     for (i ...)                          if (j + 1 < j_end)
//       b[j, i] = f(a, j, i);      =>        for (i ...) {
//                                              b[j, i] = f(a, j, i);
//                                              b[j + 1, i] = f(a, j + 1, i);
//                                            }
//                                          else
//                                            the last row, as it was
//
// Legal when the rows are independent, and all have the same bounds.
#pragma once

#include "ir/region.h"

namespace stencilcc::passes {

// `nest` is a loop with step 1 around one other, and its bound is far from the counter's limit.
ir::Block in_pairs_of_rows(ir::Region& region, ir::Stmt nest);

// The elements that a row's body and the next row's would both read.
std::size_t loads_shared_by_rows(const ir::Region& region, const ir::Loop& rows);

}  // namespace stencilcc::passes
