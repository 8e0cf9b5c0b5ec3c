#include "passes/pipeline/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "passes/mpi/distribute.h"
#include "passes/pipeline/apply.h"
#include "passes/pipeline/lower.h"
#include "passes/pipeline/schedule_requests.h"

namespace stencilcc::passes {
namespace {

class Runner {
 public:
  explicit Runner(Observer observer = {}, std::optional<ir::Location> lines = {})
      : observer_(std::move(observer)), bounds_{lines} {}

  // Returns those that changed.
  Units run(std::span<const Step> steps, const Units& units) {
    std::set<Unit*> changed;
    for (const Step& step : steps)
      for (Unit* unit :
           std::visit([&](const auto& action) { return this->run(action, units); }, step.action))
        changed.insert(unit);
    return those_of(units, [&](Unit& unit) { return changed.contains(&unit); });
  }

  // Runs the pipeline up to the end of `last`, or of its choices. Returns the steps that are left.
  std::span<const Step> start(const Pipeline& pipeline, ir::Stage last, const Units& units) {
    if (last >= ir::Stage::Gtir && units[0]->region.stage == ir::Stage::Definition) {
      run_lowering("LowerToGtir", ir::Stage::Gtir, lower_to_gtir, units);
      run(pipeline.gtir, units);
    }
    if (last < ir::Stage::Oir) return {};
    run_lowering("LowerToOir", ir::Stage::Oir, lower_to_oir, units);
    if (units[0]->region.distribution) run(distribution_before(pipeline.oir), units);
    const auto mark = std::ranges::find_if(
        pipeline.oir, [](const Step& step) { return std::holds_alternative<Mark>(step.action); });
    run({pipeline.oir.begin(), mark}, units);
    if (mark == pipeline.oir.end()) run_own_steps(pipeline, units);
    run(pipeline.choices, units);
    return {mark, pipeline.oir.end()};
  }

  void finish(const Pipeline& pipeline, std::span<const Step> rest, const Units& units) {
    run(rest, units);
    if (!rest.empty()) run_own_steps(pipeline, units);
    run_schedules(units);
    run_lowering("LowerForTarget", ir::Stage::Oir, lower_for_target, units);
  }

  bool run_schedules(const Units& units) {
    bool changed = !run_on_each("ChosenSchedules", {}, apply_schedule_requests, units).empty();
    // Kernels with the same list go together, so that an observer sees each pass once.
    for (Units left = units; !left.empty();) {
      std::vector<RunPass> list = left[0]->schedules;
      const Units alike = those_of(left, [&](Unit& unit) { return unit.schedules == list; });
      std::erase_if(left, [&](Unit* unit) { return unit->schedules == list; });
      std::ranges::stable_partition(list, [](const RunPass& step) { return !step.pass->is_last; });
      for (const auto& [pass, options] : list)
        changed |= !run_on_each(pass->name, options, pass->run, alike).empty();
    }
    return changed;
  }

 private:
  using Action = std::function<void(ir::Region&, Context&)>;

  Units observed(const std::string& name, Units changed) const {
    if (observer_) observer_(name);
    return changed;
  }

  Units run_on_each(const std::string& name, const std::map<std::string, std::int64_t>& options,
                    const Action& action, const Units& units, std::optional<ir::Stage> stage = {}) {
    return observed(name, those_of(units, [&](Unit& unit) {
                      Context context(name, stage.value_or(unit.region.stage), options,
                                      unit.remarks);
                      run_verified(name, unit.region, [&] {
                        action(unit.region, context);
                        return true;
                      });
                      return context.changed();
                    }));
  }

  void run_lowering(const std::string& name, ir::Stage stage, const Action& lowering,
                    const Units& units) {
    const Action action = [&](ir::Region& region, Context& context) {
      lowering(region, context);
      region.stage = stage;
    };
    run_on_each(name, {}, action, units, stage);
  }

  void run_own_steps(const Pipeline& pipeline, const Units& units) {
    for (const auto& [kernel, steps] : pipeline.kernels)
      if (const Units own =
              those_of(units, [&](Unit& unit) { return unit.region.kernel == kernel; });
          !own.empty())
        run(steps, own);
  }

  static Units run(const Mark& /*mark*/, const Units& /*units*/) { return {}; }

  Units run(const RunPass& step, const Units& units) {
    if (!step.pass->suits.contains(units[0]->region.platform))
      throw ir::InputError(
          {}, fmt::format("the pass {} is only for {}; choose a pipeline for this target",
                          step.pass->name, platform_names(step.pass->suits)));
    if (!step.pass->schedules)
      return run_on_each(step.pass->name, step.options, step.pass->run, units);
    for (Unit* unit : units) {
      const auto earlier = std::ranges::find(unit->schedules, step.pass, &RunPass::pass);
      if (earlier == unit->schedules.end())
        unit->schedules.push_back(step);
      else
        *earlier = step;
    }
    return {};
  }

  Units run(const Repeat& repeat, const Units& units) {
    const bool was_repeating = std::exchange(bounds_.is_repeating, true);
    const Units changed = run(repeat.steps, units);
    Units restless = changed;
    for (int round = 1; round < Repeat::most_rounds && !restless.empty(); ++round)
      restless = run(repeat.steps, restless);
    bounds_.is_repeating = was_repeating;
    for (Unit* unit : restless)
      Context("repeat", unit->region.stage, {}, unit->remarks)
          .refused(unit->region.location,
                   fmt::format("stopped after {} rounds, though the passes still made changes",
                               Repeat::most_rounds));
    return changed;
  }

  Units run(const Transform& step, const Units& units) {
    if (step.times != Times::Repeatedly)
      return observed(step.what->name, apply_step(step, units, bounds_));
    Transform round = step;
    round.times = Times::Everywhere;
    return run(Repeat{{{round}}}, units);
  }

  Observer observer_;
  Bounds bounds_;
};

// Lends a lone region to a unit.
bool as_unit(ir::Region& region, std::vector<Remark>& remarks,
             const std::function<bool(const Units&)>& action) {
  Unit unit{region, remarks};
  const bool changed = action({&unit});
  region = std::move(unit.region);
  remarks = std::move(unit.remarks);
  return changed;
}

}  // namespace

void run_pipeline(const Pipeline& pipeline, ir::Stage last, const Units& units,
                  const Observer& observer) {
  for (Unit* unit : units) run_verified("the frontend", unit->region, [] { return true; });
  if (units.empty() || units[0]->region.stage == ir::Stage::Oir) return;
  Runner runner(observer);
  const std::span<const Step> rest = runner.start(pipeline, last, units);
  if (last == ir::Stage::Oir) runner.finish(pipeline, rest, units);
}

void run_pipeline(const Pipeline& pipeline, ir::Stage last, ir::Region& region,
                  std::vector<Remark>& remarks) {
  as_unit(region, remarks, [&](const Units& units) {
    run_pipeline(pipeline, last, units);
    return true;
  });
}

void run_through_choices(const Pipeline& pipeline, const Units& units) {
  Runner().start(pipeline, ir::Stage::Oir, units);
}

bool run_steps(const Steps& steps, const Units& units) {
  return !Runner().run(steps, units).empty();
}

bool run_steps(const Steps& steps, ir::Region& region, std::vector<Remark>& remarks) {
  return as_unit(region, remarks, [&](const Units& units) {
    const bool changed = run_steps(steps, units);
    return Runner().run_schedules(units) || changed;
  });
}

bool run_steps_within(const Steps& steps, ir::Region& region, const ir::Location& lines,
                      std::vector<Remark>& remarks) {
  return as_unit(region, remarks,
                 [&](const Units& units) { return !Runner({}, lines).run(steps, units).empty(); });
}

}  // namespace stencilcc::passes
