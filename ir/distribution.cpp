#include "ir/distribution.h"

#include "ir/walk.h"

#include <algorithm>

namespace stencilcc::ir {

bool communicates(const Stmt& stmt) {
  return stmt.as<HaloExchange>() || stmt.as<Await>() || stmt.as<Preview>() || stmt.as<Combine>();
}

bool has_communication(std::span<const Stmt> block) {
  bool found = false;
  visit(block, [&](const Stmt& stmt) { found = found || communicates(stmt); });
  return found;
}

void for_each_expression(const Distribution& distribution,
                         const std::function<void(const Expr&)>& action) {
  const auto in_box = [&](const Box& box) {
    action(box.when);
    for (const auto& range : box.ranges) {
      action(range->first);
      action(range->last);
    }
  };
  for (const auto& [id, part] : distribution.parts) {
    std::ranges::for_each(part.strides, action);
    std::ranges::for_each(part.origins, action);
    std::ranges::for_each(part.touched, in_box);
    std::ranges::for_each(part.stored, in_box);
    for (const HaloSide& side : part.reach) {
      action(side.least);
      action(side.most);
    }
  }
  for (const auto& [id, envelope] : distribution.envelopes) {
    action(envelope.exists);
    for (const PreviewedBox& each : envelope.boxes)
      in_box({each.when, {each.box.begin(), each.box.end()}});
  }
  for (const Declare& value : distribution.values) action(*value.value);
}

}  // namespace stencilcc::ir
