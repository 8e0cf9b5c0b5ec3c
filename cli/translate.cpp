#include "cli/translate.h"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <system_error>

#include "cli/installation.h"
#include "cli/lost_threads.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "frontend/frontend.h"
#include "ir/text/annotate.h"
#include "ir/text/print.h"
#include "passes/run.h"
#include "passes/verification.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

void check_input(const std::string& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (fs::is_directory(status)) error = std::make_error_code(std::errc::is_a_directory);
  if (fs::is_regular_file(status) && !std::ifstream(file)) error = {errno, std::generic_category()};
  if (error) throw ir::InputError({}, "cannot read the file: " + error.message(), file);
}

void check_output(const std::string& output, const fs::path& input) {
  std::error_code missing;
  if (fs::equivalent(output, input, missing))
    throw UsageError(
        fmt::format("the output '{}' would overwrite the input '{}'", output, input.string()));
}

frontend::Options frontend_options(const Options& options) {
  std::vector<std::string> flags = options.source_flags;
  flags.push_back("-I" + include_directory().string());
  flags.insert(flags.end(), options.clang_flags.begin(), options.clang_flags.end());
  std::vector<frontend::KernelList> lists;
  for (const std::string& file : options.kernel_files) {
    check_input(file);
    check_output(options.output, file);
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    lists.push_back({file, text.str()});
  }
  for (const std::string& kernel : options.kernels) lists.push_back({"<--kernel>", kernel});
  return {options.file, flags, options.warnings_are_errors, lists};
}

std::string stage_text(const frontend::Source& source) {
  std::string text;
  for (const ir::Site& site : source.sites) {
    for (const auto& [condition, region, threaded] : site.instances) {
      if (!text.empty()) text += '\n';
      if (!condition.empty()) text += fmt::format("# where {}\n", condition);
      text += ir::print(region, ir::loop_orders(region));
    }
  }
  return text;
}

std::string target_code(const frontend::Source& source, const Options& options) {
  const emitters::Target& target = *options.target;
  std::vector<std::string> replacements;
  replacements.reserve(source.sites.size());
  for (const ir::Site& site : source.sites)
    replacements.push_back(target.emit(site, source.dialect));
  return frontend::splice(source, replacements,
                          options.verify ? target.verify_header : target.header);
}

std::vector<passes::Remark> lower(ir::Region& region, const passes::Pipeline& pipeline,
                                  const Options& options) {
  const ir::Stage last = options.emit.value_or(ir::Stage::Oir);
  std::optional<ir::Region> source;
  if (options.verify && last == ir::Stage::Oir) source = region;
  std::vector<passes::Remark> remarks;
  passes::run_pipeline(pipeline, last, region, remarks);
  if (source) {
    std::vector<passes::Remark> repeated;
    passes::run_pipeline({}, ir::Stage::Gtir, *source, repeated);
    region.verification = passes::plan_verification(*source, region);
  }
  return remarks;
}

// The instances of a template usually share their reason, which is then given once.
void warn_of_unverified(const ir::Site& site, const Options& options) {
  std::set<std::string> reasons;
  for (const auto& [condition, region, threaded] : site.instances) {
    const std::string reason = region.verification ? region.verification->refusal : "";
    if (reason.empty() || !reasons.insert(reason).second) continue;
    const std::string text = fmt::format(
        "--verify leaves this region of '{}' to its original code: {}", region.kernel, reason);
    if (options.warnings_are_errors) throw ir::InputError(region.location, text);
    std::cerr << message(options.file, region.location, "warning", text);
  }
}

}  // namespace

bool translate(const Options& options) {
  const fs::path pipeline_path = pipeline_file(options.pipeline);
  check_input(options.file);
  check_output(options.output, options.file);
  check_output(options.output, pipeline_path);
  const passes::Pipeline pipeline = passes::load_pipeline(pipeline_path);
  std::optional<frontend::Source> source = frontend::parse(frontend_options(options));
  if (!source) return false;

  Explanation explanation;
  // Without the passes, or before the last of them, no loop has threads.
  const bool scheduled =
      !pipeline.oir.empty() && options.emit.value_or(ir::Stage::Oir) == ir::Stage::Oir;
  std::set<std::string> warned;
  for (ir::Site& site : source->sites) {
    for (ir::Instance& instance : site.instances) {
      const std::vector<passes::Remark> remarks = lower(instance.region, pipeline, options);
      explanation.add(instance.region, remarks);
      for (const auto& [location, text] : lost_threads(instance, remarks)) {
        const std::string line = message(options.file, location, "warning", text);
        if (scheduled && warned.insert(line).second) std::cerr << line;
      }
    }
    warn_of_unverified(site, options);
  }
  if (!options.explain.empty()) std::cerr << explanation.text(options.file, options.explain);

  const std::string text = options.emit ? stage_text(*source) : target_code(*source, options);
  if (options.output.empty())
    write_standard_output(text);
  else
    write_file(options.output, text);
  return true;
}

}  // namespace stencilcc::cli
