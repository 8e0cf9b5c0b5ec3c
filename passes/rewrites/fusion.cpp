#include "passes/rewrites/fusion.h"

#include <algorithm>
#include <cstdlib>

#include "ir/walk.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The statement as a loop. A condition on the position around a loop may as well be inside it.
std::optional<Stmt> as_loop(const Model& model, const Stmt& stmt) {
  if (stmt.as<Loop>())
    return has_plain_header(model, *stmt.as<Loop>()) ? std::optional(stmt) : std::nullopt;
  const auto* guard = stmt.as<If>();
  if (!guard || guard->then_body.size() != 1 || !guard->else_body.empty() ||
      !model.is_positional(guard->condition))
    return std::nullopt;
  auto inner = as_loop(model, guard->then_body[0]);
  if (!inner) return std::nullopt;
  Block& body = inner->as<Loop>()->body;
  body = {{If{guard->condition, std::move(body), {}}, stmt.location}};
  if (inner->comment.empty()) inner->comment = stmt.comment;
  return inner;
}

// The loop's body, for the iterations of `fused` that it had.
Block guarded_body(const Region& region, Stmt stmt, const Loop& fused) {
  Loop& loop = *stmt.as<Loop>();
  rename(loop.body, {{loop.counter, fused.counter}});
  const Expr limits = within(region.read(fused.counter), header(loop));
  Expr guard = boolean(true);
  if (constant_difference(loop.first, fused.first) != 0) guard = limits->operands[0];
  if (constant_difference(loop.bound, fused.bound) != 0) guard = both(guard, limits->operands[1]);
  Block body = std::move(loop.body);
  if (guard->op != Op::Literal) body = {{If{guard, std::move(body), {}}, stmt.location}};
  if (!body.empty() && !stmt.comment.empty())
    body[0].comment = stmt.comment + (body[0].comment.empty() ? "" : "\n" + body[0].comment);
  return body;
}

// `seam` is the number of statements that the first gives to the body.
Stmt fused_loop(const Region& region, const Stmt& first, const Stmt& second, std::size_t& seam) {
  const Loop& a = *first.as<Loop>();
  const Loop& b = *second.as<Loop>();
  const std::int64_t direction = runs_backward(a.step) ? -1 : 1;
  Loop fused{a.counter, *constant_difference(a.first, b.first) * direction <= 0 ? a.first : b.first,
             *constant_difference(a.bound, b.bound) * direction >= 0 ? a.bound : b.bound, a.step};
  for (const Stmt* part : {&first, &second}) {
    std::ranges::move(guarded_body(region, *part, fused), std::back_inserter(fused.body));
    if (part == &first) seam = fused.body.size();
    if (part == &second) fused.merged.push_back(part->location);
    std::ranges::copy(part->as<Loop>()->merged, std::back_inserter(fused.merged));
    for (const std::string& note : part->as<Loop>()->notes) add_note(fused, note);
  }
  add_note(fused, "fused");
  return {std::move(fused), first.location};
}

}  // namespace

std::size_t next_compound(const Block& block, std::size_t n) {
  while (++n < block.size() && (block[n].as<Declare>() || block[n].as<Assign>())) {
  }
  return n;
}

std::optional<Neighbours> neighbours_at(const Model& model, const Block& block, std::size_t n) {
  const std::size_t next = next_compound(block, n);
  auto first = next < block.size() ? as_loop(model, block[n]) : std::nullopt;
  auto second = first ? as_loop(model, block[next]) : std::nullopt;
  if (!second) return std::nullopt;
  return Neighbours{std::move(*first), std::move(*second), next - n - 1};
}

bool have_like_bounds(const Region& region, const Loop& a, const Loop& b,
                      std::int64_t max_overhang) {
  const auto start = constant_difference(a.first, b.first);
  const auto end = constant_difference(a.bound, b.bound);
  const std::int64_t step = *constant_value(a.step);
  return start && end && constant_value(b.step) == step && *start % step == 0 &&
         std::abs(*start) <= max_overhang && std::abs(*end) <= max_overhang &&
         region[a.counter].type == region[b.counter].type;
}

Verdict may_fuse(Dependences& dependences, const Block& block, std::size_t n,
                 const Neighbours& pair, const Scope& scope, bool must_stay_parallel) {
  const Region& region = dependences.region();
  const Loop& a = *pair.first.as<Loop>();
  const Loop& b = *pair.second.as<Loop>();
  if (!exits(a.body).empty()) return Verdict::no("the first may end the program");
  const std::vector<Access> early = accesses(region, a.body, inside(scope, pair.first));
  const std::vector<Access> late = accesses(region, b.body, inside(scope, pair.second));
  Verdict verdict =
      dependences.no_conflict(early, late, scope, {{header(a), header(b), Order::Is::Earlier}});
  if (verdict && must_stay_parallel) {
    verdict &=
        dependences.no_conflict(early, late, scope, {{header(a), header(b), Order::Is::Later}});
    if (!verdict) return Verdict::no("the result would be sequential, as " + *verdict.refusal);
  }
  const Verdict passes = dependences.no_conflict(
      accesses(region, std::span(block).subspan(n, 1), scope),
      all_accesses(region, std::span(block).subspan(n + 1, pair.between), scope), scope, {});
  // Moving an access past a whole loop would rule out calls that work in place.
  for (const auto& [fields, separation] : passes.assumptions.separate)
    if (region[fields.first].is_field() && region[fields.second].is_field())
      verdict &= Verdict::no("a statement between them uses a field");
  return verdict &= passes;
}

std::size_t fuse(Region& region, Block& block, std::size_t n, const Neighbours& pair) {
  ScheduleRequest& wish = region[pair.first.as<Loop>()->counter].wish;
  if (wish == ScheduleRequest()) wish = region[pair.second.as<Loop>()->counter].wish;
  std::size_t seam = 0;
  block[n + pair.between + 1] = fused_loop(region, pair.first, pair.second, seam);
  replace(block, n, {});
  return seam;
}

}  // namespace stencilcc::passes
