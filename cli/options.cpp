#include "cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "cli/catalogs.h"
#include "cli/depfile.h"
#include "cli/installation.h"
#include "cli/plugins.h"
#include "cli/target_flags.h"
#include "ir/text/syntax.h"
#include "passes/catalog/catalog.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::cli {
namespace {

// `others` are what else the flag takes.
ir::Stage stage_named(const std::string& name, std::vector<std::string> others = {}) {
  const auto& words = ir::text::stage_words;
  others.insert(others.begin(), words.begin(), words.end());
  const auto* found = std::ranges::find(words, name);
  if (found == words.end()) throw UsageError(passes::unknown_name("stage", name, others));
  return static_cast<ir::Stage>(found - words.begin());
}

Part part_named(const std::string& name) {
  const std::map<std::string, Part> parts = {
      {"whole", Part::Whole}, {"kernels", Part::Kernels}, {"host", Part::Host}};
  if (!parts.contains(name))
    throw UsageError(passes::unknown_name("part", name, passes::keys_of(parts)));
  return parts.at(name);
}

const emitters::Target& target_named(const std::string& name) {
  const auto& targets = emitters::registered_targets();
  if (!targets.contains(name))
    throw UsageError(passes::unknown_name("target", name, passes::keys_of(targets)));
  return targets.at(name);
}

// CLI11 knows no long option with one dash, and would take the next argument for an empty value.
std::string for_cli11(const std::string& argument) {
  const bool one_dash = argument == "-Werror" || argument == "-MD" || argument == "-MF" ||
                        argument == "-MT" || argument.starts_with("-std=");
  if (argument.starts_with("-MF") || argument.starts_with("-MT"))
    if (!one_dash) return "-" + argument.substr(0, 3) + "=" + argument.substr(3);
  if ((one_dash || argument.starts_with("--")) && argument.find('=') + 1 == argument.size())
    throw UsageError(fmt::format("a value must follow '{}'", argument));
  return one_dash ? "-" + argument : argument;
}

// Their values are other programs' flags, and may be empty.
bool takes_flags(const std::string& flag) {
  return flag == "--compile-flags" || flag == "--link-flags";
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
    value("FILE", "", options_.file,
          "The C or C++ file to translate, or the IR that --emit wrote for one");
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
          value("--kernels", "FILE", options_.kernel_files, "The same for each line of FILE"),
          value("--kernel-ext", "FILE.json[:PRIORITY]", options_.kernel_extensions,
                "Call this catalog's kernels; also cblas or cublas"),
          value("--plugin", "LIB", options_.plugins, "Load passes, schedules or targets from LIB")})
      option->expected(1)->allow_extra_args(false)->take_all();
    app_.add_flag("--auto", options_.automatic,
                  "Translate every function where that is safe and should pay");
    app_.add_flag("--survey", options_.survey,
                  "Say what --auto would do for FILE, or all of -p; -o writes a list");
    last_value("--std", "STANDARD", standard_, "Also -std=STANDARD (default: gnu++20 or gnu17)");
    app_.add_flag("--Werror", options_.warnings_are_errors,
                  "Also -Werror: a nest that is left as written is an error");
    app_.add_flag("--verify", options_.verify,
                  "Write code that runs both versions and reports the first difference");
    app_.add_flag("--profile", options_.profile,
                  "Write code that reports each nest's time, GB/s and GFLOP/s at exit");
    add_build_options(last_value);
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
    app_.add_flag("--list-matches", options_.list_matches,
                  "List where each transformation applies, and what forbids it elsewhere");
    value("--apply", "'NAME$N(OPTIONS)'", options_.apply,
          "Apply a transformation; also a match's number, or NAME@LINE")
        ->expected(1)
        ->allow_extra_args(false)
        ->take_all();
    app_.add_flag("--optimize", options_.optimize,
                  "Choose transformations one at a time, and save the choices");
    last_value("--emit", "defir|gtir|oir|dot|html", emit_,
               "Write a stage's text, the dataflow graph, or a page that shows all");
    app_.add_flag("--explain{summary}", explain_,
                  "Sum up each kernel; =all, =STAGE or =kernels give the passes' remarks");
    app_.add_flag("--cflags{whole}", cflags_,
                  "Print the flags that compile the output; =kernels or =host after --split")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.add_flag("--libs", options_.libs,
                  "Print the flags that link the output; with FILE, its catalog kernels too");
    app_.add_flag("--data-dir", options_.data_dir,
                  "Print the folder of the examples and the rules for make");
    app_.add_flag("--list-passes", options_.list_passes,
                  "List the passes and transformations, with their options");
    app_.add_flag("--list-targets", options_.list_targets, "List the targets");
  }

  Options parse(const std::vector<std::string>& arguments) {
    std::vector<std::string> reversed = own_arguments(arguments);
    std::ranges::reverse(reversed);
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
    if (!cflags_.empty()) options_.cflags = part_named(cflags_);
    if (options_.survey && options_.file.empty() && options_.database.empty())
      throw UsageError("--survey needs -p BUILD_DIR, or a file");
    if (options_.file.empty() && !options_.has_question() && options_.launch.empty() &&
        !options_.survey)
      throw UsageError("no input file");
    const bool asks_about_file = (options_.libs || !options_.database.empty()) &&
                                 !options_.data_dir && !options_.list_passes &&
                                 !options_.list_targets;
    if (!options_.file.empty() && options_.has_question() && !asks_about_file)
      throw UsageError(
          "--data-dir, --list-passes, --list-targets, and --cflags without --libs or -p, take no "
          "input "
          "file");
    if (!options_.file.empty() && options_.libs)
      forbid("--libs",
             {"--emit", "--tune", "--optimize", "--list-matches", "--bindings", "--MD", "--MF"});
    interpret();
    return options_;
  }

 private:
  void add_build_options(const auto& last_value) {
    Building& building = options_.building;
    last_value("-p", "BUILD_DIR", options_.database,
               "Take FILE's flags from compile_commands.json there");
    // own_arguments() takes the three that stand for the rest of the line.
    const auto rest = [&](const std::string& flag, const std::string& kind,
                          const std::string& help) {
      app_.add_option(flag)->type_name(kind)->description(help)->each([flag](const std::string&) {
        throw UsageError(fmt::format("write a space after {}, not '='", flag));
      });
    };
    rest("--parse-as", "COMPILER FLAGS...", "Read FILE as this compiler would");
    app_.add_flag("--MD", wants_depfile_, "Also -MD: list what OUT depends on in OUT.d");
    last_value("--MF", "FILE", options_.depfile, "Also -MF: list it in FILE");
    last_value("--MT", "TARGET", options_.depfile_target, "Also -MT: list it for TARGET");
    app_.add_flag("--split", options_.split,
                  "Write the kernels to OUT, and the source that calls them beside it");
    app_.add_flag("--line-directives", options_.line_directives,
                  "Have errors, debuggers and profilers point to the source's lines");
    rest("--launch", "COMPILER ARGUMENTS...",
         "Run this command on translations of the sources that hold kernels");
    app_.add_option("--bindings", bindings_, "Write these beside OUT")
        ->type_name("c,fortran,python")
        ->delimiter(',')
        ->allow_extra_args(false);
    app_.add_flag("--shared", building.shared, "Build the library OUT, and its header");
    app_.add_flag("--build", building.program,
                  "Build a program in the cache, and copy it to any OUT");
    app_.add_flag("--run", building.run, "Build the program, and run it");
    app_.add_flag("--no-build", building.no_build,
                  "Take it from the cache, which needs no compiler");
    app_.add_flag("--run-only", run_only_, "The same as --run --no-build");
    last_value("--compiler", "COMMAND", building.compiler,
               "What builds it (default: $CC, $CXX or nvcc)");
    for (CLI::Option* option :
         {app_.add_option("--compile-flags", compile_flags_, "More flags for compiling"),
          app_.add_option("--link-flags", link_flags_, "More flags, and files, for linking")})
      option->type_name("FLAGS")->expected(1)->allow_extra_args(false)->take_all();
    app_.add_flag("--show-log", building.show_log, "Print the compiler's commands and messages");
    rest("--args", "ARGUMENTS...", "Give these to the program");
  }

  // Takes out what is meant for other programs, and puts the rest as CLI11 needs it.
  std::vector<std::string> own_arguments(const std::vector<std::string>& arguments) {
    const std::map<std::string, std::vector<std::string>*> tails = {
        {"--launch", &options_.launch},
        {"--parse-as", &options_.parse_as},
        {"--args", &options_.building.arguments}};
    std::vector<std::string> own;
    bool is_for_clang = false;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      const bool is_value = !is_for_clang && !own.empty() && takes_flags(own.back());
      if (const auto tail = tails.find(*word); tail != tails.end()) {
        if (word + 1 == arguments.end() && *word != "--args")
          throw UsageError("a compiler must follow " + *word);
        tail->second->assign(word + 1, arguments.end());
        break;
      }
      if (is_for_clang)
        options_.clang_flags.push_back(*word);
      else if (*word == "--")
        is_for_clang = true;
      else
        own.push_back(is_value ? *word + " " : for_cli11(*word));
    }
    return own;
  }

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
    if (options_.output == "-") options_.output.clear();
    if (options_.pipeline.empty()) {
      const char* variable = std::getenv("STENCILCC_PIPELINE");
      options_.pipeline = variable != nullptr && *variable != '\0' ? variable : target_;
    }
    if (is_path(options_.pipeline) && std::filesystem::is_regular_file(options_.pipeline))
      std::ranges::copy(passes::plugins_of(options_.pipeline),
                        std::back_inserter(options_.plugins));
    for (const std::string& plugin : options_.plugins) load_plugin(plugin);
    options_.target = &target_named(target_);
    passes::catalog::loaded().is_callable = options_.target->calls_catalogs;
    if (emit_ == "dot" || emit_ == "html")
      options_.view = emit_ == "dot" ? Picture::Dot : Picture::Html;
    else if (!emit_.empty())
      options_.emit = stage_named(emit_, {"dot", "html"});
    interpret_choices();
    for (const std::string& stage : explain_) {
      if (stage == "summary")
        options_.summarises = true;
      else if (stage == "all")
        options_.explain.insert({ir::Stage::Definition, ir::Stage::Gtir, ir::Stage::Oir});
      else if (stage == "kernels")
        passes::catalog::loaded().is_explained = options_.explain_kernels = true;
      else
        options_.explain.insert(stage_named(stage, {"all", "kernels"}));
    }
    for (const std::string& extension : options_.kernel_extensions)
      options_.catalogs.push_back(load_catalog(extension));
    if (options_.profile && options_.verify)
      throw UsageError("--profile and --verify exclude each other: verifying distorts the times");
    if ((options_.verify && options_.target->verify_header.empty()) ||
        ((options_.profile || tune_) && options_.target->profile_header.empty()) ||
        (tune_ && options_.target->distributes))
      throw UsageError(fmt::format("--target {} has no {}", target_,
                                   options_.verify ? "--verify"
                                   : tune_         ? "--tune"
                                                   : "--profile"));
    if (tune_ && needs_nvcc(options_)) throw UsageError("--target " + target_ + " has no --tune");
    interpret_automatic();
    if (tune_) interpret_tuning();
    interpret_building();
    interpret_outputs();
    if (!standard_.empty()) options_.source_flags.push_back("-std=" + standard_);
    // Of -D and -U for one macro, the later counts.
    std::map<std::string, std::size_t> taken;
    for (const CLI::Option* option : app_.parse_order())
      for (const std::string& letter : option->get_snames())
        if (preprocessor_.contains(letter))
          options_.source_flags.push_back("-" + letter + preprocessor_[letter].at(taken[letter]++));
  }

  void interpret_choices() const {
    if (options_.makes_choices() && options_.emit.value_or(ir::Stage::Oir) != ir::Stage::Oir)
      throw UsageError("choices act on OIR, so --emit " + emit_ + " would not show them");
    if (options_.makes_choices() && !options_.launch.empty())
      throw UsageError("--launch takes choices from a saved pipeline, with --pipeline");
    const std::vector<std::string> others = {"--tune", "--shared", "--build", "--run",
                                             "--run-only"};
    if (options_.optimize) forbid("--optimize", others);
    if (!options_.list_matches) return;
    forbid("--list-matches", others);
    forbid("--list-matches", {"--optimize", "--emit", "--bindings", "--MD", "--MF"});
  }

  void interpret_automatic() {
    if (!options_.automatic && !options_.survey) return;
    const std::string mode = options_.survey ? "--survey" : "--auto";
    if (target_ != "openmp")
      throw UsageError(mode + " is for the OpenMP target; for others, name the kernels");
    forbid(mode, {"--emit", "--tune", "--optimize", "--apply", "--list-matches", "--bindings",
                  "--shared"});
    if (options_.survey && !options_.launch.empty())
      throw UsageError("--survey cannot be combined with --launch");
    if (options_.survey)
      forbid(mode, {"--build", "--run", "--run-only", "--split", "--MD", "--MF", "--cflags",
                    "--libs", "--verify", "--profile", "--explain"});
    options_.automatic = true;
  }

  void interpret_tuning() {
    constexpr double longest_budget = 1e7;
    if (options_.profile || options_.verify || !emit_.empty())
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

  void forbid(const std::string& mode, const std::vector<std::string>& flags) const {
    for (const std::string& flag : flags)
      if (app_.count(flag) > 0)
        throw UsageError(fmt::format("{} cannot be combined with {}", mode,
                                     flag.starts_with("--M") ? flag.substr(1) : flag));
  }

  void interpret_building() {
    Building& building = options_.building;
    building.run = building.run || run_only_;
    building.no_build = building.no_build || run_only_;
    building.compile_flags = fmt::format("{}", fmt::join(compile_flags_, " "));
    building.link_flags = fmt::format("{}", fmt::join(link_flags_, " "));
    if (!options_.launch.empty()) {
      forbid("--launch", {"FILE", "-o", "-p", "-I", "-D", "-U", "--std", "--emit", "--tune", "--MD",
                          "--MF", "--bindings", "--shared", "--build", "--run", "--run-only"});
      if (options_.target->platform != ir::Platform::Host)
        throw UsageError(
            "--launch is for the OpenMP and MPI targets; for others, use the CMake function or the "
            "rules for make");
    }
    if (!building.arguments.empty() && !building.run) throw UsageError("--args needs --run");
    options_.line_directives =
        options_.line_directives || building.is_wanted() || !options_.launch.empty();
    if (!building.is_wanted()) {
      for (const char* flag :
           {"--compiler", "--compile-flags", "--link-flags", "--show-log", "--no-build"})
        if (app_.count(flag) > 0)
          throw UsageError(fmt::format("{} needs --shared, --build or --run", flag));
      return;
    }
    forbid("building", {"-p", "--emit", "--tune", "--MD", "--MF", "--cflags", "--libs"});
    if (!options_.parse_as.empty())
      throw UsageError("building cannot be combined with --parse-as; use --compiler");
    if (options_.file.empty()) throw UsageError("no input file");
    if (!building.shared) return;
    forbid("--shared", {"--build", "--run", "--run-only"});
    if (options_.output.empty())
      options_.output = "lib" + std::filesystem::path(options_.file).stem().string() + ".so";
    options_.bindings.insert("c");
  }

  void interpret_outputs() {
    const std::vector<std::string> languages = {"c", "fortran", "python"};
    for (const std::string& language : bindings_) {
      if (std::ranges::count(languages, language) == 0)
        throw UsageError(passes::unknown_name("language", language, languages));
      options_.bindings.insert(language);
    }
    options_.names_bindings = !bindings_.empty();
    if (options_.names_bindings)
      forbid("--bindings", {"--emit", "--tune", "--build", "--run", "--run-only"});
    if (options_.split)
      forbid("--split",
             {"--emit", "--tune", "--launch", "--shared", "--build", "--run", "--run-only"});
    if (options_.names_bindings && options_.output.empty())
      throw UsageError("--bindings writes several files, so -o is needed");
    if (!wants_depfile_ && options_.depfile.empty()) {
      if (!options_.depfile_target.empty()) throw UsageError("-MT needs -MD or -MF");
      return;
    }
    forbid("a depfile", {"--tune"});
    if (options_.output.empty()) throw UsageError("a depfile needs -o");
    if (options_.depfile.empty()) options_.depfile = options_.output + ".d";
    if (options_.depfile == options_.output)
      throw UsageError("the depfile would overwrite the output");
    if (options_.depfile_target.empty()) options_.depfile_target = for_make(options_.output);
  }

  CLI::App app_{"Translates annotated stencil loops in C and C++ into tuned, readable code.",
                "stencilcc"};
  Options options_;
  std::string target_ = "openmp";
  std::string standard_;
  std::string emit_;
  std::string cflags_;
  bool tune_ = false;
  bool run_only_ = false;
  bool wants_depfile_ = false;
  std::vector<std::string> bindings_;
  std::vector<std::string> compile_flags_;
  std::vector<std::string> link_flags_;
  Tuning tuning_;
  std::vector<std::string> explain_;
  std::map<std::string, std::vector<std::string>> preprocessor_;  // By the flag's letter.
};

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  return Parser().parse(arguments);
}

}  // namespace stencilcc::cli
