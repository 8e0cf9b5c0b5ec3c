#include "cli/building/build.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "cli/bindings.h"
#include "cli/building/cache.h"
#include "cli/depfile.h"
#include "cli/files.h"
#include "cli/input.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/quoting.h"
#include "cli/target_flags.h"
#include "cli/translate.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

// Thrown once the frontend has reported errors.
struct Reported {};

// All that is known of a build without a compiler. The headers are found by building.
std::string request_of(const Options& options) {
  const Building& building = options.building;
  check_input(options.file);
  const fs::path pipeline = pipeline_file(options.pipeline);
  check_input(pipeline);
  Words parts = {STENCILCC_VERSION, options.file, contents_of(options.file), contents_of(pipeline),
                 options.target->name, building.compiler, building.compile_flags, building.link_flags,
                 hash_of(options.source_flags), hash_of(options.clang_flags),
                 hash_of({options.bindings.begin(), options.bindings.end()}),
                 fmt::format("{} {} {} {} {}", building.shared, options.verify, options.profile,
                             options.warnings_are_errors, options.names_bindings)};
  // Python's module has the library's name in it.
  if (building.shared) parts.push_back(fs::path(options.output).filename());
  for (const frontend::KernelList& list : kernel_lists(options)) parts.push_back(list.text);
  return hash_of(parts);
}

std::string stamp_of(const fs::path& program) {
  return fmt::format("{} {} {}", fs::canonical(program).string(), fs::file_size(program),
                     fs::last_write_time(program).time_since_epoch().count());
}

class Builder {
 public:
  explicit Builder(const Options& options)
      : options_(&options), is_c_(language_of(options) == "c"), with_nvcc_(needs_nvcc(options)) {
    const bool is_all_c = is_c_ && options.target->platform == ir::Platform::Host;
    const char* variable = std::getenv(with_nvcc_ ? "CUDACXX" : is_all_c ? "CC" : "CXX");
    compiler_ = split_words(!options.building.compiler.empty() ? options.building.compiler : variable ? variable : "");
    if (compiler_.empty()) compiler_ = {with_nvcc_ ? "nvcc" : is_all_c ? "cc" : "c++"};
    view_ = view_of(compile_command(is_c_), is_c_ ? "c" : "c++");
    if (!view_.obstacle.empty()) throw ir::InputError({}, "this file cannot be built, as " + view_.obstacle);
  }

  // The macros show the version, the processor under -march=native, and a wrapper's own flags.
  [[nodiscard]] std::string compiler_hash() const {
    const auto program = llvm::sys::findProgramByName(compiler_[0]);
    if (!program || !fs::exists(*program))
      throw ir::InputError({}, fmt::format("cannot find the compiler '{}'; name one with --compiler, "
                                           "or take an earlier build with --no-build", compiler_[0]), "stencilcc");
    Words parts = {hash_of(compiler_), stamp_of(*program), stamp_of(own_program()), hash_of(view_.folders),
                   hash_of(target_cflags(*options_))};
    for (const auto& [name, value] : view_.macros) parts.push_back(name + " " + value);
    return hash_of(parts);
  }

  std::vector<Dependency> fill(const fs::path& entry) {
    const std::optional<Input> input = read_input(*options_, view_);
    if (!input) throw Reported();
    read_ = {options_->file};
    for (const frontend::Inclusion& inclusion : input->reading.inclusions) read_.insert(inclusion.file);
    const Translation result = translate_with_bindings(*input, *options_, std::cerr);
    fs::create_directory(entry / "bindings");
    for (const auto& [name, text] : result.bindings) write_file(entry / "bindings" / name, text);

    const TemporaryFolder work("stencilcc");
    const std::string stem = fs::path(options_->file).stem();
    const bool is_c = is_c_ && !result.caller;
    const fs::path output = work / (stem + (with_nvcc_ ? ".cu" : is_c ? ".c" : ".cpp"));
    write_file(output, result.text);
    Words objects = {compile(output, is_c, work)};
    if (result.caller) {
      write_file(work / (stem + ".host.c"), *result.caller);
      objects.push_back(compile(work / (stem + ".host.c"), true, work));
    }
    link(objects, entry / "product", work);
    write_file(entry / "log", log_);

    std::vector<Dependency> dependencies;
    for (const std::string& file : read_)
      if (!file.starts_with(work.path().string()) && fs::exists(file)) dependencies.push_back({file, is_system(file)});
    return dependencies;
  }

 private:
  [[nodiscard]] bool is_system(const std::string& file) const {
    const std::string path = fs::absolute(file).lexically_normal();
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder); };
    const std::string compiler = fs::canonical(*llvm::sys::findProgramByName(compiler_[0])).parent_path();
    return std::ranges::any_of(Words{"/usr/lib", "/usr/include/", "/lib/", "/lib64/", include_directory(), clang_directory()}, holds_it) ||
           (compiler.ends_with("/bin") && holds_it(compiler.substr(0, compiler.size() - 3)) && !file.starts_with(options_->file));
  }

  [[nodiscard]] Command user_command(const std::string& flags) const {
    Words words = compiler_;
    words.emplace_back("-O3");
    llvm::append_range(words, split_words(flags));
    return Command(words);
  }

  [[nodiscard]] Command compile_command(bool is_c) const {
    Command command = user_command("");
    const bool is_own_language = is_c == is_c_;
    if (!with_nvcc_) command.add({"-march=native", is_c ? "-std=gnu17" : "-std=gnu++20"});
    if (with_nvcc_ && !is_c) command.add({"-std=c++20"});
    Words own = options_->source_flags;
    llvm::append_range(own, split_words(options_->building.compile_flags));
    if (!is_own_language || (with_nvcc_ && is_c))
      std::erase_if(own, [&](const std::string& flag) {
        return flag.starts_with("-std=") && (flag.find("++") == std::string::npos) != is_c;
      });
    command.add(own);
    return command.without({Role::Source, Role::OtherInput, Role::Linking});
  }

  std::string compile(const fs::path& file, bool is_c, const TemporaryFolder& work) {
    const std::string object = work / fmt::format("{}.o", ++objects_);
    Command command = compile_command(is_c);
    Command ours;
    ours.add(target_cflags(*options_));
    command.arguments.insert(command.arguments.begin(), ours.arguments.begin(), ours.arguments.end());
    const fs::path home = fs::path(options_->file).parent_path();
    command.add({"-I" + include_directory().string(), with_nvcc_ ? "-I" : "-iquote", home.empty() ? "." : home.string()});
    if (options_->building.shared) command.add({with_nvcc_ ? "-Xcompiler=-fPIC" : "-fPIC"});
    command.add({"-MD", "-MP", "-MF", object + ".d", "-c", "-o", object});
    command.add_input(file, is_c && !with_nvcc_ ? "c" : "");
    run(command, object + ".d");
    return object;
  }

  // Sources among the flags are compiled as they are.
  void link(const Words& objects, const fs::path& product, const TemporaryFolder& work) {
    Command command = user_command(options_->building.compile_flags);
    std::erase_if(command.arguments, [](const Argument& each) { return each.role == Role::Parsing && each.flag != "-pthread" && !each.flag.starts_with("--sysroot"); });
    Command more;
    more.add(split_words(options_->building.link_flags));
    command.arguments.insert(command.arguments.end(), more.arguments.begin(), more.arguments.end());
    for (Argument& argument : command.arguments) {
      if (argument.role != Role::Source) continue;
      read_.insert(argument.value);
      const std::string object = compile(argument.value, argument.value.ends_with(".c"), work);
      argument = {Role::OtherInput, "", object, {object}};
    }
    for (const std::string& object : llvm::reverse(objects))
      command.arguments.insert(command.arguments.begin(), {Role::OtherInput, "", object, {object}});
    // A kernel may have the name of a function of the C library, which would take its place.
    if (options_->building.shared) command.add({"-shared", "-Xlinker", "-Bsymbolic-functions"});
    command.add(target_libs(*options_));
    const std::string depfile = work / "link.d";
    command.add({"-lm", "-Xlinker", "--dependency-file=" + depfile, "-o", product});
    run(command, depfile);
  }

  void run(const Command& command, const fs::path& depfile) {
    Words words = command.words();
    const Captured result = capture(words);
    std::ranges::transform(words, words.begin(), for_shell);
    log_ += fmt::format("{}\n{}{}", fmt::join(words, " "), result.output, result.errors);
    if (result.status != 0) {
      std::cerr << log_;
      throw ir::InputError({}, fmt::format("the build failed: '{}' exited with status {}", compiler_[0], result.status));
    }
    for (const std::string& file : files_with_empty_rules(contents_of(depfile))) read_.insert(file);
  }

  const Options* options_;
  bool is_c_;
  bool with_nvcc_;
  Words compiler_;
  View view_;
  std::set<std::string> read_;
  std::string log_;
  int objects_ = 0;
};

fs::path entry_for(const Options& options) {
  const Cache cache(request_of(options));
  if (options.building.no_build) {
    if (const auto entry = cache.find(std::nullopt)) return *entry;
    throw ir::InputError({}, "the cache has no build of this file as it is now, with these options; "
                             "make one with the same command, but without --no-build or --run-only");
  }
  Builder builder(options);
  return cache.get(builder.compiler_hash(), options.explain.empty(),
                   [&](const fs::path& entry) { return builder.fill(entry); });
}

void deliver(const fs::path& entry, const Options& options) {
  std::map<std::string, std::string> texts = {{options.output, contents_of(entry / "product")}};
  for (const fs::path& file : fs::directory_iterator(entry / "bindings"))
    texts[beside_output(options, file.filename())] = contents_of(file);
  write_files({texts.begin(), texts.end()});
  if (fs::is_regular_file(options.output))
    fs::permissions(options.output, fs::status(entry / "product").permissions() & (fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec),
                    fs::perm_options::add);
}

}  // namespace

int build(const Options& options) {
  check_outputs(options, options.file);
  fs::path entry;
  try {
    entry = entry_for(options);
  } catch (const Reported&) {
    return 1;
  }
  if (options.building.show_log) std::cerr << contents_of(entry / "log");
  if (!options.output.empty()) deliver(entry, options);
  if (!options.building.run) return 0;
  Words command = {entry / "product"};
  llvm::append_range(command, options.building.arguments);
  become_program(command, fs::path(options.file).stem());
}

}  // namespace stencilcc::cli
