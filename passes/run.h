// The running of a pipeline. Each region is verified after every step.
#pragma once

#include <functional>
#include <vector>

#include "passes/matches.h"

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
// Leaves out the matches that reach beyond these lines.
bool run_steps_within(const Steps& steps, ir::Region& region, const ir::Location& lines);

// Why the transformation cannot be used for the platform, if it cannot.
std::optional<std::string> unsuitability(const Transformation& what, ir::Platform platform);

}  // namespace stencilcc::passes
