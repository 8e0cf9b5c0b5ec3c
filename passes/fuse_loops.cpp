// Fuses neighbouring loops that run along the same axis of some field.
//
//   for (i = 0; i < n; ++i) t[i] = a[i];          for (i = 0; i < n; ++i) {
//   for (i = 1; i < n; ++i) b[i] = t[i];    =>      t[i] = a[i];
//                                                   if (i >= 1) b[i] = t[i];
//                                                 }
//
// Legal when no iteration of the second conflicts with a later one of the first. MapFusion takes
// two parallel loops if the result is parallel; MergeVerticalLoops takes two sequential ones.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/walk.h"
#include "passes/pass.h"
#include "passes/shared/loops.h"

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

std::set<std::pair<SymbolId, std::size_t>> axes_swept(const std::vector<Access>& all,
                                                      SymbolId counter) {
  std::set<std::pair<SymbolId, std::size_t>> axes;
  for (const Access& access : all)
    for (std::size_t axis = 0; axis < access.index.size(); ++axis)
      if (mentions(access.index[axis], counter)) axes.emplace(access.symbol, axis);
  return axes;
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

Stmt fuse(const Region& region, const Stmt& first, const Stmt& second) {
  const Loop& a = *first.as<Loop>();
  const Loop& b = *second.as<Loop>();
  const std::int64_t direction = runs_backward(a.step) ? -1 : 1;
  Loop fused{a.counter, *constant_difference(a.first, b.first) * direction <= 0 ? a.first : b.first,
             *constant_difference(a.bound, b.bound) * direction >= 0 ? a.bound : b.bound, a.step};
  for (const Stmt* part : {&first, &second}) {
    std::ranges::move(guarded_body(region, *part, fused), std::back_inserter(fused.body));
    if (part == &second) fused.merged.push_back(part->location);
    std::ranges::copy(part->as<Loop>()->merged, std::back_inserter(fused.merged));
    for (const std::string& note : part->as<Loop>()->notes) add_note(fused, note);
  }
  add_note(fused, "fused");
  return {std::move(fused), first.location};
}

class Fuser {
 public:
  Fuser(Region& region, Context& context, bool parallel)
      : region_(&region), context_(&context), dependences_(region), parallel_(parallel) {}

  void run(Block& block, const Scope& scope) {
    for (std::size_t n = 0; n < block.size(); ++n)
      while (const auto moved = fuse_with_next(block, n, scope)) n += *moved;
  }

 private:
  // Returns how many statements were moved in front of the fused loop.
  std::optional<std::size_t> fuse_with_next(Block& block, std::size_t n, const Scope& scope) {
    const auto from = block.begin() + static_cast<std::ptrdiff_t>(n);
    const auto next = std::find_if(from + 1, block.end(), [](const Stmt& stmt) {
      return !stmt.as<Declare>() && !stmt.as<Assign>();
    });
    // Past this size the fields that the loop sweeps have left the cache before it is back.
    if (next == block.end() ||
        statement_count({from, next + 1}) > context_->option("max_statements"))
      return std::nullopt;
    const auto first = as_loop(dependences_.model(), *from);
    const auto second = first ? as_loop(dependences_.model(), *next) : std::nullopt;
    if (!second) return std::nullopt;
    auto verdict = judge(*first, *second, scope);
    if (!verdict) return std::nullopt;
    const Verdict passes =
        dependences_.no_conflict(accesses(*region_, {from, 1}, scope),
                                 all_accesses(*region_, {from + 1, next}, scope), scope, {});
    // Moving an access past a whole loop would rule out calls that work in place.
    for (const auto& [fields, separation] : passes.assumptions.separate)
      if ((*region_)[fields.first].is_field() && (*region_)[fields.second].is_field())
        *verdict &= Verdict::no("a statement between them uses a field");
    *verdict &= passes;

    const std::string pair =
        fmt::format("the {} loop and the one at line {}",
                    (*region_)[second->as<Loop>()->counter].name, first->location.line);
    if (!*verdict) {
      context_->refused(second->location,
                        fmt::format("{} are not fused: {}", pair, *verdict->refusal));
      return std::nullopt;
    }
    context_->applied(second->location, pair + " are fused");
    region_->assumptions.add(verdict->assumptions);
    const auto moved = static_cast<std::size_t>(next - from - 1);
    *next = fuse(*region_, *first, *second);
    block.erase(from);
    return moved;
  }

  // Nothing if the loops are not this pass's business.
  std::optional<Verdict> judge(const Stmt& first, const Stmt& second, const Scope& scope) {
    const Loop& a = *first.as<Loop>();
    const Loop& b = *second.as<Loop>();
    if (!have_like_bounds(*region_, a, b, context_->option("max_overhang")) ||
        (is_short(a) && has_loop(a.body)))
      return std::nullopt;
    const std::vector<Access> early = accesses(*region_, a.body, inside(scope, first));
    const std::vector<Access> late = accesses(*region_, b.body, inside(scope, second));
    auto axes = axes_swept(early, a.counter);
    const std::size_t own = axes.size();
    auto more = axes_swept(late, b.counter);
    axes.merge(more);
    if (more.empty() || own == 0) return std::nullopt;  // What is left in `more` is shared.

    Verdict verdict;
    for (const Loop* loop : {&b, &a}) {
      const Verdict independent = dependences_.is_provably_parallel(*loop, scope);
      if (static_cast<bool>(independent) != parallel_ || (loop->promised && !parallel_))
        return std::nullopt;
    }
    verdict &=
        dependences_.no_conflict(early, late, scope, {{header(a), header(b), Order::Is::Earlier}});
    if (verdict && parallel_) {
      verdict &=
          dependences_.no_conflict(early, late, scope, {{header(a), header(b), Order::Is::Later}});
      if (!verdict) return Verdict::no("the result would be sequential, as " + *verdict.refusal);
    }
    if (verdict && !has_loop(a.body) && !has_loop(b.body) &&
        std::cmp_greater(axes.size(), context_->option("max_fields")))
      return Verdict::no(fmt::format("one loop would stream through {} fields", axes.size()));
    return verdict;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  bool parallel_;
};

Pass fusion(std::string name, std::string summary, bool parallel) {
  return {std::move(name),
          std::move(summary),
          Stage::Oir,
          {{"max_fields",
            16,
            1,
            1000,
            "The most fields that an innermost loop may stream through",
            {8, 32}},
           {"max_statements", 200, 1, 1000000, "The most statements in a fused loop"},
           {"max_overhang", 8, 0, 1000, "The most iterations by which their ends may differ"}},
          [parallel](Region& region, Context& context) {
            Fuser fuser(region, context, parallel);
            outermost_first(region.body, nullptr,
                            [&](Block& block, const Scope& scope) { fuser.run(block, scope); });
          },
          false,
          any_platform()};
}

const bool registered =
    add_pass(fusion("MapFusion", "Fuses neighbouring parallel loops", true)) &&
    add_pass(fusion("MergeVerticalLoops", "Fuses neighbouring sweeps in one direction", false));

}  // namespace
}  // namespace stencilcc::passes
