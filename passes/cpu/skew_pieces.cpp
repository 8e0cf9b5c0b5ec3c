// Finds the positions of a sweep's statements.

#include <algorithm>

#include "ir/walk.h"
#include "passes/cpu/skew_reaches.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class Cutter {
 public:
  Cutter(Model& model, const SweptAxis& axis, const SweepRequest& request, Scope top)
      : model_(&model), axis_(&axis), request_(&request), top_(std::move(top)) {}

  bool cut(Stmt& stmt, const Scope& scope) {
    std::vector<Access> all = accesses(model_->region(), {&stmt, 1}, scope);
    const bool has_partials = std::erase_if(all, [&](const Access& access) {
                                return request_->partials.contains(access.symbol);
                              }) > 0;
    // A value that one position hands to another would be lost between them. So a piece also
    // holds all of a row that reduces, and stores its partial result once.
    if (std::ranges::any_of(all, [&](const Access& a) { return a.write && !is_swept(a.symbol); }))
      return false;
    std::vector<Polynomial> places;
    std::vector<Scope> scopes;
    std::vector<Polynomial> stores;
    for (const Access& access : all) {
      if (!is_swept(access.symbol)) continue;
      if (access.index.empty()) return false;
      places.push_back(axis_->place(access.symbol, access.index));
      scopes.push_back(access.scope);
      if (access.write) stores.push_back(places.back());
    }
    if (places.empty()) return true;
    if (stores.empty() && !has_partials) return false;
    const Polynomial stored = stores.empty() ? places[0] : stores[0];
    const auto is_near = [&](const Polynomial& place) {
      return (place - stored).as_constant().has_value();
    };
    const auto* loop = stmt.as<Loop>();
    const bool runs_along = loop && stored.mentions(loop->counter);
    const bool may_wrap = request_->may_wrap && (runs_along || stmt.as<Assign>());
    bool is_one_place = std::ranges::all_of(stores, is_near);
    for (std::size_t n = 0; n < places.size() && is_one_place && !may_wrap; ++n)
      is_one_place = is_near(places[n]) || ((runs_along || is_fixed(stored)) &&
                                            small_reach(*model_, scopes[n], places[n] - stored));
    if (is_one_place && is_fixed(stored)) {
      pieces.push_back({&stmt, scope, false, stored});
      return true;
    }
    if (stmt.as<Assign>() || stmt.as<While>() || reads_swept_field(stmt)) return false;
    if (is_one_place && runs_along) {
      const Polynomial shift = stored - Polynomial(model_->region().read(loop->counter));
      pieces.push_back({&stmt, scope, true, shift});
      return is_fixed(shift) && can_be_clipped(*loop);
    }
    const auto inner = blocks(stmt);
    for (std::size_t n = 0; n < inner.size(); ++n)
      for (Stmt& child : *inner[n])
        if (!cut(child, inside(scope, stmt, n))) return false;
    // A loop around one position alone is tested for that once.
    if (loop && loop->body.size() == 1 && !pieces.empty() && !pieces.back().is_loop &&
        pieces.back().stmt == loop->body.data())
      pieces.back() = {&stmt, scope, false, pieces.back().shift};
    return true;
  }

  std::vector<Piece> pieces;

 private:
  [[nodiscard]] bool is_swept(SymbolId id) const { return axis_->of_field.contains(id); }

  [[nodiscard]] bool reads_swept_field(const Stmt& stmt) const {
    return std::ranges::any_of(expressions(stmt), [&](const Expr* expr) {
      return any(*expr, [&](const Expr& e) { return e->op == Op::Read && is_swept(e->symbol); });
    });
  }

  // Whether it has one value throughout the sweep.
  [[nodiscard]] bool is_fixed(const Polynomial& value) const {
    const Expr expr = value.expr(wide_type());
    const std::vector<Header> outer = loops(top_);
    return model_->is_positional(expr) && !any(expr, [&](const Expr& node) {
             return node->op == Op::Read && model_->region()[node->symbol].role == Role::Counter &&
                    std::ranges::count(outer, node->symbol, &Header::counter) == 0;
           });
  }

  [[nodiscard]] bool can_be_clipped(const Loop& loop) const {
    return has_signed_header(model_->region(), loop) && constant_value(loop.step) >= -1;
  }

  Model* model_;
  const SweptAxis* axis_;
  const SweepRequest* request_;
  Scope top_;
};

}  // namespace

std::optional<std::vector<Piece>> pieces_of(Model& model, Stmt& sweep, const Scope& scope,
                                            const SweptAxis& axis, const SweepRequest& request) {
  Cutter cutter(model, axis, request, scope);
  return cutter.cut(sweep, scope) ? std::optional(std::move(cutter.pieces)) : std::nullopt;
}

}  // namespace stencilcc::passes
