// Prints what stands in the place of a site: the choice between its tuned code and the original.
#pragma once

#include <string>
#include <vector>

#include "emitters/common/names.h"

namespace stencilcc::emitters {

// With all that the site refers to reserved.
Names names_at(const ir::Site& site, const ir::Dialect& dialect);

struct SiteParts {
  std::string entry;               // The name of its `stencil_entry`.
  std::string before;              // The first statements.
  std::vector<std::string> tuned;  // For each instance. It ends with an `if` that has no `else`.
  std::string before_original;
  bool runs_both = false;
};

std::string print_site(const ir::Site& site, const ir::Dialect& dialect, const SiteParts& parts);

}  // namespace stencilcc::emitters
