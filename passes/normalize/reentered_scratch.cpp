// A region inside one of the user's loops may read, on its next turn, what it leaves in a `scratch`
// field now. The field stays a temporary only if each read finds a value of the same turn.
#include "ir/analysis/lifetimes.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;

void keep_what_is_read_again(Region& region) {
  for (const SymbolId id : region.ids()) {
    if (!std::exchange(region[id].is_reentered, false) || region[id].view_of) continue;
    Dependences dependences(region);
    if (lifetimes(dependences, region.body, id).complete) continue;
    for (const SymbolId each : region.ids())
      if (region.owner(each) == id) region[each].live_out = true;
  }
}

}  // namespace stencilcc::passes
