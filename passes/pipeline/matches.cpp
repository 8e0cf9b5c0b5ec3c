#include "passes/pipeline/matches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Saved choices hold this, so it must stay the same from release to release: FNV-1a, of the kinds
// of the statements and the names, types and numbers in them.
std::string shape_of(const Region& region, std::span<const Stmt> stmts) {
  std::uint32_t hash = 2166136261U;
  const auto add = [&](std::string_view word) {
    for (const char c : word) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
    hash *= 16777619U;
  };
  visit(stmts, [&](const Stmt& stmt) {
    add(stmt.as<Loop>() ? region[stmt.as<Loop>()->counter].name : stmt.as<If>() ? "if" : ";");
    for (const Expr* expr : expressions(stmt)) {
      visit(*expr, [&](const Expr& node) {
        if (is_conversion(node)) return;
        add(node->op == Op::Read ? region[node->symbol].name : node->text);
        add(node->op == Op::Read ? node->type.spelling : info(node->op).spelling);
      });
    }
  });
  return fmt::format("s{:08x}", hash);
}

// A loop is called after its counter and its last result, an array if it has one.
std::string loop_name(const Region& region, const Stmt& stmt) {
  const std::set<SymbolId> own = declared({&stmt, 1});
  std::string array;
  std::string scalar;
  visit(stmt, [&](const Stmt& part) {
    if (const auto* store = part.as<Assign>(); store && !own.contains(store->target->symbol))
      (store->target->operands.empty() ? scalar : array) = region[store->target->symbol].name + ".";
  });
  return (array.empty() ? scalar : array) + region[stmt.as<Loop>()->counter].name;
}

Match described(Unit& unit, const Place& place) {
  const Region& region = unit.region;
  const std::span<const Stmt> stmts = locate(unit.region, place).statements();
  Match match{{{&unit, place}}, {.kernel = region.kernel, .shape = shape_of(region, stmts)}};
  const auto cover = [&](const Location& where) {
    if (where.line == 0) return;
    match.lines.line = match.lines.line == 0 ? where.line : std::min(match.lines.line, where.line);
    match.lines.last_line = std::max(match.lines.last_line, where.last_line);
  };
  std::vector<std::string> loops;
  for (const Stmt& stmt : stmts) {
    match.starts.insert(stmt.location.line);
    if (stmt.as<Loop>() && !place.path.empty()) loops.push_back(loop_name(region, stmt));
  }
  visit(stmts, [&](const Stmt& stmt) {
    cover(stmt.location);
    if (stmt.as<Loop>()) std::ranges::for_each(stmt.as<Loop>()->merged, cover);
    if (const auto* store = stmt.as<Assign>())
      match.stored.insert(region[store->target->symbol].name);
  });
  if (match.lines.line == 0) cover(region.location);

  if (!loops.empty() && stmts[0].as<Loop>()) {
    match.name.loop = loops[0];
    match.counter = region[stmts[0].as<Loop>()->counter].name;
    constexpr std::size_t most_named = 4;
    if (loops.size() > most_named) loops = {loops.front(), "...", loops.back()};
    match.subject = fmt::format("loop{} {}", loops.size() > 1 ? "s" : "", fmt::join(loops, ", "));
  }
  if (place.variable) {
    match.name.array = region[*place.variable].name;
    match.subject = match.name.array + (match.subject.empty() ? "" : " in " + match.subject);
  }
  if (match.subject.empty()) match.subject = place.path.empty() ? "all of it" : "the branches";
  return match;
}

bool is_selected(const Match& match, const Selector& where) {
  const std::size_t dot = where.loop.rfind('.');
  const bool is_loop =
      where.loop.empty() ||
      (where.loop.substr(dot + 1) == match.counter &&
       (dot == std::string::npos || match.stored.contains(where.loop.substr(0, dot))));
  return is_loop && (where.array.empty() || where.array == match.name.array);
}

// Those that start on the line, or else the shortest that hold it.
void keep_at_line(std::vector<Match>& matches, int line) {
  std::erase_if(matches, [&](const Match& match) {
    return line < match.lines.line || line > match.lines.last_line;
  });
  const auto distance = [&](const Match& match) {
    return match.starts.contains(line) ? 0 : 1 + match.lines.last_line - match.lines.line;
  };
  if (matches.empty()) return;
  const int least = distance(*std::ranges::min_element(matches, {}, distance));
  std::erase_if(matches, [&](const Match& match) { return distance(match) > least; });
}

// Sets the match's refusal, or else returns its regions as they would be.
std::vector<Edited> judge(const Transformation& what, Match& match, const Arguments& arguments) {
  std::vector<Edited> results;
  match.refusal.reset();
  for (const auto& [unit, place] : match.places) {
    auto outcome = what.attempt(unit->region, place, arguments);
    if (auto* reason = std::get_if<std::string>(&outcome)) {
      match.refusal = std::move(*reason);
      return {};
    }
    results.push_back(std::get<Edited>(std::move(outcome)));
  }
  return results;
}

// As ranked(...)[rank], but it judges no more matches than it must.
Match at_rank(const Transformation& what, std::vector<Match> matches, std::size_t rank) {
  std::vector<Match> refused;
  for (Match& match : matches) {
    if (judge(what, match, {}).empty())
      refused.push_back(std::move(match));
    else if (rank-- == 0)
      return match;
  }
  return refused.at(rank);
}

std::string selector_text(const Selector& where) {
  std::string text;
  if (!where.array.empty()) text += " for " + where.array;
  if (!where.loop.empty()) text += " at the loop " + where.loop;
  if (where.line > 0) text += fmt::format(" on line {}", where.line);
  if (!where.kernel.empty()) text += fmt::format(" in '{}'", where.kernel);
  return text;
}

}  // namespace

std::string Match::lines_text() const {
  return lines.last_line > lines.line ? fmt::format("lines {}-{}", lines.line, lines.last_line)
                                      : fmt::format("line {}", lines.line);
}

std::vector<Match> find_matches(const Transformation& what, const Units& units,
                                const Selector& where) {
  // The instances of a template have one location. The last part tells twins in a region apart.
  using Key = std::tuple<Location, std::string, std::string, int>;
  std::map<Key, std::size_t> known;
  std::vector<Match> matches;
  for (Unit* unit : units) {
    if (!where.kernel.empty() && where.kernel != unit->region.kernel) continue;
    std::map<std::pair<std::string, std::string>, int> twins;
    for (const Place& place : what.find(unit->region)) {
      Match match = described(*unit, place);
      if (!is_selected(match, where)) continue;
      const Key key = {unit->region.location, match.name.shape, match.subject,
                       twins[{match.name.shape, match.subject}]++};
      if (const auto [entry, is_new] = known.try_emplace(key, matches.size()); is_new)
        matches.push_back(std::move(match));
      else
        matches[entry->second].places.push_back(match.places[0]);
    }
  }
  if (where.line > 0) keep_at_line(matches, where.line);
  return matches;
}

std::string applied_text(const Transformation& what, const Match& match) {
  return fmt::format("{} is applied to {}", what.name, match.subject);
}

std::vector<Match> ranked(const Transformation& what, std::vector<Match> matches) {
  for (Match& match : matches) judge(what, match, {});
  std::ranges::stable_partition(matches, [](const Match& match) { return !match.refusal; });
  return matches;
}

Choice choose(const Transform& step, std::vector<Match> matches) {
  const Transformation& what = *step.what;
  const Selector& where = step.where;
  Choice choice;
  const auto is_other = [&](const Match& match) {
    return !where.shape.empty() && match.name.shape != where.shape;
  };
  if (matches.size() == 1 && is_other(matches[0]) && !where.match &&
      !(where.loop + where.array).empty())
    choice.complaint =
        fmt::format("what {} was chosen for has changed, or is gone; it now takes {} ({})",
                    what.name, matches[0].subject, matches[0].lines_text());
  else
    std::erase_if(matches, is_other);
  if (matches.empty()) {
    choice.complaint =
        where.shape.empty()
            ? fmt::format("{} has no match{}", what.name, selector_text(where))
            : fmt::format("{} is left out: its match{} is gone", what.name, selector_text(where));
    return choice;
  }
  if (where.match >= matches.size()) {
    choice.complaint = fmt::format("{} has no match {}{}: the last is {}", what.name, *where.match,
                                   selector_text(where), matches.size() - 1);
    return choice;
  }
  if (where.match) matches = {at_rank(what, matches, *where.match)};
  for (Match& match : matches) {
    choice.results = judge(what, match, step.arguments);
    if (choice.results.empty()) continue;
    choice.match = std::move(match);
    return choice;
  }
  choice.match = matches[0];
  choice.complaint = fmt::format("{} is refused for {} ({}): {}", what.name, matches[0].subject,
                                 matches[0].lines_text(), *matches[0].refusal);
  return choice;
}

Selector anchor_of(const Transformation& what, const Units& units, const Match& match) {
  Selector anchor = match.name;
  std::vector<Match> twins = find_matches(what, units, anchor);
  std::erase_if(twins, [&](const Match& other) { return other.name.shape != anchor.shape; });
  if (twins.size() < 2) return anchor;
  twins = ranked(what, std::move(twins));
  const auto& [unit, place] = match.places[0];
  anchor.match = std::ranges::find_if(twins,
                                      [&](const Match& other) {
                                        return other.places[0].first == unit &&
                                               other.places[0].second == place;
                                      }) -
                 twins.begin();
  return anchor;
}

}  // namespace stencilcc::passes
