// The running of a pipeline. Each region is verified after every step.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "passes/pipeline/unit.h"

namespace stencilcc::passes {

// Is told the name of each step that has run.
using Observer = std::function<void(const std::string&)>;

// All pass on an ir::InputError. Any other failure is a std::logic_error that names the step.

// Takes a file's regions, which are at one stage, to the end of the stage `last`. OIR ends lowered
// for its target. They go in step, as a choice picks its match from all of them.
void run_pipeline(const Pipeline& pipeline, ir::Stage last, const Units& units,
                  const Observer& observer = {});
void run_pipeline(const Pipeline& pipeline, ir::Stage last, ir::Region& region,
                  std::vector<Remark>& remarks);
// Stops after the pipeline's choices, where more can be made.
void run_through_choices(const Pipeline& pipeline, const Units& units);

// These return whether a region changed. The second also gives the loops their schedules.
bool run_steps(const Steps& steps, const Units& units);
bool run_steps(const Steps& steps, ir::Region& region, std::vector<Remark>& remarks);
inline constexpr ir::Location all_lines = {0, 0, std::numeric_limits<int>::max()};
// Leaves out the matches that reach beyond these lines.
bool run_steps_within(const Steps& steps, ir::Region& region, const ir::Location& lines,
                      std::vector<Remark>& remarks);

}  // namespace stencilcc::passes
