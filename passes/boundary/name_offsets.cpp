// Works out the offset that a stencil's accesses share once, as a person would.
//
//   out[j, i] = in[j - 1, i] + in[j, i + 1];    =>    const int c = j * ni + i;
//                                                     out[c] = in[c - ni] + in[c + 1];
//
// What all of a field's subscripts add on several axes, as the width of its halo, is named on
// entry.
//
// This hides the axes from the analyses, so no loop is rewritten after it.

#include <algorithm>
#include <tuple>

#include "ir/analysis/model.h"
#include "ir/layout.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::size_t least_uses = 3;

bool is_ring_row(const Stmt& stmt) {
  const auto* declare = stmt.as<Declare>();
  return declare && declare->value && (*declare->value)->intrinsic == Intrinsic::RingRow;
}

// Names the end of a tile, if several of the loops within it run up to there.
void name_tile_end(Region& region, const Model& model, Loop& tiles) {
  const std::set<SymbolId> inner = declared(tiles.body);
  std::map<Expr, std::vector<Loop*>> loops_to;
  modify(tiles.body, [&](Stmt& stmt) {
    if (auto* loop = stmt.as<Loop>();
        loop && loop->bound->op == Op::Min && mentions(loop->bound, tiles.counter) &&
        model.is_positional(loop->bound) &&
        std::ranges::none_of(inner, [&](SymbolId id) { return mentions(loop->bound, id); }))
      loops_to[loop->bound].push_back(loop);
  });
  Block definitions;
  for (const auto& [bound, loops] : loops_to) {
    if (loops.size() < least_uses) continue;
    const SymbolId end =
        region.add({.name = region[loops[0]->counter].name + "_end", .type = bound->type});
    definitions.push_back({Declare{end, bound}});
    for (Loop* loop : loops) loop->bound = region.read(end);
  }
  tiles.body.insert(tiles.body.begin(), definitions.begin(), definitions.end());
}

// The stable terms that both have.
Polynomial shared_terms(const Model& model, const Polynomial& a, const Polynomial& b) {
  Polynomial shared;
  for (const auto& [monomial, coefficient] : a.terms()) {
    const Polynomial term = Polynomial::term(monomial, coefficient);
    const auto other = b.terms().find(monomial);
    if (other != b.terms().end() && other->second == coefficient && !term.as_constant() &&
        model.is_stable(term.expr()))
      shared = shared + term;
  }
  return shared;
}

class Namer {
 public:
  explicit Namer(Region& region) : region_(&region), model_(region) {}

  void name_origins() {
    std::map<SymbolId, std::vector<Polynomial>> shifts;
    rewrite(region_->body, [&](const Expr& node) {
      if (!is_flat_element(node) || (*region_)[node->symbol].role != Role::External) return node;
      const auto [entry, is_new] = shifts.try_emplace(node->symbol, node->operands.size());
      for (std::size_t axis = 0; axis < node->operands.size(); ++axis) {
        const Polynomial index(node->operands[axis]);
        entry->second[axis] = shared_terms(model_, index, is_new ? index : entry->second[axis]);
      }
      return node;
    });
    std::map<Polynomial, Expr> names;
    for (const auto& [id, shift] : shifts) {
      if (std::ssize(shift) - std::ranges::count(shift, Polynomial()) < 2) continue;
      std::vector<Expr> index;
      for (const Polynomial& part : shift) index.push_back(part.expr());
      const Polynomial offset = flat_offset((*region_)[id], index);
      if (!model_.is_stable(offset.expr())) continue;
      const auto [name, is_new] = names.try_emplace(offset);
      if (is_new)
        name->second = region_->read(region_->add({.name = (*region_)[id].name + "_origin",
                                                   .type = wide_type(),
                                                   .role = Role::Setting,
                                                   .definition = offset.expr(wide_type())}));
      origins_[id] = {name->second, shift};
    }
  }

  // For the accesses that share no name.
  void count_from_origins() {
    rewrite(region_->body, [&](const Expr& node) {
      if (!is_flat_element(node) || !origins_.contains(node->symbol)) return node;
      return region_->read(flat_view(node->symbol), {offset_of(node)});
    });
  }

  // Each run of statements without a loop gets its own names.
  void run(Block& block) {
    Block result;
    Block straight;
    // The plainest name is left to the innermost loops.
    const std::string usual = has_loop(block) ? "at" : "c";
    const auto flush = [&] {
      name_in(straight, usual);
      std::ranges::move(std::exchange(straight, {}), std::back_inserter(result));
    };
    for (Stmt& stmt : block) {
      if (!has_loop({&stmt, 1})) {
        straight.push_back(std::move(stmt));
        continue;
      }
      flush();
      for (Block* inner : blocks(stmt)) run(*inner);
      result.push_back(std::move(stmt));
    }
    flush();
    block = std::move(result);
  }

  // Has the name of a ring's row stand for the offset at which the row starts.
  void name_rows(Block& block) {
    const std::int64_t padding = usual_padding(block);
    for (std::size_t n = block.size(); n-- > 0;) {
      for (Block* inner : blocks(block[n])) name_rows(*inner);
      if (is_ring_row(block[n])) name_row(block, n, padding);
    }
  }

 private:
  // The median of what subscripts add to the column in the block's rings, whose rows start before
  // their fields'.
  static std::int64_t usual_padding(Block& block) {
    std::vector<std::int64_t> all;
    const auto is_row = [&](const Expr& index) {
      return index->op == Op::Read && std::ranges::any_of(block, [&](const Stmt& stmt) {
               return is_ring_row(stmt) && stmt.as<Declare>()->symbol == index->symbol;
             });
    };
    if (std::ranges::none_of(block, is_ring_row)) return 0;
    rewrite(block, [&](const Expr& node) {
      if (node->op == Op::Read && node->operands.size() > 1 && is_row(node->operands[0]))
        all.push_back(Polynomial(node->operands.back()).constant_term());
      return node;
    });
    std::ranges::sort(all);
    return all.empty() ? 0 : all[all.size() / 2];
  }

  void name_row(Block& block, std::size_t position, std::int64_t padding) {
    const Stmt old = block[position];
    const auto& [id, value] = *old.as<Declare>();
    if (assigned(block).contains(id)) return;
    const Expr row = region_->read(id);
    std::map<Expr, Expr> starts;  // By the stride.
    Block definitions;
    rewrite(block, [&](const Expr& node) {
      if (node->op != Op::Read || node->operands.size() < 2 || node->operands[0] != row)
        return node;
      const Symbol field = (*region_)[node->symbol];
      if (field.role != Role::Local || field.nested) return node;
      const auto [start, is_new] = starts.try_emplace(*field.axes[0].stride);
      if (is_new) {
        start->second =
            region_->read(region_->add({.name = (*region_)[id].name, .type = row->type}));
        definitions.push_back(
            {Declare{start->second->symbol,
                     Polynomial(padding).added_to(binary(Op::Multiply, *value, start->first))},
             old.location});
      }
      std::vector<Expr> within = node->operands;
      within[0] = integer(0);
      return region_->read(flat_view(node->symbol),
                           {(flat_offset(field, within) - padding).added_to(start->second)});
    });
    bool is_used = false;
    visit(block, [&](const Stmt& stmt) {
      for (const auto& all : {expressions(stmt), schedule_expressions(stmt)})
        is_used = is_used ||
                  std::ranges::any_of(all, [&](const Expr* expr) { return mentions(*expr, id); });
    });
    if (is_used) definitions.push_back(old);
    replace(block, position, std::move(definitions));
  }

  [[nodiscard]] bool is_flat_element(const Expr& node) const {
    return node->op == Op::Read && node->operands.size() > 1 && !(*region_)[node->symbol].nested &&
           (*region_)[node->symbol].path.empty();
  }

  [[nodiscard]] Expr offset_of(const Expr& element) const {
    Symbol field = (*region_)[element->symbol];
    const auto origin = origins_.find(element->symbol);
    if (origin == origins_.end()) return horner_offset(*region_, field, element->operands);
    std::vector<Expr> index = element->operands;
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      index[axis] = (Polynomial(index[axis]) - origin->second.shift[axis]).expr(wide_type());
    field.index_type = wide_type();
    return binary(Op::Add, horner_offset(*region_, field, index), origin->second.name);
  }

  // Accesses with one key are at fixed distances from each other.
  using Key = std::tuple<Polynomial, int>;

  [[nodiscard]] std::optional<Key> key_of(const Expr& node) const {
    if (!is_flat_element(node) || !std::ranges::all_of(node->operands, [&](const Expr& index) {
          return model_.is_positional(index);
        }))
      return std::nullopt;
    const Symbol& field = (*region_)[node->symbol];
    std::vector<Expr> centre;
    for (const Expr& index : node->operands) {
      const Polynomial position = Polynomial(index).folded();
      centre.push_back((position - position.constant_term()).expr());
    }
    const Polynomial offset = flat_offset(field, centre);
    return offset.terms().size() < 2 ? std::nullopt
                                     : std::optional(Key{offset, field.index_type.bits});
  }

  SymbolId flat_view(SymbolId field) {
    const auto [entry, is_new] = views_.try_emplace(field);
    if (is_new) entry->second = add_flat_view(*region_, field);
    return entry->second;
  }

  void name_in(Block& stmts, const std::string& usual) {
    std::map<Key, std::vector<Expr>> groups;
    std::vector<Key> order;
    rewrite(stmts, [&](const Expr& node) {
      if (const auto key = key_of(node)) {
        if (groups[*key].empty()) order.push_back(*key);
        groups[*key].push_back(node);
      }
      return node;
    });
    std::ranges::stable_sort(order, std::greater(),
                             [&](const Key& key) { return groups[key].size(); });

    Block definitions;
    std::map<Expr, Expr> replacements;
    for (const Key& key : order) {
      const std::vector<Expr>& group = groups[key];
      constexpr std::size_t long_offset = 5;
      if (group.size() < (std::get<0>(key).terms().size() < long_offset ? least_uses : 2)) continue;
      const Expr& middle = *std::ranges::min_element(group, {}, [](const Expr& access) {
        std::int64_t distance = 0;
        for (const Expr& index : access->operands)
          distance += std::abs(Polynomial(index).folded().constant_term());
        return distance;
      });
      const Symbol first = (*region_)[middle->symbol];
      const Expr value = offset_of(middle);
      const SymbolId name = region_->add(
          {.name = definitions.empty() ? usual : first.name + "_" + usual, .type = value->type});
      definitions.push_back({Declare{name, value}, stmts[0].location});
      for (const Expr& access : group) {
        const Polynomial distance = flat_offset((*region_)[access->symbol], access->operands) -
                                    flat_offset(first, middle->operands);
        replacements[access] =
            region_->read(flat_view(access->symbol), {distance.added_to(region_->read(name))});
      }
    }
    rewrite(stmts, [&](const Expr& node) {
      const auto found = node->operands.size() > 1 ? replacements.find(node) : replacements.end();
      return found == replacements.end() ? node : found->second;
    });
    stmts.insert(stmts.begin(), definitions.begin(), definitions.end());
  }

  struct Origin {
    Expr name;
    std::vector<Polynomial> shift;
  };

  Region* region_;
  Model model_;
  std::map<SymbolId, Origin> origins_;
  std::map<SymbolId, SymbolId> views_;
};

}  // namespace

void name_offsets(Region& region) {
  Namer namer(region);
  namer.name_rows(region.body);
  if (region.platform == Platform::Host && !region.distribution) namer.name_origins();
  namer.run(region.body);
  namer.count_from_origins();
  if (region.platform != Platform::Host) return;
  const Model model(region);
  modify(region.body, [&](Stmt& stmt) {
    // Loops that are collapsed have nothing between them.
    if (auto* loop = stmt.as<Loop>(); loop && loop->body.size() > 1)
      name_tile_end(region, model, *loop);
  });
}

}  // namespace stencilcc::passes
