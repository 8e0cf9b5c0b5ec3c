// Adds a schedule or a storage, and gives them to loops and arrays.
#pragma once

#include "ir/custom_schedules.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {

// Each also adds the transformation of that name, by which it is chosen. They return true, as
// add_pass() does.
bool add_schedule(ir::ScheduleKind kind);
bool add_storage(ir::StorageKind kind);

ir::Verdict may_have_schedule(ir::Dependences& dependences, const ir::ScheduleKind& kind,
                              const ir::Loop& loop, const ir::Scope& scope);
// Gives what is inside a loop with such a schedule the defaults that this names.
void hand_down_defaults(ir::Region& region);
// Has each row that is copied to or from such a storage copied by its function.
void call_storage_copies(ir::Region& region, Context& context);

}  // namespace stencilcc::passes
