// Axes go together if one counter runs along both. Where the subscripts disagree, the stores have
// the first word; an access that then does not fit is an obstacle for the survey to find.

#include "passes/mpi/cuts.h"

#include <algorithm>
#include <tuple>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

class CutFinder {
 public:
  explicit CutFinder(const Region& region) : region_(&region), model_(region) {
    visit(region.body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      if (!loop) return;
      if (is_short(*loop)) short_.insert(loop->counter);
      inside_[loop->counter] = declared(loop->body);
    });
    all_ = all_accesses(region, region.body, nullptr);
    std::erase_if(all_, [&](const Access& access) {
      const Symbol& field = region[region.owner(access.symbol)];
      return access.index.empty() || (field.role == Role::Local && fits_on_stack(field));
    });
    std::ranges::stable_sort(all_, std::greater(), [](const Access& access) {
      return std::tuple(access.write, access.index.size(), loops(access.scope).size());
    });
  }

  std::vector<GridAxis> run() {
    for (const Access& access : all_)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) add_axis(access.symbol, axis);
    for (const Access& access : all_)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) follow_counter(access, axis);
    join_by_position();
    std::erase_if(cuts_, [&](const GridAxis& cut) { return cut.axes.empty(); });
    for (GridAxis& cut : cuts_) finish(cut);
    std::erase_if(cuts_, [](const GridAxis& cut) {
      return cut.axes.empty() || (cut.counters.empty() && cut.sizes.empty());
    });
    return cuts_;
  }

 private:
  std::size_t cut_of(SymbolId field, std::size_t axis) const {
    return std::ranges::find_if(cuts_,
                                [&](const GridAxis& cut) {
                                  return cut.axes.contains(field) && cut.axes.at(field) == axis;
                                }) -
           cuts_.begin();
  }

  void add_axis(SymbolId field, std::size_t axis) {
    if (cut_of(field, axis) < cuts_.size()) return;
    GridAxis& cut = cuts_.emplace_back();
    cut.axes[field] = axis;
    if (axis == 0) fields_.push_back(field);
    for (const SymbolId partner : swap_group(*region_, field))
      if (!(*region_)[field].view_of && axis < (*region_)[partner].axes.size() &&
          cut_of(partner, axis) == cuts_.size())
        cut.axes[partner] = axis;
  }

  // Unless that would give one cut two axes of a field, or two loops of a nest.
  void join(std::size_t one, std::size_t other) {
    if (one == other) return;
    GridAxis& first = cuts_[std::min(one, other)];
    GridAxis& second = cuts_[std::max(one, other)];
    for (const auto& [field, axis] : second.axes)
      if (first.axes.contains(field)) return;
    for (const SymbolId a : first.counters)
      for (const SymbolId b : second.counters)
        if (inside_.at(a).contains(b) || inside_.at(b).contains(a)) return;
    first.axes.merge(second.axes);
    first.counters.merge(second.counters);
  }

  void follow_counter(const Access& access, std::size_t axis) {
    const Polynomial index(access.index[axis]);
    for (const Header& loop : loops(access.scope)) {
      if (short_.contains(loop.counter) || index.coefficient(loop.counter) != 1) continue;
      auto known = std::ranges::find_if(
          cuts_, [&](const GridAxis& cut) { return cut.counters.contains(loop.counter); });
      if (known == cuts_.end()) known = cuts_.insert(known, GridAxis{.counters = {loop.counter}});
      return join(known - cuts_.begin(), cut_of(access.symbol, axis));
    }
  }

  // What no loop ties together, such as the axis that a boundary lies across, or a surface's with
  // the last of a volume that has rows as long.
  void join_by_position() {
    for (const SymbolId a : fields_) {
      for (const SymbolId b : fields_) {
        const std::vector<Axis>& fewer = (*region_)[a].axes;
        const std::vector<Axis>& more = (*region_)[b].axes;
        if (fewer.size() > more.size()) continue;
        const std::size_t extra = more.size() - fewer.size();
        const auto is_alike = [](const Axis& one, const Axis& other) {
          return constant_difference(*one.stride, *other.stride).has_value();
        };
        if (extra > 0 && (fewer.size() < 2 ||
                          !std::ranges::equal(fewer, std::span(more).subspan(extra), is_alike)))
          continue;
        for (std::size_t axis = 0; axis < fewer.size(); ++axis)
          join(cut_of(a, axis), cut_of(b, axis + extra));
      }
    }
  }

  // The terms that every subscript has which moves with one of the cut's loops.
  Polynomial common_terms(const GridAxis& cut, SymbolId field) const {
    const std::set<SymbolId> group = swap_group(*region_, field);
    std::optional<std::map<Polynomial::Monomial, std::int64_t>> common;
    for (const Access& access : all_) {
      if (!group.contains(access.symbol) || !cut.axes.contains(access.symbol)) continue;
      const Polynomial index = Polynomial(access.index[cut.axes.at(access.symbol)]).folded();
      if (std::ranges::none_of(cut.counters, [&](SymbolId id) { return index.mentions(id); }))
        continue;
      if (!common) common = index.terms();
      std::erase_if(*common, [&](const auto& term) {
        const auto same = index.terms().find(term.first);
        return same == index.terms().end() || *same != term;
      });
    }
    Polynomial sum;
    if (!common) return sum;
    for (const auto& [product, factor] : *common)
      if (const Polynomial term = Polynomial::term(product, factor);
          !product.empty() && model_.is_stable(term.expr(wide_type())))
        sum = sum + term;
    return sum;
  }

  void finish(GridAxis& cut) {
    // What one iteration declares is its own.
    for (const SymbolId counter : cut.counters)
      std::erase_if(cut.axes, [&](const auto& entry) {
        return inside_.at(counter).contains(region_->owner(entry.first));
      });
    cut.name = cut.counters.empty() ? "x" : (*region_)[*cut.counters.begin()].name;
    for (const auto& [field, axis] : cut.axes)
      if (const Polynomial origin = common_terms(cut, field); origin != 0)
        cut.origins[field] = origin;
    for (const Access& access : all_) {
      if (!cut.axes.contains(access.symbol)) continue;
      const auto range =
          polynomial_range(model_, access.scope, cut.place(access.symbol, access.index));
      if (!range) continue;
      const Polynomial last(range->last);
      for (const auto& [product, factor] : last.terms())
        for (const Expr& atom : product)
          if (const Expr& size = is_conversion(atom) ? atom->operands[0] : atom;
              factor > 0 && size->op == Op::Read)
            cut.sizes.insert(size->symbol);
    }
  }

  const Region* region_;
  Model model_;
  std::set<SymbolId> short_;
  std::map<SymbolId, std::set<SymbolId>> inside_;  // What each loop declares.
  std::vector<Access> all_;
  std::vector<SymbolId> fields_;
  std::vector<GridAxis> cuts_;
};

}  // namespace

Polynomial GridAxis::origin(SymbolId field) const {
  return origins.contains(field) ? origins.at(field) : Polynomial();
}

Polynomial GridAxis::place(SymbolId field, const std::vector<Expr>& index) const {
  return Polynomial(index[axes.at(field)]) - origin(field);
}

std::vector<GridAxis> find_cuts(const Region& region) { return CutFinder(region).run(); }

}  // namespace stencilcc::passes::mpi
