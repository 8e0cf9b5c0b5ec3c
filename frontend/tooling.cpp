#include "frontend/tooling.h"

#include <clang/Basic/TokenKinds.h>
#include <clang/Lex/DependencyDirectivesScanner.h>
#include <clang/Tooling/CompilationDatabase.h>

#include <filesystem>

namespace stencilcc::frontend {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<clang::tooling::CompilationDatabase> load_database(const std::string& folder) {
  const fs::path list = fs::path(folder) / "compile_commands.json";
  std::string error;
  auto database =
      clang::tooling::CompilationDatabase::loadFromDirectory(fs::absolute(folder).string(), error);
  if (!database && !fs::exists(list))
    throw ir::InputError({},
                         "there is no such file; CMake writes it if given "
                         "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                         list.string());
  if (!database) {
    const llvm::StringRef cause =
        llvm::StringRef(error).split("json-compilation-database: ").second;
    throw ir::InputError({}, "cannot read the commands: " + cause.split('\n').first.str(),
                         list.string());
  }
  return database;
}

}  // namespace

std::vector<IncludeLine> include_lines(std::string_view text) {
  namespace scan = clang::dependency_directives_scan;
  const std::string terminated(text);
  llvm::SmallVector<scan::Token> tokens;
  llvm::SmallVector<scan::Directive> directives;
  clang::scanSourceForDependencyDirectives(terminated, tokens, directives);
  std::vector<IncludeLine> lines;
  for (const scan::Directive& directive : directives) {
    const bool is_next = directive.Kind == scan::pp_include_next;
    if ((directive.Kind != scan::pp_include && !is_next) || directive.Tokens.size() < 3) continue;
    const scan::Token& name = directive.Tokens[2];
    IncludeLine& line = lines.emplace_back();
    line.place = {name.Offset, name.getEnd()};
    if (is_next) line.next = {directive.Tokens[1].Offset, directive.Tokens[1].getEnd()};
    if (name.isNot(clang::tok::header_name) && name.isNot(clang::tok::string_literal)) continue;
    line.name = text.substr(name.Offset + 1, name.Length - 2);
    line.is_quoted = text[name.Offset] == '"';
  }
  return lines;
}

std::vector<std::string> recorded_files(const std::string& folder) {
  std::vector<std::string> files = load_database(folder)->getAllFiles();
  std::ranges::sort(files);
  return files;
}

RecordedCommand recorded_command(const std::string& folder, const std::string& file) {
  const auto database = load_database(folder);
  const auto commands =
      database->getCompileCommands(fs::absolute(file).lexically_normal().string());
  if (commands.empty())
    throw ir::InputError({}, "it has no command for " + file,
                         fs::path(folder) / "compile_commands.json");
  return {commands.front().Directory, commands.front().CommandLine};
}

}  // namespace stencilcc::frontend
