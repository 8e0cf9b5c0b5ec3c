#include "passes/rewrites/recompute.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/simplify.h"
#include "passes/normalize/share_values.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/point_formula.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Recomputer {
 public:
  Recomputer(Region& region, Dependences& dependences, SymbolId field)
      : region_(&region), dependences_(&dependences), field_(field) {}

  Verdict run(const Lifetime& lifetime, const RecomputeLimit& is_worthwhile) {
    Block stmts(lifetime.statements().begin(), lifetime.statements().end());
    if (has_threads(stmts)) return Verdict::no("its nests already have their schedules");
    const std::size_t count = stmts.size();
    Verdict verdict;
    for (std::size_t n = count; verdict && n-- > 0;)
      if (n == 0 || assigned({&stmts[n], 1}).contains(field_))
        verdict &= take_in({&stmts, n, stmts.size(), lifetime.scope}, n > 0, is_worthwhile);
    if (verdict) put(lifetime, std::move(stmts));
    return verdict;
  }

 private:
  static void put(const Lifetime& place, Block stmts) {
    const auto begin = place.block->begin() + static_cast<std::ptrdiff_t>(place.begin);
    place.block->erase(begin + 1, begin + std::ssize(place.statements()));
    replace(*place.block, place.begin, std::move(stmts));
  }

  // Whether the first statement stores each element that the others read.
  Verdict updates_all(const Lifetime& lifetime) {
    std::vector<Access> stores;
    std::vector<Access> reads;
    const std::size_t own =
        accesses_to(*region_, lifetime.statements().first(1), lifetime.scope, field_).size();
    const std::vector<Access> all =
        accesses_to(*region_, lifetime.statements(), lifetime.scope, field_);
    for (std::size_t n = 0; n < all.size(); ++n)
      if (all[n].write || n >= own) (all[n].write ? stores : reads).push_back(all[n]);
    return dependences_->covers(stores, reads, lifetime.scope);
  }

  // The first statement is the only one that stores to the field.
  Verdict take_in(const Lifetime& lifetime, bool is_update, const RecomputeLimit& is_worthwhile) {
    const Block before(lifetime.statements().begin(), lifetime.statements().end());
    const auto found =
        PointFormula::of(*region_, dependences_->model(), before[0], field_, is_update);
    const auto* reason = std::get_if<std::string>(&found);
    Verdict verdict = is_update && !reason ? updates_all(lifetime) : Verdict();
    if (is_update && (reason || !verdict)) return Verdict::no("more than one nest stores to it");
    if (reason) return Verdict::no(*reason);
    const auto& formula = std::get<PointFormula>(found);
    verdict &= suits_readers(lifetime, formula);
    verdict &= inputs_are_unchanged(lifetime, formula);
    if (!verdict) return verdict;

    Block after = before;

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
      simplify(dependences_->model(), reader, lifetime.scope);
      if (reader.size() == 1) share_values(*dependences_, reader, verdict.assumptions);
      replace(after, n, std::move(reader));
    }
    Block producer = {before[0]};
    remove_stores(*region_, producer, field_);
    remove_unused(*region_, producer);
    // A nest that has more use for the elements keeps them, and they can then be made private to
    // it.
    if (uses(producer).read.contains(field_)) {
      if (is_update) return Verdict::no("more than one nest stores to it");
      producer = {before[0]};
    }
    replace(after, 0, std::move(producer));

    if (Verdict pays = is_worthwhile(before, after, readers); !pays) return pays;
    put(lifetime, std::move(after));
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
        return stmt.as<Loop>() && dependences_->is_parallel(*stmt.as<Loop>(), scope);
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
    Verdict verdict = dependences_->no_flow(stores, inputs, lifetime.scope);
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
  Dependences* dependences_;
  SymbolId field_;
};

}  // namespace

std::vector<Outcome> recompute(Region& region, Dependences& dependences, SymbolId field,
                               const RecomputeLimit& is_worthwhile,
                               const std::function<bool(const Lifetime&)>& is_wanted) {
  const Lifetimes all = lifetimes(dependences, region.body, field);
  Verdict apart = dependences.separate_from_all(field);
  apart.assumptions.add(all.complete.assumptions);
  std::vector<Outcome> outcomes;
  for (const Lifetime& lifetime : all.found) {
    if (!lifetime.statements()[0].as<Loop>() || lifetime.statements().size() < 2 ||
        (is_wanted && !is_wanted(lifetime)))
      continue;
    auto& [location, verdict] =
        outcomes.emplace_back(Outcome{lifetime.statements()[0].location, apart});
    if (verdict)
      verdict &= Recomputer(region, dependences, lifetime.field).run(lifetime, is_worthwhile);
    if (verdict) region.assumptions.add(verdict.assumptions);
  }
  return outcomes;
}

}  // namespace stencilcc::passes
