// Gives a value that a block defines twice one name.
//
//   const double lap = f(j, i);            const double lap = f(j, i);
//   const double lap_2 = f(j, i);    =>    out[j, i] = lap * lap;
//   out[j, i] = lap * lap_2;
//
// Legal when neither is assigned to, and no store between the two can change what they read.

#include "passes/normalize/share_values.h"

#include <fmt/format.h>

#include "ir/walk.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

struct Known {
  SymbolId name{};
  std::set<Expr> stored_since;
};

class Sharer {
 public:
  Sharer(Dependences& dependences, std::set<SymbolId> variables, Assumptions& assumptions)
      : dependences_(&dependences), variables_(std::move(variables)), assumptions_(&assumptions) {}

  void run(Block& block, std::map<Expr, Known> known) {
    Block kept;
    for (Stmt& stmt : block) {
      for (Expr* expr : expressions(stmt)) *expr = substitute(*expr, names_);
      if (const auto* declare = stmt.as<Declare>(); declare && is_repeat(*declare, known)) continue;
      const std::set<Expr> stored = targets(stmt);
      for (auto& [value, entry] : known) entry.stored_since.insert(stored.begin(), stored.end());
      // A value from outside a loop would have to be carried into it, and hold it there.
      for (Block* inner : blocks(stmt))
        run(*inner, stmt.as<If>() ? known : std::map<Expr, Known>());
      kept.push_back(std::move(stmt));
    }
    block = std::move(kept);
  }

  [[nodiscard]] int removed() const { return static_cast<int>(names_.size()); }

 private:
  [[nodiscard]] std::set<Expr> targets(const Stmt& outer) const {
    std::set<Expr> found;
    visit(outer, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) found.insert(assign->target);
      for (const SymbolId id : changed_whole(stmt)) found.insert(dependences_->region().read(id));
    });
    return found;
  }

  bool is_repeat(const Declare& declare, std::map<Expr, Known>& known) {
    const Region& region = dependences_->region();
    if (!declare.value || region[declare.symbol].is_field() || variables_.contains(declare.symbol))
      return false;
    if (const auto found = known.find(*declare.value); found != known.end()) {
      std::vector<Access> reads;
      std::vector<Access> stores;
      Verdict unchanged;
      visit(*declare.value, [&](const Expr& node) {
        if (node->op == Op::Read) reads.push_back({node->symbol, node->operands});
      });
      for (const Expr& target : found->second.stored_since) {
        stores.push_back({target->symbol, target->operands, true});
        for (const Access& read : reads)
          unchanged &= dependences_->separate(read.symbol, target->symbol);
      }
      if (unchanged && !forbids_working_in_place(region, unchanged, reads, stores)) {
        assumptions_->add(unchanged.assumptions);
        names_.emplace(declare.symbol, region.read(found->second.name));
        return true;
      }
    }
    known[*declare.value] = {declare.symbol, {}};
    return false;
  }

  Dependences* dependences_;
  std::set<SymbolId> variables_;
  Assumptions* assumptions_;
  Substitution names_;
};

void run_share_values(Region& region, Context& context) {
  Dependences dependences(region);
  if (const int count = share_values(dependences, region.body, region.assumptions); count > 0)
    context.applied(region.location,
                    fmt::format("{} values that were computed twice are shared", count));
}

const bool share_values_added =
    add_pass({"ShareValues",
              "Computes each named value, such as a lambda's, once at each point",
              Stage::Gtir,
              {},
              run_share_values,
              false,
              any_platform()});

}  // namespace

int share_values(Dependences& dependences, Block& block, Assumptions& assumptions) {
  Sharer sharer(dependences, assigned(block), assumptions);
  sharer.run(block, {});
  return sharer.removed();
}

}  // namespace stencilcc::passes
