// Names the intervals of a computation's vertical axis.
#pragma once

#include <string>
#include <vector>

#include "emitters/common/names.h"
#include "ir/gridtools/stages.h"

namespace stencilcc::emitters::gridtools {

struct IntervalTypes {
  std::string definitions;  // Of `axis_t` and the intervals. Empty if no stage has any.
  // For each stage, those of its `apply`s. None if it has one for the whole column.
  std::vector<std::vector<std::string>> of_stage;
};

IntervalTypes name_intervals(const ir::Computation& computation,
                             const std::vector<ir::StageView>& stages, Names& names);

}  // namespace stencilcc::emitters::gridtools
