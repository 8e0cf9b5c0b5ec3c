// Works out an index that a loop steps along with its counter (induction variable substitution).
//
//   for (i = 1; i < n; ++i) {               for (i = 1; i < n; ++i)
//     b[c] = a[c];                   =>       b[c + s * (i - 1)] = a[c + s * (i - 1)];
//     c += s;                               c = 1 < n ? c + s * (n - 1) : c;
//   }
//
// Legal when each iteration makes the same steps, and nothing else can change the index.

#include <cstdlib>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"
#include "passes/rewrites/fission.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class RunningIndices {
 public:
  RunningIndices(const Model& model, Stmt& stmt)
      : model_(&model), loop_(stmt.as<Loop>()), changed_(uses(stmt).written) {}

  // Returns what must follow the loop.
  Block substitute_all() {
    Block after;
    if (std::abs(constant_value(loop_->step).value_or(0)) != 1 ||
        !has_signed_header(model_->region(), *loop_) || !is_invariant(loop_->first) ||
        !is_invariant(loop_->bound))
      return after;
    const std::set<SymbolId> own = declared(loop_->body);
    for (const SymbolId id : assigned(loop_->body))
      if (!own.contains(id) && is_running(id)) after.push_back({substitute_one(id)});
    return after;
  }

 private:
  [[nodiscard]] bool is_invariant(const Expr& value) const {
    return !any(value, [&](const Expr& node) {
      if (node->op == Op::Call || node->type.kind == Kind::Floating) return true;
      if (is_partial(node)) return constant_value(node->operands[1]).value_or(0) <= 0;
      if (node->op != Op::Read) return false;
      const Symbol& symbol = model_->region()[node->symbol];
      return symbol.is_field() || changed_.contains(node->symbol) ||
             (symbol.sharing != Sharing::None && !model_->is_stable(node));
    });
  }

  // The statement's value, if it is `id + step` or `id - step`.
  [[nodiscard]] const Expr* step_of(const Stmt& stmt, SymbolId id) const {
    const auto* store = stmt.as<Assign>();
    return store && store->target->symbol == id &&
                   (store->value->op == Op::Add || store->value->op == Op::Subtract) &&
                   store->value->operands[0] == store->target &&
                   is_invariant(store->value->operands[1])
               ? &store->value
               : nullptr;
  }

  // One that nothing else reads is a sum, and is left to the reductions.
  [[nodiscard]] bool is_running(SymbolId id) const {
    const Symbol& symbol = model_->region()[id];
    if (symbol.is_field() || symbol.sharing != Sharing::None || !symbol.type.is_integer() ||
        symbol.type.bits < 32)
      return false;
    bool is_read = false;
    for (const Stmt& stmt : loop_->body) {
      if (step_of(stmt, id)) continue;
      const Uses used = uses(stmt);
      if (used.written.contains(id)) return false;
      is_read = is_read || used.read.contains(id);
    }
    return is_read;
  }

  // The parts of a signed index may overflow where the whole does not, so it is worked out in a
  // wide type. An unsigned one wraps around in its own.
  Assign substitute_one(SymbolId id) {
    const Region& region = model_->region();
    const Expr index = region.read(id);
    const bool is_signed = index->type.kind == Kind::Signed;
    const Type type = is_signed ? wide_type() : index->type;
    const auto stepped = [&](const Expr& from, const Expr& step) {
      return binary(step->op, from, convert(step->operands[1], type));
    };
    const auto narrowed = [&](const Expr& value) {
      return convert(is_signed ? Polynomial(value).expr(type) : value, index->type);
    };
    Expr each = integer(0, type);
    for (const Stmt& stmt : loop_->body)
      if (const Expr* step = step_of(stmt, id)) each = stepped(each, *step);
    const auto after = [&](const Expr& iterations) {
      return binary(Op::Add, convert(index, type),
                    binary(Op::Multiply, each, cast(iterations, type)));
    };
    const Polynomial done = (Polynomial(region.read(loop_->counter)) - Polynomial(loop_->first)) *
                            Polynomial(loop_->step);
    Expr now = after(done.expr(wide_type()));
    Block body;
    for (Stmt& stmt : loop_->body) {
      if (const Expr* step = step_of(stmt, id)) {
        now = stepped(now, *step);
        continue;
      }
      Block one = {std::move(stmt)};
      substitute(one, {{id, narrowed(now)}});
      body.push_back(std::move(one[0]));
    }
    loop_->body = std::move(body);
    const Expr last = narrowed(after(trip_count(header(*loop_))));
    const Expr runs = runs_at_all(header(*loop_));
    return {index, constant_value(runs) == 1 ? last : select(runs, last, index)};
  }

  const Model* model_;
  Loop* loop_;
  std::set<SymbolId> changed_;
};

}  // namespace

void substitute_running_indices(Region& region) {
  const Model model(region);
  innermost_first(region.body, nullptr, [&](Block& block, const Scope&) {
    for (std::size_t n = block.size(); n-- > 0;) {
      if (!block[n].as<Loop>()) continue;
      Block after = RunningIndices(model, block[n]).substitute_all();
      for (Stmt& stmt : after) stmt.location = block[n].location;
      block.insert(block.begin() + std::ptrdiff_t(n) + 1, after.begin(), after.end());
    }
  });
}

}  // namespace stencilcc::passes
