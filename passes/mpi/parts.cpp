// What each rank holds of the fields that are split, and what they must not overlap.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/mpi/rewrite.h"

namespace stencilcc::passes::mpi {
using namespace ir;
namespace {

HaloSide side_around(const HaloSide& a, const HaloSide& b) {
  if (a.is == HaloSide::Is::All || b.is == HaloSide::Is::All) return {HaloSide::Is::All};
  const auto end = [](Op op, const Expr& one, const Expr& other) {
    const auto ahead = constant_difference(one, other);
    if (!ahead) return binary(op, one, other);
    return (*ahead > 0) == (op == Op::Max) ? one : other;
  };
  return {HaloSide::Is::Shifted, end(Op::Min, a.least, b.least), end(Op::Max, a.most, b.most)};
}

class PartMaker {
 public:
  PartMaker(Region& region, Dependences& dependences, const Ownership& survey,
            const Exchanges& exchanges)
      : region_(&region),
        dependences_(&dependences),
        survey_(&survey),
        exchanges_(&exchanges),
        parts_(&region.distribution->parts) {}

  void run() {
    for (const SymbolId id : survey_->fields) {
      if (survey_->residents.contains(id)) continue;
      const std::set<SymbolId> group = swap_group(*region_, id);
      add_part(id, id,
               [&](const HaloAccess& touch) { return group.contains(touch.access.symbol); });
    }
    for (const auto& [read, copy] : exchanges_->copies)
      if (!parts_->contains(copy))
        add_part(copy, read->access.symbol, [&, id = copy](const HaloAccess& touch) {
          return exchanges_->copies.contains(&touch) && exchanges_->copies.at(&touch) == id;
        });
    keep_apart();
    for (auto& [id, part] : *parts_) lay_out(id, part);
  }

 private:
  void add_part(SymbolId id, SymbolId field, const std::function<bool(const HaloAccess&)>& is_own) {
    Part& part = (*parts_)[id];
    const Symbol& symbol = (*region_)[id];
    part.memory = symbol.role == Role::Local ? Part::Memory::Own : Part::Memory::Given;
    for (std::size_t axis = 0; axis < symbol.axes.size(); ++axis) {
      const auto cut = survey_->cut_of(field, axis);
      part.dimensions.push_back(cut);
      part.origins.push_back(cut ? survey_->cuts[*cut].origin(field).expr() : integer(0));
      part.scales.push_back(cut ? survey_->cuts[*cut].cell() / survey_->cuts[*cut].pitch(field)
                                : 1);
      part.strides.push_back(*symbol.axes[axis].stride);
    }
    if (id == field) part.reach.assign(symbol.axes.size(), shifted(0, 0));
    std::vector<Access> all;
    std::vector<Access> stores;
    for (const HaloAccess& touch : survey_->touches) {
      if (!is_own(touch)) continue;
      all.push_back(touch.access);
      if (touch.access.write) stores.push_back(touch.access);
      if (id == field && touch.is_far) continue;
      if (part.reach.empty()) part.reach = touch.reach;
      std::ranges::transform(part.reach, touch.reach, part.reach.begin(), side_around);
    }
    if (!all.empty()) part.touched = known_boxes(dependences_->model(), all);
    if (!stores.empty()) part.stored = known_boxes(dependences_->model(), stores);
  }

  // Whether a halo of the field may be needed after a store to the other.
  [[nodiscard]] bool is_needed_after(SymbolId field, const Access& store) const {
    bool is_stored = false;
    for (const Stmt& stmt : region_->body) {
      const bool stores = assigned({&stmt, 1}).contains(store.symbol);
      const auto [begin, end] = survey_->spans.at(&stmt);
      for (std::size_t n = begin; n < end; ++n) {
        const HaloAccess& touch = survey_->touches[n];
        if (touch.access.symbol == field && touch.needs_others() && (is_stored || stores))
          return true;
      }
      is_stored = is_stored || stores;
    }
    return false;
  }

  // Two names for one array must agree on who owns what, and on whether a halo is still good.
  void keep_apart() {
    std::map<SymbolId, Access> used;
    for (const Access& access : accesses(*region_, region_->body, nullptr))
      if (Access& known = used.try_emplace(region_->owner(access.symbol), access).first->second;
          access.write && !known.write)
        known = access;
    for (const auto& [stored, store] : used) {
      for (const auto& [other, use] : used) {
        if (!store.write || stored == other ||
            (!parts_->contains(stored) && !parts_->contains(other)))
          continue;
        const bool may_be_one = parts_->contains(stored) && parts_->contains(other) &&
                                (*region_)[stored].type == (*region_)[other].type &&
                                parts_->at(stored).dimensions == parts_->at(other).dimensions &&
                                parts_->at(stored).origins == parts_->at(other).origins &&
                                parts_->at(stored).scales == parts_->at(other).scales &&
                                are_same_member((*region_)[stored], (*region_)[other]) &&
                                !is_needed_after(other, store);
        const Verdict verdict = dependences_->separate(
            stored, other, may_be_one ? Separation::ApartOrSame : Separation::Apart);
        if (!verdict) throw Refusal{use.location, *verdict.refusal};
        region_->assumptions.add(verdict.assumptions);
      }
    }
  }

  // Fields that the source indexes alike share their strides, and so their subscripts. A variable
  // of the function cannot be a block, as its neighbours may be.
  [[nodiscard]] bool is_laid_out_as(SymbolId a, SymbolId b) const {
    const Part& one = parts_->at(a);
    const Part& other = parts_->at(b);
    const auto is_copy = [&](SymbolId id) { return !survey_->fields.contains(id); };
    const auto is_variable = [&](SymbolId id) { return (*region_)[id].sharing == Sharing::None; };
    const Symbol& field = (*region_)[a];
    const Symbol& second = (*region_)[b];
    const bool has_strides = std::ranges::any_of(std::span(one.dimensions).subspan(1),
                                                 &std::optional<std::size_t>::has_value);
    const bool are_one_array =
        are_other_members(field, second) && field.spelling == second.spelling;
    return swap_group(*region_, a).contains(b) ||
           ((has_strides || are_one_array) && !is_copy(a) && !is_copy(b) &&
            one.memory == other.memory && is_variable(a) == is_variable(b) &&
            row_part(field, one.dimensions) == row_part(second, other.dimensions) &&
            row_part(field, one.scales) == row_part(second, other.scales) &&
            std::ranges::equal(
                row_part(field, one.strides), row_part(second, other.strides),
                [](const Expr& x, const Expr& y) { return constant_difference(x, y) == 0; }));
  }

  void lay_out(SymbolId id, Part& part) {
    Symbol& field = (*region_)[id];
    const std::set<SymbolId> group = swap_group(*region_, id);
    // A group follows its first member.
    const auto first = std::ranges::find_if(*parts_, [&](const auto& entry) {
      return entry.first == id || is_laid_out_as(entry.first, *group.begin());
    });
    part.layout = first->first == id ? layouts_++ : first->second.layout;
    bool is_outside_split = false;
    for (std::size_t axis = field.axes.size() - inner_axes(field); axis-- > 0;) {
      field.axes[axis].extent.reset();
      if (is_outside_split && first->first == id)
        field.axes[axis].stride = region_->read(add_entry_value(
            *region_, (part.layout == 0 ? "" : field.name + "_") + stride_name(part, axis)));
      else if (is_outside_split)
        field.axes[axis].stride = (*region_)[first->first].axes[axis].stride;
      is_outside_split = is_outside_split || part.dimensions[axis];
    }
    field.nested = false;
    field.index_type = wide_type();
    if (part.memory == Part::Memory::Given) return;
    field.role = Role::External;
    field.live_out = false;
    field.size.reset();
  }

  [[nodiscard]] std::string stride_name(const Part& part, std::size_t axis) const {
    const auto& cut = part.dimensions[axis];
    return cut ? survey_->cuts[*cut].name + "_stride" : "outer_stride";
  }

  Region* region_;
  Dependences* dependences_;
  const Ownership* survey_;
  const Exchanges* exchanges_;
  std::map<SymbolId, Part>* parts_;
  int layouts_ = 0;
};

}  // namespace

SymbolId add_entry_value(Region& region, const std::string& name) {
  return region.add({.name = name, .type = wide_type(), .role = Role::External});
}

void make_parts(Region& region, Dependences& dependences, const Ownership& survey,
                const Exchanges& exchanges) {
  PartMaker(region, dependences, survey, exchanges).run();
}

}  // namespace stencilcc::passes::mpi
