#include "passes/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <tuple>

#include "ir/verify.h"
#include "ir/walk.h"
#include "passes/lower.h"
#include "passes/wishes.h"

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

// What a match is known by while its neighbours are rewritten: the variable that it is about, and
// its first statement's counter, or else that statement's location.
using MatchKey = std::tuple<std::optional<ir::SymbolId>, std::optional<ir::SymbolId>, ir::Location>;

MatchKey key_of(const Place& place, std::span<const ir::Stmt> stmts) {
  if (place.path.empty()) return {};
  if (const auto* loop = stmts[0].as<ir::Loop>()) return {place.variable, loop->counter, {}};
  return {place.variable, std::nullopt, stmts[0].location};
}

class Runner {
 public:
  explicit Runner(Observer observer = {}, std::optional<ir::Location> lines = {})
      : observer_(std::move(observer)), lines_(lines) {}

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
    bool changed = !run_on_each("ChosenSchedules", {}, grant_wishes, units).empty();
    // Kernels with the same list go together, so that an observer sees each pass once.
    for (Units left = units; !left.empty();) {
      const std::vector<RunPass> list = left[0]->schedules;
      const Units alike = those_of(left, [&](Unit& unit) { return unit.schedules == list; });
      std::erase_if(left, [&](Unit* unit) { return unit->schedules == list; });
      for (const auto& [pass, options] : list)
        changed |= !run_on_each(pass->name, options, pass->run, alike).empty();
    }
    return changed;
  }

 private:
  using Action = std::function<void(ir::Region&, Context&)>;

  static Units those_of(const Units& units, const std::function<bool(Unit&)>& test) {
    Units found;
    for (Unit* unit : units)
      if (test(*unit)) found.push_back(unit);
    return found;
  }

  Units observed(const std::string& name, Units changed) const {
    if (observer_) observer_(name);
    return changed;
  }

  Units run_on_each(const std::string& name, const std::map<std::string, std::int64_t>& options,
                    const Action& action, const Units& units, std::optional<ir::Stage> stage = {}) {
    return observed(name, those_of(units, [&](Unit& unit) {
                      Context context(name, stage.value_or(unit.region.stage), options,
                                      unit.remarks);
                      run_verified(name, unit.region, [&] { action(unit.region, context); });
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
          {},
          fmt::format("the pipeline's pass {} is only for {}; choose a pipeline for this target",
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
    const bool was_repeating = std::exchange(is_repeating_, true);
    const Units changed = run(repeat.steps, units);
    Units restless = changed;
    for (int round = 1; round < Repeat::most_rounds && !restless.empty(); ++round)
      restless = run(repeat.steps, restless);
    is_repeating_ = was_repeating;
    for (Unit* unit : restless)
      Context("repeat", unit->region.stage, {}, unit->remarks)
          .refused(unit->region.location,
                   fmt::format("stopped after {} rounds, though the passes still made changes",
                               Repeat::most_rounds));
    return changed;
  }

  Units run(const Transform& step, const Units& units) {
    if (const auto cause = unsuitability(*step.what, units[0]->region.platform))
      throw ir::InputError({}, fmt::format("{} ({})", *cause, step.origin));
    if (step.times == Times::Repeatedly) {
      Transform round = step;
      round.times = Times::Everywhere;
      return run(Repeat{{{round}}}, units);
    }
    const Units own = those_of(units, [&](Unit& unit) {
      const bool is_meant = step.where.kernel.empty() || step.where.kernel == unit.region.kernel;
      return is_meant && (has_room(unit, step) || (step.times == Times::Once && !is_repeating_));
    });
    if (own.empty()) return {};
    if (step.times == Times::Once) return observed(step.what->name, apply_once(step, own));
    if (step.where.names_a_place() && matches_of(step, own).empty())
      complain(step, choose(step, {}), *own[0]);
    return observed(step.what->name,
                    those_of(own, [&](Unit& unit) { return apply_everywhere(step, unit); }));
  }

  // Tiling and unrolling never run out of matches.
  bool has_room(Unit& unit, const Transform& step) const {
    const std::int64_t size = ir::statement_count(unit.region.body);
    if (unit.most_statements == 0) unit.most_statements = 500 + 8 * size;
    if (size > unit.most_statements && (is_repeating_ || step.times != Times::Once))
      context_for(step, unit)
          .warn(
              unit.region.location,
              fmt::format("{} is stopped, as '{}' has grown past {} statements ({})",
                          step.what->name, unit.region.kernel, unit.most_statements, step.origin));
    return size <= unit.most_statements;
  }

  static Context context_for(const Transform& step, Unit& unit) {
    return {step.what->name, unit.region.stage, {}, unit.remarks};
  }

  std::vector<Match> matches_of(const Transform& step, const Units& units) const {
    std::vector<Match> matches = find_matches(*step.what, units, step.where);
    std::erase_if(matches, [&](const Match& match) {
      return lines_ &&
             (match.lines.line < lines_->line || match.lines.last_line > lines_->last_line) &&
             !match.places[0].second.path.empty();
    });
    return matches;
  }

  // In a repeat, every step ends by finding nothing.
  void complain(const Transform& step, const Choice& choice, Unit& unit) const {
    const ir::Location where =
        choice.match ? ir::Location{choice.match->lines.line, 1} : unit.region.location;
    if (step.where.names_a_place() && !is_repeating_)
      context_for(step, unit).warn(where, fmt::format("{} ({})", choice.complaint, step.origin));
    else if (choice.match)
      context_for(step, unit).refused(where, choice.complaint);
  }

  Units commit(const Transform& step, Choice choice, Unit& first) const {
    if (!choice.complaint.empty())
      complain(step, choice, choice.match ? *choice.match->places[0].first : first);
    Units changed;
    for (ir::Region& result : choice.results) {
      Unit& unit = *changed.emplace_back(choice.match->places[changed.size()].first);
      run_verified(step.what->name, unit.region, [&] { unit.region = std::move(result); });
      context_for(step, unit)
          .applied({choice.match->lines.line, 1},
                   fmt::format("{} is applied to {}", step.what->name, choice.match->subject));
    }
    return changed;
  }

  Units apply_once(const Transform& step, const Units& units) const {
    return commit(step, choose(step, matches_of(step, units)), *units[0]);
  }

  // At each match that there is now, but not at those inside one that is taken.
  bool apply_everywhere(const Transform& step, Unit& unit) const {
    const auto statements = [&](const Match& match) {
      return locate(unit.region, match.places[0].second).statements();
    };
    const auto key = [&](const Match& match) {
      return key_of(match.places[0].second, statements(match));
    };
    std::vector<Match> matches = matches_of(step, {&unit});
    std::set<MatchKey> pending;
    for (const Match& match : matches) pending.insert(key(match));
    bool changed = false;
    for (std::size_t n = 0; n < matches.size();) {
      const Match match = matches[n++];
      if (pending.erase(key(match)) == 0 || !has_room(unit, step)) continue;
      const std::set<ir::SymbolId> inside = ir::declared(statements(match));
      Transform here = step;
      here.where = {};
      if (commit(here, choose(here, {match}), unit).empty()) continue;
      for (const ir::SymbolId id : inside) pending.erase({match.places[0].second.variable, id, {}});
      matches = matches_of(step, {&unit});
      n = 0;
      changed = true;
    }
    return changed;
  }

  Observer observer_;
  std::optional<ir::Location> lines_;
  bool is_repeating_ = false;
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

std::optional<std::string> unsuitability(const Transformation& what, ir::Platform platform) {
  if (what.suits.contains(platform)) return std::nullopt;
  return fmt::format("this target cannot print the schedule that {} gives, which is only for {}",
                     what.name, platform_names(what.suits));
}

void run_pipeline(const Pipeline& pipeline, ir::Stage last, const Units& units,
                  const Observer& observer) {
  for (Unit* unit : units) run_verified("the frontend", unit->region, [] {});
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

bool run_steps_within(const Steps& steps, ir::Region& region, const ir::Location& lines) {
  std::vector<Remark> unread;
  return as_unit(region, unread,
                 [&](const Units& units) { return !Runner({}, lines).run(steps, units).empty(); });
}

}  // namespace stencilcc::passes
