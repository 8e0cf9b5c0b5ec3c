#include "ir/analysis/index_tables.h"

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/analysis/dependence.h"
#include "ir/analysis/extents.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::ir {
namespace {

// A subscript that is an entry of a table plus a constant. The entries are within `box`.
struct LookUp {
  SymbolId table{};
  Box box;
  std::size_t axis = 0;
  std::int64_t offset = 0;
  bool is_certain = false;  // The source uses them all.
};

bool is_index_table(const Region& region, SymbolId id) {
  const Symbol& table = region[id];
  return table.role == Role::External && table.axes.size() == 1 && table.path.empty() &&
         !table.view_of && !table.is_private && table.live_out && table.type.kind == Kind::Signed &&
         constant_value(*table.axes[0].stride) == 1 &&
         std::ranges::none_of(assigned(region.body),
                              [&](SymbolId stored) { return region.owner(stored) == id; });
}

// Finds the look-ups in the subscripts of one field.
class LookUps {
 public:
  LookUps(Model& model, const std::vector<Access>& accesses) : model_(&model) {
    const Region& region = model.region();
    const std::set<SymbolId> changed = assigned(region.body);
    visit(region.body, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      if (declare && declare->value && !changed.contains(declare->symbol) &&
          !region[declare->symbol].is_field() && region[declare->symbol].type.is_integer())
        named_[declare->symbol] = substitute(*declare->value, named_);
    });
    for (const Access& access : accesses)
      for (std::size_t axis = 0; axis < access.index.size(); ++axis)
        if (const auto found = any_look_up(access, axis); found && found->is_certain)
          certain_.push_back(*found);
  }

  // An entry that the source skips may be a mark such as -1, which would widen the range for
  // nothing.
  [[nodiscard]] std::optional<LookUp> find(const Access& access, std::size_t axis) const {
    auto found = any_look_up(access, axis);
    const auto is_alike = [&](const LookUp& other) {
      return other.table == found->table && other.box == found->box && other.axis == axis &&
             other.offset == found->offset;
    };
    return found && std::ranges::any_of(certain_, is_alike) ? found : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<LookUp> any_look_up(const Access& access, std::size_t axis) const {
    const Expr& subscript = access.index[axis];
    if (model_->is_positional(subscript)) return std::nullopt;
    const Polynomial position(substitute(subscript, named_));
    const Polynomial varying = position - position.constant_term();
    if (varying.terms().size() != 1) return std::nullopt;
    const auto& [product, factor] = *varying.terms().begin();
    const Expr& entry = product[0];
    if (product.size() != 1 || factor != 1 || entry->op != Op::Read ||
        entry->operands.size() != 1 || !is_index_table(model_->region(), entry->symbol) ||
        !is_worth_a_pass(access, entry))
      return std::nullopt;
    const std::vector<Access> reading = {{entry->symbol, entry->operands, false, access.scope}};
    const std::vector<Box> boxes = boxes_of(*model_, reading);
    if (boxes.size() != 1 || !boxes[0].ranges[0]) return std::nullopt;
    return LookUp{entry->symbol, boxes[0], axis, position.constant_term(),
                  is_filled(*model_, boxes[0], reading)};
  }

  // Each thread of the user's own team would go through the whole table.
  [[nodiscard]] bool is_worth_a_pass(const Access& access, const Expr& entry) const {
    constexpr std::int64_t much = 64;
    const auto is_another_axis = [&](const Header& loop) {
      return !mentions(entry, loop.counter) &&
             std::ranges::any_of(access.index,
                                 [&](const Expr& index) { return mentions(index, loop.counter); });
    };
    const Region& region = model_->region();
    return std::ranges::any_of(loops(access.scope), is_another_axis) ||
           (!region.in_team && !region[access.symbol].size && cost(region.body) >= much);
  }

  Model* model_;
  Substitution named_;  // The integer variables that keep their first values.
  std::vector<LookUp> certain_;
};

Expr extreme_entry(Region& region, const LookUp& look_up, Intrinsic which) {
  const auto& [first, last] = *look_up.box.ranges[0];
  const Expr count = (Polynomial(last) - Polynomial(first) + 1).expr(wide_type());
  const Expr definition =
      call(which, wide_type(), {region.read(look_up.table, {first}), count, look_up.box.when});
  const std::vector<SymbolId> all = region.ids();
  const auto known =
      std::ranges::find_if(all, [&](SymbolId id) { return region[id].definition == definition; });
  const std::string name =
      region[look_up.table].name + (which == Intrinsic::LeastEntry ? "_least" : "_most");
  const SymbolId id = known != all.end() ? *known
                                         : region.add({.name = name,
                                                       .type = wide_type(),
                                                       .role = Role::Setting,
                                                       .definition = definition});
  return offset_by(region.read(id), look_up.offset);
}

// Nothing unless the tables give every subscript a range, and some need them.
std::optional<Box> box_through_tables(Region& region, Model& model, const Access& access,
                                      const LookUps& finder, std::set<SymbolId>& tables) {
  std::map<std::size_t, LookUp> look_ups;
  for (std::size_t axis = 0; axis < access.index.size(); ++axis) {
    if (model.is_positional(access.index[axis])) continue;
    const auto look_up = finder.find(access, axis);
    if (!look_up) return std::nullopt;
    look_ups[axis] = *look_up;
  }
  if (look_ups.empty()) return std::nullopt;
  std::vector<Box> boxes = boxes_of(model, {access});
  if (boxes.size() != 1) return std::nullopt;
  Box& box = boxes[0];
  for (const auto& [axis, look_up] : look_ups) {
    tables.insert(look_up.table);
    box.ranges[axis] = {extreme_entry(region, look_up, Intrinsic::LeastEntry),
                        extreme_entry(region, look_up, Intrinsic::GreatestEntry)};
  }
  return box;
}

}  // namespace

std::vector<Box> boxes_through_tables(Region& region, Model& model,
                                      const std::vector<Access>& accesses,
                                      std::set<SymbolId>& tables) {
  // Elsewhere a box is copied or split as a whole, and the host may be unable to read the table.
  const auto may_be_looked_up = [&](const Access& access) {
    return region[access.symbol].role == Role::External && region[access.symbol].path.empty() &&
           !std::ranges::all_of(access.index,
                                [&](const Expr& e) { return model.is_positional(e); });
  };
  // A check that ends the program may be what keeps the source from a table that is not there.
  if (region.platform != Platform::Host || region.distribution ||
      std::ranges::none_of(accesses, may_be_looked_up) || has_effects(region.body))
    return boxes_of(model, accesses);
  const LookUps finder(model, accesses);
  std::vector<Access> others;
  std::vector<Box> found;
  for (const Access& access : accesses) {
    const auto box = box_through_tables(region, model, access, finder, tables);
    if (!box)
      others.push_back(access);
    else if (std::ranges::count(found, *box) == 0)
      found.push_back(*box);
  }
  std::vector<Box> boxes = boxes_of(model, others);
  boxes.insert(boxes.end(), found.begin(), found.end());
  return boxes;
}

bool keep_from_stores(Region& region, const std::set<SymbolId>& tables) {
  Dependences dependences(region);
  Verdict verdict;
  for (const SymbolId stored : assigned(region.body))
    for (const SymbolId table : tables) verdict &= dependences.separate(table, stored);
  if (verdict) region.assumptions.add(verdict.assumptions);
  return bool(verdict);
}

bool is_extreme_entry(const Symbol& symbol) {
  return symbol.role == Role::Setting &&
         ((*symbol.definition)->intrinsic == Intrinsic::LeastEntry ||
          (*symbol.definition)->intrinsic == Intrinsic::GreatestEntry);
}

}  // namespace stencilcc::ir
