// GridTools runs all the stages over one block of columns, and its blocks never wait for each
// other. So a stage whose temporary is read at a neighbour is extended: each block computes its own
// halo. Through any other field, stages may only meet within one column.
#include "passes/gridtools/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_point(const Range& range) { return constant_difference(range.last, range.first) == 0; }

std::vector<FieldUse> field_uses(Region& region, const PlainStage& stage) {
  Computation alone{.body = {{MultiStage{stage.execution, {}, {stage_loops(region, stage)}}}}};
  for (const std::size_t dim : {dim_i, dim_j, dim_k})
    alone.domain[dim] = stage.dimensions[dim].range;
  return stages_of(region, alone)[0].uses();
}

class Merger {
 public:
  Merger(Region& region, Dependences& dependences, std::vector<PlainStage> stages, Scope scope)
      : region_(&region),
        dependences_(&dependences),
        stages_(std::move(stages)),
        scope_(std::move(scope)),
        extents_(stages_.size()) {}

  Merged run(std::span<const WorkArray> arrays) {
    for (const std::size_t dim : {dim_i, dim_j, dim_k})
      for (const PlainStage& stage : stages_)
        if (!hull(stage.dimensions[dim].range, stages_[0].dimensions[dim].range))
          return {Verdict::no("their ranges differ by more than a halo")};
    for (const WorkArray& array : arrays) promote(array);
    if (temporaries_.empty())
      return {Verdict::no("no work array is stored at each point and read at offsets from it")};
    find_extents();
    if (result_.verdict) find_domain();
    if (result_.verdict) check_other_fields();
    if (!result_.verdict) return {result_.verdict};

    region_->assumptions.add(result_.verdict.assumptions);
    for (std::size_t n = 0; n < stages_.size(); ++n) extend(stages_[n], extents_[n]);
    Block& body = result_.computation.body;
    body = into_sweeps(*region_, *dependences_, stages_, scope_);
    for (const SymbolId id : std::views::reverse(temporaries_))
      body.insert(body.begin(), {Declare{id, std::nullopt}, stages_[0].location});
    return std::move(result_);
  }

 private:
  // Whether each point of the domain has an element of its own.
  [[nodiscard]] bool follows_domain(const AccessPattern& place, const PlainStage& stage) const {
    std::array<int, 3> followers{};
    for (const Subscript& subscript : place.subscripts) {
      if (std::ranges::count(subscript.slopes, Polynomial()) < 2) return false;
      for (const std::size_t dim : {dim_i, dim_j, dim_k})
        if (subscript.slopes[dim] != 0) followers[dim] += subscript.slopes[dim] == 1 ? 1 : 2;
    }
    return std::ranges::all_of(std::array{dim_i, dim_j, dim_k}, [&](std::size_t dim) {
      const Range& range = stage.dimensions[dim].range;
      return followers[dim] == 1 ||
             (followers[dim] == 0 && is_point(range) && range == stages_[0].dimensions[dim].range);
    });
  }

  // The offset at which the array is stored, if it can be a temporary.
  std::optional<Offset> store_offset(const WorkArray& array) {
    std::optional<AccessPattern> place;
    std::optional<Offset> stored;
    std::vector<Offset> earlier;  // Of all the accesses up to the last stage that stores.
    std::vector<Offset> all;
    for (std::size_t n = array.begin; n < array.end; ++n) {
      bool stores = false;
      for (const FieldUse& use : field_uses(*region_, stages_[n])) {
        if (use.element->symbol != array.field) continue;
        if (!use.place || place.value_or(*use.place) != *use.place ||
            !follows_domain(*use.place, stages_[n]) ||
            (use.write && stored.value_or(use.offset) != use.offset))
          return std::nullopt;
        place = use.place;
        if (use.write) stored = use.offset;
        stores = stores || use.write;
        all.push_back(use.offset);
      }
      if (stores) earlier = all;
    }
    const auto is_in_column = [&](const Offset& offset) {
      return offset[dim_i] == (*stored)[dim_i] && offset[dim_j] == (*stored)[dim_j];
    };
    return std::ranges::all_of(earlier, is_in_column) ? stored : std::nullopt;
  }

  void promote(const WorkArray& array) {
    const std::optional<Offset> origin = store_offset(array);
    if (!origin) return;
    const Symbol& old = (*region_)[array.field];
    const SymbolId id = region_->add({.name = old.name,
                                      .type = old.type,
                                      .axes = std::vector<Axis>(3, {.stride = integer(1)}),
                                      .size = integer(1)});
    for (std::size_t n = array.begin; n < array.end; ++n) {
      PlainStage& stage = stages_[n];
      // The accesses come in the same order in the stage and in its copy.
      const std::vector<FieldUse> uses = field_uses(*region_, stage);
      auto use = uses.begin();
      std::map<Expr, Expr> elements;
      for (const Access& access : accesses(*region_, stage.body, nullptr)) {
        if (access.index.empty()) continue;
        const Offset offset = (use++)->offset;
        if (access.symbol != array.field) continue;
        std::vector<Expr> index;
        for (const std::size_t dim : {dim_k, dim_j, dim_i})
          index.push_back(offset_by(region_->read(stage.dimensions[dim].counter),
                                    offset[dim] - (*origin)[dim]));
        elements[region_->read(access.symbol, access.index)] = region_->read(id, std::move(index));
      }
      rewrite(stage.body, [&](const Expr& node) {
        return node->op == Op::Read && node->symbol == array.field ? elements.at(node) : node;
      });
    }
    temporaries_.insert(id);
    result_.promoted.push_back(array.field);
    result_.verdict &= array.verdict;
  }

  // Whether the stage does more than compute temporaries.
  [[nodiscard]] bool has_effects(const PlainStage& stage) const {
    return ir::has_effects(stage.body) ||
           std::ranges::any_of(accesses(*region_, stage.body, nullptr), [&](const Access& access) {
             return access.write && !temporaries_.contains(access.symbol);
           });
  }

  void find_extents() {
    std::map<SymbolId, HaloExtent> needed;
    for (std::size_t n = stages_.size(); n-- > 0;) {
      std::vector<FieldUse> uses = field_uses(*region_, stages_[n]);
      std::erase_if(
          uses, [&](const FieldUse& use) { return !temporaries_.contains(use.element->symbol); });
      for (const FieldUse& use : uses) {
        if (!use.place) {
          result_.verdict &= Verdict::no("a work array is read far from the point");
          return;
        }
        if (use.write) extents_[n].add({}, needed[use.element->symbol].horizontal());
      }
      for (const FieldUse& use : uses) {
        HaloExtent& extent = needed[use.element->symbol];
        extent.add(use.offset, extents_[n]);
        // A GPU's block has few threads to spare for its halo.
        for (const std::size_t dim : {dim_i, dim_j, dim_k})
          if (std::max(-extent.minus[dim], extent.plus[dim]) > widest_margin ||
              use.place->subscripts[2 - dim].rest != 0)
            result_.verdict &= Verdict::no("a work array is read far from the point");
      }
      if (extents_[n].is_horizontal() && has_effects(stages_[n]))
        result_.verdict &= Verdict::no(fmt::format(
            "line {} stores both a result and what its neighbours read", stages_[n].location.line));
    }
  }

  void find_domain() {
    for (const std::size_t dim : {dim_i, dim_j, dim_k}) {
      std::optional<Range> domain;
      for (const PlainStage& stage : stages_) {
        if (dim != dim_k && !has_effects(stage)) continue;
        const Range& range = stage.dimensions[dim].range;
        domain = hull(domain.value_or(range), range);
        if (!domain) break;
      }
      if (!domain) result_.verdict &= Verdict::no("their results have no common domain");
      result_.computation.domain[dim] = domain.value_or(Range());
    }
  }

  void check_other_fields() {
    std::vector<Stmt> loops;
    std::vector<std::vector<Access>> made;
    for (const PlainStage& stage : stages_) {
      loops.push_back(stage_loops(*region_, stage));
      made.push_back(accesses(*region_, {&loops.back(), 1}, scope_));
      std::erase_if(made.back(),
                    [&](const Access& access) { return temporaries_.contains(access.symbol); });
    }
    for (std::size_t b = 0; b < stages_.size(); ++b) {
      for (std::size_t a = 0; a < b && result_.verdict; ++a) {
        if (!extents_[a].is_horizontal() && !extents_[b].is_horizontal()) {
          for (const std::size_t dim : {dim_i, dim_j})
            result_.verdict &=
                meet_only_at_one(*dependences_, loops[a], loops[b], dim, scope_, temporaries_);
          continue;
        }
        for (const Access& one : made[a])
          for (const Access& other : made[b])
            if (one.write || other.write) result_.verdict &= apart(one.symbol, other.symbol);
      }
    }
  }

  Verdict apart(SymbolId a, SymbolId b) {
    if (a != b) return dependences_->separate(a, b);
    return Verdict::no(
        fmt::format("{} is stored, and also read for a neighbour", (*region_)[a].name));
  }

  void extend(PlainStage& stage, const HaloExtent& extent) const {
    Expr condition = boolean(true);
    for (const std::size_t dim : {dim_k, dim_j, dim_i}) {
      auto& [counter, range] = stage.dimensions[dim];
      const Range& domain = result_.computation.domain[dim];
      const Range whole = {offset_by(domain.first, extent.minus[dim]),
                           offset_by(domain.last, extent.plus[dim])};
      condition = both(condition, within(region_->read(counter), range, whole));
      range = whole;
    }
    if (condition != boolean(true))
      stage.body = {{If{condition, std::move(stage.body), {}}, stage.location}};
  }

  Region* region_;
  Dependences* dependences_;
  std::vector<PlainStage> stages_;
  Scope scope_;
  std::vector<HaloExtent> extents_;
  std::set<SymbolId> temporaries_;
  Merged result_;
};

}  // namespace

Merged merge(Region& region, Dependences& dependences, std::vector<PlainStage> stages,
             std::span<const WorkArray> arrays, const Scope& scope) {
  return Merger(region, dependences, std::move(stages), scope).run(arrays);
}

}  // namespace stencilcc::passes
