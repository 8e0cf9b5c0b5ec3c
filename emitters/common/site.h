// Prints the calls that go before a site's own statements.
//
//   if (!diffuse_tuned(nj, ni, u, out)) {
//     the user's loops, untouched
//   }
//
// Loops that end their function get `if (diffuse_tuned(...)) return;` before them instead.
//
// This is the only code in the user's scope, and the only code in the user's spellings.
#pragma once

#include "emitters/common/function.h"
#include "ir/site.h"

namespace stencilcc::emitters {

struct NamedFunction {
  std::string name;
  const KernelFunction* function = nullptr;
};

// Of one instance.
struct SiteCalls {
  const ir::Region* source = nullptr;    // Its Definition IR.
  const ir::Region* tuned = nullptr;     // Its lowered region, before it was outlined.
  std::vector<NamedFunction> functions;  // In the order in which they are called.
};

struct SiteSetting {
  const ir::Dialect* dialect = nullptr;  // The source's.
  HostUses host_uses;
  std::string host_function;  // The name under which the site calls `stencil_host_uses`.
};

ir::SiteCode print_site(const ir::Site& site, const std::vector<SiteCalls>& calls,
                        const SiteSetting& setting);

}  // namespace stencilcc::emitters
