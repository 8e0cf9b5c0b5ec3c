// Works out the offset that a stencil's accesses share once, as a person would.
//
//   out[j, i] = in[j - 1, i] + in[j, i + 1];    =>    const int c = j * ni + i;
//                                                     out[c] = in[c - ni] + in[c + 1];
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

class Namer {
 public:
  explicit Namer(Region& region) : region_(&region), model_(region) {}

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

 private:
  // Accesses with one key are at fixed distances from each other.
  using Key = std::tuple<Polynomial, int>;

  [[nodiscard]] std::optional<Key> key_of(const Expr& node) const {
    if (node->op != Op::Read || node->operands.size() < 2 || (*region_)[node->symbol].nested ||
        !(*region_)[node->symbol].path.empty() ||
        !std::ranges::all_of(node->operands,
                             [&](const Expr& index) { return model_.is_positional(index); }))
      return std::nullopt;
    const Symbol& field = (*region_)[node->symbol];
    std::vector<Expr> centre;
    for (const Expr& index : node->operands)
      centre.push_back((Polynomial(index) - Polynomial(index).constant_term()).expr());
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
      if (group.size() < least_uses) break;
      const Expr& middle = *std::ranges::min_element(group, {}, [](const Expr& access) {
        std::int64_t distance = 0;
        for (const Expr& index : access->operands)
          distance += std::abs(Polynomial(index).constant_term());
        return distance;
      });
      const Symbol& first = (*region_)[middle->symbol];
      const Expr value = horner_offset(*region_, first, middle->operands);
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

  Region* region_;
  Model model_;
  std::map<SymbolId, SymbolId> views_;
};

}  // namespace

void name_offsets(Region& region) { Namer(region).run(region.body); }

}  // namespace stencilcc::passes
