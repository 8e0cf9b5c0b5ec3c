// Finds where a translation does less than the user will expect. None of this is an error, even
// under -Werror.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/site.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::cli {

using Warnings = std::map<ir::Location, std::string>;

struct Shortfalls {
  Warnings warnings;
  bool is_better_as_written = false;
};

// The nests that end on one thread, with the causes from the `remarks` that lowering gave.
Shortfalls missing_threads(const ir::Instance& instance,
                           const std::vector<passes::Remark>& remarks);

// Why the nest's outermost sequential loop is so. It is empty if no remark says.
std::string sequential_cause(const std::vector<passes::Remark>& remarks, const ir::Location& nest);
// The arrays for which `scratch` holds in none of a kernel's sites.
Warnings idle_clauses(const std::vector<ir::Site>& sites);

}  // namespace stencilcc::cli
