// Gives each library operation in the loops to a catalog's kernel, or leaves it to our loops.
//
//   for (i ...) for (j ...) {                      if (m > 0 && n > 0 && k > 0)
//     c[i, j] = 0;                                   cblas_dgemm(..., a, k, b, n, 0, c, n);
//     for (p ...)                            =>    else
//       c[i, j] += a[i, p] * b[p, j];                for (i ...) for (j ...) c[i, j] = 0;
//   }
//
// Legal as sums.cpp and element_wise.cpp say, and when the kernel gives the source's bits or a
// clause allows others. Whatever sizes and strides a kernel cannot take are left to our loops.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "ir/calls.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/catalog/calls.h"
#include "passes/catalog/hints.h"
#include "passes/rewrites/dead_code.h"

namespace stencilcc::passes::catalog {
using namespace ir;
namespace {

// What is known of the loops around a block.
struct Around {
  Scope scope;
  std::vector<Hint> hints;   // Innermost first.
  bool is_reported = false;  // They are an operation, whose parts are of no interest.
  bool is_parallel = false;
};

class KernelChooser {
 public:
  KernelChooser(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  // The hints go first, so that no priority takes a nest whose inner loop has one.
  void run() {
    if (!hints_in(*region_).empty()) walk(region_->body, {.hints = region_->hints});
    only_hints_ = false;
    walk(region_->body, {});
  }

 private:
  void walk(Block& block, const Around& around) {
    for (std::size_t n = 0; n < block.size(); ++n) {
      Around inner = around;
      if (const auto* loop = block[n].as<Loop>()) {
        if (settled_.contains(loop->counter)) continue;
        if (only_hints_)
          inner.hints.insert(inner.hints.begin(), loop->hints.begin(), loop->hints.end());
        if (choose(block, n, around, inner.is_reported)) continue;
        inner.is_parallel = inner.is_parallel ||
                            (region_->on_device() && dependences_.is_parallel(*loop, around.scope));
      }
      if (is_library_node(block[n])) continue;
      const auto bodies = blocks(block[n]);
      for (std::size_t side = 0; side < bodies.size(); ++side) {
        inner.scope = inside(around.scope, block[n], side);
        walk(*bodies[side], inner);
      }
    }
  }

  // If the nest is replaced, `n` is then the last of the new statements.
  bool choose(Block& block, std::size_t& n, const Around& around, bool& is_reported) {
    const Setting setting{*region_, dependences_, around.scope, block[n],
                          n > 0 ? &block[n - 1] : nullptr};
    std::optional<Match> match = recognise(setting);
    if (!match) return false;
    const Expr condition = call_condition(setting, match->conditions);
    if (condition == boolean(false))
      match->verdict &= Verdict::no("it is empty, or a stride is one that BLAS does not take");
    const Location location = block[n].location;
    const Entry* wanted = only_hints_ ? follow_hints(*match, around, location.line) : nullptr;
    if (only_hints_ && !wanted) return false;
    // The host would make a call for each iteration, where one launch could do them all.
    if (!wanted && around.is_parallel && match->operation->shape != Shape::MatMul)
      match->verdict &= Verdict::no("it is inside a parallel loop, which one launch runs");

    const std::string title = fmt::format("{} of {}", match->operation->mnemonic,
                                          match->type().bits == 32 ? "float" : "double");
    const bool is_part = std::exchange(is_reported, true);
    if (!match->verdict) {
      if (!is_part)
        context_->refused(location,
                          fmt::format("this is no call to {}: {}", title, *match->verdict.refusal));
      return false;
    }
    const auto [picks, outcome, candidates] = rank(*region_, *match, wanted);
    if (picks.empty() && is_part) return false;
    const std::string headline = fmt::format("{} goes to {}", title, outcome);
    picks.empty() ? context_->refused(location, headline) : context_->applied(location, headline);
    for (const std::string& candidate : candidates) context_->refused(location, "  " + candidate);
    if (picks.empty()) return false;

    Expr any_pick = boolean(false);
    for (const Pick& pick : picks) any_pick = either(any_pick, pick.when);
    replace_nest(block, n, around, *match, picks, both(condition, any_pick));
    return true;
  }

  const Entry* follow_hints(const Match& match, const Around& around, int line) {
    std::vector<Hint> hints;
    for (const Layer& layer : std::views::reverse(match.nest.layers))
      std::ranges::copy(layer.loop().hints, std::back_inserter(hints));
    std::ranges::copy(around.hints, std::back_inserter(hints));
    const std::string place = fmt::format("the {} at line {}", match.operation->mnemonic, line);
    const Entry* wanted = nullptr;
    for (const Hint& hint : hints) {
      const Entry* entry = loaded().find(hint.kernel);
      if (!entry || entry->operation != match.operation) continue;
      std::optional<std::string> cause = misfit(*region_, match, *entry);
      if (!cause) cause = match.verdict.refusal;
      if (cause) {
        note_unfit(*context_, hint, fmt::format("does not fit {}: {}", place, *cause));
        continue;
      }
      if (!wanted) wanted = entry;
      note_followed(*context_, hint,
                    wanted == entry ? "takes " + place
                                    : fmt::format("leaves {} to use({})", place, wanted->name));
    }
    return wanted;
  }

  void replace_nest(Block& block, std::size_t& n, const Around& around, const Match& match,
                    const std::vector<Pick>& picks, const Expr& condition) {
    region_->assumptions.add(match.verdict.assumptions);
    const auto end = block.begin() + static_cast<std::ptrdiff_t>(n) + 1;
    const auto begin = end - (match.takes_previous ? 2 : 1);
    Block loops(begin, end);
    Location lines = loops.front().location;
    lines.last_line = std::max(lines.last_line, loops.back().location.last_line);
    std::string comment;
    for (Stmt& stmt : loops)
      if (!stmt.comment.empty())
        comment += (comment.empty() ? "" : "\n") + std::exchange(stmt.comment, {});

    Block calls = match.nest.side(*region_, &Layer::before);
    std::ranges::move(calls_to(*region_, match, picks, lines), std::back_inserter(calls));
    std::ranges::move(match.nest.side(*region_, &Layer::after), std::back_inserter(calls));
    Around inner = around;
    inner.scope = under(around.scope, condition);
    inner.is_reported = true;
    walk(calls, inner);

    if (condition != boolean(true)) {
      simplify(dependences_.model(), loops, under(around.scope, negation(condition)));
      remove_unused(*region_, loops);
      settled_.merge(declared(loops));
      calls = {{If{condition, std::move(calls), std::move(loops)}, lines}};
    }
    if (!comment.empty())
      calls[0].comment = comment + (calls[0].comment.empty() ? "" : "\n" + calls[0].comment);
    n = static_cast<std::size_t>(begin - block.begin()) + calls.size() - 1;
    block.insert(block.erase(begin, end), calls.begin(), calls.end());
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  bool only_hints_ = true;
  std::set<SymbolId> settled_;  // The counters of the loops that run where a kernel cannot.
};

void run_choose_kernels(Region& region, Context& context) {
  if (loaded().entries.empty() && !loaded().is_explained) return;
  KernelChooser(region, context).run();
  // They are about the loops as the user wrote them.
  region.hints.clear();
  modify(region.body, [](Stmt& stmt) {
    if (auto* loop = stmt.as<Loop>()) {
      loop->hints.clear();
      loop->sums.clear();
    }
  });
}

const bool choose_kernels_added =
    add_pass({pass_name,
              "Gives matrix products, sums and element-wise functions to a catalog's kernels",
              Stage::Gtir,
              {},
              run_choose_kernels,
              false,
              any_platform()});

}  // namespace
}  // namespace stencilcc::passes::catalog
