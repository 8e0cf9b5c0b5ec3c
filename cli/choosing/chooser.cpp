#include "cli/choosing/chooser.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "cli/choosing/prospects.h"
#include "cli/questions.h"
#include "ir/text/annotate.h"
#include "ir/text/print.h"
#include "passes/catalog/hints.h"
#include "passes/pipeline/apply.h"
#include "passes/pipeline/run.h"
#include "passes/pipeline/suggest.h"

namespace stencilcc::cli {
namespace {

[[noreturn]] void refuse(const std::string& reason) { throw ir::InputError({}, reason); }

// `tile_sizes=(128,)` is `tile_sizes: [128,]` in YAML.
std::string as_yaml(llvm::StringRef options) {
  std::string yaml;
  for (const char c : options)
    yaml += c == '=' ? ": " : c == '(' ? "[" : c == ')' ? "]" : std::string(1, c);
  return yaml;
}

std::string remarks_text(const std::vector<passes::Remark>& remarks) {
  std::string text;
  for (const passes::Remark& remark : remarks)
    text += fmt::format("line {}: {}\n", remark.location.line, remark.text);
  return text;
}

std::string entry_line(const std::string& number, const std::string& name, std::size_t rank,
                       const passes::Match& match) {
  return fmt::format("{:>4}  {:<24} {:<14} {}: {}{}\n", number, fmt::format("{}${}", name, rank),
                     match.lines_text(), match.name.kernel, match.subject,
                     match.refusal ? "\n        refused: " + *match.refusal : "");
}

}  // namespace

Chooser::Chooser(const frontend::Source& source, passes::Pipeline pipeline, const Options& options)
    : pipeline_(std::move(pipeline)) {
  for (const ir::Site& site : source.sites)
    for (const ir::Instance& instance : site.instances) {
      aim_at(*options.target, units_.emplace_back(passes::Unit{instance.region}).region);
      sources_.push_back(&instance.region);
    }
  passes::run_through_choices(passes::catalog::following_hints(pipeline_, units_),
                              passes::each_of(units_));
}

std::vector<Chooser::Entry> Chooser::entries() {
  std::vector<Entry> all;
  for (const auto& [name, what] : pipeline_.transformations()) {
    if (passes::unsuitability(*what, units_[0].region.platform)) continue;
    std::size_t rank = 0;
    for (passes::Match& match :
         passes::ranked(*what, passes::find_matches(*what, passes::each_of(units_))))
      all.push_back({what.get(), rank++, std::move(match)});
  }
  std::ranges::stable_partition(all, [](const Entry& entry) { return !entry.match.refusal; });
  return all;
}

std::string Chooser::listing(bool with_refusals) {
  std::string text;
  std::size_t number = 0;
  for (const auto& [what, rank, match] : entries())
    if (!match.refusal || with_refusals)
      text += entry_line(match.refusal ? "-" : std::to_string(number++), what->name, rank, match);
  return number == 0 ? "No transformation is legal here.\n" + text : text;
}

std::string Chooser::shortlist() {
  constexpr std::size_t longest = 10;
  const std::vector<Entry> all = entries();
  std::vector<LegalMatch> legal;
  for (const auto& [what, rank, match] : all)
    if (!match.refusal)
      legal.push_back({what, &match, sources_[std::size_t(match.places[0].first - units_.data())]});
  if (legal.empty()) return "No transformation is legal here.\n";
  std::vector<Prospect> best = prospects_of(legal, pipeline_);
  if (best.empty()) return fmt::format("No match stands out. 'list' shows all {}.\n", legal.size());
  best.resize(std::min(best.size(), longest));
  std::string text =
      fmt::format("The most promising matches ('list' shows all {}):\n", legal.size());
  for (const Prospect& prospect : best) {
    auto [what, rank, match] = all[prospect.number];
    match.subject = fmt::format("{} ({})", prospect.subject, prospect.benefit);
    text += entry_line(std::to_string(prospect.number), what->name, rank, match);
  }
  return text;
}

std::string Chooser::why(std::string name) {
  if (!name.empty() && llvm::isDigit(name[0])) name = numbered(name).what->name;
  const auto transformations = pipeline_.transformations();
  if (!transformations.contains(name)) {
    if (const auto pass = passes::registered_passes().find(name);
        pass != passes::registered_passes().end())
      return pass_text(pass->second) +
             "It is a pass, and has no matches: choose it, and it says what it did.\n";
    refuse(passes::unknown_name("transformation", name, passes::keys_of(transformations)));
  }
  const passes::Transformation& what = *transformations.at(name);
  std::string text = transformation_text(what);
  if (const auto cause = passes::unsuitability(what, units_[0].region.platform))
    return text + "It is not listed: " + *cause + ".\n";
  std::size_t rank = 0;
  for (const passes::Match& match :
       passes::ranked(what, passes::find_matches(what, passes::each_of(units_))))
    text += entry_line(match.refusal ? "-" : "", name, rank++, match);
  return rank == 0 ? text + "Nothing here has its pattern.\n" : text;
}

std::string Chooser::text() const {
  std::string text;
  for (const passes::Unit& unit : units_)
    text += unit.region.kernel + ": " + ir::print_body(unit.region, ir::loop_orders(unit.region));
  return text;
}

Chooser::Entry Chooser::numbered(const std::string& number) {
  const std::vector<Entry> all = entries();
  std::size_t n = 0;
  if (!llvm::to_integer(number, n, 10) || n >= all.size() || all[n].match.refusal)
    refuse(fmt::format("no match has the number {}", number));
  return all[n];
}

passes::Step Chooser::step_for(const std::string& text) {
  static const llvm::Regex form(
      R"(^ *([0-9]+|[A-Za-z_][A-Za-z_0-9]*)(\$([0-9]+)|@([0-9]+)|@([^( ]+))? *(\((.*)\))? *$)");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!form.match(text, &parts) || (llvm::isDigit(parts[1][0]) && !parts[2].empty()))
    refuse(
        fmt::format("cannot read '{}'; write a match's number, Name$0, Name@LINE or Name@LOOP, and "
                    "then any options, as in MapTiling$0(tile_sizes=(128,))",
                    text));
  std::string name = parts[1].str();
  passes::Selector place{.loop = parts[5].str()};
  if (llvm::isDigit(name[0])) {
    const Entry entry = numbered(name);
    name = entry.what->name;
    place.match = entry.rank;
  }
  if (!parts[3].empty() && !llvm::to_integer(parts[3], place.match.emplace(), 10))
    refuse("no match has so high a number");
  if (!parts[4].empty() && (!llvm::to_integer(parts[4], place.line, 10) || place.line == 0))
    refuse("the source has no such line");

  passes::Step step =
      passes::parse_choice(fmt::format("{}: {{{}}}", name, as_yaml(parts[7])), pipeline_);
  if (!place.names_a_place()) return step;
  auto* transform = std::get_if<passes::Transform>(&step.action);
  if (!transform) refuse(fmt::format("so written, {} is a pass, which finds its own places", name));
  passes::Selector& where = transform->where;
  if (place.match && (where.names_a_place() || !(where.kernel + where.array).empty() ||
                      transform->times != passes::Times::Once))
    refuse("a number names one match, so no option may pick another");
  if (place.match) where.match = place.match;
  if (place.line > 0) where.line = place.line;
  if (!place.loop.empty()) where.loop = place.loop;
  return step;
}

std::string Chooser::take(passes::Transform step) {
  const passes::Units units = passes::each_of(units_);
  const passes::Choice choice =
      passes::choose(step, passes::find_matches(*step.what, units, step.where));
  if (choice.results.empty()) refuse(choice.complaint);
  step.where = passes::anchor_of(*step.what, units, *choice.match);
  std::string said = fmt::format("{} ({}).\n", passes::applied_text(*step.what, *choice.match),
                                 choice.match->lines_text());
  for (std::size_t n = 0; n < choice.results.size(); ++n)
    choice.match->places[n].first->region = choice.results[n].region;
  pipeline_.choices.push_back({std::move(step)});
  return said + remarks_text(choice.results[0].remarks);
}

std::string Chooser::choose(const std::string& text) {
  passes::Step step = step_for(text);
  auto* transform = std::get_if<passes::Transform>(&step.action);
  if (!transform && !std::holds_alternative<passes::RunPass>(step.action))
    refuse(fmt::format("'{}' is for pipeline files", text));
  if (transform) {
    transform->origin = text;
    if (const auto cause = passes::unsuitability(*transform->what, units_[0].region.platform))
      refuse(*cause);
    if (transform->times == passes::Times::Once) return take(*transform);
  }

  std::vector<passes::Unit> trial = units_;
  for (passes::Unit& unit : trial) unit.remarks.clear();
  const auto printed = [](const passes::Unit& unit) { return ir::print(unit.region); };
  const bool changed = passes::run_steps({step}, passes::each_of(trial));
  std::string said;
  for (const passes::Unit& unit : trial) said += remarks_text(unit.remarks);
  if (!transform && std::get<passes::RunPass>(step.action).pass->schedules)
    said = "It gives loops their schedules, so it will run after all other choices.\n";
  else if (!changed && std::ranges::equal(units_, trial, {}, printed, printed))
    refuse(llvm::StringRef("it changes nothing here\n" + said).rtrim().str());
  units_ = std::move(trial);
  pipeline_.choices.push_back(std::move(step));
  return said.empty() ? "Done.\n" : said;
}

}  // namespace stencilcc::cli
