// Fuses neighbouring loops that run along the same axis of some field (rewrites/fusion.h).
//
// MapFusion takes two parallel loops if the result is parallel; MergeVerticalLoops takes two
// sequential ones.

#include <fmt/format.h>

#include <utility>

#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/fusion.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/partial_results.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

std::set<std::pair<SymbolId, std::size_t>> axes_swept(const std::vector<Access>& all,
                                                      SymbolId counter) {
  std::set<std::pair<SymbolId, std::size_t>> axes;
  for (const Access& access : all)
    for (std::size_t axis = 0; axis < access.index.size(); ++axis)
      if (mentions(access.index[axis], counter)) axes.emplace(access.symbol, axis);
  return axes;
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
    const std::size_t next = next_compound(block, n);
    // Past this size the fields that the loop sweeps have left the cache before it is back.
    if (next == block.size() || statement_count(std::span(block).subspan(n, next - n + 1)) >
                                    context_->option("max_statements"))
      return std::nullopt;
    const auto pair = neighbours_at(dependences_.model(), block, n);
    const auto fields = pair ? fields_swept(*pair, scope) : std::nullopt;
    if (!fields) return std::nullopt;
    const auto& [first, second, between] = *pair;
    Verdict verdict = may_fuse(dependences_, block, n, *pair, scope, parallel_);
    if (!has_loop(first.as<Loop>()->body) && !has_loop(second.as<Loop>()->body) &&
        std::cmp_greater(*fields, context_->option("max_fields")))
      verdict &= Verdict::no(fmt::format("one loop would stream through {} fields", *fields));

    const std::string both_loops =
        fmt::format("the {} loop and the one at line {}",
                    (*region_)[second.as<Loop>()->counter].name, first.location.line);
    if (!verdict) {
      context_->refused(second.location,
                        fmt::format("{} are not fused: {}", both_loops, *verdict.refusal));
      return std::nullopt;
    }
    context_->applied(second.location, both_loops + " are fused");
    region_->assumptions.add(verdict.assumptions);
    fuse(*region_, block, n, *pair);
    return between;
  }

  // Nothing if the loops are not this pass's business.
  std::optional<std::size_t> fields_swept(const Neighbours& pair, const Scope& scope) {
    const Loop& a = *pair.first.as<Loop>();
    const Loop& b = *pair.second.as<Loop>();
    if (!have_like_bounds(*region_, a, b, context_->option("max_overhang")) ||
        (is_short(a) && has_loop(a.body)))
      return std::nullopt;
    auto axes = axes_swept(accesses(*region_, a.body, inside(scope, pair.first)), a.counter);
    const std::size_t own = axes.size();
    auto more = axes_swept(accesses(*region_, b.body, inside(scope, pair.second)), b.counter);
    axes.merge(more);
    if (more.empty() || own == 0) return std::nullopt;  // What is left in `more` is shared.

    for (const Loop* loop : {&b, &a}) {
      const Verdict independent = dependences_.is_provably_parallel(*loop, scope);
      if (static_cast<bool>(independent) != parallel_ || (loop->promised && !parallel_))
        return std::nullopt;
    }
    // A loop that only reduces will get threads, which a true recurrence would take from it.
    const auto only_reduces = [&](const Loop& loop) {
      const auto [found, verdict] = find_reductions(dependences_, loop, scope);
      return has_loop(loop.body) && !found.empty() && verdict;
    };
    if (!parallel_ && only_reduces(a) != only_reduces(b)) return std::nullopt;
    return axes.size();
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

const bool fuse_loops_added =
    add_pass(fusion("MapFusion", "Fuses neighbouring parallel loops", true)) &&
    add_pass(fusion("MergeVerticalLoops", "Fuses neighbouring sweeps in one direction", false));

}  // namespace
}  // namespace stencilcc::passes
