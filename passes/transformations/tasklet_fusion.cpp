// Puts a floating value that is used once in the place of its use.
//
//   const double t = b[i] * b[i];
//   out[i] = a[i] + t;               =>    out[i] = a[i] + b[i] * b[i];
//
// Legal when nothing between the two changes what the value reads.

#include "ir/libm_barrier.h"
#include "ir/walk.h"
#include "passes/pipeline/transformation.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// How far on the one use of the scalar that is declared here stands, if that is a simple statement.
std::optional<std::size_t> distance_to_use(const Region& region, const Cursor& at) {
  const auto* declare = at.stmt().as<Declare>();
  if (!declare || !declare->value || region[declare->symbol].is_field()) return std::nullopt;
  // A compiler would warn of what an integer's formula can then be seen not to hold.
  if (const Kind kind = region[declare->symbol].type.kind;
      kind != Kind::Floating && kind != Kind::Complex)
    return std::nullopt;
  std::optional<std::size_t> distance;
  int count = 0;
  for (std::size_t n = at.index + 1; n < at.block->size(); ++n) {
    const Stmt& stmt = (*at.block)[n];
    if (!touches(stmt, declare->symbol)) continue;
    if ((!stmt.as<Declare>() && !stmt.as<Assign>()) ||
        assigned({&stmt, 1}).contains(declare->symbol))
      return std::nullopt;
    for (const Expr* expr : expressions(stmt))
      visit(*expr, [&](const Expr& node) {
        count += node->op == Op::Read && node->symbol == declare->symbol ? 1 : 0;
      });
    distance = n - at.index;
  }
  return count == 1 ? distance : std::nullopt;
}

std::vector<Place> find_tasklets(Region& region) {
  std::vector<Place> found;
  for_each_place(region, [&](const Cursor& at) {
    if (const auto distance = distance_to_use(region, at))
      found.push_back({at.place.path, *distance + 1, at.stmt().as<Declare>()->symbol});
  });
  return found;
}

Verdict may_inline(Edit& edit, const Cursor& at) {
  const Expr& value = *at.stmt().as<Declare>()->value;
  const bool is_constant = !any(value, [](const Expr& node) { return node->op == Op::Read; });
  if (is_constant && has_inexact_call({at.statements().back()}))
    return Verdict::no("a compiler would work out the call that it goes into, and round otherwise");
  const std::vector<Access> inputs = reads(edit.region, value, at.scope);
  const std::vector<Access> between =
      all_accesses(edit.region, at.statements().subspan(1, at.place.count - 2), at.scope);
  Verdict verdict = edit.dependences.no_conflict(between, inputs, at.scope, {});
  if (const auto pair = forbids_working_in_place(edit.region, verdict, between, inputs))
    verdict &= Verdict::no(*pair + " could no longer be one array");
  return verdict;
}

Verdict fuse_tasklets(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (Verdict verdict = may_inline(edit, at); !edit.allows(verdict)) return verdict;
  const auto& [scalar, value] = *at.stmt().as<Declare>();
  Stmt& use = at.statements().back();
  // The type of a variable picks an overload, and its value's need not.
  const Expr own =
      (*value)->op == Op::Convert ? cast((*value)->operands[0], (*value)->type) : *value;
  for (Expr* expr : expressions(use)) *expr = substitute(*expr, {{scalar, own}});
  if (use.comment.empty()) use.comment = at.stmt().comment;
  replace(*at.block, at.index, {});
  return {};
}

const bool tasklet_fusion_added =
    add_transformation({"TaskletFusion",
                        "Puts a floating value that is used once in the place of its use",
                        {},
                        find_tasklets,
                        fuse_tasklets});

}  // namespace
}  // namespace stencilcc::passes
