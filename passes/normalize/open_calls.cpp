// Decides which of the calls that the frontend has kept must be inlined after all.

#include <algorithm>

#include "ir/kept_call.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

void open_if(Region& region, const std::function<bool(const Stmt&)>& must_open) {
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      if (!kept_call(block[n]) || is_library_node(block[n]) || !must_open(block[n])) continue;
      Block body = std::move(block[n].as<If>()->then_body);
      if (!body.empty() && !block[n].comment.empty()) body[0].comment = block[n].comment;
      replace(block, n, std::move(body));
    }
  });
}

}  // namespace

// Passes may change where a temporary or a scalar lives, and the callee would not know.
void open_calls_on_temporaries(Region& region) {
  open_if(region, [&](const Stmt& stmt) {
    return std::ranges::any_of(accesses(region, {&stmt, 1}, nullptr), [&](const Access& access) {
      const Symbol& symbol = region[access.symbol];
      return symbol.is_field() ? symbol.is_temporary() || !symbol.path.empty() : access.write;
    });
  });
}

void open_all_calls(Region& region) {
  open_if(region, [](const Stmt&) { return true; });
}

// The callee has neither our threads nor our calls to a catalog's kernels.
void open_calls_with_threads(Region& region) {
  open_if(region,
          [](const Stmt& stmt) { return has_threads({&stmt, 1}) || has_library_node({&stmt, 1}); });
}

}  // namespace stencilcc::passes
