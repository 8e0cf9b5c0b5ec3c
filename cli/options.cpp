#include "cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "ir/text/syntax.h"
#include "passes/suggest.h"

namespace stencilcc::cli {
namespace {

ir::Stage stage_named(const std::string& name) {
  const auto& words = ir::text::stage_words;
  const auto* found = std::ranges::find(words, name);
  if (found == words.end())
    throw UsageError(passes::unknown_name("stage", name, {words.begin(), words.end()}));
  return static_cast<ir::Stage>(found - words.begin());
}

const emitters::Target& target_named(const std::string& name) {
  const auto& targets = emitters::registered_targets();
  if (!targets.contains(name))
    throw UsageError(passes::unknown_name("target", name, passes::keys_of(targets)));
  return targets.at(name);
}

// CLI11 knows no long option with one dash, and would take the next argument for an empty value.
std::string for_cli11(const std::string& argument) {
  const bool one_dash = argument == "-Werror" || argument.starts_with("-std=");
  if ((one_dash || argument.starts_with("--")) && argument.find('=') + 1 == argument.size())
    throw UsageError(fmt::format("a value must follow '{}'", argument));
  return one_dash ? "-" + argument : argument;
}

class Parser {
 public:
  Parser() {
    const CLI::Validator not_empty(
        [](const std::string& value) { return value.empty() ? "the value is empty" : ""; }, "");
    const auto value = [&](const std::string& flag, const std::string& kind, auto& variable,
                           const std::string& help) {
      return app_.add_option(flag, variable, help)->type_name(kind)->check(not_empty);
    };
    const auto last_value = [&](auto&&... arguments) {
      return value(arguments...)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    };
    app_.allow_extras();
    app_.footer("Whatever follows -- is given to Clang, which parses FILE.");
    app_.set_version_flag("--version", "stencilcc " STENCILCC_VERSION, "Print the version");
    value("FILE", "", options_.file, "The C or C++ file to translate");
    value("-o", "OUT", options_.output, "Write to OUT, not to standard output");
    last_value("--target", "NAME", target_, "What to write code for (default: openmp)");
    last_value("--pipeline", "NAME|FILE", options_.pipeline,
               "The passes to run (default: $STENCILCC_PIPELINE, or the target's)");
    value("-I", "DIR", preprocessor_["I"], "Search DIR for headers");
    value("-D", "NAME[=VALUE]", preprocessor_["D"], "Define a macro");
    value("-U", "NAME", preprocessor_["U"], "Undefine a macro");
    for (const auto& [letter, values] : preprocessor_)
      app_.get_option("-" + letter)->expected(1)->allow_extra_args(false)->take_all();
    for (CLI::Option* option :
         {value("--kernel", "'NAME CLAUSES'", options_.kernels, "Treat this function as annotated"),
          value("--kernels", "FILE", options_.kernel_files, "The same for each line of FILE")})
      option->expected(1)->allow_extra_args(false)->take_all();
    last_value("--std", "STANDARD", standard_, "Also -std=STANDARD (default: gnu++20 or gnu17)");
    app_.add_flag("--Werror", options_.warnings_are_errors,
                  "Also -Werror: a nest that is left as written is an error");
    app_.add_flag("--verify", options_.verify,
                  "Write code that runs both versions and reports the first difference");
    app_.add_flag("--profile", options_.profile,
                  "Write code that reports each nest's time, GB/s and GFLOP/s at exit");
    CLI::Option* tune =
        app_.add_flag("--tune", tune_, "Search for the fastest pipeline, by running the program");
    for (CLI::Option* option :
         {last_value("--tune-output", "FILE", tuning_.output,
                     "The pipeline file to write (default: NAME.tuned.yaml for NAME.c)"),
          last_value("--tune-budget", "SECONDS", tuning_.budget,
                     "How long to search (default: 120)"),
          last_value("--tune-build", "COMMAND", tuning_.build,
                     "Builds the program from OUT (default: $CC or $CXX on the one file)"),
          last_value("--tune-run", "COMMAND", tuning_.run,
                     "Runs the program; one that stencilcc has built is \"$PROGRAM\"")})
      option->needs(tune);
    last_value("--emit", "defir|gtir|oir", emit_, "Stop after this stage, and write its text");
    app_.add_flag("--explain{all}", explain_,
                  "Say what was done and why; --explain=STAGE for one stage");
    app_.add_flag("--cflags", options_.cflags, "Print the flags that compile the output");
    app_.add_flag("--libs", options_.libs, "Print the flags that link the output");
    app_.add_flag("--list-passes", options_.list_passes, "List the passes and their options");
    app_.add_flag("--list-targets", options_.list_targets, "List the targets");
  }

  Options parse(const std::vector<std::string>& arguments) {
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) options_.clang_flags.assign(dashes + 1, arguments.end());
    std::vector<std::string> reversed(std::make_reverse_iterator(dashes), arguments.rend());
    std::ranges::transform(reversed, reversed.begin(), for_cli11);
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      return {.help = app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return {.help = fmt::format("{}\n", version.what())};
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    for (const std::string& extra : app_.remaining()) reject(extra);
    if (options_.file.empty() && !options_.has_question()) throw UsageError("no input file");
    if (!options_.file.empty() && options_.has_question())
      throw UsageError("--cflags, --libs, --list-passes and --list-targets take no input file");
    interpret();
    return options_;
  }

 private:
  [[noreturn]] void reject(const std::string& argument) const {
    if (!argument.starts_with('-'))
      throw UsageError(
          fmt::format("one file is translated at a time, but both '{}' and '{}' are given",
                      options_.file, argument));
    if (!argument.starts_with("--"))
      throw UsageError(fmt::format("unknown option '{}'; flags for Clang go after '--'", argument));
    std::vector<std::string> choices;
    for (const CLI::Option* option : app_.get_options())
      for (const std::string& name : option->get_lnames()) choices.push_back("--" + name);
    throw UsageError(
        passes::unknown_name("option", argument.substr(0, argument.find('=')), choices));
  }

  void interpret() {
    options_.target = &target_named(target_);
    if (options_.output == "-") options_.output.clear();
    if (options_.pipeline.empty()) {
      const char* variable = std::getenv("STENCILCC_PIPELINE");
      options_.pipeline = variable != nullptr && *variable != '\0' ? variable : target_;
    }
    if (!emit_.empty()) options_.emit = stage_named(emit_);
    for (const std::string& stage : explain_) {
      if (stage == "all")
        options_.explain.insert({ir::Stage::Definition, ir::Stage::Gtir, ir::Stage::Oir});
      else
        options_.explain.insert(stage_named(stage));
    }
    if (options_.profile && options_.verify)
      throw UsageError("--profile and --verify exclude each other: verifying distorts the times");
    if ((options_.verify && options_.target->verify_header.empty()) ||
        ((options_.profile || tune_) && options_.target->profile_header.empty()))
      throw UsageError(fmt::format("--target {} has no {}", target_,
                                   options_.verify ? "--verify"
                                   : tune_         ? "--tune"
                                                   : "--profile"));
    if (tune_) interpret_tuning();
    if (!standard_.empty()) options_.source_flags.push_back("-std=" + standard_);
    // Of -D and -U for one macro, the later counts.
    std::map<std::string, std::size_t> taken;
    for (const CLI::Option* option : app_.parse_order())
      for (const std::string& letter : option->get_snames())
        if (preprocessor_.contains(letter))
          options_.source_flags.push_back("-" + letter + preprocessor_[letter].at(taken[letter]++));
  }

  void interpret_tuning() {
    constexpr double longest_budget = 1e7;
    if (options_.profile || options_.verify || options_.emit)
      throw UsageError("--tune cannot be combined with --profile, --verify or --emit");
    if (!(tuning_.budget > 0 && tuning_.budget <= longest_budget))
      throw UsageError("--tune-budget must be a positive number of seconds, up to 1e7");
    if (!tuning_.build.empty() && options_.output.empty())
      throw UsageError("--tune-build needs -o OUT, the file that the command compiles");
    if (!tuning_.build.empty() && tuning_.run.empty())
      throw UsageError("--tune-build needs --tune-run, the command that runs the program");
    if (tuning_.output.empty())
      tuning_.output = std::filesystem::path(options_.file).stem().string() + ".tuned.yaml";
    options_.tune = tuning_;
  }

  CLI::App app_{"Translates annotated stencil loops in C and C++ into tuned, readable code.",
                "stencilcc"};
  Options options_;
  std::string target_ = "openmp";
  std::string standard_;
  std::string emit_;
  bool tune_ = false;
  Tuning tuning_;
  std::vector<std::string> explain_;
  std::map<std::string, std::vector<std::string>> preprocessor_;  // By the flag's letter.
};

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  return Parser().parse(arguments);
}

}  // namespace stencilcc::cli
