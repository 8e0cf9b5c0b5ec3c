// Moves the nests after a branch on a setting into both of its arms, where they can be fused with
// those that fill their temporaries.
//
//   if (axis == 0) for (...) t = along x;           if (axis == 0) { t = along x; out += t; }
//   else           for (...) t = along y;     =>    else           { t = along y; out += t; }
//   for (...) out += t;
//
// Always legal, as the condition is the same throughout the region.
#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/lifetimes.h"
#include "ir/simplify.h"
#include "ir/text/print.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"

namespace stencilcc::passes {
namespace {

using namespace ir;

class Specialiser {
 public:
  Specialiser(Region& region, Context& context)
      : region_(&region),
        context_(&context),
        model_(region),
        temporaries_(temporary_fields(region)),
        budget_(context.option("max_statements")) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = 0; n < block.size(); ++n) {
      const auto* branch = block[n].as<If>();
      // A branch that holds a catalog's kernel is one of our own.
      if (!branch || !model_.is_stable(branch->condition) || !has_loop({&block[n], 1}) ||
          has_call({&block[n], 1}))
        continue;
      const std::size_t end = end_of_readers(block, n);
      const auto first = block.begin() + static_cast<std::ptrdiff_t>(n) + 1;
      const auto last = block.begin() + static_cast<std::ptrdiff_t>(end);
      const Block tail(first, last);
      const auto is_used_later = [&](const Stmt& stmt) {
        return stmt.as<Declare>() && std::any_of(last, block.end(), [&](const Stmt& later) {
                 return uses(later).contains(stmt.as<Declare>()->symbol);
               });
      };
      if (tail.empty() || statement_count(tail) > budget_ ||
          std::ranges::any_of(tail, is_used_later) || !can_clone(tail))
        continue;
      budget_ -= statement_count(tail);
      context_->applied(
          block[n].location,
          fmt::format("the nests up to line {} get a version for each outcome of {}",
                      tail.back().location.last_line, print(*region_, branch->condition)));
      block.erase(first, last);
      for (std::size_t side = 0; side < 2; ++side) {
        Block own = side == 0 ? tail : clone(*region_, tail);
        simplify(model_, own, inside(scope, block[n], side));
        std::ranges::move(own, std::back_inserter(*blocks(block[n])[side]));
      }
    }
  }

 private:
  // The copy of an array would need extents of its own.
  [[nodiscard]] bool can_clone(const Block& tail) const {
    return std::ranges::none_of(declared(tail), [&](SymbolId id) {
      return std::ranges::any_of(region_->symbols,
                                 [&](const Symbol& other) { return other.view_of == id; });
    });
  }

  // The place after the last statement that reads what the branch, or one before that, has left in
  // a temporary.
  [[nodiscard]] std::size_t end_of_readers(const Block& block, std::size_t n) const {
    std::set<SymbolId> filled;
    std::size_t end = n + 1;
    for (std::size_t at = n; at < block.size(); ++at) {
      const Uses used = uses(block[at]);
      if (at > n &&
          std::ranges::none_of(filled, [&](SymbolId id) { return used.read.contains(id); }))
        continue;
      end = at + 1;
      for (const SymbolId id : temporaries_)
        if (used.written.contains(id)) filled.insert(id);
    }
    return end;
  }

  Region* region_;
  Context* context_;
  Model model_;
  std::vector<SymbolId> temporaries_;
  std::int64_t budget_;
};

const bool specialise_branches_added =
    add_pass({"SpecialiseBranches",
              "Moves the readers of temporaries into the branches on settings that fill them",
              Stage::Gtir,
              {{"max_statements", 150, 0, 100000, "The most statements that it may add"}},
              [](Region& region, Context& context) {
                Specialiser specialiser(region, context);
                outermost_first(region.body, nullptr, [&](Block& block, const Scope& scope) {
                  specialiser.run(block, scope);
                });
              }});

}  // namespace
}  // namespace stencilcc::passes
