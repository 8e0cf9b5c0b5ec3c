#include "cli/building/builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include <regex>
#include "cli/building/absent.h"
#include "cli/building/cache.h"
#include "cli/catalogs.h"
#include "cli/depfile.h"
#include "cli/input.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/quoting.h"
#include "cli/target_flags.h"
#include "cli/translate.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string stamp_of(const fs::path& program) {
  return fmt::format("{} {} {}", fs::canonical(program).string(), fs::file_size(program),
                     fs::last_write_time(program).time_since_epoch().count());
}

bool is_source(const Argument& argument) {
  return argument.role == Role::Source ||
         (argument.flag.empty() && argument.value.ends_with(".cu"));
}

// nvcc's own default is an old GPU's code, which a newer one must compile when the program starts.
bool names_architecture(const Command& command) {
  static const std::regex flag("(^| )(-arch|-gencode|--gpu-architecture|--generate-code)[= ]");
  return std::regex_search(
      fmt::format("{} {} {}", fmt::join(command.words(), " "), variable("NVCC_PREPEND_FLAGS"),
                  variable("NVCC_APPEND_FLAGS")),
      flag);
}

// What -arch=native stands for.
std::set<std::string> gpu_models() {
  std::set<std::string> models;
  std::error_code none;
  for (const auto& gpu : fs::directory_iterator("/proc/driver/nvidia/gpus", none)) {
    std::string model;
    std::getline(std::ifstream(gpu.path() / "information"), model);
    models.insert(model);
  }
  return models;
}

}  // namespace

Builder::Builder(const Options& options)
    : options_(&options), is_c_(language_of(options) == "c"), with_nvcc_(needs_nvcc(options)) {
  flags_.add({"-O3"});
  flags_.add(split_words(options.building.compile_flags));
  flags_.add(split_words(options.building.link_flags));
  const bool is_all_c = is_c_ && options.target->platform == ir::Platform::Host &&
                        std::ranges::none_of(flags_.arguments, [](const Argument& argument) {
                          return is_source(argument) && !argument.value.ends_with(".c");
                        });
  const auto [name, usual] = with_nvcc_ ? std::pair("CUDACXX", "nvcc")
                             : is_all_c ? std::pair("CC", "cc")
                                        : std::pair("CXX", "c++");
  for (const std::string& choice : {options.building.compiler, variable(name), std::string(usual)})
    if (flags_.compiler.empty()) flags_.compiler = split_words(choice);
  if (with_nvcc_ && !names_architecture(flags_)) flags_.add({"-arch=native"});
  view_ = view_of(compile_command(is_c_), is_c_ ? "c" : "c++");
  if (!view_.obstacle.empty())
    throw ir::InputError({}, "this file cannot be built, as " + view_.obstacle);
}

// The macros show the version, the processor under -march=native, and a wrapper's own flags.
std::string Builder::tools_hash() const {
  const auto program = llvm::sys::findProgramByName(flags_.compiler[0]);
  if (!program || !fs::exists(*program))
    throw ir::InputError({},
                         fmt::format("cannot find the compiler '{}'; name one with --compiler, "
                                     "or take an earlier build with --no-build",
                                     flags_.compiler[0]),
                         "stencilcc");
  Words parts = {hash_of(flags_.compiler), stamp_of(*program), stamp_of(own_program()),
                 hash_of(view_.folders), hash_of(target_cflags(*options_, Part::Kernels, view_))};
  for (const char* name :
       {"LIBRARY_PATH", "LD_RUN_PATH", "CPATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    parts.push_back(variable(name));
  if (with_nvcc_) llvm::append_range(parts, gpu_models());
  for (const auto& [name, value] : view_.macros) parts.push_back(name + " " + value);
  return hash_of(parts);
}

bool Builder::knows_its_inputs() const {
  static const std::regex linked(R"(.*\.(o|a|so(\.[0-9.]+)?))");
  return std::ranges::all_of(flags_.arguments, [](const Argument& argument) {
    return !argument.flag.empty() || is_source(argument) ||
           std::regex_match(fs::path(argument.value).filename().string(), linked);
  });
}

Dependencies Builder::fill(const fs::path& entry) {
  const Input input = read_input(*options_, view_);
  read_ = {options_->file};
  for (const frontend::Inclusion& inclusion : input.reading.inclusions)
    read_.insert(inclusion.file);
  Options options = *options_;
  // A source in C++ may hold code of its own for nvcc.
  options.split = !with_nvcc_;
  const Translation result = translate_with_bindings(input, options, std::cerr);
  fs::create_directory(entry / "bindings");
  for (const auto& [name, text] : result.bindings) write_file(entry / "bindings" / name, text);

  const TemporaryFolder work("stencilcc");
  const std::string stem = fs::path(options_->file).stem();
  const bool is_c = is_c_ && !options.target->writes_cplusplus;
  const fs::path output = work / (stem + (with_nvcc_ ? ".cu" : is_c ? ".c" : ".cpp"));
  write_file(output, result.text);
  Words objects = {compile(output, is_c, result.caller ? Part::Kernels : Part::Whole, work)};
  if (result.caller) {
    const fs::path caller = work / (stem + (is_c_ ? ".host.c" : ".host.cpp"));
    write_file(caller, *result.caller);
    objects.push_back(compile(caller, is_c_, Part::Host, work));
  }
  link(objects, kernel_libs(*options_, result.kernels), entry / "product", work);
  write_file(entry / "log", log_);
  std::erase_if(read_, [&](const std::string& file) {
    return file.starts_with(work.path().string()) || !fs::exists(file);
  });
  std::erase_if(missing_,
                [&](const std::string& file) { return file.starts_with(work.path().string()); });
  return {{read_.begin(), read_.end()}, {missing_.begin(), missing_.end()}};
}

Command Builder::compile_command(bool is_c) const {
  Command command = flags_.without({Role::Source, Role::OtherInput, Role::Linking});
  command.add_first(options_->source_flags);
  if (!with_nvcc_) command.add_first({"-march=native", is_c ? "-std=gnu17" : "-std=gnu++20"});
  if (with_nvcc_ && !command.last("-std=")) command.add_first({"-std=c++20"});
  // One build may have both languages, and nvcc knows no standard of C.
  std::erase_if(command.arguments, [&](const Argument& each) {
    const bool is_for_c = each.value.find("++") == std::string::npos;
    return each.flag == "-std=" && (is_for_c != is_c || (is_c && with_nvcc_));
  });
  return command;
}

std::string Builder::compile(const fs::path& file, bool is_c, Part part,
                             const TemporaryFolder& work) {
  const std::string object = work / fmt::format("{}.o", ++objects_);
  Command command = compile_command(is_c);
  if (part == Part::Kernels) command = command.without({Role::ForcedHeader});
  add_target_cflags(*options_, part, view_, command);
  const fs::path home = fs::path(options_->file).parent_path();
  if (file.parent_path() == work.path())
    command.add_first({with_nvcc_ ? "-I" : "-iquote", home.empty() ? "." : home.string()});
  if (options_->building.shared) command.add({with_nvcc_ ? "-Xcompiler=-fPIC" : "-fPIC"});
  command.add({"-MD", "-MP", "-MF", object + ".d", "-c", "-o", object});
  command.add_input(file, is_c && !with_nvcc_ ? "c" : "");
  run(command, object + ".d");
  if (part != Part::Kernels) note_missing_headers(command, object + ".d");
  return object;
}

void Builder::note_missing_headers(const Command& command, const fs::path& depfile) {
  Words folders = view_.folders;
  for (const Argument& argument : command.arguments)
    if (llvm::is_contained({"-I", "-iquote", "-isystem", "-idirafter"}, argument.flag))
      folders.push_back(argument.value);
  Words files = files_with_empty_rules(contents_of(depfile));
  files.push_back(command.arguments.back().value);
  missing_.merge(headers_looked_for(files, folders));
}

void Builder::link(const Words& objects, const Words& libraries, const fs::path& product,
                   const TemporaryFolder& work) {
  Command command = flags_;
  std::erase_if(command.arguments, [](const Argument& each) { return each.flag == "-std="; });
  for (Argument& argument : command.arguments) {
    if (argument.flag.empty()) read_.insert(argument.value);
    if (!is_source(argument)) continue;
    const std::string object = compile(argument.value, argument.value.ends_with(".c"),
                                       with_nvcc_ ? Part::Whole : Part::Host, work);
    argument = {Role::OtherInput, "", object, {object}};
  }
  for (const std::string& object : llvm::reverse(objects))
    command.arguments.insert(command.arguments.begin(), {Role::OtherInput, "", object, {object}});
  // A kernel may have the name of a function of the C library, which would take its place.
  if (options_->building.shared) command.add({"-shared", "-Xlinker", "-Bsymbolic-functions"});
  command.add(libraries);
  command.add(target_libs(*options_));
  const std::string depfile = work / "link.d";
  missing_.merge(libraries_looked_for(command));
  command.add({"-lm", "-Xlinker", "--dependency-file=" + depfile, "-o", product});
  run(command, depfile);
}

void Builder::run(const Command& command, const fs::path& depfile) {
  Words words = command.words();
  const Captured result = capture(words);
  std::ranges::transform(words, words.begin(), for_shell);
  log_ += fmt::format("{}\n{}{}", fmt::join(words, " "), result.output, result.errors);
  if (result.status != 0) {
    std::cerr << log_;
    throw ir::InputError(
        {}, fmt::format("the build failed: '{}' exited with status {}", words[0], result.status));
  }
  for (const std::string& file : files_with_empty_rules(contents_of(depfile))) read_.insert(file);
}

}  // namespace stencilcc::cli
