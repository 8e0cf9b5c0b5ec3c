#include "cli/tuning/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace stencilcc::cli::tuning {
namespace {

using passes::Pass;
using passes::Repeat;
using passes::RunPass;
using passes::Step;
using passes::Steps;

void apply_in(const Change& change, Steps& steps) {
  for (Step& step : steps) {
    if (auto* repeat = std::get_if<Repeat>(&step.action))
      apply_in(change, repeat->steps);
    else if (auto* run = std::get_if<RunPass>(&step.action);
             run && run->pass == change.pass && !change.option.empty())
      run->options.at(change.option) = change.value;
  }
  std::erase_if(steps, [&](const Step& step) {
    if (const auto* repeat = std::get_if<Repeat>(&step.action)) return repeat->steps.empty();
    const auto* run = std::get_if<RunPass>(&step.action);
    return run && change.option.empty() && run->pass == change.pass;
  });
}

void collect(const Steps& steps, std::vector<const Pass*>& found) {
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.action))
      collect(repeat->steps, found);
    else if (const auto* run = std::get_if<RunPass>(&step.action);
             run && std::ranges::count(found, run->pass) == 0)
      found.push_back(run->pass);
  }
}

}  // namespace

passes::Pipeline Change::applied_to(passes::Pipeline pipeline) const {
  apply_in(*this, pipeline.gtir);
  apply_in(*this, pipeline.oir);
  apply_in(*this, pipeline.choices);
  for (auto& [kernel, steps] : pipeline.kernels) apply_in(*this, steps);
  return pipeline;
}

std::string Change::text() const {
  if (option.empty()) return "without " + pass->name;
  return fmt::format("{}: {{{}: {}}}", pass->name, option, value);
}

std::vector<Change> changes_of(const passes::Pipeline& pipeline) {
  std::vector<const Pass*> listed;
  collect(pipeline.gtir, listed);
  collect(pipeline.oir, listed);
  collect(pipeline.choices, listed);
  for (const auto& [kernel, steps] : pipeline.kernels) collect(steps, listed);

  std::vector<Change> changes;
  for (const Pass* pass : listed) {
    for (const passes::Option& option : pass->options) {
      for (const std::int64_t value : option.worth_trying)
        changes.push_back({pass, option.name, value});
      // The pipeline that we start from may have left the default.
      if (!option.worth_trying.empty())
        changes.push_back({pass, option.name, option.default_value});
    }
  }
  // Late passes build on early ones, and so are more likely to be dispensable. Threads stay, as
  // their number is chosen at run time, and perhaps on another machine.
  for (const Pass* pass : std::views::reverse(listed))
    if (!pass->decides_at_run_time) changes.push_back({pass, "", 0});
  return changes;
}

}  // namespace stencilcc::cli::tuning
