#include "cli/survey/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Threading.h>

#include <algorithm>
#include <filesystem>

#include <cmath>
#include "cli/compiler/command.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/survey/ranking.h"
#include "frontend/tooling.h"

namespace stencilcc::cli::survey {
namespace {

constexpr double least_part = 0.01;  // Of a function, for it to count as translated.

std::string shown(const std::string& file) {
  const std::string near = std::filesystem::proximate(file);
  return near.size() < file.size() ? near : file;
}

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string percent(double share) {
  return share < 0.001 ? "<0.1%" : fmt::format("{:.1f}%", 100 * share);
}

std::string scratch(const std::vector<std::string>& names) {
  return fmt::format("scratch({})", fmt::join(names, ", "));
}

std::string verdict_of(const Entry& entry) {
  // The way out follows under the obstacles.
  const std::string cause =
      entry.losses.empty()
          ? ""
          : ": " + llvm::StringRef(entry.losses[0].cause.text).split(';').first.str();
  if (entry.translated < least_part) return "left" + cause;
  if (entry.translated < 0.9 && !cause.empty())
    return fmt::format("{:.0f}% translated{}", 100 * entry.translated, cause);
  return entry.proved.empty() ? "translated" : "translated with " + scratch(entry.proved);
}

std::string table_of(const std::vector<Entry>& entries) {
  std::string text;
  std::size_t names = 8;
  std::size_t places = 5;
  const auto place_of = [](const Entry& entry) {
    return fmt::format("{}:{}", shown(entry.routine.file), entry.routine.line);
  };
  for (const Entry& entry : entries) {
    names = std::max(names, std::min<std::size_t>(entry.routine.name.size(), 36));
    places = std::max(places, std::min<std::size_t>(place_of(entry).size(), 36));
  }
  const auto row = [&](const auto& share, const auto& gain, const auto& name, const auto& place,
                       const auto& verdict) {
    text += fmt::format("{:>6} {:>5}  {:<{}}  {:<{}}  {}\n", share, gain, name, names, place,
                        places, verdict);
  };
  row("Work", "Gain", "Function", "Place", "Verdict");
  for (const Entry& entry : entries)
    row(percent(entry.share),
        entry.translated >= least_part ? fmt::format("{:.1f}x", entry.gain) : "-",
        entry.routine.name, place_of(entry), verdict_of(entry));
  return text;
}

std::string obstacles_of(const std::vector<Entry>& entries) {
  struct Group {
    double share = 0;
    std::multimap<double, std::string, std::greater<>> places;
  };
  std::map<std::string, Group> by_kind;
  for (const Entry& entry : entries) {
    for (const auto& [cause, share] : entry.losses) {
      if (cause.is == Passage::Is::Minor || cause.kind.empty()) continue;
      Group& group = by_kind[cause.kind];
      group.share += share;
      const std::string detail =
          cause.text == cause.kind ? "" : ": " + llvm::StringRef(cause.text).split(';').first.str();
      group.places.emplace(share, fmt::format("{}:{}, in {}{}", shown(entry.routine.file),
                                              cause.line, entry.routine.name, detail));
    }
  }
  std::vector<std::pair<std::string, Group>> groups(by_kind.begin(), by_kind.end());
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return group.second.share; });
  constexpr std::size_t most_shown = 3;
  std::string text = groups.empty() ? "" : "\nObstacles, the most costly first:\n";
  for (const auto& [kind, group] : groups) {
    text += fmt::format("{:>6}  {}\n", percent(group.share), kind);
    for (const auto& [number, place] : llvm::enumerate(llvm::make_second_range(group.places)))
      if (number < most_shown) text += fmt::format("          {}\n", place);
    if (group.places.size() > most_shown)
      text += fmt::format("          and {} more\n", group.places.size() - most_shown);
  }
  return text;
}

std::string suggestions_of(const std::vector<Entry>& entries) {
  std::string text;
  for (const Entry& entry : entries)
    if (!entry.suggested.empty())
      text += fmt::format("  --kernel '{} {}'\n", entry.routine.name, scratch(entry.suggested));
  return text.empty()
             ? ""
             : "\nNo later read of these work arrays is in sight. If there is none, add:\n" + text;
}

std::string failures_of(const std::vector<Findings>& all) {
  std::string text;
  for (const Findings& findings : all)
    if (!findings.failure.empty())
      text += fmt::format("  {}: {}\n", shown(findings.file), findings.failure);
  return text.empty() ? "" : "\nThese files could not be read:\n" + text;
}

// A clause that is only a guess stays in a comment, since a wrong one changes results.
std::string list_of(const std::vector<Entry>& entries) {
  std::string text =
      "# The functions that should gain, the most work first. Give this file to --kernels.\n";
  std::set<std::string> listed;
  for (const Entry& entry : entries) {
    if ((entry.translated < least_part && entry.suggested.empty()) ||
        !listed.insert(entry.routine.name).second)
      continue;
    const bool is_alone = llvm::count_if(entries, [&](const Entry& other) {
                            return other.routine.name == entry.routine.name;
                          }) == 1;
    const std::string line =
        entry.routine.name + (entry.proved.empty() || !is_alone ? "" : " " + scratch(entry.proved));
    if (!entry.can_be_listed)
      text += fmt::format(
          "# {}: another function of this name cannot be translated, so annotate this one\n", line);
    else if (entry.suggested.empty())
      text += line + "\n";
    else
      text += fmt::format("{}  # Add {} if nothing reads them later.\n", line,
                          scratch(entry.suggested));
  }
  return text;
}

std::vector<std::string> sources_of(const Options& options) {
  if (!options.file.empty()) {
    check_input(options.file);
    return {options.file};
  }
  std::vector<std::string> files = frontend::recorded_files(options.database);
  std::erase_if(files,
                [](const std::string& file) { return !Command({"cc", file}).has(Role::Source); });
  if (files.empty())
    throw ir::InputError({}, "compile_commands.json lists no C or C++ source", options.database);
  return files;
}

}  // namespace

int run(const Options& options) {
  const std::vector<std::string> files = sources_of(options);
  for (const std::string& file : files) check_outputs(options, file);
  if (!options.database.empty())
    check_outputs(options, std::filesystem::path(options.database) / "compile_commands.json");
  const auto cores =
      static_cast<int>(llvm::heavyweight_hardware_concurrency().compute_thread_count());
  const std::vector<Findings> all = examine_all(files, options, cores);
  const std::vector<Entry> entries = rank(all);
  const auto read = static_cast<std::size_t>(
      llvm::count_if(all, [](const Findings& each) { return each.failure.empty(); }));

  double time = entries.empty() ? 1 : 0;
  double translated = 0;
  for (const Entry& entry : entries) {
    time += entry.share / entry.gain;
    translated += entry.share * entry.translated;
  }
  std::string report =
      fmt::format("{} with loop nests, in {}. Work and gain are estimates from the text.\n",
                  counted(entries.size(), "function"), counted(read, "source"));
  if (!entries.empty())
    report += "\n" + table_of(entries) + obstacles_of(entries) + suggestions_of(entries);
  report += failures_of(all);
  if (translated > 0)
    report += fmt::format(
        "\n--auto would translate {:.0f}% of the work, for about {:.1f}x on {}.\n"
        "Put 'stencilcc --auto --launch' before the compiler, and add --profile to measure it.\n",
        std::floor(100 * translated + 0.01), 1 / time, counted(cores, "core"));
  if (read > 0 && !options.output.empty()) write_file(options.output, list_of(entries));
  write_standard_output(report);
  return read > 0 ? 0 : 1;
}

}  // namespace stencilcc::cli::survey
