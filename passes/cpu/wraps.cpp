#include "passes/cpu/wraps.h"

namespace stencilcc::passes {
using namespace ir;

std::optional<Wrap> find_wrap(Model& model, const SweptAxis& axis, const Scope& scope,
                              const Polynomial& own, const Polynomial& index) {
  constexpr std::int64_t widest = 16;
  const auto is_at_end = [&](const Polynomial& at, std::int64_t margin) {
    const Polynomial position = at * (axis.backward ? -1 : 1);
    return either(is_nonnegative(Polynomial(axis.first) + margin - 1 - position),
                  is_nonnegative(position + margin - Polynomial(axis.bound)));
  };
  const auto holds = [&](const Wrap& wrap) {
    const Expr across = both(is_at_end(own, wrap.margin), is_at_end(index, wrap.margin));
    const Expr beside =
        both(is_nonnegative(index - own + wrap.margin), is_nonnegative(own - index + wrap.margin));
    return model.proves(scope, wrap.has_neighbours ? either(across, beside) : across);
  };
  if (!holds({widest, true})) return std::nullopt;
  Wrap wrap{1, !holds({widest, false})};
  while (wrap.margin < widest && !holds(wrap)) ++wrap.margin;
  return wrap;
}

}  // namespace stencilcc::passes
