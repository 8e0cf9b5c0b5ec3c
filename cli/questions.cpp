#include "cli/questions.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>

#include "cli/catalogs.h"
#include "cli/installation.h"
#include "cli/quoting.h"
#include "cli/target_flags.h"
#include "cli/translate.h"
#include "ir/text/syntax.h"
#include "passes/pipeline/pipeline.h"

namespace stencilcc::cli {
namespace {

std::vector<std::string> libs_for_kernels(const Options& options) {
  if (options.file.empty()) return catalog_libs(options);
  const Input input = read_input(options);
  std::ostringstream unread;
  return kernel_libs(options, translate(input.source(), input.pipeline, options,
                                        options.explains() ? std::cerr : unread)
                                  .kernels);
}

std::string build_flags(const Options& options) {
  std::vector<std::string> flags;
  if (options.cflags) {
    flags = target_cflags(options, *options.cflags, stated_view(options));
    flags.insert(flags.begin(), "-I" + include_directory().string());
  }
  if (options.libs) {
    std::ranges::copy(libs_for_kernels(options), std::back_inserter(flags));
    std::ranges::copy(target_libs(options), std::back_inserter(flags));
  }
  std::ranges::transform(flags, flags.begin(), for_shell);
  return fmt::format("{}\n", fmt::join(flags, " "));
}

std::string pass_list() {
  std::string result;
  for (const auto& [name, pass] : passes::registered_passes()) result += pass_text(pass);
  for (const auto& [name, what] : passes::registered_transformations())
    result += transformation_text(what);
  return result;
}

std::string target_list() {
  std::string result;
  for (const auto& [name, target] : emitters::registered_targets())
    result += fmt::format("{:<10} {}\n", name, target.summary);
  return result;
}

}  // namespace

std::string pass_text(const passes::Pass& pass) {
  std::string result = fmt::format("{} ({})\n    {}\n", pass.name,
                                   ir::text::word(ir::text::stage_words, pass.stage), pass.summary);
  for (const passes::Option& option : pass.options) {
    result += fmt::format("    {}: {} ({} to {})  {}\n", option.name, option.default_value,
                          option.least, option.most, option.summary);
    if (!option.worth_trying.empty())
      result += fmt::format("        tuned over {}\n", fmt::join(option.worth_trying, ", "));
  }
  return result;
}

std::string transformation_text(const passes::Transformation& what) {
  std::string result = fmt::format("{} (transformation)\n    {}\n", what.name, what.summary);
  for (const auto& [name, value, least, most, summary] : what.parameters) {
    const std::string type =
        std::holds_alternative<passes::Names>(value)
            ? "names"
            : fmt::format("{}{} to {}",
                          std::holds_alternative<passes::Numbers>(value) ? "each " : "", least,
                          most);
    result +=
        fmt::format("    {}: {} ({})  {}\n", name, passes::argument_text(value), type, summary);
  }
  return result;
}

std::string answer(const Options& options) {
  std::string result = options.help;
  if (options.data_dir) result += data_directory().string() + "\n";
  if (options.list_targets) result += target_list();
  if (options.list_passes) result += pass_list();
  if (options.cflags || options.libs) result += build_flags(options);
  return result;
}

}  // namespace stencilcc::cli
