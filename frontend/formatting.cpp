#include "frontend/formatting.h"

#include <clang/Format/Format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <deque>

#include <utility>
#include <vector>
#include "frontend/hanging_indent.h"

namespace stencilcc::frontend {
namespace {

constexpr std::size_t indent_width = 2;
constexpr const char* body_end = "stencil_body_ends;";

bool takes_body(llvm::StringRef line) {
  return line.starts_with("STENCIL_BY_") || line.starts_with("STENCIL_WITH_LANES");
}

// libFormat would indent a block that is a macro's last argument as deep as the other arguments. So
// it is shown a loop, and the block is handed back to the macro afterwards.
std::string with_bodies_as_loops(llvm::StringRef code) {
  std::vector<std::string> lines;
  bool is_open = false;
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    if (takes_body(line) && line.consume_back(", {")) {
      is_open = true;
      lines.push_back(line.str() + ") {");
    } else if (is_open && line == "});") {
      is_open = false;
      lines.insert(lines.end(), {body_end, "}"});
    } else {
      lines.push_back(line.str());
    }
  }
  return llvm::join(lines, "\n");
}

std::string with_bodies_as_arguments(llvm::StringRef code) {
  std::vector<std::string> lines;
  bool is_head = false;
  bool is_end = false;
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    is_head = is_head || takes_body(line.ltrim());
    if (is_head && line.consume_back(") {")) {
      is_head = false;
      lines.push_back(line.str() + ", {");
    } else if (line.ltrim() == body_end) {
      is_end = true;
    } else {
      lines.push_back(line.str() + (std::exchange(is_end, false) ? ");" : ""));
    }
  }
  return llvm::join(lines, "\n");
}

// The macro stands before its statement as an attribute would, unless a directive is in between.
std::string with_team_prefixes(llvm::StringRef code, std::size_t columns) {
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(code, '\n')) {
    const llvm::StringRef text = line.ltrim();
    if (!lines.empty() && llvm::StringRef(lines.back()).ltrim() == "STENCIL_JOIN_TEAM" &&
        !text.starts_with('#') && !text.starts_with("//") &&
        (text.ends_with("{") || text.ends_with(")")) && lines.back().size() + text.size() < columns)
      lines.back() += " " + text.str();
    else
      lines.push_back(line.str());
  }
  return llvm::join(lines, "\n");
}

// If it is too long, it is broken between clauses or their alternatives, unlike by libFormat.
std::string wrapped(llvm::StringRef pragma, const std::string& indent) {
  std::string result = indent;
  std::size_t width = indent.size();
  int depth = 0;
  for (std::size_t start = 0, at = 0; at <= pragma.size(); ++at) {
    if (at < pragma.size()) {
      depth += static_cast<int>(pragma[at] == '(') - static_cast<int>(pragma[at] == ')');
      const bool is_between = depth == 0 || (depth == 1 && pragma.substr(at).starts_with(" || "));
      if (!is_between || pragma[at] != ' ' || pragma.substr(at).starts_with(" (")) continue;
    }
    const llvm::StringRef clause = pragma.slice(start, at);
    if (start > 0 && width + clause.size() > 98) {
      result += " \\\n" + indent + "   ";
      width = indent.size() + 3;
    }
    result += clause;
    width += clause.size();
    start = at;
  }
  return result;
}

// That of the next statement in formatted code.
std::string next_indentation(llvm::StringRef code) {
  while (code.starts_with('#') || code.ltrim(' ').starts_with("//")) code = code.split('\n').second;
  const llvm::StringRef statement = code.ltrim(' ');
  return std::string(
      code.size() - statement.size() + (statement.starts_with('}') ? indent_width : 0), ' ');
}

// Whether the code starts with that line, but for comments.
bool precedes(llvm::StringRef code, llvm::StringRef line) {
  while (code.ltrim(' ').starts_with("//")) code = code.split('\n').second;
  return code.starts_with(line);
}

std::optional<std::string> laid_out(const std::string& text, std::size_t columns) {
  namespace format = clang::format;
  format::FormatStyle style = format::getGoogleStyle(format::FormatStyle::LK_Cpp);
  style.ColumnLimit = columns;
  style.DerivePointerAlignment = false;
  style.BreakStringLiterals = false;
  style.SortIncludes = {};
  style.SortUsingDeclarations = format::FormatStyle::SUD_Never;
  style.RawStringFormats.clear();
  style.LineEnding = format::FormatStyle::LE_LF;
  style.AllowShortFunctionsOnASingleLine = format::FormatStyle::SFS_None;
  style.StatementMacros = {"STENCIL_LANES"};
  style.ForEachMacros = {"STENCIL_BY_LINES", "STENCIL_BY_VECTORS", "STENCIL_WITH_LANES",
                         "STENCIL_FOR_EACH_FRONT"};
  style.SpaceBeforeParens = format::FormatStyle::SBPO_Custom;
  style.SpaceBeforeParensOptions.AfterForeachMacros = false;
  style.AllowShortLoopsOnASingleLine = false;
  style.BreakTemplateDeclarations = format::FormatStyle::BTDS_No;
  style.AttributeMacros = {"__global__",    "__shared__",         "__launch_bounds__",
                           "STENCIL_TUNED", "STENCIL_AS_WRITTEN", "STENCILCC_KERNEL"};
  return llvm::expectedToStdOptional(clang::tooling::applyAllReplacements(
      text, format::reformat(style, text, {clang::tooling::Range(0, text.size())})));
}

}  // namespace

std::string format_declarations(const std::string& code, std::size_t columns) {
  const std::string for_pragma = "#pragma stencil omp";

  std::deque<std::string> held;
  std::string text;
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    // A comment that is level with a pragma would be moved to the margin with it.
    if (line.starts_with("//")) text += ' ';
    const bool is_pragma = line.starts_with("#pragma omp") && !text.ends_with("\\\n") &&
                           !line.ends_with("\\") && !line.contains("/*") && !line.contains("//");
    if (is_pragma) held.push_back(line.str());
    text += (is_pragma ? for_pragma : line.str()) + '\n';
  }
  text.pop_back();
  if (const auto formatted = laid_out(with_bodies_as_loops(text), columns))
    text = with_team_prefixes(with_hanging_indent(with_bodies_as_arguments(*formatted), columns),
                              columns);
  std::string output;
  for (llvm::StringRef rest = text; !rest.empty();) {
    const auto [line, after] = rest.split('\n');
    const bool is_held = !held.empty() && line == for_pragma;
    if (line.ltrim().starts_with("//") && precedes(after, for_pragma))
      output += next_indentation(after) + line.ltrim().str();
    else if (!is_held)
      output += line;
    else
      output += wrapped(held.front(), next_indentation(after));
    if (is_held) held.pop_front();
    output += '\n';
    rest = after;
  }
  return output;
}

std::string format_statements(const std::string& code, const std::string& indent) {
  // Statements are laid out as such only inside a function.
  const std::string head = "void site() {\n";
  const std::size_t width = indent.size() + 3 * std::ranges::count(indent, '\t');
  const std::string text = format_declarations(
      head + code + "\n}\n", 100 + indent_width - std::min<std::size_t>(width, 40));
  llvm::StringRef rest = text;
  if (!rest.consume_front(head) || !rest.consume_back("\n}\n")) return code;
  std::string output;
  for (llvm::StringRef line : llvm::split(rest, '\n')) {
    const bool is_first = output.empty();
    if (!is_first) output += '\n';
    if (line.consume_front(std::string(indent_width, ' ')) && !is_first) output += indent;
    output += line;
  }
  return output;
}

}  // namespace stencilcc::frontend
