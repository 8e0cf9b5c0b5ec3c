#include "passes/pipeline/groups.h"

#include <algorithm>

#include "passes/pipeline/matches.h"
#include "passes/pipeline/run.h"

namespace stencilcc::passes {
namespace {

void keep_suited(const Steps& steps, Suits& suits) {
  const auto keep = [&](const Suits& own) {
    std::erase_if(suits, [&](ir::Platform each) { return !own.contains(each); });
  };
  for (const Step& step : steps)
    std::visit(ir::Overloaded{[&](const RunPass& run) { keep(run.pass->suits); },
                              [&](const Transform& transform) { keep(transform.what->suits); },
                              [&](const Repeat& repeat) { keep_suited(repeat.steps, suits); },
                              [](const Mark&) {}},
               step.action);
}

// Each place with its lines.
std::vector<std::pair<Place, ir::Location>> places_of(const Transform& first,
                                                      const ir::Region& region) {
  Unit unit{region};
  std::vector<std::pair<Place, ir::Location>> found;
  for (const Match& match : find_matches(*first.what, {&unit}, first.where))
    found.emplace_back(match.places[0].second, match.lines);
  return found;
}

}  // namespace

Transformation group_of(const std::string& name, const Steps& steps) {
  Transformation group{name, "A group of the pipeline's"};
  keep_suited(steps, group.suits);
  const auto* first = std::get_if<Transform>(&steps.at(0).action);
  if (!first) {
    group.find = [](ir::Region&) { return std::vector<Place>(1); };
    group.rewrite = [steps](Edit& edit, const Place&) {
      return run_steps_within(steps, edit.region, all_lines, edit.remarks)
                 ? ir::Verdict()
                 : ir::Verdict::no("it changes nothing");
    };
    return group;
  }
  group.find = [first = *first](ir::Region& region) {
    std::vector<Place> places;
    for (auto& [place, lines] : places_of(first, region)) places.push_back(std::move(place));
    return places;
  };
  group.rewrite = [first = *first, rest = Steps(steps.begin() + 1, steps.end())](
                      Edit& edit, const Place& place) {
    const auto all = places_of(first, edit.region);
    const ir::Location lines =
        std::ranges::find(all, place, [](const auto& each) { return each.first; })->second;
    auto outcome = first.what->attempt(edit.region, place, first.arguments);
    if (const auto* reason = std::get_if<std::string>(&outcome)) return ir::Verdict::no(*reason);
    edit.region = std::move(std::get<Edited>(outcome).region);
    edit.remarks = std::move(std::get<Edited>(outcome).remarks);
    run_steps_within(rest, edit.region, lines, edit.remarks);
    return ir::Verdict();
  };
  return group;
}

}  // namespace stencilcc::passes
