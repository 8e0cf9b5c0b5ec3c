// Carries out the plans of schedule/reuse.h. Each is legal when the loops that it changes are
// parallel, and store to nothing that its formulas read.
#pragma once

#include <vector>

#include "ir/analysis/model.h"
#include "passes/schedule/reuse.h"

namespace stencilcc::passes {

// Keeps the rows of a value that the next rows would compute again, all within one inner loop.
//
//   for (j ...)                            for (i ...) f_row[i] = f(j_first, i);
//     for (i ...) {                        for (j ...) {
//       const double f = f(j, i);            for (i ...) {
//       const double f_jp1 = f(j + 1, i);      const double f_jp1 = f(j + 1, i);
//       out[j, i] = f_jp1 - f;         =>      out[j, i] = f_jp1 - f_row[i];
//     }                                        f_jp1_row[i] = f_jp1;
//                                            }
//                                            swap(f_row, f_jp1_row);
//                                          }
//
// There must be a first row. The rows now depend on each other.
ir::Block with_line_buffers(ir::Region& region, ir::Model& model, ir::Stmt rows,
                            const ReusePlan& plan);

// Keeps a tile of each plane of a value for the next planes. An element is replaced as it is read.
//
//   for (k ...)                            for (k_strip ...)  for (j_tile ...) {
//     for (j ...)                            for (j in tile) for (i ...) f_plane[j, i] = f(k_strip,
//     j, i);
//       for (i ...)                          for (k in strip) for (j in tile) for (i ...) {
//         out[k, j, i] =               =>      const double f_kp1 = f(k + 1, j, i);
//             f(k + 1, j, i) - f(k, j, i);     out[k, j, i] = f_kp1 - f_plane[j, i];
//                                              f_plane[j, i] = f_kp1;
//                                          } }
//
// `team` has the parallel loops around the nest. Returns the new loop over a tile's rows.
ir::Stmt& add_plane_buffers(ir::Region& region, ir::Model& model, ir::Stmt& nest,
                            const ReusePlan& plan, const ir::Scope& scope,
                            const std::vector<ir::Header>& team);

// Works out a row of a value in a loop of its own, where neighbouring columns share it.
//
//   for (i = 0; i < n; ++i)                for (i = 0; i < n + 1; ++i) f_row[i] = f(i);
//     out[i] = f(i + 1) - f(i);      =>    for (i = 0; i < n; ++i) out[i] = f_row[i + 1] -
//     f_row[i];
//
// `limits` are stable, and hold the loop's range. The loop must have an iteration.
ir::Block with_row_buffers(ir::Region& region, ir::Stmt loop, const ReusePlan& plan,
                           const ir::Range& limits);

}  // namespace stencilcc::passes
