// Finds the loops that the user had made parallel, and that come out sequential.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/site.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::cli {

// A warning for each, with the cause from the `remarks` that lowering the instance gave.
std::map<ir::Location, std::string> lost_threads(const ir::Instance& instance,
                                                 const std::vector<passes::Remark>& remarks);

}  // namespace stencilcc::cli
