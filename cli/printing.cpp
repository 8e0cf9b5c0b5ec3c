#include "cli/printing.h"

#include <llvm/ADT/STLExtras.h>

#include <filesystem>

#include "cli/assessment.h"
#include "cli/preamble.h"
#include "emitters/common/unit.h"
#include "ir/walk.h"
#include "passes/boundary/outline.h"
#include "passes/boundary/steps.h"
#include "passes/boundary/verification.h"
#include "passes/pipeline/run.h"

namespace stencilcc::cli {
namespace {

ir::Region aimed(ir::Region region, const Options& options) {
  aim_at(*options.target, region);
  return region;
}

// The file as it is, which needs none of our headers.
std::pair<std::string, std::optional<std::string>> untouched(const frontend::Source& source,
                                                             const Options& options) {
  const std::string text =
      source.dialect.marks_lines ? frontend::splice(source, {}, "") : source.text;
  if (!options.split) return {text, std::nullopt};
  return {"typedef int stencilcc_has_no_kernel;\n", text};
}

std::set<ir::SymbolId> given_integers(const ir::Region& region) {
  const std::set<ir::SymbolId> stored = ir::assigned(region.body);
  std::set<ir::SymbolId> all;
  for (const ir::SymbolId id : region.ids())
    if (const ir::Symbol& symbol = region[id]; symbol.role == ir::Role::External &&
                                               !symbol.is_field() && symbol.type.is_integer() &&
                                               !symbol.spelling.empty() && !stored.contains(id))
      all.insert(id);
  return all;
}

emitters::Outlined outlined(const ir::Instance& instance, const ir::Region& tuned,
                            const ir::Dialect& dialect, bool is_automatic, const Options& options) {
  const passes::Outlining plainly{&instance.facts, &dialect, options.target->writes_cplusplus};
  passes::Outlining watched = plainly;
  watched.views_all_results = options.verify;
  if (options.profile) watched.also_passed = given_integers(instance.region);
  emitters::Outlined result{&instance.source(), passes::outline(tuned, watched)};
  // A stand-in has one thread. So it is not for a kernel that must never lose to the source's own
  // loops, or that is timed against them.
  if (!is_automatic && (!options.profile || options.tune) &&
      (dialect.liberty == ir::Liberty::Loose ||
       (dialect.liberty == ir::Liberty::Fuses && instance.facts.inlines_arithmetic)))
    result.as_written = passes::outline(passes::as_written(instance.source()), plainly);
  if (options.profile)
    result.profiling = {options.file, plain_gtir(aimed(instance.region, options))};
  if (!options.verify) return result;
  const auto record = [&](const ir::Region& region) {
    result.recorders.emplace_back(passes::outline(passes::as_written(region), plainly),
                                  passes::inexact_results(region, tuned));
  };
  record(instance.source());
  // Edited IR may store to other elements.
  if (instance.replaced && options.stages->is_edited && instance.region.stage != ir::Stage::Oir)
    record(instance.region);
  return result;
}

}  // namespace

std::pair<std::string, std::optional<std::string>> print_files(
    const frontend::Source& source, const std::vector<ir::Site>& unlowered,
    const Options& options) {
  if (options.automatic && source.sites.empty() && source.pragmas.empty())
    return untouched(source, options);
  std::vector<std::vector<emitters::Outlined>> all;
  for (const auto& [before, after] : llvm::zip(unlowered, source.sites)) {
    all.emplace_back();
    for (const auto& [instance, tuned] : llvm::zip(before.instances, after.instances))
      all.back().push_back(
          outlined(instance, tuned.region, source.dialect, before.is_automatic, options));
  }
  const bool is_apart =
      options.split || (options.target->writes_cplusplus && !source.dialect.cplusplus);
  const emitters::Unit unit =
      emitters::print_unit(*options.target, source.sites, std::move(all),
                           {std::filesystem::path(options.file).filename().string(), source.dialect,
                            &source.identifiers, is_apart});
  const std::string kernels = kernels_preamble(unit, source, options);
  if (!is_apart) return {frontend::splice(source, unit.sites, kernels), std::nullopt};
  return {kernels, frontend::splice(source, unit.sites, callers_preamble(unit, source))};
}

}  // namespace stencilcc::cli
