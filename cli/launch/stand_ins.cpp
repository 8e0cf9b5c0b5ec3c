#include "cli/launch/stand_ins.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include <ranges>

#include "cli/files.h"
#include "cli/output.h"
#include "frontend/line_marks.h"
#include "frontend/tooling.h"

namespace stencilcc::cli {

namespace fs = std::filesystem;

StandIns::StandIns(const frontend::Reading& reading, const std::vector<std::string>& texts,
                   const fs::path& folder) {
  for (const auto& [source, text] : llvm::zip(reading.sources, texts))
    files_[fs::canonical(source.file)] = {source.file, text};
  std::multimap<fs::path, std::string> includers;
  for (const frontend::Inclusion& inclusion : reading.inclusions)
    if (!inclusion.includer.empty())
      includers.emplace(fs::canonical(inclusion.file), inclusion.includer);
  for (std::size_t known = 0; known != files_.size();) {
    known = files_.size();
    for (const auto& [file, includer] : includers) {
      if (!files_.contains(file) || files_.contains(fs::canonical(includer))) continue;
      const std::string name = llvm::sys::path::remove_leading_dotslash(includer).str();
      std::string text = contents_of(name);
      if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
      files_[fs::canonical(name)] = {name, frontend::line_directive(1, name) + text};
    }
  }
  // Each keeps its name, from which a compiler takes the language and its outputs' names.
  for (auto& [key, file] : files_) {
    file.path = folder / std::to_string(names_.size()) / fs::path(file.name).filename();
    names_[file.path.string()] = file.name;
    fs::create_directories(file.path.parent_path());
  }
  for (const auto& [key, file] : files_)
    write_file(file.path, redirected(file, reading.inclusions));
}

std::string StandIns::of(const std::string& file) const {
  const auto found = files_.find(fs::weakly_canonical(file));
  return found == files_.end() ? file : found->second.path.string();
}

std::string StandIns::redirected(const File& file,
                                 const std::vector<frontend::Inclusion>& inclusions) {
  std::map<std::string, std::string> found;  // By what follows `#include`.
  const std::string original = contents_of(file.name);
  for (const auto& [includer, name, header, place, is_system] : inclusions)
    if (!includer.empty() && fs::equivalent(includer, file.name))
      found.try_emplace(original.substr(place.begin, place.end - place.begin), header);

  const fs::path beside = fs::path(file.name).parent_path();
  std::string text = file.text;
  const std::vector<frontend::IncludeLine> lines = frontend::include_lines(text);
  for (const auto& [name, is_quoted, place, next] : lines | std::views::reverse) {
    const bool is_beside = is_quoted && !next && fs::is_regular_file(beside / name);
    const std::string header = is_beside ? (beside / name).string()
                                         : found[text.substr(place.begin, place.end - place.begin)];
    // From the stand-in's folder, the search would find another file, or none.
    if (!header.empty() && (is_beside || next || of(header) != header)) {
      const std::string path = of(fs::absolute(header).string());
      names_.try_emplace(path, header);
      text.replace(place.begin, place.end - place.begin, '"' + path + '"');
      if (next) text.replace(next->begin, next->end - next->begin, "include");
    }
    if (name.empty()) folders_.push_back(beside.empty() ? "." : beside.string());
  }
  if (text.find("__has_include") != std::string::npos)
    folders_.push_back(beside.empty() ? "." : beside.string());
  return text;
}

}  // namespace stencilcc::cli
