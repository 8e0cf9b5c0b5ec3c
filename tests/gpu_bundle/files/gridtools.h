// The stencils written by hand for GridTools, on its gpu backend.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

// A run of each form that a workload has. There are none in a bundle written without GridTools.
std::vector<std::function<void()>> gridtools_runs(std::string_view workload, int steps, int nk,
                                                  int nj, int ni,
                                                  const std::vector<double*>& fields);
