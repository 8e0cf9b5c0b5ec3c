// Which rows of a table the entry checks may look at.
#pragma once

#include <vector>

#include "ir/analysis/access.h"

namespace stencilcc::ir {

// As boxes_of(), for a table. `written` are its accesses as they stand in the source, and `ranged`
// the same with subscripts that depend on data replaced by their ranges. The table's own axes get
// ranges only if the source is sure to read that far, since the checks will.
std::vector<Box> table_boxes(Model& model, const Symbol& field, const std::vector<Access>& written,
                             const std::vector<Access>& ranged);

// Whether the memory within one of the field's boxes can be worked out without its `size`.
bool is_known(const Symbol& field, const Box& box);

}  // namespace stencilcc::ir
