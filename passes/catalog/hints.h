// Whether each `use` clause has been followed. One may cover several regions and instances of a
// template, so that is known only from all their remarks.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "passes/pipeline/unit.h"

namespace stencilcc::passes::catalog {

std::set<ir::Hint> hints_in(const ir::Region& region);

void note_followed(Context& context, const ir::Hint& hint, const std::string& how);
void note_unfit(Context& context, const ir::Hint& hint, const std::string& why);

// The pipeline with the pass that follows them, if it lacks that and there are any.
Pipeline following_hints(Pipeline pipeline, const std::vector<Unit>& units);
bool chooses_kernels(const Pipeline& pipeline);

// Throws ir::InputError for one that no operation has taken.
void check_followed(const std::set<ir::Hint>& hints, const std::vector<Unit>& units);

}  // namespace stencilcc::passes::catalog
