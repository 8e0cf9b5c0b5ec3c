#include "passes/rewrites/recompute.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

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
    Verdict verdict = Verdict::no("more than one statement stores to it");
    if (stmts[0].as<Loop>()) verdict = take_in_turn(stmts, lifetime.scope, is_worthwhile);
    if (!verdict) {
      stmts.assign(lifetime.statements().begin(), lifetime.statements().end());
      verdict = take_in_pieces({&stmts, 0, stmts.size(), lifetime.scope}, is_worthwhile)
                    .value_or(verdict);
    }
    if (verdict) put(lifetime, std::move(stmts));
    return verdict;
  }

 private:
  static void put(const Lifetime& place, Block stmts) {
    const auto begin = place.block->begin() + static_cast<std::ptrdiff_t>(place.begin);
    place.block->erase(begin + 1, begin + std::ssize(place.statements()));
    replace(*place.block, place.begin, std::move(stmts));
  }

  Verdict take_in_turn(Block& stmts, const Scope& scope, const RecomputeLimit& is_worthwhile) {
    Verdict verdict;
    for (std::size_t n = stmts.size(); verdict && n-- > 0;)
      if (n == 0 || assigned({&stmts[n], 1}).contains(field_))
        verdict &= take_in({&stmts, n, stmts.size(), scope}, n > 0, is_worthwhile);
    return verdict;
  }

  // Only for sweeps, which split at the pieces' ends anyway, and keep no values for their
  // neighbours. Nothing if it does not apply.
  std::optional<Verdict> take_in_pieces(const Lifetime& lifetime,
                                        const RecomputeLimit& is_worthwhile) {
    const std::span<Stmt> stmts = lifetime.statements();
    const auto stores = [&](const Stmt& stmt) { return assigned({&stmt, 1}).contains(field_); };
    const auto readers = std::ranges::find_if(std::views::reverse(stmts), stores).base();
    Block pieces;
    for (const Stmt& stmt : std::span(stmts.begin(), readers)) {
      if (stores(stmt))
        pieces.push_back(stmt);
      else if (touches(stmt, field_))
        return std::nullopt;
    }
    const auto is_sweep = [&](const Stmt& stmt) {
      Block nest = {stmt};
      return touches(stmt, field_) &&
             std::cmp_less(parallel_loops(nest, lifetime.scope), loop_depth(nest));
    };
    if (region_->platform != Platform::Host || pieces.size() < 2 || !has_loop(pieces) ||
        std::none_of(readers, stmts.end(), is_sweep))
      return std::nullopt;
    const auto formula = PointFormula::of_pieces(*region_, dependences_->model(), pieces, field_);
    if (!formula) return std::nullopt;
    return substitute_formula(lifetime, *formula, std::size_t(readers - stmts.begin()), false,
                              is_worthwhile);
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
    const Stmt& nest = lifetime.statements()[0];
    if (!nest.as<Loop>()) return Verdict::no("more than one nest stores to it");
    const auto found = PointFormula::of(*region_, dependences_->model(), nest, field_, is_update);
    const auto* reason = std::get_if<std::string>(&found);
    Verdict verdict = is_update && !reason ? updates_all(lifetime) : Verdict();
    if (is_update && (reason || !verdict)) return Verdict::no("more than one nest stores to it");
    if (reason) return Verdict::no(*reason);
    return verdict &= substitute_formula(lifetime, std::get<PointFormula>(found), 1, !is_update,
                                         is_worthwhile);
  }

  // The first `producers` statements make all the stores. If `may_stay`, they may go on doing so.
  Verdict substitute_formula(const Lifetime& lifetime, const PointFormula& formula,
                             std::size_t producers, bool may_stay,
                             const RecomputeLimit& is_worthwhile) {
    const Block before(lifetime.statements().begin(), lifetime.statements().end());
    const Block own(before.begin(), before.begin() + std::ptrdiff_t(producers));
    Verdict verdict = suits_readers(std::span(before).subspan(producers), lifetime.scope, formula);
    verdict &= inputs_are_unchanged(lifetime, formula);
    if (!verdict) return verdict;

    Block after = before;
    std::vector<Access> stores = accesses_to(*region_, own, lifetime.scope, field_);
    std::erase_if(stores, [](const Access& access) { return !access.write; });
    const bool is_in_column = runs_down_a_column(own, lifetime.scope);
    std::int64_t readers = 0;
    for (std::size_t n = after.size(); n-- > producers;) {
      if (!uses(after[n]).read.contains(field_)) continue;
      ++readers;
      Block reader = {after[n]};
      if (auto* loop = reader[0].as<Loop>()) note_producers(*loop, own);
      const std::size_t parallel = parallel_loops(reader, lifetime.scope);
      Insertion insertion{formula, stores, lifetime.scope};
      if (!insert(reader, lifetime.scope, insertion, {}))
        return Verdict::no("its formula is too long to stand in a condition");
      if (parallel_loops(reader, lifetime.scope) < parallel ||
          (parallel == 0 && has_loop(reader) && !is_in_column))
        return Verdict::no(fmt::format("the nest at line {} that reads it would be sequential",
                                       after[n].location.line));
      simplify(dependences_->model(), reader, lifetime.scope);
      if (reader.size() == 1) share_values(*dependences_, reader, verdict.assumptions);
      replace(after, n, std::move(reader));
    }
    for (std::size_t n = producers; n-- > 0;) {
      if (!touches(before[n], field_)) continue;
      Block producer = {before[n]};
      remove_stores(*region_, producer, field_);
      remove_unused(*region_, producer);
      // A nest that has more use for the elements keeps them, and they can then be made private to
      // it.
      if (!uses(producer).read.contains(field_))
        replace(after, n, std::move(producer));
      else if (!may_stay)
        return Verdict::no("more than one nest stores to it");
    }

    if (Verdict pays = is_worthwhile(before, after, readers); !pays) return pays;
    put(lifetime, std::move(after));
    return verdict;
  }

  void note_producers(Loop& reader, const Block& producers) const {
    for (const Stmt& stmt : producers) {
      if (!stmt.as<Loop>() || !touches(stmt, field_)) continue;
      reader.merged.push_back(stmt.location);
      std::ranges::copy(stmt.as<Loop>()->merged, std::back_inserter(reader.merged));
    }
    add_note(reader, "temporaries computed where they are used");
  }

  // Such loops get their vectors from the columns beside them, as a sweep does.
  [[nodiscard]] bool runs_down_a_column(const Block& producers, const Scope& scope) const {
    const std::vector<Header> around = loops(scope);
    bool is_across_columns = false;
    for (const Access& access : accesses(*region_, producers, scope)) {
      const std::vector<Header> inner = loops(access.scope, scope);
      if (inner.empty() || access.index.size() < 2) continue;
      if (is_contiguous(access, inner.back().counter)) return false;
      is_across_columns = is_across_columns || std::ranges::any_of(around, [&](const Header& loop) {
                            return is_contiguous(access, loop.counter);
                          });
    }
    return is_across_columns && region_->platform == Platform::Host;
  }

  Verdict suits_readers(std::span<const Stmt> readers, const Scope& scope,
                        const PointFormula& formula) {
    Verdict verdict;
    for (const Access& read : accesses_to(*region_, readers, scope, field_))
      if (loops(read.scope, scope).size() > formula.depth())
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

  // What takes the place of the reads in one statement.
  struct Insertion {
    const PointFormula& formula;
    const std::vector<Access>& stores;
    Scope shared;
    bool keeps_comments = true;
  };

  // A read under `?:`, `&&` or `||` may be evaluated beforehand if the element was stored anyway.
  // Its condition must be on data, so that no proof about the formula's inputs has rested on it.
  bool is_stored_anyway(const Insertion& insertion, const Expr& element, const Scope& scope,
                        const Scope& guard) {
    Model& model = dependences_->model();
    const Access read{field_, element->operands, false, scope, std::numeric_limits<int>::max()};
    return has_fixed_place(element) && model.domain(scope).implies(model.domain(guard)) &&
           dependences_->covers(insertion.stores, {read}, insertion.shared);
  }

  bool has_fixed_place(const Expr& element) {
    return std::ranges::all_of(element->operands, [&](const Expr& index) {
      return dependences_->model().is_positional(index);
    });
  }

  // Replaces the reads. They get definitions before their statement where they can, so that other
  // reads and other points can share them. `named` has the elements that are defined so far.
  bool insert(Block& block, const Scope& scope, Insertion& insertion, Replacements named) {
    const PointFormula& formula = insertion.formula;
    bool done = true;
    for (std::size_t n = 0; n < block.size(); ++n) {
      Block definitions;
      const bool evaluated_once =
          !block[n].as<Loop>() && !block[n].as<While>() && !block[n].as<Assert>();
      const auto value_of = [&](const Expr& node, const Scope& guard) {
        if (node->op != Op::Read || node->symbol != field_) return node;
        if (named.contains(node)) return named.at(node);
        if (!evaluated_once ||
            (guard != scope && !is_stored_anyway(insertion, node, scope, guard))) {
          done = done && formula.fits_one_expression();
          return done ? formula.expression(*region_, node->operands) : node;
        }
        for (Stmt& stmt : formula.definitions(*region_, node->operands)) {
          if (!insertion.keeps_comments) stmt.comment.clear();
          definitions.push_back(std::move(stmt));
        }
        insertion.keeps_comments = false;
        Expr name = region_->read(definitions.back().as<Declare>()->symbol);
        if (has_fixed_place(node)) named.emplace(node, name);
        return name;
      };
      for (Expr* expr : expressions(block[n])) *expr = rewrite(*expr, scope, value_of);
      if (auto* loop = block[n].as<Loop>()) loop->promised = false;
      const auto inner = blocks(block[n]);
      for (std::size_t side = 0; side < inner.size(); ++side)
        done = insert(*inner[side], inside(scope, block[n], side), insertion,
                      block[n].as<If>() ? named : Replacements()) &&
               done;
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
    const auto fills_it = [&](const Stmt& stmt) {
      return stmt.as<Loop>() && assigned({&stmt, 1}).contains(lifetime.field);
    };
    if (std::ranges::none_of(lifetime.statements(), fills_it) || lifetime.statements().size() < 2 ||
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
