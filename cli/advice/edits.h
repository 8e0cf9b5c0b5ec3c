// Finds the edit that would help a region most, by translating it with each one made.
#pragma once

#include "cli/assessment.h"

namespace stencilcc::cli {

struct Advice {
  std::string obstacle;
  std::string edit;  // Empty if none is known to help.
};

// `tuned` is what `pipeline` has made of the instance, for the OpenMP target.
Advice advice_on(const ir::Instance& instance, const passes::Unit& tuned,
                 const ir::Forecast& forecast, const passes::Pipeline& pipeline);
// The arrays that `scratch` could name: each read finds a value of the same call, and the last nest
// that uses one only reads it.
std::vector<ir::WorkArray> work_arrays_of(const ir::Instance& instance);

}  // namespace stencilcc::cli
