// Replaces index variables by their values, so that subscripts speak of the counters.
//
//   const int c = j * ni + i;
//   out[c] = in[c - ni];         =>    out[j * ni + i] = in[j * ni + i - ni];
//
// A value is carried forward until the variable, or one that the value reads, is set again.

#include "ir/analysis/model.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::size_t max_index_nodes = 200;

class Propagator {
 public:
  Propagator(const Region& region, bool only_constants)
      : model_(region), only_constants_(only_constants) {}

  void run(Block& block, Substitution& known) {
    for (Stmt& stmt : block) {
      if (stmt.as<While>()) forget(uses(stmt).written, known);
      auto* assign = stmt.as<Assign>();
      const bool sets_scalar = assign && assign->target->operands.empty();
      // The body leaves alone what a Loop's header reads.
      for (Expr* expr : expressions(stmt))
        if (!sets_scalar || expr != &assign->target) *expr = substitute(*expr, known);

      if (sets_scalar) {
        learn(assign->target->symbol, assign->value, known);
      } else if (const auto* declare = stmt.as<Declare>(); declare && declare->value) {
        learn(declare->symbol, *declare->value, known);
      } else if (auto* branch = stmt.as<If>()) {
        run(*branch, known);
      } else {
        for (Block* body : blocks(stmt)) {
          forget(uses(stmt).written, known);
          Substitution inner = known;
          run(*body, inner);
        }
      }
    }
  }

 private:
  void run(If& branch, Substitution& known) {
    Substitution yes = known;
    Substitution no = known;
    run(branch.then_body, yes);
    run(branch.else_body, no);
    std::set<SymbolId> changed = uses(branch.then_body).written;
    changed.merge(uses(branch.else_body).written);
    forget(changed, known);
    for (const SymbolId id : changed) {
      if (!yes.contains(id) || !no.contains(id)) continue;
      const Expr merged = select(branch.condition, yes.at(id), no.at(id));
      const bool is_named =
          branch.condition->op == Op::Read && !changed.contains(branch.condition->symbol);
      if (model_.is_positional(is_named ? select(boolean(true), yes.at(id), no.at(id)) : merged))
        learn(id, merged, known);
    }
  }

  static void forget(const std::set<SymbolId>& changed, Substitution& known) {
    std::erase_if(known, [&](const auto& entry) {
      return changed.contains(entry.first) || any(entry.second, [&](const Expr& node) {
               return node->op == Op::Read && changed.contains(node->symbol);
             });
    });
  }

  // Integer arithmetic that is cheap, on variables that no store can reach.
  bool is_index_arithmetic(const Expr& value) const {
    return node_count(value) <= max_index_nodes && !any(value, [&](const Expr& node) {
             if (!node->type.is_integer() && node->type.kind != Kind::Bool) return true;
             if (node->op == Op::Divide || node->op == Op::Remainder)
               return !constant_value(node->operands[1]);
             if (node->op != Op::Read) return node->op == Op::Call;
             const Symbol& symbol = model_.region()[node->symbol];
             return symbol.is_field() ||
                    (symbol.sharing != Sharing::None && !model_.is_stable(node));
           });
  }

  void learn(SymbolId id, const Expr& value, Substitution& known) const {
    forget({id}, known);
    const Symbol& symbol = model_.region()[id];
    if (!symbol.is_field() && symbol.sharing == Sharing::None && !mentions(value, id) &&
        is_index_arithmetic(value) && (!only_constants_ || constant_value(value)))
      known.emplace(id, value);
  }

  Model model_;
  bool only_constants_;
};

}  // namespace

void substitute_indices(Region& region) {
  Substitution known;
  Propagator(region, false).run(region.body, known);
}

void substitute_constants(Region& region) {
  Substitution known;
  Propagator(region, true).run(region.body, known);
}

}  // namespace stencilcc::passes
