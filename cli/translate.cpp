#include "cli/translate.h"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <regex>
#include <utility>

#include "cli/bindings.h"
#include "cli/lost_threads.h"
#include "cli/messages.h"
#include "emitters/common/definitions.h"
#include "passes/boundary/verification.h"
#include "passes/catalog/hints.h"
#include "passes/pipeline/run.h"

namespace stencilcc::cli {
namespace {

const std::string& header_of(const Options& options) {
  if (options.verify) return options.target->verify_header;
  return options.profile ? options.target->profile_header : options.target->header;
}

// The macros that may stand before the output's first line, and could break what it starts with.
std::set<std::string> macros_in_the_way(const Options& options, const frontend::Source& source) {
  static const std::regex settings("(_|STENCIL_|GT_|BOOST_|CUDA_|OMPI_|MPICH_).*|NDEBUG");
  std::set<std::string> names;
  for (const std::string& word : options.target->header_words)
    if (source.dialect.macros.contains(word)) names.insert(word);
  for (const std::string& name : source.given_macros)
    if ((options.target->platform != ir::Platform::Host || options.target->distributes) &&
        !std::regex_match(name, settings))
      names.insert(name);
  return names;
}

// The run-time header, and then `code`.
std::string opening(const Options& options, const frontend::Source& source,
                    const std::string& code) {
  std::string text = frontend::format_file(source, code);
  if (!header_of(options).empty())
    text = fmt::format("#include <{}>\n{}", header_of(options), text);
  for (const std::string& name : macros_in_the_way(options, source))
    text = fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n{1}#pragma pop_macro(\"{0}\")\n",
                       name, text);
  return text;
}

// GTIR as the source has it, before any pass.
ir::Region plain_gtir(ir::Region region) {
  std::vector<passes::Remark> repeated;
  passes::run_pipeline({}, ir::Stage::Gtir, region, repeated);
  return region;
}

std::optional<emitters::Profiling> profiling_of(const ir::Site& site, const Options& options) {
  if (!options.profile || options.emit) return std::nullopt;
  emitters::Profiling profiling{options.file, {}};
  for (const ir::Instance& instance : site.instances)
    profiling.sources.push_back(plain_gtir(instance.region));
  return profiling;
}

// A unit for each instance, in the order of the file.
std::vector<passes::Unit> lowered_units(const frontend::Source& source,
                                        const passes::Pipeline& pipeline, const Options& options,
                                        const Watcher& watcher) {
  std::vector<passes::Unit> units;
  for (const ir::Site& site : source.sites)
    for (const ir::Instance& instance : site.instances)
      aim_at(*options.target, units.emplace_back(passes::Unit{instance.region}).region);
  const ir::Stage last = options.emit.value_or(ir::Stage::Oir);
  const std::vector<passes::Unit> unlowered =
      options.verify && last == ir::Stage::Oir ? units : std::vector<passes::Unit>();
  const passes::Observer observer = [&](const std::string& step) {
    if (watcher) watcher(step, units);
  };
  observer("");
  std::set<ir::Hint> hints;
  for (const passes::Unit& unit : units) hints.merge(passes::catalog::hints_in(unit.region));
  passes::run_pipeline(passes::catalog::following_hints(pipeline, units), last,
                       passes::each_of(units), observer);
  if (last != ir::Stage::Definition) passes::catalog::check_followed(hints, units);
  for (std::size_t n = 0; n < unlowered.size(); ++n)
    if (!unlowered[n].region.verification)
      units[n].region.verification =
          passes::plan_verification(plain_gtir(unlowered[n].region), units[n].region);
  // Small calls would run the source, which may not do what edited IR does.
  if (!unlowered.empty() || (options.stages && options.stages->is_edited))
    for (passes::Unit& unit : units) unit.region.small.reset();
  return units;
}

// The instances of a template usually share their reason, which is then given once.
// Returns whether there was one.
bool warn_of_unverified(const ir::Site& site, const Options& options, std::ostream& messages) {
  std::set<std::string> reasons;
  for (const auto& [condition, region, threaded] : site.instances) {
    const std::string reason = region.verification ? region.verification->refusal : "";
    if (reason.empty() || !reasons.insert(reason).second) continue;
    const std::string text = fmt::format(
        "--verify leaves this region of '{}' to its original code: {}", region.kernel, reason);
    if (options.warnings_are_errors) throw ir::InputError(region.location, text);
    messages << message(options.file, region.location, "warning", text);
  }
  return !reasons.empty();
}

}  // namespace

Translation translate(frontend::Source source, const passes::Pipeline& pipeline,
                      const Options& options, std::ostream& messages, const Watcher& watcher) {
  const std::string mark = options.stages ? options.stages->source_mark
                           : options.emit ? fingerprint_of(source)
                                          : "";
  std::vector<passes::Unit> units = lowered_units(source, pipeline, options, watcher);
  auto unit = units.begin();
  Translation result;
  Explanation explanation;
  // Without the passes, or before the last of them, no loop has threads.
  const bool scheduled =
      !pipeline.oir.empty() && options.emit.value_or(ir::Stage::Oir) == ir::Stage::Oir;
  std::set<std::string> warned;
  std::vector<std::optional<emitters::Profiling>> profilings;
  for (std::size_t n = 0; n < source.sites.size(); ++n) {
    ir::Site& site = source.sites[n];
    profilings.push_back(profiling_of(site, options));
    for (ir::Instance& instance : site.instances) {
      instance.region = std::move(unit->region);
      const std::vector<passes::Remark>& remarks = unit++->remarks;
      explanation.add(instance.region, remarks);
      for (const auto& [name, kernel] : instance.region.library_kernels)
        result.kernels.insert(name);
      for (const passes::Remark& remark : remarks) {
        if (remark.applied) result.applied.insert(remark.pass);
        if (!remark.is_warning) continue;
        if (options.warnings_are_errors) throw ir::InputError(remark.location, remark.text);
        const std::string line = message(options.file, remark.location, "warning", remark.text);
        if (warned.insert(line).second) messages << line;
      }
      for (const auto& [location, text] : lost_threads(instance, remarks)) {
        const std::string line = message(options.file, location, "warning", text);
        if (scheduled && warned.insert(line).second) messages << line;
      }
    }
    if (warn_of_unverified(site, options, messages)) result.unverified.insert(n);
  }
  if (options.explains())
    messages << explanation.text(options.file, options.explain, options.explain_kernels);

  if (options.emit) {
    result.text = stage_text(source, mark, options);
    return result;
  }
  const std::string name = std::filesystem::path(options.file).filename().string();
  const emitters::Code code =
      options.target->emit({name, source.dialect, source.sites, profilings});
  result.sites = code.sites;
  result.text = frontend::splice(
      source, code.sites,
      opening(options, source, emitters::definitions_for(source.sites) + code.preamble),
      code.insertions);
  if (code.callee)
    result.caller = std::exchange(
        result.text,
        opening(options, source, emitters::library_declarations(source.sites) + *code.callee));
  return result;
}

Translation translate_with_bindings(const Input& input, const Options& options,
                                    std::ostream& messages) {
  Translation result = translate(input.source(), input.pipeline, options, messages);
  if (options.bindings.empty()) return result;
  Bindings bindings = bind(input.source(), options, messages);
  (result.caller ? *result.caller : result.text) += bindings.entry_points;
  result.bindings = std::move(bindings.files);
  return result;
}

}  // namespace stencilcc::cli
