// Axes go together if one counter runs along both. Where the subscripts disagree, the stores have
// the first word; an access that then does not fit is an obstacle for the survey to find.

#include "passes/mpi/cuts.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

// A subscript moves by `indices` for each `steps` of a counter.
struct Slope {
  std::int64_t indices = 1;
  std::int64_t steps = 1;
};

// Of `2 * i + 1`, `(i + 1) / 2` or `i >> 1`.
std::optional<Slope> slope_of(const Expr& subscript, SymbolId counter) {
  const Polynomial index(subscript);
  if (const auto factor = index.coefficient(counter)) {
    const std::int64_t indices = factor->as_constant().value_or(0);
    return indices > 0 && indices <= greatest_pitch ? std::optional(Slope{indices}) : std::nullopt;
  }
  for (const auto& [product, factor] : index.terms()) {
    if (product.size() != 1 || factor != 1) continue;
    Expr quotient = product[0];
    while (is_conversion(quotient)) quotient = quotient->operands[0];
    const Op op = quotient->op;
    if (op != Op::Divide && op != Op::FloorDivide && op != Op::ShiftRight) continue;
    std::int64_t steps = constant_value(quotient->operands[1]).value_or(0);
    if (steps <= 0 || steps > greatest_pitch) continue;
    if (op == Op::ShiftRight) steps = std::int64_t{1} << steps;
    if (Polynomial(quotient->operands[0]).coefficient(counter) == 1) return Slope{1, steps};
  }
  return std::nullopt;
}

std::set<SymbolId> scalars_in(const Region& region, const Polynomial& value) {
  std::set<SymbolId> found;
  visit(value.expr(wide_type()), [&](const Expr& node) {
    if (node->op == Op::Read && region[node->symbol].role == Role::External)
      found.insert(node->symbol);
  });
  return found;
}

// The axes along which items follow one another, without those within a struct.
std::span<const Axis> outer_axes(const Symbol& field) {
  return std::span(field.axes).first(field.axes.size() - inner_axes(field));
}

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
    for (Access& access : all_) access.index.resize(outer_axes((*region_)[access.symbol]).size());
    std::ranges::stable_sort(all_, std::greater(), [](const Access& access) {
      return std::tuple(access.write, access.index.size(), loops(access.scope).size());
    });
  }

  std::vector<GridAxis> run() {
    for (const Access& access : all_)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) add_axis(access.symbol, axis);
    for (const Access& access : all_)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) follow_counter(access, axis);
    for (const Link& link : rescaled_links()) follow(link);
    join_by_position();
    std::erase_if(cuts_, [&](const GridAxis& cut) { return cut.axes.empty(); });
    for (GridAxis& cut : cuts_) finish(cut);
    std::erase_if(cuts_, [](const GridAxis& cut) {
      return cut.axes.empty() || (cut.counters.empty() && cut.sizes.empty());
    });
    return cuts_;
  }

 private:
  // A counter that moves an axis of a field.
  struct Link {
    SymbolId field;
    std::size_t axis;
    SymbolId counter;
    Slope slope;
  };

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
      if (!(*region_)[field].view_of && axis < outer_axes((*region_)[partner]).size() &&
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

  void follow(const Link& link) {
    auto known = std::ranges::find_if(
        cuts_, [&](const GridAxis& cut) { return cut.counters.contains(link.counter); });
    if (known == cuts_.end()) known = cuts_.insert(known, GridAxis{.counters = {link.counter}});
    join(known - cuts_.begin(), cut_of(link.field, link.axis));
    links_.push_back(link);
  }

  std::optional<Header> leading_loop(const Access& access, std::size_t axis) const {
    const Polynomial index(access.index[axis]);
    for (const Header& loop : loops(access.scope))
      if (!short_.contains(loop.counter) && index.coefficient(loop.counter) == 1) return loop;
    return std::nullopt;
  }

  void follow_counter(const Access& access, std::size_t axis) {
    if (const auto loop = leading_loop(access, axis)) follow({access.symbol, axis, loop->counter});
  }

  // Those to grids of another resolution. A profile has none, as each rank can hold it, and it
  // would only keep the ranks from being cut where their blocks are.
  std::vector<Link> rescaled_links() const {
    std::vector<Link> found;
    const std::set<SymbolId> stored = assigned(region_->body);
    for (const Access& access : all_) {
      if (!stored.contains(access.symbol) && access.index.size() < all_[0].index.size()) continue;
      for (std::size_t axis = 0; axis < access.index.size(); ++axis) {
        if (leading_loop(access, axis)) continue;
        for (const Header& loop : loops(access.scope))
          if (const auto slope = slope_of(access.index[axis], loop.counter);
              slope && !short_.contains(loop.counter))
            found.push_back({access.symbol, axis, loop.counter, *slope});
      }
    }
    return found;
  }

  // The pitches of all that the links lead to from the field. The first link to each decides.
  std::map<SymbolId, std::int64_t> pitches_from(const GridAxis& cut, SymbolId start) const {
    constexpr std::int64_t divisible = 720720;  // By all up to the greatest pitch.
    std::map<SymbolId, std::int64_t> pitches;
    const auto set_field = [&](SymbolId field, std::int64_t pitch) {
      pitches[field] = pitch;
      for (const SymbolId partner : swap_group(*region_, field)) pitches[partner] = pitch;
    };
    set_field(start, divisible);
    const auto leads_on = [&](const Link& link) {
      return pitches.contains(link.field) != pitches.contains(link.counter) &&
             cut.counters.contains(link.counter) && cut.axes.contains(link.field) &&
             cut.axes.at(link.field) == link.axis;
    };
    for (auto link = links_.begin();
         (link = std::ranges::find_if(links_, leads_on)) != links_.end();) {
      const auto [indices, steps] = link->slope;
      const bool has_field = pitches.contains(link->field);
      const std::int64_t pitch = has_field ? pitches[link->field] * indices / steps
                                           : pitches[link->counter] * steps / indices;
      const std::int64_t bounded = std::clamp<std::int64_t>(pitch, 1, divisible * divisible);
      if (has_field)
        pitches[link->counter] = bounded;
      else
        set_field(link->field, bounded);
    }
    std::int64_t unit = 0;
    for (const auto& [id, pitch] : pitches) unit = std::gcd(unit, pitch);
    const bool is_usable = std::ranges::all_of(
        pitches, [&](const auto& entry) { return entry.second / unit <= greatest_pitch; });
    for (auto& [id, pitch] : pitches) pitch = is_usable ? pitch / unit : 1;
    return pitches;
  }

  // As a shift is not.
  bool is_a_length(SymbolId scalar, SymbolId field) const {
    bool found = std::ranges::any_of(
        (*region_)[field].axes, [&](const Axis& axis) { return mentions(*axis.stride, scalar); });
    visit(region_->body, [&](const Stmt& stmt) {
      if (const auto* loop = stmt.as<Loop>())
        found = found || Polynomial(trip_count(header(*loop))).mentions(scalar);
    });
    return found;
  }

  // A loop goes over ghost cells if it copies along the cut within one field, to or from a place
  // that is no neighbour, and a size that it does not count up to parts two of the subscripts.
  // Returns those sizes.
  std::set<SymbolId> sizes_beyond(const GridAxis& cut, const Header& loop) const {
    const std::set<SymbolId> own = scalars_in(*region_, Polynomial(trip_count(loop)));
    const auto subscript = [&](const Access& access) {
      return Polynomial(access.index[cut.axes.at(access.symbol)]);
    };
    const auto moves = [&](const Access& access) {
      if (!cut.axes.contains(access.symbol)) return false;
      const auto slope = subscript(access).coefficient(loop.counter);
      return slope == 1 || slope == -1;
    };
    std::set<SymbolId> sizes;
    for (const Access& store : all_) {
      const auto is_distant = [&](const Access& other) {
        return other.symbol == store.symbol && moves(other) &&
               !(subscript(other) - subscript(store)).as_constant();
      };
      if (!store.write || !moves(store) || std::ranges::none_of(all_, is_distant)) continue;
      for (const Access& other : all_)
        if (other.symbol == store.symbol)
          for (const SymbolId id : scalars_in(*region_, subscript(other) - subscript(store)))
            if (other.write || is_a_length(id, store.symbol)) sizes.insert(id);
    }
    std::erase_if(sizes, [&](SymbolId id) {
      return own.contains(id) || !model_.is_stable(region_->read(id));
    });
    return sizes;
  }

  // The ranks do not share out such a loop. Each store in it is made by its element's owner.
  void set_ghosts_aside(GridAxis& cut) const {
    visit(region_->body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      if (!loop || !cut.counters.contains(loop->counter) ||
          std::abs(constant_value(loop->step).value_or(0)) != 1)
        return;
      const Polynomial width(trip_count(header(*loop)));
      if (!model_.is_stable(width.expr(wide_type()))) return;
      const std::set<SymbolId> sizes = sizes_beyond(cut, header(*loop));
      if (sizes.empty() || width.as_constant() > greatest_pitch) return;
      cut.counters.erase(loop->counter);
      for (const SymbolId id : scalars_in(*region_, width)) cut.sizes.erase(id);
      for (const SymbolId id : sizes) cut.ghost_widths.emplace(id, width);
    });
  }

  // What no loop ties together, such as the axis that a boundary lies across, or a surface's with
  // the last of a volume that has rows as long.
  void join_by_position() {
    for (const SymbolId a : fields_) {
      for (const SymbolId b : fields_) {
        const std::span<const Axis> fewer = outer_axes((*region_)[a]);
        const std::span<const Axis> more = outer_axes((*region_)[b]);
        if (fewer.size() > more.size()) continue;
        const std::size_t extra = more.size() - fewer.size();
        const auto is_alike = [](const Axis& one, const Axis& other) {
          return constant_difference(*one.stride, *other.stride).has_value();
        };
        if (extra > 0 &&
            (fewer.size() < 2 || !std::ranges::equal(fewer, more.subspan(extra), is_alike)))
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
    for (const auto& [field, axis] : cut.axes)
      if (!cut.pitches.contains(field)) cut.pitches.merge(pitches_from(cut, field));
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
    cut.name = cut.counters.empty() ? "x" : (*region_)[*cut.counters.begin()].name;
    set_ghosts_aside(cut);
    if (!cut.counters.empty()) cut.name = (*region_)[*cut.counters.begin()].name;
  }

  const Region* region_;
  Model model_;
  std::set<SymbolId> short_;
  std::map<SymbolId, std::set<SymbolId>> inside_;  // What each loop declares.
  std::vector<Access> all_;
  std::vector<SymbolId> fields_;
  std::vector<Link> links_;
  std::vector<GridAxis> cuts_;
};

}  // namespace

Polynomial GridAxis::origin(SymbolId field) const {
  return origins.contains(field) ? origins.at(field) : Polynomial();
}

std::int64_t GridAxis::pitch(SymbolId id) const {
  return pitches.contains(id) ? pitches.at(id) : 1;
}

std::int64_t GridAxis::cell() const {
  std::int64_t points = 1;
  for (const auto& [field, axis] : axes) points = std::lcm(points, pitch(field));
  return points;
}

Polynomial GridAxis::place(SymbolId field, const std::vector<Expr>& index) const {
  return (Polynomial(index[axes.at(field)]) - origin(field)) * pitch(field);
}

Polynomial GridAxis::place(const Region& region, SymbolId counter) const {
  return Polynomial(region.read(counter)) * pitch(counter);
}

Polynomial rounded_down(const Polynomial& value, std::int64_t divisor) {
  Polynomial quotient;
  for (const auto& [product, factor] : value.terms())
    if (factor % divisor == 0) quotient = quotient + Polynomial::term(product, factor / divisor);
  const Polynomial rest = value - quotient * divisor;
  if (const auto number = rest.as_constant())
    return quotient + (*number / divisor - (*number % divisor < 0 ? 1 : 0));
  return quotient + Polynomial(binary(Op::FloorDivide, rest.expr(wide_type()), integer(divisor)));
}

Polynomial rounded_up(const Polynomial& value, std::int64_t divisor) {
  return rounded_down(value + (divisor - 1), divisor);
}

std::vector<GridAxis> find_cuts(const Region& region) { return CutFinder(region).run(); }

}  // namespace stencilcc::passes::mpi
