#include "passes/run.h"

#include <fmt/format.h>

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

bool run(const RunPass& step, ir::Region& region, std::vector<Remark>& remarks) {
  Context context(step.pass->name, region.stage, step.options, remarks);
  run_verified(step.pass->name, region, [&] { step.pass->run(region, context); });
  return context.changed();
}

bool run(const Repeat& repeat, ir::Region& region, std::vector<Remark>& remarks) {
  for (int round = 0; round < Repeat::most_rounds; ++round)
    if (!run_steps(repeat.steps, region, remarks)) return round > 0;
  Context("repeat", region.stage, {}, remarks)
      .refused(region.location,
               fmt::format("stopped after {} rounds, though the passes still made changes",
                           Repeat::most_rounds));
  return true;
}

}  // namespace

bool run_steps(const Steps& steps, ir::Region& region, std::vector<Remark>& remarks) {
  bool changed = false;
  for (const Step& step : steps)
    changed |=
        std::visit([&](const auto& action) { return run(action, region, remarks); }, step.action);
  return changed;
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
  run_steps(pipeline.oir, region, remarks);
  if (const auto own = pipeline.kernels.find(region.kernel); own != pipeline.kernels.end())
    run_steps(own->second, region, remarks);
  lower("LowerForTarget", ir::Stage::Oir, lower_for_target);
}

}  // namespace stencilcc::passes
