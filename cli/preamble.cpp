#include "cli/preamble.h"

#include <fmt/format.h>

#include <filesystem>
#include <regex>
#include <set>

#include <llvm/ADT/StringExtras.h>
#include "cli/files.h"
#include "cli/installation.h"
#include "ir/identifiers.h"

namespace stencilcc::cli {
namespace {

const std::string& header_of(const Options& options) {
  if (options.verify) return options.target->verify_header;
  return options.profile ? options.target->profile_header : options.target->header;
}

std::set<std::string> words_of(const std::string& code) {
  const std::vector<std::string> words = ir::identifiers_in(code);
  return {words.begin(), words.end()};
}

// All that the run-time headers use, their comments aside.
const std::set<std::string>& run_time_words() {
  static const std::set<std::string> words = [] {
    std::string code;
    for (const auto& file : std::filesystem::recursive_directory_iterator(include_directory())) {
      const std::string text = file.is_regular_file() ? contents_of(file.path()) : "";
      for (const llvm::StringRef line : llvm::split(text, '\n'))
        code += line.split("//").first.str() + '\n';
    }
    return words_of(code);
  }();
  return words;
}

// The macros that stand before the output's first line, and could break what it starts with.
std::set<std::string> macros_in_the_way(const std::string& code, const frontend::Source& source,
                                        const emitters::Target* target) {
  static const std::regex settings("(_|STENCIL_|GT_|BOOST_|CUDA_|OMPI_|MPICH_).*|NDEBUG");
  std::set<std::string> names;
  if (target)
    for (const std::string& word : target->header_words)
      if (source.dialect.macros.contains(word)) names.insert(word);
  const bool has_other_headers =
      target && (target->platform != ir::Platform::Host || target->distributes);
  const std::set<std::string> words = words_of(code);
  for (const std::string& name : source.early_macros)
    if (!std::regex_match(name, settings) &&
        (has_other_headers || words.contains(name) || run_time_words().contains(name)))
      names.insert(name);
  return names;
}

std::string set_aside(const std::string& name, const std::string& meanwhile,
                      const std::string& code) {
  return fmt::format("#pragma push_macro(\"{0}\")\n{1}{2}#pragma pop_macro(\"{0}\")\n", name,
                     meanwhile, code);
}

std::string shielded(std::string code, const frontend::Source& source,
                     const emitters::Target* target) {
  for (const auto& [name, is_at_file_scope] : source.clashing_names)
    if (run_time_words().contains(name) &&
        (is_at_file_scope || !source.early_macros.contains(name)))
      code = set_aside(name, is_at_file_scope ? fmt::format("#define {0} {0}_\n", name) : "", code);
  for (const std::string& name : macros_in_the_way(code, source, target))
    code = set_aside(name, "#undef " + name + "\n", code);
  return (source.dialect.liberty == ir::Liberty::Loose ? "#define STENCILCC_LOOSE\n" : "") + code;
}

// A system header reads its settings when the first of them is included.
std::string includes(const emitters::Unit& unit, const frontend::Source& source, bool more_follow) {
  return unit.includes.empty() && !more_follow ? "" : source.library_settings + unit.includes;
}

std::string laid_out(const frontend::Source& source, const std::string& code) {
  return code.empty() ? "" : frontend::format_file(source, code);
}

}  // namespace

std::string kernels_preamble(const emitters::Unit& unit, const frontend::Source& source,
                             const Options& options) {
  const bool has_other_headers =
      options.target->platform != ir::Platform::Host || options.target->distributes;
  std::string code = includes(unit, source, has_other_headers);
  // The file has asserts all the same, so it undefines that.
  if (unit.has_assertions && source.early_macros.contains("NDEBUG"))
    code += "#define STENCIL_ASSERTS\n";
  if (!header_of(options).empty()) code += fmt::format("#include <{}>\n", header_of(options));
  code += laid_out(source, unit.prerequisites);
  if (!unit.kernels.empty())
    code += fmt::format("\nSTENCIL_BEGIN\n{}STENCIL_END\n", laid_out(source, unit.kernels));
  return shielded(code, source, options.target) + "\n";
}

std::string callers_preamble(const emitters::Unit& unit, const frontend::Source& source) {
  return shielded((source.dialect.cplusplus ? includes(unit, source, false) : "") +
                      "#include <stencil/boundary.h>\n" + laid_out(source, unit.declarations),
                  source, nullptr) +
         "\n";
}

}  // namespace stencilcc::cli
