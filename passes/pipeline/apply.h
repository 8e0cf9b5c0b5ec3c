// Applies a transformation as one step of a pipeline: once, or everywhere.
#pragma once

#include <optional>
#include <string>

#include "passes/pipeline/unit.h"

namespace stencilcc::passes {

// What the steps around it mean for a step.
struct Bounds {
  std::optional<ir::Location> lines;  // Matches that reach beyond these are left out.
  bool is_repeating = false;
};

// Returns the units that changed. Throws ir::InputError if it is not for their target.
Units apply_step(const Transform& step, const Units& units, const Bounds& bounds);

// Why the transformation cannot be used for the platform, if it cannot.
std::optional<std::string> unsuitability(const Transformation& what, ir::Platform platform);

}  // namespace stencilcc::passes
