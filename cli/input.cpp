#include "cli/input.h"

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "cli/installation.h"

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

void check_outputs(const Options& options, const fs::path& input) {
  check_output(options.output, input);
  if (options.tune) check_output(options.tune->output, input);
}

frontend::Options frontend_options(const Options& options) {
  std::vector<std::string> flags = options.source_flags;
  flags.push_back("-I" + include_directory().string());
  flags.insert(flags.end(), options.clang_flags.begin(), options.clang_flags.end());
  std::vector<frontend::KernelList> lists;
  for (const std::string& file : options.kernel_files) {
    check_input(file);
    check_outputs(options, file);
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    lists.push_back({file, text.str()});
  }
  for (const std::string& kernel : options.kernels) lists.push_back({"<--kernel>", kernel});
  return {options.file, flags, options.warnings_are_errors, lists,
          options.target->platform == ir::Platform::Device};
}

}  // namespace

std::string caller_file(const Options& options) {
  if (options.output.empty())
    throw UsageError(fmt::format("for --target {}, a C source gives two files, so -o is needed",
                                 options.target->name));
  const std::string ending = ".host" + fs::path(options.file).extension().string();
  const std::string file = fs::path(options.output).replace_extension(ending).string();
  check_output(file, options.file);
  return file;
}

std::optional<Input> read_input(const Options& options) {
  const fs::path pipeline_path = pipeline_file(options.pipeline);
  check_input(options.file);
  check_outputs(options, options.file);
  // Tuning may go on from its last result, and replace that.
  check_output(options.output, pipeline_path);
  passes::Pipeline pipeline = passes::load_pipeline(pipeline_path);
  std::optional<frontend::Source> source = frontend::parse(frontend_options(options));
  if (!source) return std::nullopt;
  return Input{std::move(pipeline), std::move(*source)};
}

}  // namespace stencilcc::cli
