#include "ir/analysis/margins.h"

#include <algorithm>

namespace stencilcc::ir {

void add_margin(Model& model, const Margin& margin, std::vector<Margin>& margins) {
  const auto where = [&](const Margin& of) { return model.facts() & model.may_hold(of.when); };
  const auto implies = [&](const Margin& strong, const Margin& weak) {
    return where(weak).implies(model.may_hold(strong.when)) &&
           model.proves_nonnegative(where(weak), weak.room - strong.room);
  };
  if (model.proves_nonnegative(where(margin), margin.room) ||
      std::ranges::any_of(margins, [&](const Margin& old) { return implies(old, margin); }))
    return;
  std::erase_if(margins, [&](const Margin& old) { return implies(margin, old); });
  margins.push_back(margin);
}

Expr all_hold(const std::vector<Margin>& margins) {
  Expr result = boolean(true);
  for (const auto& [when, room] : margins) {
    const auto constant = room.as_constant();
    result = both(
        result, either(negation(when), constant ? boolean(*constant >= 0) : is_nonnegative(room)));
  }
  return result;
}

}  // namespace stencilcc::ir
