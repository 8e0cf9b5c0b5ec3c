#include "cli/translate.h"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <regex>
#include <utility>

#include <algorithm>
#include "cli/advice/summary.h"
#include "cli/bindings.h"
#include "cli/messages.h"
#include "cli/printing.h"
#include "cli/shortfalls.h"
#include "emitters/common/definitions.h"
#include "passes/boundary/verification.h"
#include "passes/catalog/hints.h"
#include "passes/pipeline/run.h"

namespace stencilcc::cli {
namespace {

// Whether the passes alone decide which loops get threads.
bool is_automatic(const passes::Pipeline& pipeline) {
  const auto is_chosen = [](const passes::Step& step) {
    return std::holds_alternative<passes::Transform>(step.action);
  };
  return !pipeline.oir.empty() && pipeline.choices.empty() && pipeline.kernels.empty() &&
         std::ranges::none_of(pipeline.oir, is_chosen);
}

// A unit for each instance, in the order of the file.
std::vector<passes::Unit> lowered_units(const frontend::Source& source,
                                        const passes::Pipeline& pipeline, const Options& options,
                                        Selection& selection, const Watcher& watcher) {
  std::vector<passes::Unit> units;
  for (const ir::Site& site : source.sites) {
    if (site.is_automatic)
      std::ranges::move(selection.lowered.at({site.begin, site.is_inner}),
                        std::back_inserter(units));
    else
      for (const ir::Instance& instance : site.instances)
        aim_at(*options.target, units.emplace_back(passes::Unit{instance.region}).region);
  }
  // The automatic ones were lowered on trial.
  const passes::Units pending =
      passes::those_of(passes::each_of(units), [&](const passes::Unit& unit) {
        return !options.automatic || unit.region.stage != ir::Stage::Oir;
      });

  const ir::Stage last = options.emit.value_or(ir::Stage::Oir);

  const passes::Observer observer = [&](const std::string& step) {
    if (watcher) watcher(step, units);
  };
  observer("");
  std::set<ir::Hint> hints;
  for (const passes::Unit& unit : units) hints.merge(passes::catalog::hints_in(unit.region));
  passes::run_pipeline(passes::catalog::following_hints(pipeline, units), last, pending, observer);
  if (last != ir::Stage::Definition) passes::catalog::check_followed(hints, units);

  // Small calls would run the source, which may not do what edited IR does.
  if (options.verify || (options.stages && options.stages->is_edited))
    for (passes::Unit& unit : units) unit.region.small.reset();
  return units;
}

}  // namespace

Translation translate(frontend::Source source, const passes::Pipeline& pipeline,
                      const Options& options, std::ostream& messages, const Watcher& watcher) {
  const std::string mark = !options.emit ? ""
                           : options.stages && options.stages->format != 1
                               ? options.stages->source_mark
                               : mark_of_source(source);
  Selection selection = select_sites(source, pipeline);
  std::vector<passes::Unit> units = lowered_units(source, pipeline, options, selection, watcher);
  auto unit = units.begin();
  Translation result;
  Explanation explanation;
  Summary summary(source, pipeline);
  for (const auto& [lines, objection] : selection.left)
    if (!objection.is_minor) summary.add(lines, objection.text);
  const bool scheduled =
      is_automatic(pipeline) && options.emit.value_or(ir::Stage::Oir) == ir::Stage::Oir;
  std::set<std::string> warned;
  const auto warn = [&](const Warnings& warnings) {
    for (const auto& [location, text] : warnings)
      if (const std::string line = message(options.file, location, "warning", text);
          warned.insert(line).second)
        messages << line;
  };
  warn(idle_clauses(source.sites));
  std::vector<ir::Site> unlowered = source.sites;
  std::set<std::pair<std::size_t, bool>> kept;  // Sites that stay as written.
  for (ir::Site& site : source.sites) {
    for (ir::Instance& instance : site.instances) {
      if (options.summarises && !site.is_inner) summary.add(instance, *unit);
      instance.region = std::move(unit->region);
      const std::vector<passes::Remark>& remarks = unit++->remarks;
      explanation.add(instance.region, remarks);
      for (const auto& [name, kernel] : instance.region.library_kernels)
        result.kernels.insert(name);
      for (const passes::Remark& remark : remarks) {
        if (remark.applied) result.applied.insert(remark.pass);
        if (!remark.is_warning || site.is_automatic) continue;
        if (options.warnings_are_errors) throw ir::InputError(remark.location, remark.text);
        const std::string line = message(options.file, remark.location, "warning", remark.text);
        if (warned.insert(line).second) messages << line;
      }
      if (!scheduled || site.is_automatic) continue;
      const Shortfalls threads = missing_threads(instance, remarks);
      warn(threads.warnings);
      if (!threads.is_better_as_written) continue;
      kept.emplace(site.begin, site.is_inner);
      summary.add(instance.region.location, "its own OpenMP has threads that it would lose");
    }
  }
  if (options.summarises) messages << summary.text();
  if (options.explains())
    messages << explanation.text(options.file, options.explain, options.explain_kernels);

  if (options.emit) {
    result.text = stage_text(source, mark, options);
    return result;
  }
  for (auto* sites : {&source.sites, &unlowered})
    std::erase_if(*sites,
                  [&](const ir::Site& site) { return kept.contains({site.begin, site.is_inner}); });
  unmark_idle_kernels(source);
  result.is_untouched = source.sites.empty() && source.pragmas.empty();
  std::tie(result.text, result.caller) = print_files(source, unlowered, options);
  return result;
}

Translation translate_or_leave(frontend::Source source, const passes::Pipeline& pipeline,
                               const Options& options, std::ostream& messages) {
  if (!options.automatic) return translate(std::move(source), pipeline, options, messages);
  std::string fault;
  try {
    return translate(source, pipeline, options, messages);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  std::erase_if(source.sites, std::mem_fn(&ir::Site::is_automatic));
  Translation result = translate(std::move(source), pipeline, options, messages);
  messages << message(options.file, {}, "warning",
                      "only annotated kernels are translated, after an internal error: " + fault);
  return result;
}

Translation translate_with_bindings(const Input& input, const Options& options,
                                    std::ostream& messages) {
  Translation result = translate_or_leave(input.source(), input.pipeline, options, messages);
  if (options.bindings.empty()) return result;
  Bindings bindings = bind(input.source(), options, messages);
  (result.caller ? *result.caller : result.text) += bindings.entry_points;
  result.bindings = std::move(bindings.files);
  return result;
}

}  // namespace stencilcc::cli
