// Turns the user's wishes for loops into their schedules, once the loops have their last form.
#pragma once

#include "ir/analysis/dependence.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// A wish that a rewrite has made illegal gets a warning. Throws ir::InputError for one that the
// target cannot print.
void apply_schedule_requests(ir::Region& region, Context& context);

// The rules, which are also asked when a wish is made.
ir::Verdict may_have_threads(ir::Dependences& dependences, const ir::Loop& loop,
                             const ir::Scope& scope);
// `outer` are the counters of the loops that it would share its threads with.
ir::Verdict may_collapse(ir::Dependences& dependences, const std::vector<ir::SymbolId>& outer,
                         const ir::Loop& loop, const ir::Scope& scope);
ir::Verdict may_have_vectors(ir::Region& region, ir::Dependences& dependences, const ir::Loop& loop,
                             const ir::Scope& scope);
// Makes the launch that the loop block[n] wishes for, if that is legal.
ir::Verdict launch_as_wished(ir::Region& region, Context& context, ir::Dependences& dependences,
                             ir::Block& block, std::size_t n, const ir::Scope& scope);

}  // namespace stencilcc::passes
