// How much a region's statements move and compute, as formulas. docs/tuning.md says what counts.
#pragma once

#include <optional>

#include "ir/region.h"

namespace stencilcc::ir {

// Each is a double in the region's stable values, or nothing if there is no such formula.
struct Work {
  std::optional<ir::Expr> bytes;
  std::optional<ir::Expr> flops;
};

// The bytes are those of the fields that are not temporary.
Work count_work(const ir::Region& region);
// Of one evaluation.
std::int64_t count_flops(const ir::Expr& expr);

}  // namespace stencilcc::ir
