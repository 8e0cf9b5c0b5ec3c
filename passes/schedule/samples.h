// The definitions in a loop's body that are one formula at several offsets.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/analysis/dependence.h"

namespace stencilcc::passes {

// A definition in the loop's body, as some formula at an offset from the current point.
struct Sample {
  ir::SymbolId name{};
  std::int64_t row = 0;
  std::int64_t column = 0;
};

// `inner` is all of the body of the loop with the counter `rows`. A formula comes after those that
// it uses.
std::vector<std::vector<Sample>> samples_by_formula(const ir::Region& region, ir::SymbolId rows,
                                                    const ir::Loop& inner);

// The one whose name shows no offset, or else the least.
Sample plainest(const ir::Region& region, const std::vector<Sample>& samples);

// Those of the body's definitions that `stores` need, followed by them.
ir::Block with_definitions(const ir::Region& region, const ir::Block& body,
                           const ir::Block& stores);

// Whether the body stores to nothing that these definitions of it read.
ir::Verdict inputs_are_unchanged(ir::Dependences& dependences, const ir::Block& body,
                                 const std::vector<ir::SymbolId>& definitions);

}  // namespace stencilcc::passes
