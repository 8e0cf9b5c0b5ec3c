#include "passes/rewrites/windows.h"

#include <algorithm>
#include <utility>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// value * sign + offset, taken inside minima and maxima.
Expr mapped(const Expr& value, std::int64_t sign, const Polynomial& offset) {
  if (value->op != Op::Min && value->op != Op::Max)
    return sign == 1 && offset == 0 ? value : wide(Polynomial(value) * sign + offset);
  return binary((value->op == Op::Min) == (sign == 1) ? Op::Min : Op::Max,
                mapped(value->operands[0], sign, offset), mapped(value->operands[1], sign, offset));
}

// The least and the greatest index of the window, less `shift`; `past` is added to the greatest.
Range indices(const Window& window, bool backward, const Polynomial& shift, std::int64_t past) {
  const Polynomial back = Polynomial() - shift;
  if (backward) return {mapped(window.bound, -1, back + 1), mapped(window.first, -1, back + past)};
  return {mapped(window.first, 1, back), mapped(window.bound, 1, back + past - 1)};
}

void guard(Stmt& stmt, const Window& window, bool backward, const Polynomial& index) {
  const Range range = indices(window, backward, 0, 1);
  const Expr is_inside = both(binary(Op::GreaterEqual, wide(index), range.first),
                              binary(Op::Less, wide(index), range.last));
  offer(stmt, {is_inside, {}, {}}, &If::then_body);
}

// Clipped bounds hide from the analysis what the loops' own bounds prove.
void mark_parallel_loops(Region& region, Dependences& dependences, Block& step, const Scope& top) {
  outermost_first(step, top, [&](Block& block, const Scope& scope) {
    for (Stmt& stmt : block) {
      auto* loop = stmt.as<Loop>();
      if (!loop || loop_depth(loop->body) > 1) continue;
      const Verdict parallel = dependences.is_parallel(*loop, scope);
      loop->promised = static_cast<bool>(parallel);
      loop->directive = Directive::None;
      if (parallel) region.assumptions.add(parallel.assumptions);
    }
  });
}

}  // namespace

Expr wide(const Polynomial& value) { return value.expr(wide_type()); }

void clip(Loop& loop, const Window& window, bool backward, const Polynomial& shift) {
  const std::int64_t step = *constant_value(loop.step);
  const Range range = indices(window, backward, shift, step > 0 ? 1 : 0);
  const Expr bound = loop.bound;
  loop.bound = step > 0 ? binary(Op::Min, bound, range.last) : binary(Op::Max, bound, range.first);
  if (std::abs(step) > 1) {
    // The loop must start on one of its own iterations.
    const Expr gap = step > 0 ? binary(Op::Subtract, range.first, loop.first)
                              : binary(Op::Subtract, loop.first, range.last);
    const Expr stride = step > 0 ? loop.step : integer(-step);
    const Expr skipped =
        binary(Op::Divide, binary(Op::Add, gap, integer(std::abs(step) - 1)), stride);
    loop.first = binary(step > 0 ? Op::Add : Op::Subtract, loop.first,
                        binary(Op::Multiply, binary(Op::Max, integer(0), skipped), stride));
  } else {
    loop.first =
        binary(step > 0 ? Op::Max : Op::Min, loop.first, step > 0 ? range.first : range.last);
  }
  // Positions are known to fit the counter, but a shift of unknown size could take them out.
  if (!shift.as_constant())
    loop.first = step > 0 ? binary(Op::Min, loop.first, bound)
                          : binary(Op::Max, loop.first, wide(Polynomial(bound) - 1));
}

Window window_of(const Loop& loop) {
  if (runs_backward(loop.step)) return {mapped(loop.first, -1, 0), mapped(loop.bound, -1, 1)};
  return {wide(Polynomial(loop.first)), wide(Polynomial(loop.bound))};
}

Stmt clipped(Model& model, const SweepPlan& plan, Stmt sweep, const Scope& scope,
             const std::vector<Window>& windows) {
  for (std::size_t a = 0; a < windows.size(); ++a) {
    const bool backward = plan.axes[a].backward;
    const auto pieces = pieces_of(model, sweep, scope, plan.axes[a], plan.request);
    for (const Piece& piece : pieces.value()) {
      if (piece.is_loop)
        clip(*piece.stmt->as<Loop>(), windows[a], backward, piece.shift);
      else
        guard(*piece.stmt, windows[a], backward, piece.shift);
    }
  }
  return sweep;
}

Block lagged_step(Region& region, Dependences& dependences, const SweepPlan& plan,
                  const Scope& scope, const Expr& first_lag,
                  const std::function<Stmt(Stmt, const Polynomial&)>& hold) {
  Block step = plan.step;
  mark_parallel_loops(region, dependences, step, scope);
  Block result;
  const bool is_fixed = constant_value(first_lag).has_value();
  const Polynomial lag =
      is_fixed ? Polynomial(first_lag) : add_constant(region, result, "lag", first_lag);
  std::int64_t offset = 0;
  for (std::size_t n = 0; n < step.size(); ++n) {
    if (const auto own = plan.lags[n]) {
      if (!is_fixed && *own != offset)
        result.push_back({Assign{wide(lag), wide(lag + (*own - offset))}});
      offset = *own;
      result.push_back(hold(std::move(step[n]), is_fixed ? lag + offset : lag));
    } else if (!plan.request.defers(step[n])) {
      result.push_back(std::move(step[n]));
    }
  }
  return result;
}

Polynomial add_counter(Region& region, const std::string& name) {
  return Polynomial(
      region.read(region.add({.name = name, .type = wide_type(), .role = Role::Counter})));
}

Polynomial add_setting(Region& region, const std::string& name, const Expr& value) {
  for (const SymbolId id : region.ids())
    if (region[id].role == Role::Setting && region[id].name == name &&
        region[id].definition == value)
      return Polynomial(region.read(id));
  return Polynomial(region.read(
      region.add({.name = name, .type = wide_type(), .role = Role::Setting, .definition = value})));
}

Polynomial add_constant(Region& region, Block& block, const std::string& name, const Expr& value) {
  const SymbolId id = region.add({.name = name, .type = wide_type()});
  block.push_back({Declare{id, convert(value, wide_type())}});
  return Polynomial(region.read(id));
}

Stmt loop_over(const Polynomial& counter, const Window& window, const Polynomial& step,
               Block body) {
  return {
      Loop{counter.as_symbol().value(), window.first, window.bound, step.expr(), std::move(body)}};
}

}  // namespace stencilcc::passes
