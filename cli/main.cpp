// Turns every outcome into a message and an exit status.
#include <llvm/Support/CrashRecoveryContext.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <filesystem>
#include <iostream>
#include <utility>

#include "cli/building/build.h"
#include "cli/choosing/chooser.h"
#include "cli/choosing/optimiser.h"
#include "cli/depfile.h"
#include "cli/input.h"
#include "cli/launch/launch.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/questions.h"
#include "cli/survey/survey.h"
#include "cli/translate.h"
#include "cli/tuning/tune.h"
#include "cli/viewing/draw.h"

namespace stencilcc::cli {
namespace {

constexpr int success = 0;
constexpr int bad_input = 1;
constexpr int bad_usage = 2;

void report_internal_error(std::string_view what) {
  std::cerr << message("stencilcc", {}, "internal error", what)
            << message("stencilcc", {}, "note",
                       "this is a fault in stencilcc; please report it, with the input file");
}

void write_answer(const std::string& text, const Options& options) {
  if (options.output.empty())
    write_standard_output(text);
  else
    write_file(options.output, text);
}

// Nothing is written until all else has succeeded.
int compile(const Options& options) {
  Input input = read_input(options);
  if (options.list_matches) {
    write_answer(Chooser(input.source(), input.pipeline, options).listing(true), options);
    return success;
  }
  if (options.optimize) input.pipeline = optimise_interactively(input, options);
  if (options.tune) {
    tuning::tune(input, options);
    return success;
  }
  const Translation result = options.view ? Translation{draw(input, options, std::cerr)}
                                          : translate_with_bindings(input, options, std::cerr);
  std::vector<std::pair<std::string, std::string_view>> files;
  if (result.caller) files.emplace_back(caller_file(options), *result.caller);
  for (const auto& [name, text] : result.bindings)
    files.emplace_back(beside_output(options, name), text);
  std::string rules;
  if (!options.depfile.empty()) {
    rules = depfile_text(options.depfile_target, files_read(input, options));
    files.emplace_back(options.depfile, rules);
  }
  if (!options.output.empty()) files.emplace_back(options.output, result.text);
  write_files(files);
  if (options.output.empty()) write_standard_output(result.text);
  return success;
}

int run(const std::vector<std::string>& arguments) {
  Options options;
  try {
    options = parse_options(arguments);
    if (!options.launch.empty()) return launch(options);
    if (options.survey) return survey::run(options);
    options.stages = read_stage_text(options.file);
    if (options.stages) options.file = options.stages->source;
    if (options.building.is_wanted()) return build(options);
    if (!options.has_question()) return compile(options);
    write_answer(answer(options), options);
    return success;
  } catch (const UsageError& error) {
    std::cerr << message("stencilcc", {}, "error", error.what())
              << message("stencilcc", {}, "note", "'stencilcc --help' lists the options");
    return bad_usage;
  } catch (const Reported&) {
    return bad_input;
  } catch (const ir::InputError& error) {
    const std::string& file = error.file.empty() ? options.file : error.file;
    std::cerr << message(file, error.location, "error", error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    std::cerr << message(error.path1().string(), {}, "error", error.code().message());
  } catch (const Interrupted& interruption) {
    if (options.tune)
      std::cerr << message("stencilcc", {}, "note", "tuning was interrupted; no file is changed");
    std::raise(interruption.signal);
  } catch (const std::exception& error) {
    if (options.stages && options.stages->is_edited)
      std::cerr << message(options.stages->file, {}, "error",
                           std::string("this IR cannot be translated: ") + error.what());
    else
      report_internal_error(error.what());
  }
  return bad_input;
}

// Walks over the tree are recursive, and generated code has sums of thousands of terms.
int run_with_large_stack(const std::vector<std::string>& arguments) {
  constexpr unsigned stack_bytes = 256U << 20U;
  int status = bad_input;
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext context;
  if (!context.RunSafelyOnThread([&] { status = run(arguments); }, stack_bytes)) {
    // The code is a shell's: 128 plus the signal.
    report_internal_error(strsignal(context.RetCode - 128));
    // Whatever went wrong may have left static objects unfit to destroy.
    std::_Exit(bad_input);
  }
  return status;
}

}  // namespace
}  // namespace stencilcc::cli

int main(int argc, char** argv) {
  return stencilcc::cli::run_with_large_stack({argv + 1, argv + argc});
}
