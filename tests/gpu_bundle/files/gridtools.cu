#include "gridtools.h"

#include <map>

#if __has_include(<gridtools/stencil/gpu.hpp>)

#define GPU
#include "peer/columns.h"

// Each file defines `run`.
#undef EXPORT
#define EXPORT
namespace staged_hdiff {
#include "peer/hdiff.cpp"
}
#define FUSED
namespace fused_hdiff {
#include "peer/hdiff.cpp"
}
namespace peer_vadv {
#include "peer/vadv.cpp"
}
namespace peer_heat {
#include "peer/heat.cpp"
}
namespace peer_map {
#include "peer/add_square.cpp"
}

std::vector<std::function<void()>> gridtools_runs(std::string_view workload, int steps, int nk,
                                                  int nj, int ni,
                                                  const std::vector<double*>& fields) {
  const std::map<std::string_view, std::vector<decltype(&peer_map::run)>> forms = {
      {"hdiff", {staged_hdiff::run, fused_hdiff::run}},
      {"vadv", {peer_vadv::run}},
      {"heat", {peer_heat::run}},
      {"add_square", {peer_map::run}}};
  std::vector<Strided> arrays;
  for (double* field : fields) arrays.push_back({field, {1, ni, nj * ni}});
  std::vector<std::function<void()>> runs;
  for (const auto form : forms.at(workload))
    runs.emplace_back([=] { form(steps, ni, nj, nk, arrays.data()); });
  return runs;
}

#else

std::vector<std::function<void()>> gridtools_runs(std::string_view, int, int, int, int,
                                                  const std::vector<double*>&) {
  return {};
}

#endif
