#include "cli/input.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>
#include <utility>

#include <fmt/ranges.h>
#include "cli/catalogs.h"
#include "cli/choosing/chooser.h"
#include "cli/files.h"
#include "cli/installation.h"
#include "cli/messages.h"
#include "cli/mpi.h"
#include "frontend/tooling.h"
#include "passes/catalog/catalog.h"
#include "passes/catalog/hints.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

void check_output(const std::string& output, const fs::path& input) {
  std::error_code missing;
  if (fs::equivalent(output, input, missing))
    throw UsageError(
        fmt::format("the output '{}' would overwrite the input '{}'", output, input.string()));
}

frontend::Options frontend_options(const Options& options, const View& view) {
  std::vector<std::string> flags = view.clang_flags;
  // Of two folders the first counts, and of two other flags the last.
  for (const std::string& flag : llvm::reverse(options.source_flags))
    if (flag.starts_with("-I")) flags.insert(flags.begin(), flag);
  for (const std::string& flag : options.source_flags)
    if (!flag.starts_with("-I")) flags.push_back(flag);
  flags.push_back("-I" + include_directory().string());
  if (options.target->distributes) llvm::append_range(flags, mpi_flags().compile);
  llvm::append_range(flags, options.clang_flags);
  return {
      .file = options.file,
      .clang_flags = flags,
      .warnings_are_errors = options.warnings_are_errors,
      .kernels = kernel_lists(options),
      .for_device = options.target->platform == ir::Platform::Device || options.target->distributes,
      .for_host = options.target->platform == ir::Platform::Host && !options.target->distributes,
      .resources = clang_directory(),
      .compiler_macros = view.macros,
      .has_openmp = view.has_openmp,
      .only_regions = options.stages ? old_borders(*options.stages) : std::vector<ir::Location>(),
      .is_any_file = !options.launch.empty() || options.survey,
      .is_automatic = options.automatic,
      .is_restricted = view.is_restricted,
      .with_outline = options.survey,
      .with_interfaces = !options.bindings.empty(),
      .catalog_kernels = catalog_kernel_names()};
}

// That of --parse-as, with the flags that -p has for the file.
Command stated_command(const Options& options) {
  if (options.database.empty()) return Command(options.parse_as);
  auto [folder, recorded] = frontend::recorded_command(options.database, options.file);
  Words words;
  for (const std::string& word : recorded)
    // CMake's own mark for a flag of several words.
    llvm::append_range(words,
                       word.starts_with("SHELL:") ? split_words(word.substr(6)) : Words{word});
  Command command(words, folder);
  if (options.parse_as.empty()) return command;
  Command stated(options.parse_as);
  llvm::append_range(stated.arguments, command.arguments);
  return stated;
}

// `kernels` are those that are there, or have been warned of.
void check_chosen_kernels(const passes::Steps& steps, std::set<std::string>& kernels,
                          const Options& options) {
  for (const passes::Step& step : steps) {
    if (const auto* repeat = std::get_if<passes::Repeat>(&step.action))
      check_chosen_kernels(repeat->steps, kernels, options);
    const auto* choice = std::get_if<passes::Transform>(&step.action);
    if (!choice || !kernels.insert(choice->where.kernel).second) continue;
    const std::string text =
        fmt::format("the choices for '{}' are left out: there is no such kernel ({})",
                    choice->where.kernel, choice->origin);
    if (options.warnings_are_errors) throw ir::InputError({}, text);
    std::cerr << message(options.file, {}, "warning", text);
  }
}

void check_choices(const Input& input, const Options& options) {
  if (options.stages && options.stages->regions[0].stage == ir::Stage::Oir &&
      !input.pipeline.choices.empty())
    throw ir::InputError({}, "OIR is past the pipeline's choices; start from an earlier stage",
                         options.stages->file);
  std::set<std::string> kernels = {""};
  for (const ir::Site& site : input.source().sites) kernels.insert(site.instances[0].region.kernel);
  check_chosen_kernels(input.pipeline.oir, kernels, options);
  check_chosen_kernels(input.pipeline.choices, kernels, options);
}

}  // namespace

void check_input(const std::string& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (fs::is_directory(status)) error = std::make_error_code(std::errc::is_a_directory);
  if (fs::is_regular_file(status) && !std::ifstream(file)) error = {errno, std::generic_category()};
  if (error) throw ir::InputError({}, "cannot read the file: " + error.message(), file);
}

void check_outputs(const Options& options, const fs::path& input) {
  check_output(options.output, input);
  check_output(options.depfile, input);
  if (options.tune) check_output(options.tune->output, input);
}

std::vector<frontend::KernelList> kernel_lists(const Options& options) {
  std::vector<frontend::KernelList> lists;
  for (const std::string& file : options.kernel_files) {
    check_input(file);
    check_outputs(options, file);
    lists.push_back({file, contents_of(file)});
  }
  for (const std::string& kernel : options.kernels) lists.push_back({"<--kernel>", kernel});
  return lists;
}

std::string language_of(const Options& options) {
  Words flags = options.source_flags;
  llvm::append_range(flags, options.clang_flags);
  return frontend::is_c({options.file, flags}) ? "c" : "c++";
}

std::string caller_file(const Options& options) {
  if (options.output.empty())
    throw UsageError(
        options.split ? "--split gives two files, so -o is needed"
                      : fmt::format("for --target {}, a C source gives two files, so -o is needed",
                                    options.target->name));
  const std::string ending = ".host" + fs::path(options.file).extension().string();
  return beside_output(options, fs::path(options.output).filename().replace_extension(ending));
}

std::string beside_output(const Options& options, const std::string& name) {
  const std::string file = fs::path(options.output).replace_filename(name);
  check_output(file, options.file);
  if (file == options.output)
    throw UsageError(fmt::format("'{}' is the name of two outputs", file));
  return file;
}

View stated_view(const Options& options) {
  if (options.database.empty() && options.parse_as.empty()) return {};
  if (!options.file.empty()) check_input(options.file);
  const Command command = stated_command(options);
  std::string language =
      options.file.empty() ? command.language_of({.value = "any.c"}) : language_of(options);
  const auto source =
      llvm::find_if(command.arguments, [](const Argument& each) { return each.flag.empty(); });
  if (source != command.arguments.end() && !options.database.empty())
    language = command.language_of(*source).starts_with("c++") ? "c++" : "c";
  View view = view_of(command, language);
  if (!view.obstacle.empty() && !options.automatic)
    throw ir::InputError({}, "this file cannot be translated, as " + view.obstacle);
  if (language != language_of(options)) view.clang_flags.push_back("-x" + language);
  return view;
}

Input read_input(const Options& options) { return read_input(options, stated_view(options)); }

Input read_input(const Options& options, const View& view) {
  const std::optional<fs::path> pipeline_path = pipeline_file(options.pipeline);
  check_input(options.file);
  check_outputs(options, options.file);
  // Tuning may go on from its last result, and replace that.
  if (pipeline_path) check_output(options.output, *pipeline_path);
  for (const std::string& plugin : options.plugins) check_outputs(options, plugin);
  for (const std::string& catalog : options.catalogs) check_outputs(options, catalog);
  if (options.stages) check_outputs(options, options.stages->file);
  const fs::path built_ins = data_directory("pipelines");
  passes::Pipeline pipeline = is_path(options.pipeline)
                                  ? passes::load_pipeline(options.pipeline, built_ins)
                                  : passes::built_in_pipeline(options.pipeline, built_ins);

  std::optional<frontend::Reading> reading = view.obstacle.empty()
                                                 ? frontend::parse(frontend_options(options, view))
                                                 : frontend::Reading();
  if (!reading) throw Reported();
  if (reading->sources.empty() && options.launch.empty()) {
    const std::string cause =
        view.obstacle.empty() ? "Clang cannot parse it: " + reading->failure : view.obstacle;
    if (options.survey) throw ir::InputError({}, cause);
    std::cerr << message(options.file, {}, "warning", not_translated(cause));
    reading->sources.push_back({options.file, contents_of(options.file)});
  }
  for (frontend::Source& source : reading->sources) {
    source.dialect.marks_lines = options.line_directives;
    if (source.dialect.liberty != ir::Liberty::Loose) source.dialect.liberty = view.liberty;
    source.dialect.build_mark = fmt::format("{}", view.macros);
  }
  if (options.stages) put_in_place(*options.stages, reading->sources.front(), options);
  Input input{std::move(pipeline), std::move(*reading)};
  if (options.launch.empty()) check_choices(input, options);
  if (!options.catalogs.empty() && !options.target->calls_catalogs)
    std::cerr << message(options.file, {}, "warning", "this target calls no catalog kernels");
  else if (!options.catalogs.empty() && !passes::catalog::chooses_kernels(input.pipeline))
    std::cerr << message(options.file, {}, "warning",
                         fmt::format("the pipeline '{}' has no {}, so only 'use' takes a kernel",
                                     options.pipeline, passes::catalog::pass_name));
  if (options.apply.empty()) return input;
  Chooser chooser(input.source(), input.pipeline, options);
  for (const std::string& choice : options.apply) {
    try {
      chooser.choose(choice);
    } catch (const ir::InputError& error) {
      throw ir::InputError({}, fmt::format("--apply '{}': {}", choice, error.what()));
    }
  }
  input.pipeline = chooser.pipeline();
  return input;
}

std::vector<std::string> files_read(const Input& input, const Options& options) {
  std::set<std::string> others = {own_program()};
  if (const auto pipeline = pipeline_file(options.pipeline)) others.insert(*pipeline);
  others.insert(options.plugins.begin(), options.plugins.end());
  others.insert(options.catalogs.begin(), options.catalogs.end());
  if (options.stages) others.insert(options.stages->file);
  others.insert(options.kernel_files.begin(), options.kernel_files.end());
  for (const frontend::Inclusion& inclusion : input.reading.inclusions) {
    // A build tool may fold `..` away, which is wrong after a link.
    const bool climbs =
        inclusion.file.starts_with('/') && inclusion.file.find("/../") != std::string::npos;
    others.insert(climbs ? fs::canonical(inclusion.file).string()
                         : llvm::sys::path::remove_leading_dotslash(inclusion.file).str());
  }
  std::vector<std::string> files = {options.file};
  llvm::append_range(files, others);
  return files;
}

}  // namespace stencilcc::cli
