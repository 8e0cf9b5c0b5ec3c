// GridTools counts points, and the elements of its temporaries, in ints. This has each domain's
// size tested on entry where it is known by then. The run-time header stops at any other that is
// too big.

#include "ir/gridtools/stages.h"
#include "passes/gridtools/computations.h"
#include "passes/gridtools/steps.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;

void check_domains(Region& region) {
  Model model(region);
  for_each_computation(region.body, [&](const Stmt& stmt, const Scope& scope) {
    const Computation& computation = *stmt.as<Computation>();
    std::vector<Expr> sizes;
    for (const auto& [first, last] : computation.domain) {
      const Expr size = (Polynomial(last) - Polynomial(first) + 1).expr(wide_type());
      sizes.push_back(upper_bound(model, scope, size).value_or(integer(1, wide_type())));
    }
    const bool has_temporaries = !temporaries_of(computation).empty();
    add_check(region,
              call(has_temporaries ? Intrinsic::TemporariesFit : Intrinsic::DomainFits, bool_type(),
                   std::move(sizes)),
              "its domain is too large for GridTools");
  });
}

}  // namespace stencilcc::passes
