// Puts new code into the user's file.
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <ranges>

#include "frontend/formatting.h"
#include "frontend/frontend.h"
#include "frontend/line_marks.h"

namespace stencilcc::frontend {
namespace {

struct Edit {
  Stretch stretch;
  std::string text;
};

// The white space before the site's first line of code.
std::string indentation(const std::string& text, std::size_t at) {
  while (text[at] == '#' && text.find('\n', at) != std::string::npos)
    at = text.find_first_not_of(" \t\r\n", text.find('\n', at));
  const std::size_t line = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  return text.substr(line, text.find_first_not_of(" \t", line) - line);
}

// Has what follows count as standing at this byte of the source.
std::string resume_at(const Source& source, std::size_t at) {
  const llvm::StringRef before = llvm::StringRef(source.text).take_front(at);
  return line_directive(static_cast<int>(before.count('\n')) + 1, source.file) +
         std::string(at - (before.rfind('\n') + 1), ' ');
}

// The stretch of the text, with the edits that begin in it. Those at one place keep their order.
std::string edited(const std::string& text, Stretch stretch, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.stretch.begin; });
  std::string output;
  std::size_t copied = stretch.begin;
  for (const Edit& edit : edits) {
    if (edit.stretch.begin > copied) output.append(text, copied, edit.stretch.begin - copied);
    output += edit.text;
    copied = std::max(copied, edit.stretch.end);
  }
  return output.append(text, copied, stretch.end - std::min(copied, stretch.end));
}

// White space at the start of a continued line, or inside a raw string, may be part of a token.
std::string indented(llvm::StringRef code, const std::string& more) {
  if (code.contains("R\"")) return code.str();
  std::string output;
  for (llvm::StringRef rest = code; !rest.empty();) {
    const llvm::StringRef line =
        rest.take_front(rest.find('\n') + 1 == 0 ? rest.size() : rest.find('\n') + 1);
    const bool is_continued = llvm::StringRef(output).rtrim("\r\n").ends_with("\\");
    if (!output.empty() && !is_continued && !line.trim().empty() && !line.starts_with('#'))
      output += more;
    output += line;
    rest = rest.drop_front(line.size());
  }
  return output;
}

class Splicer {
 public:
  explicit Splicer(const Source& source)
      : source_(&source), keeps_lines_(source.dialect.marks_lines || source.reads_line_numbers) {
    const std::size_t end = source.text.find('\n');
    has_returns_ = end != std::string::npos && end > 0 && source.text[end - 1] == '\r';
  }

  std::string run(const std::vector<ir::SiteCode>& codes, const std::string& preamble) {
    const std::string& text = source_->text;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    const std::size_t start = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    std::vector<Edit> edits = {
        {{start, start}, own(preamble + (keeps_lines_ ? resume_at(*source_, 0) : ""))}};
    std::vector<std::vector<Edit>> inner(codes.size());
    std::size_t sites = codes.size();  // Those that have not been written yet.
    const auto add = [&](Edit edit) {
      const bool opens = !edit.text.empty() && edit.stretch.end == edit.stretch.begin;
      // An inner site comes after the one around it.
      for (std::size_t n = sites; n-- > 0;)
        if (const ir::Site& site = source_->sites[n];
            site.begin + (opens ? 1 : 0) <= edit.stretch.begin && edit.stretch.begin < site.end)
          return inner[n].push_back(std::move(edit));
      edits.push_back(std::move(edit));
    };
    for (const auto& [at, code] : source_->insertions) add({{at, at}, code});
    for (const Stretch& pragma : source_->pragmas) {
      const std::size_t lines = llvm::StringRef(text).slice(pragma.begin, pragma.end).count('\n');
      add({pragma, own(std::string(keeps_lines_ ? lines : 0, '\n'))});
    }
    std::set<std::size_t> started;
    for (const auto& [site, code] : llvm::zip(source_->sites, codes))
      if (!code.at_kernel_start.empty() && started.insert(*site.kernel_start).second)
        edits.push_back({{*site.kernel_start, *site.kernel_start}, " " + code.at_kernel_start});
    while (sites > 0) {
      const ir::Site& site = source_->sites[--sites];
      const Stretch whole{site.begin, site.end};
      add({whole, around(site, codes[sites], edited(text, whole, inner[sites]))});
    }
    return edited(text, {0, text.size()}, std::move(edits));
  }

 private:
  // Our own text, with the file's line ends.
  [[nodiscard]] std::string own(const std::string& code) const {
    std::string result;
    for (const char c : code) result += c == '\n' && has_returns_ ? "\r\n" : std::string(1, c);
    return result;
  }

  [[nodiscard]] std::string around(const ir::Site& site, const ir::SiteCode& code,
                                   std::string original) const {
    const std::string stand_in = "stencil_original_code;";
    const std::string indent = indentation(source_->text, site.begin);
    const std::string laid_out =
        format_statements(code.opening + stand_in + "\n" + code.closing, indent);
    const auto [before, after] = llvm::StringRef(laid_out).split(stand_in);
    const llvm::StringRef opening = before.rtrim(" \t");
    const bool is_open = after.trim().empty() && !keeps_lines_;
    if (!original.ends_with('\n') && !is_open) original += own("\n");
    const std::string closing =
        is_open ? "" : after.substr(1).str() + (source_->text[site.end - 1] == '\n' ? "\n" : "");
    if (keeps_lines_)
      return own("\n" +
                 pin_lines(indent + opening.str(), site.instances[0].region.location.line,
                           source_->file) +
                 resume_at(*source_, site.begin)) +
             original + own(closing + "\n" + resume_at(*source_, site.end));
    const bool at_margin = site.begin > 0 && source_->text[site.begin - 1] == '\n';
    const std::string more = before.drop_front(opening.size() + indent.size()).str();
    // A directive must start its line.
    const std::string first = at_margin ? (original.starts_with('#') ? "" : more) : indent + more;
    return own((at_margin ? indent : "") + opening.str()) + first + indented(original, more) +
           own(closing);
  }

  const Source* source_;
  bool keeps_lines_;
  bool has_returns_ = false;
};

}  // namespace

std::string format_file(const Source& source, const std::string& code) {
  const std::string text = format_declarations(code);
  return source.dialect.marks_lines ? pin_lines(text, 0, source.file) : text;
}

std::string splice(const Source& source, const std::vector<ir::SiteCode>& sites,
                   const std::string& preamble) {
  return Splicer(source).run(sites, preamble);
}

}  // namespace stencilcc::frontend
