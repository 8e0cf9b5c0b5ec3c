#include "cli/building/build.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <iostream>

#include "cli/building/builder.h"
#include "cli/building/cache.h"
#include "cli/input.h"
#include "cli/installation.h"
#include "cli/output.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

// With what any response file holds.
std::string hash_of_flags(const std::string& flags) {
  Command command;
  command.add(split_words(flags));
  return hash_of(command.words());
}

// All that is known of a build without a compiler. The headers are found by building.
std::string request_of(const Options& options) {
  const Building& building = options.building;
  check_input(options.file);
  const std::optional<fs::path> pipeline = pipeline_file(options.pipeline);
  if (pipeline) check_input(*pipeline);
  Words parts = {
      STENCILCC_VERSION,
      options.file,
      contents_of(options.file),
      pipeline ? contents_of(*pipeline) : options.pipeline,
      hash_of(options.apply),
      options.stages ? contents_of(options.stages->file) : "",
      options.target->name,
      building.compiler,
      hash_of_flags(building.compile_flags),
      hash_of_flags(building.link_flags),
      hash_of(options.source_flags),
      hash_of(options.clang_flags),
      hash_of({options.bindings.begin(), options.bindings.end()}),
      fmt::format("{} {} {} {} {} {}", options.automatic, building.shared, options.verify,
                  options.profile, options.warnings_are_errors, options.names_bindings)};
  for (const std::string& plugin : options.plugins) parts.push_back(contents_of(plugin));
  // A catalog names its libraries from its own folder.
  for (const std::string& file : options.catalogs)
    parts.insert(parts.end(), {fs::absolute(file), contents_of(file)});
  llvm::append_range(parts, options.kernel_extensions);
  // Python's module has the library's name in it.
  if (building.shared) parts.push_back(fs::path(options.output).filename());
  for (const frontend::KernelList& list : kernel_lists(options)) parts.push_back(list.text);
  return hash_of(parts);
}

fs::path entry_for(const Options& options) {
  const Cache cache(request_of(options));
  if (options.building.no_build) {
    if (const auto entry = cache.find(std::nullopt)) return *entry;
    throw ir::InputError({},
                         "the cache has no build of this file as it is now, with these options; "
                         "make one with the same command, but without --no-build or --run-only");
  }
  Builder builder(options);
  return cache.get(builder.tools_hash(), !options.explains() && builder.knows_its_inputs(),
                   [&](const fs::path& entry) { return builder.fill(entry); });
}

void deliver(const fs::path& entry, const Options& options) {
  std::map<std::string, std::string> texts = {{options.output, contents_of(entry / "product")}};
  for (const fs::path& file : fs::directory_iterator(entry / "bindings"))
    texts[beside_output(options, file.filename())] = contents_of(file);
  write_files({texts.begin(), texts.end()});
  if (fs::is_regular_file(options.output))
    fs::permissions(options.output,
                    fs::status(entry / "product").permissions() &
                        (fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec),
                    fs::perm_options::add);
}

}  // namespace

int build(const Options& options) {
  check_outputs(options, options.file);
  const fs::path entry = entry_for(options);
  if (options.building.show_log) std::cerr << contents_of(entry / "log");
  if (!options.output.empty()) deliver(entry, options);
  if (!options.building.run) return 0;
  Words command = {entry / "product"};
  llvm::append_range(command, options.building.arguments);
  become_program(command, fs::path(options.file).stem());
}

}  // namespace stencilcc::cli
