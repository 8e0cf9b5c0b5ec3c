#include "passes/pipeline/apply.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "ir/walk.h"
#include "passes/pipeline/matches.h"

namespace stencilcc::passes {
namespace {

// What a match is known by while its neighbours are rewritten: the variable that it is about, and
// its first statement's counter, or else that statement's location.
using MatchKey = std::tuple<std::optional<ir::SymbolId>, std::optional<ir::SymbolId>, ir::Location>;

MatchKey key_of(const Place& place, std::span<const ir::Stmt> stmts) {
  if (place.path.empty()) return {};
  if (const auto* loop = stmts[0].as<ir::Loop>()) return {place.variable, loop->counter, {}};
  return {place.variable, std::nullopt, stmts[0].location};
}

class Applier {
 public:
  explicit Applier(const Bounds& bounds) : bounds_(bounds) {}

  [[nodiscard]] Units run(const Transform& step, const Units& units) const {
    const Units own = those_of(units, [&](Unit& unit) {
      const bool is_meant = step.where.kernel.empty() || step.where.kernel == unit.region.kernel;
      return is_meant &&
             (has_room(unit, step) || (step.times == Times::Once && !bounds_.is_repeating));
    });
    if (own.empty()) return {};
    if (step.times == Times::Once) return apply_once(step, own);
    if (matches_of(step, own).empty()) complain(step, choose(step, {}), *own[0]);
    return those_of(own, [&](Unit& unit) { return apply_everywhere(step, unit); });
  }

 private:
  // Tiling and unrolling never run out of matches.
  bool has_room(Unit& unit, const Transform& step) const {
    const std::int64_t size = ir::statement_count(unit.region.body);
    if (unit.most_statements == 0) unit.most_statements = 500 + 8 * size;
    if (size > unit.most_statements && (bounds_.is_repeating || step.times != Times::Once))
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
      return bounds_.lines &&
             (match.lines.line < bounds_.lines->line ||
              match.lines.last_line > bounds_.lines->last_line) &&
             !match.places[0].second.path.empty();
    });
    return matches;
  }

  // In a repeat, every step ends by finding nothing.
  void complain(const Transform& step, const Choice& choice, Unit& unit) const {
    const ir::Location where =
        choice.match ? ir::Location{choice.match->lines.line, 1} : unit.region.location;
    if (step.where.names_a_place() && !bounds_.is_repeating)
      context_for(step, unit).warn(where, fmt::format("{} ({})", choice.complaint, step.origin));
    else if (choice.match || !bounds_.is_repeating)
      context_for(step, unit).refused(where, choice.complaint);
  }

  Units commit(const Transform& step, Choice choice, Unit& first) const {
    if (!choice.complaint.empty())
      complain(step, choice, choice.match ? *choice.match->places[0].first : first);
    Units changed;
    for (auto& [region, remarks] : choice.results) {
      Unit& unit = *choice.match->places[changed.size()].first;
      changed.push_back(&unit);
      unit.region = std::move(region);
      context_for(step, unit)
          .applied({choice.match->lines.line, 1}, applied_text(*step.what, *choice.match));
      std::ranges::move(remarks, std::back_inserter(unit.remarks));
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

  Bounds bounds_;
};

}  // namespace

std::optional<std::string> unsuitability(const Transformation& what, ir::Platform platform) {
  if (what.suits.contains(platform)) return std::nullopt;
  return fmt::format("this target cannot print the schedule that {} gives, which is only for {}",
                     what.name, platform_names(what.suits));
}

Units apply_step(const Transform& step, const Units& units, const Bounds& bounds) {
  if (const auto cause = unsuitability(*step.what, units[0]->region.platform))
    throw ir::InputError({}, fmt::format("{} ({})", *cause, step.origin));
  return Applier(bounds).run(step, units);
}

}  // namespace stencilcc::passes
