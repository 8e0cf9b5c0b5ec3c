#include "passes/mpi/ownership.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/mpi/members.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/partial_results.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

using Offsets = std::pair<std::int64_t, std::int64_t>;

class Surveyor {
 public:
  Surveyor(Region& region, Dependences& dependences, std::vector<GridAxis> cuts)
      : region_(&region),
        dependences_(&dependences),
        model_(&dependences.model()),
        cases_of_(case_finder(region, dependences.model())),
        around_(cuts.size()) {
    result_.cuts = std::move(cuts);
  }

  Ownership run() {
    for (const GridAxis& cut : result_.cuts)
      for (const auto& [field, axis] : cut.axes) result_.fields.insert(field);
    for (const Access& access : all_accesses(*region_, region_->body, nullptr))
      if (!access.index.empty()) check_field(access);
    walk(region_->body, nullptr);
    // One element of a statement is read from one place.
    for (const HaloAccess& touch : result_.touches)
      for (HaloAccess& other : touch.is_far ? result_.within(*touch.stmt) : std::span<HaloAccess>())
        other.is_far |=
            other.stmt == touch.stmt && other.element == touch.element && !other.access.write;
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(const Access& access, std::size_t cut, const std::string& why) const {
    throw Refusal{access.location,
                  fmt::format("the {} {} {}", access.write ? "store to" : "read of",
                              describe(*region_, access), why),
                  access.symbol, cut};
  }

  // For one of a field's shapes.
  void check_field(const Access& access) {
    const SymbolId owner = region_->owner(access.symbol);
    const Symbol& field = (*region_)[access.symbol];
    for (std::size_t cut = 0; cut < result_.cuts.size(); ++cut) {
      const auto& axes = result_.cuts[cut].axes;
      if (!axes.contains(access.symbol) && !axes.contains(owner)) continue;
      if (field.view_of) refuse(access, cut, "takes the field in a second shape");
      if (!is_strided(field)) refuse(access, cut, "is in a table of rows, or in a packed struct");
      if (field.axes.size() > most_split_axes) refuse(access, cut, "has more than six axes");
      if (!checked_.insert({owner, cut}).second) continue;
      for (const SymbolId id : swap_group(*region_, owner)) {
        const Symbol& partner = (*region_)[id];
        if (!axes.contains(id) || axes.at(id) != axes.at(owner) || partner.role != field.role ||
            result_.cuts[cut].pitch(id) != result_.cuts[cut].pitch(owner) ||
            !std::ranges::equal(partner.axes, field.axes, [](const Axis& a, const Axis& b) {
              return constant_difference(*a.stride, *b.stride) == 0;
            }))
          refuse(access, cut, "is swapped with " + partner.name + ", which is laid out otherwise");
      }
      const Verdict distinct = dependences_->distinct_elements(owner);
      if (!distinct) refuse(access, cut, "has no one owner, as " + *distinct.refusal);
      region_->assumptions.add(distinct.assumptions);
    }
  }

  // The constants that the value lies between, if they are near.
  std::optional<Offsets> offsets_of(const Polynomial& value, const Scope& scope) {
    if (const auto constant = value.as_constant()) return Offsets{*constant, *constant};
    const auto affine = model_->value(value);
    if (!affine) return std::nullopt;
    const Set where = model_->domain(scope);
    if (where.is_empty()) return Offsets{0, 0};
    if (!where.implies((*affine >= -widest_halo) & (*affine <= widest_halo))) return std::nullopt;
    Offsets found = {-widest_halo, widest_halo};
    for (std::int64_t step = widest_halo; step > 0; step /= 2) {
      if (where.implies(*affine >= found.first + step)) found.first += step;
      if (where.implies(*affine <= found.second - step)) found.second -= step;
    }
    return found;
  }

  // Whether the range stays short as the cut grows long.
  static bool is_narrow(const std::optional<Range>& range, const GridAxis& cut) {
    if (!range) return false;
    const Polynomial width = Polynomial(range->last) - Polynomial(range->first);
    if (const auto constant = width.as_constant()) return *constant <= widest_halo;
    return std::ranges::none_of(cut.sizes, [&](SymbolId id) { return width.mentions(id); });
  }

  // Of the places at which the iterations that a rank runs have their base: the least beyond the
  // rank's first point, and the greatest beyond its end.
  static Offsets spread_of(const SharedLoop& loop, const GridAxis& cut, SymbolId counter) {
    const std::int64_t pitch = cut.pitch(counter);
    const auto base = loop.base.as_constant();
    if (!base || cut.cell() % pitch != 0) return {-loop.most, -loop.least - 1};
    const auto next = [&](std::int64_t offset) {
      return *rounded_up(-*base - offset, pitch).as_constant() * pitch + *base;
    };
    return {next(loop.most), next(loop.least) - pitch};
  }

  void set_reach(HaloAccess& touch, std::size_t cut) {
    const Access& access = touch.access;
    const std::size_t axis = result_.cuts[cut].axes.at(access.symbol);
    const Polynomial index = result_.cuts[cut].place(access.symbol, access.index);
    Access written = access;
    written.index = touch.element->operands;
    if (!model_->is_positional(access.index[axis]))
      refuse(written, cut, "has a subscript that depends on data, so its rank is not known");

    // Where the statement runs, as the ranks own it.
    std::optional<Polynomial> place;
    Offsets extra;
    const auto* assign = touch.stmt->as<Assign>();
    if (around_[cut]) {
      const SharedLoop& loop = result_.shared.at(around_[cut]);
      const SymbolId counter = around_[cut]->as<Loop>()->counter;
      place = result_.cuts[cut].place(*region_, counter) + loop.base;
      extra = spread_of(loop, result_.cuts[cut], counter);
    } else if (assign && result_.cuts[cut].axes.contains(assign->target->symbol)) {
      const Expr& own = assign->target->operands[result_.cuts[cut].axes.at(assign->target->symbol)];
      if (!model_->is_positional(own))
        refuse({assign->target->symbol, assign->target->operands, true, {}, 0, access.location},
               cut, "has a subscript that depends on data, so its rank is not known");
      place = result_.cuts[cut].place(assign->target->symbol, assign->target->operands);
      extra = {0, -result_.cuts[cut].pitch(assign->target->symbol)};
    }
    const auto reach_of = [&](const Polynomial& least, const Polynomial& most) {
      const std::int64_t pitch = result_.cuts[cut].pitch(access.symbol);
      return std::pair(rounded_up(least + extra.first, pitch),
                       rounded_down(most + extra.second, pitch) + 1);
    };
    const auto near = place ? offsets_of(index - *place, access.scope) : std::nullopt;
    if (near && std::max(-near->first, near->second) <= widest_halo) {
      const auto [least, most] = reach_of(near->first, near->second);
      if (least.constant_term() < 0 || most.constant_term() > 0)
        touch.reach[axis] = shifted(least.constant_term(), most.constant_term());
      return;
    }
    const auto offsets =
        place ? polynomial_range(*model_, access.scope, index - *place) : std::nullopt;
    if (access.write ||
        (!is_narrow(offsets, result_.cuts[cut]) &&
         !is_narrow(polynomial_range(*model_, access.scope, index), result_.cuts[cut])))
      refuse(written, cut, "reaches across all the ranks along " + result_.cuts[cut].name);
    touch.is_far = true;
    touch.reach[axis] = {HaloSide::Is::All};
    if (!offsets) return;
    const auto [least, most] = reach_of(Polynomial(offsets->first), Polynomial(offsets->last));
    touch.reach[axis] = {HaloSide::Is::Shifted, least.expr(wide_type()), most.expr(wide_type())};
  }

  void note(const Stmt& stmt, const Expr& element, bool write, const Scope& scope) {
    if (element->op != Op::Read || !result_.fields.contains(element->symbol)) return;
    const int order = ++order_;
    for (const Access& each :
         cases_of_({element->symbol, element->operands, write, scope, order, stmt.location})) {
      HaloAccess touch{&stmt, element, each, {each.index.size(), shifted(0, 0)}, around_};
      for (std::size_t cut = 0; cut < result_.cuts.size(); ++cut)
        if (result_.cuts[cut].axes.contains(each.symbol)) set_reach(touch, cut);
      result_.touches.push_back(std::move(touch));
    }
  }

  void note_reads(const Stmt& stmt, const Expr& expr, const Scope& scope) {
    rewrite(expr, scope, [&](const Expr& node, const Scope& where) {
      note(stmt, node, false, where);
      return node;
    });
  }

  // The stores along the cut, or for a loop that only reduces, its nearest read.
  std::vector<Access> anchors_of(const Loop& loop, const std::vector<Access>& all,
                                 const GridAxis& cut) {
    std::vector<Access> along;
    std::ranges::copy_if(all, std::back_inserter(along), [&](const Access& access) {
      return !access.index.empty() && cut.axes.contains(access.symbol) &&
             mentions(access.index[cut.axes.at(access.symbol)], loop.counter);
    });
    if (std::ranges::any_of(along, &Access::write)) {
      along = all;
      std::erase_if(along, [&](const Access& access) {
        return !access.write || access.index.empty() || !cut.axes.contains(access.symbol);
      });
      return along;
    }
    const auto distance = [&](const Access& access) {
      const Polynomial offset = cut.place(access.symbol, access.index).folded();
      return std::pair(offset.coefficient(loop.counter) != cut.pitch(loop.counter),
                       std::abs(offset.constant_term()));
    };
    if (along.empty()) return {};
    return {*std::ranges::min_element(along, {}, distance)};
  }

  // Whether only the want of permission keeps the scalar from being a reduction.
  [[nodiscard]] bool is_summed(const Loop& loop, SymbolId scalar) const {
    Region permitted = *region_;
    permitted.reductions[scalar] = Op::Add;
    return reduction_of(permitted, loop.body, scalar).has_value();
  }

  void check_independence(const Stmt& stmt, const Scope& scope, const std::vector<Access>& all,
                          const Access& anchor, std::size_t cut) {
    const Loop& loop = *stmt.as<Loop>();
    const std::string& name = (*region_)[loop.counter].name;
    const bool is_outermost = std::ranges::none_of(around_, std::identity());
    const auto fail = [&](const std::string& why, std::optional<SymbolId> field = {}) {
      throw Refusal{stmt.location, fmt::format("the {} loop is sequential: {}", name, why), field,
                    cut};
    };
    const auto [found, verdict] = find_reductions(*dependences_, loop, scope);
    for (const Access& access : all) {
      const Symbol& symbol = (*region_)[access.symbol];
      if (!access.write || result_.cuts[cut].axes.contains(access.symbol)) continue;
      if (symbol.is_field())
        fail(fmt::format("each rank would need the store to {} (line {})",
                         describe(*region_, access), access.location.line),
             anchor.index.size() == 1 ? std::optional(anchor.symbol) : std::nullopt);
      const auto reduction = found.find(access.symbol);
      if (reduction == found.end() || (!is_outermost && !reduced_.contains(access.symbol)))
        fail(fmt::format("{} (line {}) is shared between iterations{}", symbol.name,
                         access.location.line,
                         is_outermost && is_summed(loop, access.symbol)
                             ? "; a sum needs the clause 'reduction(+: " + symbol.name + ")'"
                             : ""));
      const Op op = reduction->second.op;
      if (symbol.type.kind == Kind::Floating &&
          (op == Op::Multiply || (op == Op::Add && symbol.type.bits > 64)))
        fail(fmt::format("the bits of {} (line {}) would depend on the number of ranks",
                         symbol.name, access.location.line));
    }
    if (is_outermost) reduced_ = found;
    Verdict parallel = found.empty() ? dependences_->is_parallel(loop, scope) : verdict;
    parallel &= dependences_->keeps_its_bounds(loop, scope, all);
    const auto store = std::ranges::find_if(
        all, [](const Access& access) { return access.write && !access.index.empty(); });
    if (!parallel)
      fail(*parallel.refusal, store == all.end() ? std::nullopt : std::optional(store->symbol));
    region_->assumptions.add(parallel.assumptions);
  }

  // Returns the cut along which the loop is shared, if it is.
  std::optional<std::size_t> share(const Stmt& stmt, const Scope& scope) {
    const Loop& loop = *stmt.as<Loop>();
    const auto cut = std::ranges::find_if(
        result_.cuts, [&](const GridAxis& each) { return each.counters.contains(loop.counter); });
    if (cut == result_.cuts.end()) return std::nullopt;
    const std::vector<Access> all = accesses(*region_, loop.body, inside(scope, stmt));
    const std::vector<Access> anchors = anchors_of(loop, all, *cut);
    if (anchors.empty()) return std::nullopt;
    SharedLoop shared{static_cast<std::size_t>(cut - result_.cuts.begin())};
    check_independence(stmt, scope, all, anchors[0], shared.cut);
    if (while_in_shared_ > 0 && !reduced_.empty())
      throw Refusal{stmt.location, "a loop that is not counted stands around this reduction"};

    const auto offset = [&](const Access& access) {
      return cut->place(access.symbol, access.index) - cut->place(*region_, loop.counter);
    };
    const auto first = std::ranges::find_if(
        anchors, [&](const Access& access) { return model_->is_stable(offset(access).expr()); });
    if (first != anchors.end()) shared.base = offset(*first);
    for (const Access& anchor : anchors) {
      for (const Access& each : cases_of_(anchor)) {
        const auto near = offsets_of(offset(each) - shared.base, each.scope);
        if (!near || std::max(-near->first, near->second) > widest_halo)
          refuse(anchor, shared.cut,
                 fmt::format("is at no fixed distance from the other points of its {} loop",
                             (*region_)[loop.counter].name));
        shared.least = std::min(shared.least, near->first);
        shared.most = std::max(shared.most, near->second);
      }
    }
    result_.shared[&stmt] = shared;
    return shared.cut;
  }

  void note_declaration(const Stmt& stmt, bool is_in_shared) {
    const auto& [id, value] = *stmt.as<Declare>();
    if (!result_.fields.contains(id)) return;
    if (is_in_shared)
      result_.residents.insert(id);
    else if (value)
      throw Refusal{stmt.location,
                    "it is not known which elements of " + (*region_)[id].name + " are used"};
  }

  void walk(const Block& block, const Scope& scope) {
    for (const Stmt& stmt : block) {
      const std::size_t begin = result_.touches.size();
      const bool is_in_shared = std::ranges::any_of(around_, std::identity());
      result_.scopes[&stmt] = scope;
      if (stmt.as<Declare>()) note_declaration(stmt, is_in_shared);
      if (const auto* assign = stmt.as<Assign>()) {
        note_reads(stmt, assign->value, scope);
        for (const Expr& index : assign->target->operands) note_reads(stmt, index, scope);
        note(stmt, assign->target, true, scope);
      }
      const auto inner = blocks(stmt);
      std::vector<Scope> scopes;
      scopes.reserve(inner.size());
      for (std::size_t n = 0; n < inner.size(); ++n) scopes.push_back(inside(scope, stmt, n));
      for (const Expr* expr : stmt.as<Assign>() ? std::vector<const Expr*>() : expressions(stmt))
        note_reads(stmt, *expr, stmt.as<While>() ? scopes[0] : scope);

      const auto cut = stmt.as<Loop>() ? share(stmt, scope) : std::nullopt;
      const int is_while = stmt.as<While>() && is_in_shared ? 1 : 0;
      if (cut) around_[*cut] = &stmt;
      while_in_shared_ += is_while;
      for (std::size_t n = 0; n < inner.size(); ++n) walk(*inner[n], scopes[n]);
      while_in_shared_ -= is_while;
      if (cut) around_[*cut] = nullptr;
      result_.spans[&stmt] = {begin, result_.touches.size()};
    }
  }

  Region* region_;
  Dependences* dependences_;
  Model* model_;
  std::function<std::vector<Access>(const Access&)> cases_of_;
  Ownership result_;
  std::vector<const Stmt*> around_;        // For each cut.
  std::map<SymbolId, Reduction> reduced_;  // By the outermost of those.
  int while_in_shared_ = 0;
  int order_ = 0;
  std::set<std::pair<SymbolId, std::size_t>> checked_;
};

}  // namespace

HaloSide shifted(std::int64_t least, std::int64_t most) {
  return {HaloSide::Is::Shifted, integer(least), integer(most)};
}

bool HaloAccess::leaves_own(std::size_t axis) const { return reach[axis] != shifted(0, 0); }

bool HaloAccess::leaves_own() const {
  return std::ranges::any_of(reach, [](const HaloSide& side) { return side != shifted(0, 0); });
}

bool HaloAccess::needs_others() const { return !access.write && (is_far || leaves_own()); }

std::span<HaloAccess> Ownership::within(const Stmt& stmt) {
  const auto [begin, end] = spans.at(&stmt);
  return std::span(touches).subspan(begin, end - begin);
}

std::optional<std::size_t> Ownership::cut_of(SymbolId field, std::size_t axis) const {
  for (std::size_t n = 0; n < cuts.size(); ++n)
    if (cuts[n].axes.contains(field) && cuts[n].axes.at(field) == axis) return n;
  return std::nullopt;
}

bool Ownership::is_spatial(const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  return loop && std::ranges::any_of(within(stmt), [&](const HaloAccess& touch) {
           return mentions(touch.element, loop->counter);
         });
}

Ownership survey(Region& region, Dependences& dependences, std::vector<GridAxis> cuts) {
  return Surveyor(region, dependences, std::move(cuts)).run();
}

}  // namespace stencilcc::passes::mpi
