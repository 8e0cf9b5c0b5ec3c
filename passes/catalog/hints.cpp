#include "passes/catalog/hints.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/walk.h"
#include "passes/catalog/catalog.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

std::string subject_of(const Hint& hint) { return fmt::format("use({}) ", hint.kernel); }

bool lists_the_pass(const Steps& steps) {
  return std::ranges::any_of(steps, [](const Step& step) {
    if (const auto* repeat = std::get_if<Repeat>(&step.action))
      return lists_the_pass(repeat->steps);
    const auto* run = std::get_if<RunPass>(&step.action);
    return run && run->pass->name == pass_name;
  });
}

}  // namespace

std::set<Hint> hints_in(const Region& region) {
  std::set<Hint> hints(region.hints.begin(), region.hints.end());
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>()) hints.insert(loop->hints.begin(), loop->hints.end());
  });
  return hints;
}

void note_followed(Context& context, const Hint& hint, const std::string& how) {
  context.applied(hint.clause, subject_of(hint) + how);
  context.about(Topic::Hint);
}

void note_unfit(Context& context, const Hint& hint, const std::string& why) {
  context.refused(hint.clause, subject_of(hint) + why);
  context.about(Topic::Hint);
}

bool chooses_kernels(const Pipeline& pipeline) {
  return lists_the_pass(pipeline.gtir) || lists_the_pass(pipeline.oir);
}

Pipeline following_hints(Pipeline pipeline, const std::vector<Unit>& units) {
  const auto has_hints = [](const Unit& unit) { return !hints_in(unit.region).empty(); };
  if (!chooses_kernels(pipeline) && std::ranges::any_of(units, has_hints))
    pipeline.gtir.insert(pipeline.gtir.begin(), {RunPass{&registered_passes().at(pass_name), {}}});
  return pipeline;
}

void check_followed(const std::set<Hint>& hints, const std::vector<Unit>& units) {
  for (const Hint& hint : hints) {
    std::vector<Remark> said;
    for (const Unit& unit : units)
      std::ranges::copy_if(unit.remarks, std::back_inserter(said), [&](const Remark& remark) {
        return remark.location == hint.clause && remark.topic == Topic::Hint;
      });
    if (std::ranges::any_of(said, &Remark::applied)) continue;
    if (!said.empty()) throw InputError(hint.clause, said[0].text);
    const Entry* entry = loaded().find(hint.kernel);
    throw InputError(
        hint.clause,
        subject_of(hint) + (entry ? fmt::format("names a kernel for {}, which these loops do not "
                                                "compute; --explain=kernels shows what is found",
                                                entry->operation->mnemonic)
                                  : "names no kernel of a catalog"));
  }
}

}  // namespace stencilcc::passes::catalog
