// A region on its way through a pipeline.
#pragma once

#include <functional>
#include <vector>

#include "passes/pipeline/pipeline.h"

namespace stencilcc::passes {

struct Unit {
  ir::Region region;
  std::vector<Remark> remarks;
  std::vector<RunPass> schedules;    // The passes that are put off until the end.
  std::int64_t most_statements = 0;  // Past this, nothing more is applied wholesale.
};
using Units = std::vector<Unit*>;

inline Units each_of(std::vector<Unit>& units) {
  Units all;
  for (Unit& unit : units) all.push_back(&unit);
  return all;
}

inline Units those_of(Units units, const std::function<bool(Unit&)>& test) {
  std::erase_if(units, [&](Unit* unit) { return !test(*unit); });
  return units;
}

}  // namespace stencilcc::passes
