// Keeps in registers what a thread reads at several levels of its column.
//
//   for (k ...)                                   double a_km1 = a[0], a_k = a[1];
//     b[k] = a[k - 1] + a[k] + a[k + 1];    =>    for (k ...) {
//                                                   const double a_kp1 = a[k + 1];
//                                                   b[k] = a_km1 + a_k + a_kp1;
//                                                   a_km1 = a_k;  a_k = a_kp1;
//                                                 }
//
// Legal when every iteration makes those reads, and no store of the loop can reach the field. Where
// each level has threads of its own, they are first made to march through several levels.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/gpu/launches.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Reads at neighbouring levels. The last is the one that the loop has not been to yet.
using LevelWindow = std::vector<Expr>;

// An element as its column, where the counter is at offset zero, and its own offset.
std::optional<std::pair<Expr, std::int64_t>> place_in_column(const Region& region,
                                                             const Model& model,
                                                             const Access& access,
                                                             SymbolId counter) {
  const auto moves = [&](const Expr& index) { return mentions(index, counter); };
  if (std::ranges::count_if(access.index, moves) != 1 ||
      !std::ranges::all_of(access.index, [&](const Expr& e) { return model.is_positional(e); }))
    return std::nullopt;
  std::vector<Expr> column = access.index;
  Expr& level = *std::ranges::find_if(column, moves);
  const Polynomial position(level);
  if (position.coefficient(counter) != 1) return std::nullopt;
  level = (position - position.constant_term()).expr();
  return std::pair(region.read(access.symbol, column), position.constant_term());
}

std::vector<LevelWindow> find_windows(Dependences& dependences, const Loop& loop, const Block& body,
                                      std::int64_t most_values) {
  const Region& region = dependences.region();
  const std::int64_t step = constant_value(loop.step).value_or(0);
  if (std::abs(step) != 1 || has_loop(body) || is_short(loop) || !has_signed_header(region, loop) ||
      !dependences.model().is_positional(runs_at_all(header(loop))))
    return {};
  const std::vector<Access> all = accesses(region, body, nullptr);
  std::map<Expr, std::map<std::int64_t, Expr>> columns;
  for (const Access& access : all) {
    const auto may_change_it = [&](const Access& other) {
      return other.write &&
             !are_known_apart(region, region.owner(other.symbol), region.owner(access.symbol));
    };
    if (access.scope || access.write || std::ranges::any_of(all, may_change_it)) continue;
    if (const auto place = place_in_column(region, dependences.model(), access, loop.counter))
      columns[place->first][place->second * step] = region.read(access.symbol, access.index);
  }
  std::vector<LevelWindow> windows;
  for (const auto& [column, levels] : columns) {
    const std::int64_t span = levels.rbegin()->first - levels.begin()->first + 1;
    if (span < 2 || span != std::ssize(levels) || span > most_values) continue;
    most_values -= span;
    LevelWindow& window = windows.emplace_back();
    for (const auto& [offset, element] : levels) window.push_back(element);
  }
  return windows;
}

void keep(Region& region, Model& model, Stmt& stmt, const std::vector<LevelWindow>& windows) {
  Loop& loop = *stmt.as<Loop>();
  const Location location = stmt.location;
  const Expr first = Polynomial(loop.first).expr(region[loop.counter].type);
  Block before;
  Block loads;
  Block shifts;
  std::map<Expr, Expr> held;
  for (const LevelWindow& window : windows) {
    for (std::size_t n = 0; n < window.size(); ++n) {
      const Expr& element = window[n];
      const std::string& field = region[element->symbol].name;
      const std::string name = name_at(region, field, element->operands);
      const SymbolId value =
          region.add({.name = name == field ? field + "_here" : name, .type = element->type});
      held[element] = region.read(value);
      if (n + 1 == window.size())
        loads.push_back({Declare{value, element}, location});
      else
        before.push_back({Declare{value, element_at(element, loop.counter, first)}, location});
      if (n > 0) shifts.push_back({Assign{held.at(window[n - 1]), held.at(element)}, location});
    }
  }
  rewrite(loop.body, [&](const Expr& node) {
    return node->op == Op::Read && held.contains(node) ? held.at(node) : node;
  });
  loop.body.insert(loop.body.begin(), loads.begin(), loads.end());
  loop.body.insert(loop.body.end(), shifts.begin(), shifts.end());
  loop.promised = false;
  // An empty loop reads nothing.
  const Expr runs = is_entered(model, header(loop));
  before.push_back(std::move(stmt));
  stmt = {If{runs, std::move(before), {}}, location};
}

// Gives each thread that many levels of the outermost of three loops, if it would have a window.
void march(Region& region, Dependences& dependences, Launch& launch, const Scope& scope,
           Context& context) {
  const std::vector<PlacedLoop> loops = spread_loops(launch.body, scope);
  const std::int64_t levels = context.option("levels");
  if (loops.size() != 3 || levels < 2) return;
  Loop& outer = loops[0].loop();
  Loop& middle = loops[1].loop();
  Loop& inner = loops[2].loop();
  if (outer.schedule.axis != 2 || inner.schedule.spread != GpuMapping::Grid ||
      only_inner_loop(outer) != &middle || only_inner_loop(middle) != &inner ||
      constant_value(outer.step) != 1 || header_mentions(middle, outer.counter) ||
      header_mentions(inner, outer.counter) ||
      find_windows(dependences, outer, inner.body, context.option("most_values")).empty())
    return;
  const std::string note = fmt::format("each thread marches through {} levels of {}", levels,
                                       region[outer.counter].name);
  context.applied(loops[0].stmt->location, note);
  add_note(outer, note);
  const Schedule schedule = std::exchange(outer.schedule, {});
  *loops[0].stmt = strip_mine(region, std::move(*loops[0].stmt), "tile", levels);
  Loop& tiles = loops[0].loop();
  tiles.schedule = schedule;
  Stmt column = std::move(tiles.body[0]);
  tiles.body = std::move(column.as<Loop>()->body);
  Block& point = only_inner_loop(*only_inner_loop(tiles))->body;
  column.as<Loop>()->body = std::exchange(point, {});
  point.push_back(std::move(column));
}

void run_register_windows(Region& region, Context& context) {
  Dependences dependences(region);
  Model& model = dependences.model();
  for_each_launch(region.body, nullptr, [&](Launch& launch, const Scope& scope) {
    march(region, dependences, launch, scope, context);
    innermost_first(launch.body, scope, [&](Block& block, const Scope& where) {
      for (std::size_t n = block.size(); n-- > 0;) {
        Loop* loop = block[n].as<Loop>();
        if (!loop || loop->schedule != Schedule()) continue;
        const auto windows =
            find_windows(dependences, *loop, loop->body, context.option("most_values"));
        if (windows.empty()) continue;
        std::set<std::string> names;
        for (const LevelWindow& window : windows) names.insert(region[window[0]->symbol].name);
        const std::string note = fmt::format("a window of {} in registers", fmt::join(names, ", "));
        context.applied(block[n].location, note);
        add_note(*loop, note);
        keep(region, model, block[n], windows);
        if (If& guard = *block[n].as<If>(); model.proves(where, guard.condition))
          replace(block, n, std::exchange(guard.then_body, {}));
      }
    });
  });
}

const bool register_windows_added =
    add_pass({"RegisterWindows",
              "Keeps the levels that a thread reads again in registers, marching if need be",
              Stage::Oir,
              {{"levels", 16, 1, 1000000, "The levels that one thread marches through"},
               {"most_values", 24, 0, 200, "The most values that one loop keeps"}},
              run_register_windows,
              true,
              {Platform::Device},
              false,
              {"MapToGrid"}});

}  // namespace
}  // namespace stencilcc::passes
