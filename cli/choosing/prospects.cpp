#include "cli/choosing/prospects.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "ir/analysis/access.h"
#include "ir/analysis/cost.h"
#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::cli {
namespace {

bool is_nest_of_loops(const ir::Region& /*region*/, const passes::Cursor& at) {
  return passes::only_inner_loop(at.loop()) != nullptr;
}

bool is_innermost_loop(const ir::Region& /*region*/, const passes::Cursor& at) {
  return !ir::has_loop(at.loop().body);
}

// More accesses are contiguous along the loop than along the one inside it.
bool runs_against_layout(const ir::Region& region, const passes::Cursor& at) {
  const auto* inner = at.loop().body.back().as<ir::Loop>();
  if (!inner) return false;
  const std::vector<ir::Access> all = ir::accesses(region, inner->body, nullptr);
  const auto contiguous = [&](ir::SymbolId counter) {
    return std::ranges::count_if(
        all, [&](const ir::Access& access) { return passes::is_contiguous(access, counter); });
  };
  return contiguous(at.loop().counter) > contiguous(inner->counter);
}

struct UsualGain {
  double share = 0;  // Of the time of the loops.
  std::string benefit;
  bool (*suits)(const ir::Region&, const passes::Cursor&) = nullptr;  // Asked of a loop.
  std::string_view done_by;  // The pass that would do the same after the choices.
};

UsualGain usual_gain(const passes::Transformation& what) {
  static const std::map<std::string_view, UsualGain> table = {
      {"GPUTransform", {0.9, "runs on the GPU", nullptr, "MapToGrid"}},
      {"LoopToMap", {0.7, "adds threads", nullptr, "Parallelize"}},
      {"MapInterchange", {0.7, "follows the memory layout", runs_against_layout}},
      {"SubgraphFusion", {0.6, "one pass through memory"}},
      {"OTFMapFusion", {0.6, "removes a work array"}},
      {"TimeTiling", {0.6, "reuses the cache across steps"}},
      {"MapTilingWithOverlap", {0.5, "keeps work arrays in cache"}},
      {"RedundantArray", {0.5, "shrinks a work array"}},
      {"Vectorize", {0.4, "adds vectors", nullptr, "Vectorize"}},
      {"MapFusion", {0.3, "saves a pass through memory"}},
      {"StateFusion", {0.3, "saves a pass through memory"}},
      {"MapTiling", {0.1, "blocks for the cache", is_nest_of_loops}},
      {"GPUGridStridedTiling", {0.1, "gives each block a row"}},
      {"MapCollapse", {0.05, "threads over two loops", nullptr, "Parallelize"}},
      {"MapUnroll", {0.05, "less loop overhead", is_innermost_loop}},
      {"MapFission", {0.02, "fewer arrays in each loop"}},
      // These prepare or refine another choice.
      {"InLocalStorage", {}},
      {"OutLocalStorage", {}},
      {"MapDimShuffle", {}},
      {"MapExpansion", {}},
      {"MapToForLoop", {}},
      {"StripMining", {}},
      {"TaskletFusion", {}},
  };
  const auto found = table.find(what.name);
  // A group or a plug-in's transformation is there because the user means to use it.
  return found != table.end() ? found->second : UsualGain{0.5, "added by you"};
}

// A region's loops, seen from the source that it came from.
class WrittenLoops {
 public:
  WrittenLoops(ir::Region& region, const ir::Region& source) : region_(&region) {
    for (const ir::Symbol& symbol : source.symbols)
      (symbol.role == ir::Role::Counter ? counters_ : variables_).insert(symbol.name);
    passes::for_each_place(region, [&](const passes::Cursor& at) {
      const std::optional<std::string> name = name_of(at.stmt());
      if (!name) return;
      Copy& main = main_copies_[{at.stmt().location, *name}];
      if (const double own = work(at); own > main.work) main = {&at.stmt(), own};
    });
  }

  // `out.j`, if the statement is the copy of a source loop that does most of that loop's work.
  [[nodiscard]] std::optional<std::string> name_if_main(const ir::Stmt& stmt) const {
    std::optional<std::string> name = name_of(stmt);
    if (name && main_copies_.at({stmt.location, *name}).stmt != &stmt) name.reset();
    return name;
  }

  [[nodiscard]] double work(const passes::Cursor& at) const {
    double total = work(at.statements());
    for (const ir::Header& loop : ir::loops(at.scope)) total *= trips(loop);
    return total;
  }

 private:
  struct Copy {
    const ir::Stmt* stmt = nullptr;
    double work = -1;
  };

  [[nodiscard]] std::optional<std::string> name_of(const ir::Stmt& stmt) const {
    const auto* loop = stmt.as<ir::Loop>();
    if (!loop || !counters_.contains((*region_)[loop->counter].name)) return std::nullopt;
    const ir::Symbol* result = nullptr;
    for (const ir::Access& access : ir::accesses(*region_, {&stmt, 1}, nullptr)) {
      const ir::Symbol& symbol = (*region_)[access.symbol];
      if (access.write && variables_.contains(symbol.name) &&
          (!result || symbol.is_field() || !result->is_field()))
        result = &symbol;
    }
    if (!result) return std::nullopt;
    return result->name + "." + (*region_)[loop->counter].name;
  }

  // A loop over tiles adds no work to the source loop that it cuts up.
  [[nodiscard]] double trips(const ir::Header& loop) const {
    constexpr double unknown = 100;
    if (!counters_.contains((*region_)[loop.counter].name)) return 1;
    const auto first = ir::constant_value(loop.first);
    const auto bound = ir::constant_value(loop.bound);
    if (!first || !bound) return unknown;
    const auto step = double(ir::constant_value(loop.step).value_or(1));
    return std::max(1.0, (double(*bound) - double(*first)) / step);
  }

  [[nodiscard]] double work(std::span<const ir::Stmt> stmts) const {
    double total = 0;
    for (const ir::Stmt& stmt : stmts) {
      const auto* loop = stmt.as<ir::Loop>();
      for (const ir::Expr* expr : ir::expressions(stmt)) total += double(ir::cost(*expr));
      for (const ir::Block* inner : ir::blocks(stmt))
        total += (loop ? trips(ir::header(*loop)) : 1) * work(*inner);
    }
    return total;
  }

  const ir::Region* region_;
  std::set<std::string> counters_;
  std::set<std::string> variables_;
  std::map<std::pair<ir::Location, std::string>, Copy> main_copies_;
};

bool is_left_to(std::string_view pass, const passes::Pipeline& pipeline) {
  const auto runs_it = [&](const passes::Step& step) {
    const auto* run = std::get_if<passes::RunPass>(&step.action);
    return run && run->pass->name == pass;
  };
  return std::ranges::any_of(pipeline.oir, runs_it) ||
         std::ranges::any_of(pipeline.choices, runs_it);
}

bool is_chosen_already(const LegalMatch& legal, const passes::Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.choices, [&](const passes::Step& step) {
    const auto* chosen = std::get_if<passes::Transform>(&step.action);
    const passes::Selector& here = legal.match->name;
    return chosen && chosen->what->name == legal.what->name &&
           chosen->where.kernel == here.kernel && chosen->where.loop == here.loop &&
           chosen->where.array == here.array;
  });
}

bool lies_within(const LegalMatch& inner, const LegalMatch& outer) {
  const auto& [unit, part] = inner.match->places[0];
  const auto& [other_unit, whole] = outer.match->places[0];
  if (inner.what != outer.what || unit != other_unit || part == whole ||
      part.variable != whole.variable || whole.path.empty() || part.path.size() < whole.path.size())
    return false;
  const std::size_t last = whole.path.size() - 1;
  const std::size_t count = part.path.size() == whole.path.size() ? part.count : 1;
  return std::equal(whole.path.begin(), whole.path.end() - 1, part.path.begin()) &&
         whole.path[last] <= part.path[last] &&
         part.path[last] + count <= whole.path[last] + whole.count;
}

}  // namespace

std::vector<Prospect> prospects_of(const std::vector<LegalMatch>& matches,
                                   const passes::Pipeline& pipeline) {
  std::map<const passes::Unit*, WrittenLoops> regions;
  std::vector<Prospect> all;
  for (std::size_t n = 0; n < matches.size(); ++n) {
    const UsualGain gain = usual_gain(*matches[n].what);
    if (gain.share == 0 || is_left_to(gain.done_by, pipeline)) continue;
    const passes::Match& match = *matches[n].match;
    const auto& [unit, place] = match.places[0];
    const WrittenLoops& loops =
        regions.try_emplace(unit, unit->region, *matches[n].source).first->second;
    const passes::Cursor at = passes::locate(unit->region, place);
    std::string subject = match.subject;
    if (!match.counter.empty()) {
      const std::optional<std::string> name = loops.name_if_main(at.stmt());
      if (!name || (gain.suits && !gain.suits(unit->region, at))) continue;
      subject.replace(subject.find(match.name.loop), match.name.loop.size(), *name);
    } else if (!place.path.empty()) {
      continue;  // It is neither a loop nor the whole region.
    }
    all.push_back({n, subject, gain.benefit, gain.share * loops.work(at)});
  }

  std::vector<Prospect> kept;
  for (const Prospect& prospect : all) {
    const LegalMatch& legal = matches[prospect.number];
    const auto is_around = [&](const Prospect& other) {
      return lies_within(legal, matches[other.number]);
    };
    if (!is_chosen_already(legal, pipeline) && std::ranges::none_of(all, is_around))
      kept.push_back(prospect);
  }
  std::ranges::stable_sort(kept, std::greater(), &Prospect::saving);
  return kept;
}

}  // namespace stencilcc::cli
