// The steps that lead from one pipeline to its neighbours.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/pipeline/pipeline.h"

namespace stencilcc::cli::tuning {

// Wherever the pass is listed, one of its options gets a value, or else the pass is left out.
struct Change {
  const passes::Pass* pass = nullptr;
  std::string option;  // Empty to leave the pass out.
  std::int64_t value = 0;

  [[nodiscard]] passes::Pipeline applied_to(passes::Pipeline pipeline) const;
  // `MapTiling: {width: 64}`, `without MapTiling`
  [[nodiscard]] std::string text() const;
};

// All for the pipeline's passes, the most promising first, should the budget end early.
std::vector<Change> changes_of(const passes::Pipeline& pipeline);

}  // namespace stencilcc::cli::tuning
