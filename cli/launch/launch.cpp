#include "cli/launch/launch.h"

#include <fmt/format.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <set>

#include <llvm/Support/CrashRecoveryContext.h>
#include "cli/catalogs.h"
#include "cli/compiler/apart.h"
#include "cli/depfile.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/installation.h"
#include "cli/launch/scan.h"
#include "cli/launch/stand_ins.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/target_flags.h"
#include "cli/translate.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

// The functions that --kernel and --kernels name, without their classes and namespaces.
Words kernel_names(const Options& options) {
  // In automatic mode any text may hold a kernel.
  if (options.automatic) return {""};
  Words names;
  for (const frontend::KernelList& list : kernel_lists(options)) {
    llvm::StringRef text = list.text;
    text.consume_front("\xEF\xBB\xBF");
    for (const llvm::StringRef line : llvm::split(text, '\n'))
      if (const auto name = line.split('#').first.trim().take_until(llvm::isSpace); !name.empty())
        names.push_back(name.substr(name.rfind(':') + 1).str());
  }
  return names;
}

// By the source's place among the arguments.
using Candidates = std::map<std::size_t, std::vector<frontend::Inclusion>>;

struct Translated {
  StandIns files;
  View view;
  Words kernels;  // The texts that are compiled apart.
};

// Whether the action ends without a crash. Its exceptions are passed on.
bool survives(const std::function<void()>& action) {
  std::exception_ptr thrown;
  const bool has_ended = llvm::CrashRecoveryContext().RunSafely([&] {
    try {
      action();
    } catch (...) {
      thrown = std::current_exception();
    }
  });
  if (thrown) std::rethrow_exception(thrown);
  return has_ended;
}

class Launcher {
 public:
  Launcher(const Options& options, Command command)
      : options_(&options), command_(std::move(command)), links_(!command_.has(Role::Stop)) {}

  // Nothing if the command is best run as it was given.
  std::optional<int> run(const Candidates& candidates, bool links_kernels) {
    for (const auto& candidate : candidates) {
      const auto action = [&] { translate_source(candidate.first, candidate.second); };
      if (!options_->automatic)
        action();
      else if (!survives(action))
        warn_untranslated(command_.arguments[candidate.first], "stencilcc crashed on it");
    }
    if (translated_.empty() && !links_kernels) return std::nullopt;
    // Each source is compiled on its own, so that our flags reach no other.
    Command rest = command_;
    rest.arguments.clear();
    int status = 0;
    Words objects;
    for (std::size_t n = 0; n < command_.arguments.size(); ++n) {
      if (command_.arguments[n].role != Role::Source) {
        rest.arguments.push_back(command_.arguments[n]);
        continue;
      }
      Words own;
      status = std::max(status, compile(n, own));
      for (const std::string& object : own) rest.add_input(objects.emplace_back(object));
    }
    if (!links_)
      return rest.has(Role::OtherInput) ? std::max(status, run_program(rest.words())) : status;
    rest = rest.without({Role::Depfile, Role::ForcedHeader});
    rest.add(catalog_libs(*options_));
    rest.add(target_libs(*options_));
    if (status == 0) status = run_program(rest.words());
    for (const std::string& object : objects) fs::remove(object);
    return status;
  }

 private:
  static void warn_untranslated(const Argument& source, const std::string& cause) {
    std::cerr << message(source.value, {}, "warning", not_translated(cause));
  }

  [[nodiscard]] bool links_openmp() const {
    const fs::path probe = folder_ / "probe.c";
    write_file(probe, "int main(void) { return 0; }\n");
    Words words = command_.compiler;
    llvm::append_range(words, Words{"-fopenmp", probe, "-o", folder_ / "probe"});
    return capture(words).status == 0;
  }

  // For a command without -fopenmp. Automatic sites only pay with threads, which we add if we can.
  void drop_sites_without_threads(const Options& own,
                                  std::vector<frontend::Source>& sources) const {
    const auto has_automatic = [](const frontend::Source& each) {
      return std::ranges::any_of(each.sites, &ir::Site::is_automatic);
    };
    if (std::ranges::none_of(sources, has_automatic) || (own.split && links_openmp())) return;
    if (own.split)
      std::cerr << message(
          own.file, {}, "warning",
          "only annotated kernels are translated, as this compiler cannot link with -fopenmp");
    for (frontend::Source& each : sources)
      std::erase_if(each.sites, std::mem_fn(&ir::Site::is_automatic));
  }

  // Coverage data and split debug information stay where the object was, under its name.
  [[nodiscard]] std::string object_for(std::size_t n) const {
    const std::string stem = fs::path(command_.arguments[n].value).stem();
    const auto is_given = [&](const char* flag) { return command_.last(flag) != nullptr; };
    if (std::ranges::none_of(
            std::array{"--coverage", "-ftest-coverage", "-fprofile-arcs", "-fprofile-generate",
                       "-fprofile-use", "-gsplit-dwarf", "-fstack-usage"},
            is_given))
      return folder_ / fmt::format("{}-{}.o", n, stem);
    const Argument* output = command_.last("-o");
    return fmt::format("{}-{}.stencilcc-o", output ? output->value : "a", stem);
  }

  // Assembly cannot be merged, and objects for link-time optimisation only without that.
  [[nodiscard]] bool builds_apart(const View& view) const {
    return !command_.last("-S") && (links_ || !command_.last("-flto") || !view.has_openmp ||
                                    view.liberty == ir::Liberty::Loose);
  }

  void translate_source(std::size_t n, const std::vector<frontend::Inclusion>& scanned) {
    const Argument& source = command_.arguments[n];
    Options own = *options_;
    own.file = source.value;
    const std::string language = command_.language_of(source);
    View view = view_of(command_, language);
    view.clang_flags.push_back("-x" + language);
    std::string obstacle = view.obstacle;
    std::optional<Input> input;
    if (obstacle.empty()) {
      input = read_input(own, view);
      if (input->reading.sources.empty())
        obstacle = "Clang cannot parse it: " + input->reading.failure;
    }
    if (!obstacle.empty()) {
      if (own.warnings_are_errors && !own.automatic)
        throw ir::InputError({}, not_translated(obstacle), own.file);
      return warn_untranslated(source, obstacle);
    }
    std::vector<frontend::Source>& sources = input->reading.sources;
    if (sources.size() == 1 && sources[0].sites.empty() && sources[0].pragmas.empty()) return;
    own.split = builds_apart(view);
    if (own.automatic && !view.has_openmp) drop_sites_without_threads(own, sources);
    const auto has_sites = [](const frontend::Source& each) { return !each.sites.empty(); };
    if (!own.split && !view.has_openmp && std::ranges::any_of(sources, has_sites))
      std::cerr << message(own.file, {}, "warning",
                           "with -S, the kernels only get threads if the command has -fopenmp");
    Words texts;
    Words kernels;
    bool is_untouched = true;
    for (frontend::Source& each : std::exchange(sources, {})) {
      own.file = each.file;
      try {
        const Translation result = translate_or_leave(each, input->pipeline, own, std::cerr);
        is_untouched &= result.is_untouched;
        if (result.is_untouched && !sources.empty()) continue;
        texts.push_back(result.caller.value_or(result.text));
        if (result.caller && !each.sites.empty() && !result.is_untouched)
          kernels.push_back(result.text);
        sources.push_back(std::move(each));
      } catch (ir::InputError& error) {
        if (error.file.empty()) error.file = own.file;
        throw;
      }
    }

    if (is_untouched) return;

    // The compiler may take a branch that Clang did not.
    llvm::append_range(input->reading.inclusions, scanned);
    translated_.emplace(
        n, Translated{StandIns(input->reading, texts, folder_ / std::to_string(n)), view, kernels});
  }

  // The file to which the compiler would have written the dependencies, or none.
  [[nodiscard]] std::string depfile_for(const Argument& source) const {
    for (const char* flag : {"-Wp,-MD,", "-Wp,-MMD,"})
      if (const Argument* given = command_.last(flag))
        return llvm::StringRef(given->value).split(',').first.str();
    if (!command_.last("-MD") && !command_.last("-MMD")) return "";
    if (const Argument* given = command_.last("-MF")) return given->value;
    return output_for(source, ".d").replace_extension(".d");
  }

  [[nodiscard]] fs::path output_for(const Argument& source, const std::string& ending) const {
    const Argument* output = command_.last("-o");
    return output ? fs::path(output->value)
                  : fs::path(source.value).filename().replace_extension(ending);
  }

  // If the command links, `objects` gets what it is to link in the source's place.
  int compile(std::size_t n, Words& objects) {
    const Argument& source = command_.arguments[n];
    Command command = command_.without({Role::Source, Role::OtherInput});
    const std::string depfile = depfile_for(source);
    if (links_) {
      command = command.without({Role::Output, Role::Linking});
      command.add({"-c", "-o", objects.emplace_back(object_for(n))});
      const Argument* output = command_.last("-o");
      if (!depfile.empty() && !command.last("-MT") && !command.last("-MQ"))
        command.add(
            {"-MQ", output ? output->value : fs::path(source.value).stem().string() + ".o"});
      if (!depfile.empty() && !command.last("-MF")) command.add({"-MF", depfile});
    }
    const auto found = translated_.find(n);
    Command as_given = command;
    as_given.arguments.push_back(source);
    if (found == translated_.end()) return run_program(as_given.words());
    if (!options_->automatic) return compile_translation(n, command, depfile, objects, run_program);

    // Nobody asked for this translation, so it must not fail a build.
    std::string said;
    const auto run_quietly = [&](const Words& words) {
      const Captured answer = capture(words);
      said += answer.errors;
      std::cout << answer.output << std::flush;
      return answer.status;
    };
    if (compile_translation(n, command, depfile, objects, run_quietly) == 0) {
      std::cerr << said;
      return 0;
    }
    const int status = run_program(as_given.words());
    if (status == 0)
      warn_untranslated(source,
                        "its translation does not compile: " +
                            llvm::StringRef(said).split("error: ").second.split('\n').first.str());
    return status;
  }

  int compile_translation(std::size_t n, Command command, const std::string& depfile,
                          Words& objects, const Runner& run) {
    const Argument& source = command_.arguments[n];
    const Translated& translated = translated_.at(n);
    Words kernels;
    for (const std::string& text : translated.kernels) {
      const fs::path file = folder_ / fmt::format("{}-kernels-{}", n, kernels.size()) /
                            fs::path(source.value).filename();
      fs::create_directory(file.parent_path());
      write_file(file, text);
      Command own = kernels_command(command_, file, kernels.emplace_back(file.string() + ".o"));
      add_target_cflags(*options_, Part::Kernels, translated.view, own);
      own.add_input(file, source.language);
      if (const int status = run(own.words())) return status;
    }
    add_translation(translated, source, command);
    // Even a compiler that fails may have written it.
    const auto mend = llvm::make_scope_exit([&] { name_users_files(depfile, translated.files); });
    if (!links_ && !kernels.empty())
      return compile_and_merge(command, output_for(source, ".o"), kernels, folder_ / "merged.o",
                               run);
    const int status = run(command.words());
    if (status == 0) llvm::append_range(objects, kernels);
    return status;
  }

  void add_translation(const Translated& translated, const Argument& source,
                       Command& command) const {
    const StandIns& files = translated.files;
    bool changes_forced_header = false;
    for (Argument& argument : command.arguments) {
      const std::string header = argument.flag == "-include" ? forced_header(argument.value) : "";
      if (header.empty() || files.of(header) == header) continue;
      argument.words = {"-include", files.of(header)};
      changes_forced_header = true;
    }
    if (changes_forced_header)
      std::erase_if(command.arguments,
                    [](const Argument& each) { return each.flag == "-include-pch"; });
    const bool is_whole = translated.kernels.empty() && translated.view.has_openmp;
    add_target_cflags(*options_, is_whole ? Part::Whole : Part::Host, translated.view, command);
    for (const std::string& folder : files.folders()) command.add({"-iquote", folder});
    // So the temporary folder's name is in no object.
    for (const auto& [path, name] : files.names())
      if (const std::string home = fs::path(name).parent_path();
          path.starts_with(folder_.path().string()))
        command.add({fmt::format("-ffile-prefix-map={}/={}", fs::path(path).parent_path().string(),
                                 home.empty() ? "" : home + "/")});
    command.add_input(files.of(source.value), source.language);
  }

  [[nodiscard]] std::string forced_header(const std::string& name) const {
    if (fs::exists(name)) return name;
    for (const Argument& folder : command_.arguments)
      if ((folder.flag == "-I" || folder.flag == "-iquote") &&
          fs::exists(fs::path(folder.value) / name))
        return fs::path(folder.value) / name;
    return name;
  }

  static void name_users_files(const std::string& depfile, const StandIns& files) {
    if (!fs::is_regular_file(depfile)) return;
    std::string text = contents_of(depfile);
    for (const auto& [path, name] : files.names()) {
      const std::string from = for_make(path);
      const std::string to = for_make(name);
      for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    }
    write_file(depfile, text);
  }

  const Options* options_;
  Command command_;
  bool links_;
  TemporaryFolder folder_{"stencilcc"};
  std::map<std::size_t, Translated> translated_;  // By the source's place among the arguments.
};

}  // namespace

int launch(const Options& options) {
  const Command command(options.launch);
  const auto inputs = std::ranges::count(command.arguments, Role::Source, &Argument::role);
  // The compiler refuses one output for several objects.
  if (command.has(Role::NoCode) ||
      (command.has(Role::Stop) && command.has(Role::Output) && inputs > 1))
    become_program(options.launch);
  const Words names = kernel_names(options);
  Candidates candidates;
  for (std::size_t n = 0; n < command.arguments.size(); ++n)
    if (command.arguments[n].role == Role::Source)
      if (auto inclusions = scan_for_kernels(command, command.arguments[n], names))
        candidates[n] = std::move(*inclusions);
  const bool links_kernels =
      !command.has(Role::Stop) && !command.last("-r") && may_link_kernels(command);
  Words words = options.launch;
  if (links_kernels && !command.has(Role::Source)) {
    llvm::append_range(words, catalog_libs(options));
    llvm::append_range(words, target_libs(options));
  } else if (links_kernels || !candidates.empty()) {
    if (const auto status = Launcher(options, command).run(candidates, links_kernels))
      return *status;
  }
  become_program(words);
}

}  // namespace stencilcc::cli
