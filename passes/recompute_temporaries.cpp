// Computes a temporary field's elements where they are read, in place of storing them.
//
//   for (i ...) t[i] = a[i] * a[i];            for (i ...) {
//   for (i ...) b[i] = t[i] - t[i - 1];   =>     const double t = a[i] * a[i];
//                                                const double t_im1 = a[i - 1] * a[i - 1];
//                                                b[i] = t - t_im1;
//                                              }
//
// Legal when one nest stores every element that is read, each by one formula, and no store reaches
// that formula's inputs before the reads. It pays when the work that is added, less what line
// buffers will win back, costs less than the field's trips through memory.

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/analysis/lifetimes.h"
#include "ir/simplify.h"
#include "passes/pass.h"
#include "passes/share_values.h"
#include "passes/shared/dead_code.h"
#include "passes/shared/loops.h"
#include "passes/shared/point_formula.h"
#include "passes/shared/row_reuse.h"
#include "passes/shared/tile_reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The cost of a point of each innermost loop, with the line buffers or shared tiles that it would
// get.
std::int64_t tuned_cost(const Region& region, const Model& model, const Block& block) {
  std::int64_t total = 0;
  for (const Stmt& stmt : block) {
    if (const auto* rows = stmt.as<Loop>();
        rows && region.platform != Platform::Stages && suits_line_buffers(model, *rows)) {
      total +=
          region.on_device()
              ? plan_tile_reuse(region, *rows, default_tile_rows, default_tile_saving).cost
              : plan_row_reuse(region, rows->counter, *only_inner_loop(*rows), default_least_saving)
                    .cost;
      continue;
    }
    for (const Expr* expr : expressions(stmt)) total += cost(*expr);
    for (const Block* inner : blocks(stmt)) total += tuned_cost(region, model, *inner);
  }
  return total;
}

class Recomputer {
 public:
  Recomputer(Region& region, Context& context)
      : region_(&region), context_(&context), dependences_(region) {}

  void run(SymbolId field) {
    field_ = field;
    const Lifetimes all = lifetimes(dependences_, region_->body, field);
    Verdict verdict = dependences_.separate_from_all(field);
    verdict.assumptions.add(all.complete.assumptions);
    for (const Lifetime& lifetime : all.found) {
      if (!lifetime.statements()[0].as<Loop>() || lifetime.statements().size() < 2) continue;
      const Location location = lifetime.statements()[0].location;
      const std::string name = (*region_)[field].name;
      const Verdict result = verdict ? recompute(lifetime) : verdict;
      if (!result) {
        context_->refused(location,
                          fmt::format("{} is stored, not recomputed: {}", name, *result.refusal));
        continue;
      }
      region_->assumptions.add(verdict.assumptions);
      region_->assumptions.add(result.assumptions);
      context_->applied(location,
                        fmt::format("{} is computed where it is used, and never stored", name));
    }
  }

 private:
  Verdict recompute(const Lifetime& lifetime) {
    const Block before(lifetime.statements().begin(), lifetime.statements().end());
    if (assigned(std::span(before).subspan(1)).contains(field_))
      return Verdict::no("more than one nest stores to it");
    const auto found = PointFormula::of(*region_, dependences_.model(), before[0], field_);
    if (const auto* reason = std::get_if<std::string>(&found)) return Verdict::no(*reason);
    const auto& formula = std::get<PointFormula>(found);
    Verdict verdict = suits_readers(lifetime, formula);
    verdict &= inputs_are_unchanged(lifetime, formula);
    if (!verdict) return verdict;

    Block after = before;
    remove_stores(*region_, after, field_);
    std::int64_t readers = 0;
    for (std::size_t n = after.size(); n-- > 1;) {
      if (!uses(after[n]).read.contains(field_)) continue;
      ++readers;
      Block reader = {after[n]};
      if (auto* loop = reader[0].as<Loop>()) {
        loop->merged.push_back(before[0].location);
        std::ranges::copy(before[0].as<Loop>()->merged, std::back_inserter(loop->merged));
        add_note(*loop, "temporaries computed where they are used");
      }
      const std::size_t parallel = parallel_loops(reader, lifetime.scope);
      if (!insert(reader, formula, true))
        return Verdict::no("its formula is too long to stand in a condition");
      if (parallel_loops(reader, lifetime.scope) < parallel || (parallel == 0 && has_loop(reader)))
        return Verdict::no(fmt::format("the nest at line {} that reads it would be sequential",
                                       after[n].location.line));
      simplify(dependences_.model(), reader, lifetime.scope);
      if (reader.size() == 1) share_values(dependences_, reader, verdict.assumptions);
      replace(after, n, std::move(reader));
    }
    Block producer = {after[0]};
    remove_unused(*region_, producer);
    replace(after, 0, std::move(producer));

    const std::int64_t added = tuned_cost(*region_, dependences_.model(), after) -
                               tuned_cost(*region_, dependences_.model(), before);
    // SkewedFusion can keep the rows of a 2-D field in the cache, but seldom a 3-D field's planes.
    const std::int64_t trip =
        context_->option((*region_)[field_].axes.size() == 2 ? "cache_cost" : "memory_cost");
    if (added > trip * (1 + readers))
      return Verdict::no(fmt::format("that would add {} operations a point", added));
    if (cost(after) - cost(before) > context_->option("max_growth"))
      return Verdict::no("the loop's body would grow too large");
    const auto begin = lifetime.block->begin() + static_cast<std::ptrdiff_t>(lifetime.begin);
    lifetime.block->erase(begin + 1, begin + static_cast<std::ptrdiff_t>(before.size()));
    replace(*lifetime.block, lifetime.begin, std::move(after));
    return verdict;
  }

  Verdict suits_readers(const Lifetime& lifetime, const PointFormula& formula) {
    Verdict verdict;
    Block readers(lifetime.statements().begin() + 1, lifetime.statements().end());
    for (const Access& read : accesses_to(*region_, readers, lifetime.scope, field_))
      if (loops(read.scope, lifetime.scope).size() > formula.depth())
        verdict &=
            Verdict::no(fmt::format("line {} reads each element many times", read.location.line));
    return verdict;
  }

  // A promise counts here, and insert() takes it away: it does not cover the formula's inputs.
  std::size_t parallel_loops(Block& nests, const Scope& outer) {
    std::size_t count = 0;
    outermost_first(nests, outer, [&](Block& block, const Scope& scope) {
      count += std::ranges::count_if(block, [&](const Stmt& stmt) {
        return stmt.as<Loop>() && dependences_.is_parallel(*stmt.as<Loop>(), scope);
      });
    });
    return count;
  }

  // Each read of the field becomes reads of the formula's inputs, at that place in the program.
  Verdict inputs_are_unchanged(const Lifetime& lifetime, const PointFormula& formula) {
    std::vector<Access> stores;
    std::vector<Access> inputs;
    for (const Access& access : all_accesses(*region_, lifetime.statements(), lifetime.scope)) {
      if (access.symbol != field_ && access.write) stores.push_back(access);
      if (access.symbol != field_ || access.write) continue;
      Block moved = formula.definitions(*region_, access.index);
      for (Access input : accesses(*region_, moved, access.scope)) {
        input.order = access.order;
        inputs.push_back(std::move(input));
      }
    }
    Verdict verdict = dependences_.no_flow(stores, inputs, lifetime.scope);
    if (!verdict) return Verdict::no("its inputs change, as " + *verdict.refusal);
    if (const auto pair = forbids_working_in_place(*region_, verdict, stores, inputs))
      return Verdict::no(*pair + " could no longer be one array");
    return verdict;
  }

  // Replaces the reads. Those that always happen get definitions before their statement.
  bool insert(Block& block, const PointFormula& formula, bool keep_comments) {
    bool done = true;
    for (std::size_t n = 0; n < block.size(); ++n) {
      Block definitions;
      const bool evaluated_once =
          !block[n].as<Loop>() && !block[n].as<While>() && !block[n].as<Assert>();
      for (Expr* expr : expressions(block[n])) {
        *expr = rewrite(*expr, nullptr, [&](const Expr& node, const Scope& guard) {
          if (node->op != Op::Read || node->symbol != field_) return node;
          if (guard || !evaluated_once) {
            done = done && formula.fits_one_expression();
            return done ? formula.expression(*region_, node->operands) : node;
          }
          for (Stmt& stmt : formula.definitions(*region_, node->operands)) {
            if (!keep_comments) stmt.comment.clear();
            definitions.push_back(std::move(stmt));
          }
          keep_comments = false;
          return region_->read(definitions.back().as<Declare>()->symbol);
        });
      }
      if (auto* loop = block[n].as<Loop>()) loop->promised = false;
      for (Block* inner : blocks(block[n])) done = insert(*inner, formula, keep_comments) && done;
      block.insert(block.begin() + static_cast<std::ptrdiff_t>(n), definitions.begin(),
                   definitions.end());
      n += definitions.size();
    }
    return done;
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  SymbolId field_{};
};

void run(Region& region, Context& context) {
  Recomputer recomputer(region, context);
  // The last first, so that every formula lands in the coordinates of its final reader.
  const std::vector<SymbolId> fields = temporary_fields(region);
  std::for_each(fields.rbegin(), fields.rend(), [&](SymbolId field) { recomputer.run(field); });
  remove_unused(region, region.body);
}

const bool registered = add_pass(
    {"RecomputeTemporaries",
     "Fuses a temporary's nest into those that read it, by computing its elements there",
     Stage::Gtir,
     {{"memory_cost", 16, 0, 1000000, "Operations that one trip through memory is worth", {4, 48}},
      {"cache_cost",
       4,
       0,
       1000000,
       "The same for a 2-D field, which a ring of rows could hold",
       {0, 16}},
      {"max_growth", 400, 0, 100000, "The most operations that one temporary may add to the code"}},
     run,
     false,
     any_platform()});

}  // namespace
}  // namespace stencilcc::passes
