#include "passes/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "ir/verify.h"
#include "passes/lower.h"

namespace stencilcc::passes {
namespace {

void run_verified(const std::string& name, ir::Region& region, const std::function<void()>& step) {
  try {
    step();
    ir::verify(region);
  } catch (const ir::InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw std::logic_error(
        fmt::format("{} failed on kernel '{}': {}", name, region.kernel, error.what()));
  }
}

std::string platform_names(const Suits& platforms) {
  constexpr std::array names = {"a CPU", "a GPU", "GridTools"};
  std::string text;
  for (const ir::Platform platform : platforms)
    text += fmt::format("{}{}", text.empty() ? "" : " or ",
                        names.at(static_cast<std::size_t>(platform)));
  return text;
}

class Runner {
 public:
  Runner(ir::Region& region, std::vector<Remark>& remarks) : region_(&region), remarks_(&remarks) {}

  bool run(const Steps& steps) {
    bool changed = false;
    for (const Step& step : steps)
      changed |= std::visit([&](const auto& action) { return this->run(action); }, step.action);
    return changed;
  }

  bool run_schedules() {
    bool changed = false;
    for (const RunPass* step : schedules_) changed |= run_now(*step);
    return changed;
  }

 private:
  bool run_now(const RunPass& step) {
    Context context(step.pass->name, region_->stage, step.options, *remarks_);
    run_verified(step.pass->name, *region_, [&] { step.pass->run(*region_, context); });
    return context.changed();
  }

  bool run(const RunPass& step) {
    if (!step.pass->suits.contains(region_->platform))
      throw ir::InputError(
          {},
          fmt::format("the pipeline's pass {} is only for {}; choose a pipeline for this target",
                      step.pass->name, platform_names(step.pass->suits)));
    if (!step.pass->schedules) return run_now(step);
    const auto earlier = std::ranges::find(schedules_, step.pass, &RunPass::pass);
    if (earlier == schedules_.end())
      schedules_.push_back(&step);
    else
      *earlier = &step;
    return false;
  }

  bool run(const Repeat& repeat) {
    for (int round = 0; round < Repeat::most_rounds; ++round)
      if (!run(repeat.steps)) return round > 0;
    Context("repeat", region_->stage, {}, *remarks_)
        .refused(region_->location,
                 fmt::format("stopped after {} rounds, though the passes still made changes",
                             Repeat::most_rounds));
    return true;
  }

  ir::Region* region_;
  std::vector<Remark>* remarks_;
  std::vector<const RunPass*> schedules_;
};

}  // namespace

bool run_steps(const Steps& steps, ir::Region& region, std::vector<Remark>& remarks) {
  Runner runner(region, remarks);
  const bool changed = runner.run(steps);
  return runner.run_schedules() || changed;
}

void run_pipeline(const Pipeline& pipeline, ir::Stage last, ir::Region& region,
                  std::vector<Remark>& remarks) {
  const auto lower = [&](const std::string& name, ir::Stage stage, const auto& lowering) {
    Context context(name, stage, {}, remarks);
    run_verified(name, region, [&] {
      lowering(region, context);
      region.stage = stage;
    });
  };
  run_verified("the frontend", region, [] {});
  if (last == ir::Stage::Definition) return;

  lower("LowerToGtir", ir::Stage::Gtir, lower_to_gtir);
  run_steps(pipeline.gtir, region, remarks);
  if (last == ir::Stage::Gtir) return;

  lower("LowerToOir", ir::Stage::Oir, lower_to_oir);
  Runner runner(region, remarks);
  runner.run(pipeline.oir);
  if (const auto own = pipeline.kernels.find(region.kernel); own != pipeline.kernels.end())
    runner.run(own->second);
  runner.run_schedules();
  lower("LowerForTarget", ir::Stage::Oir, lower_for_target);
}

}  // namespace stencilcc::passes
