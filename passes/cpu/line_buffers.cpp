// Keeps the values that neighbouring points would compute again (rewrites/sliding_windows.h): from
// plane to plane, then from row to row, and then along each row.
//
// Planes and rows then depend on those before, so they are cut into strips for the threads, and
// each strip fills its own buffers.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/sliding_windows.h"
#include "passes/rewrites/tiles.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// The bound as it was before a tile or a rim clipped it.
Expr unclipped(const Expr& bound) {
  if (bound->op != Op::Min && bound->op != Op::Max) return bound;
  const auto is_tile_edge = [](const Expr& node) {
    return node->intrinsic == Intrinsic::TileFirst || node->intrinsic == Intrinsic::TileBound;
  };
  return any(bound->operands[1], is_tile_edge) ? bound->operands[0] : without_rim(bound);
}

// Stable limits for the counter, in all the rows.
std::optional<Range> columns_of(Model& model, const Loop& loop, const Scope& scope) {
  const Header whole{loop.counter, unclipped(loop.first), unclipped(loop.bound), loop.step};
  if (model.is_stable(whole.first) && model.is_stable(whole.bound))
    return Range{whole.first, offset_by(whole.bound, -1)};
  if (!model.is_positional(whole.first) || !model.is_positional(whole.bound)) return std::nullopt;
  return model.range(inside(scope, whole), Polynomial(model.region().read(loop.counter)));
}

class ValueKeeper {
 public:
  ValueKeeper(Region& region, Context& context)
      : region_(&region),
        context_(&context),
        dependences_(region),
        least_{context.option("least_saving"), context.option("least_plane_saving"),
               context.option("least_column_saving")} {}

  void run() {
    for_each_loop(dependences_, region_->body, nullptr, {},
                  [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
                    return keep_planes(stmt, scope, team) || keep_rows(stmt, scope, team);
                  });
    keep_columns(region_->body, nullptr, false);
  }

 private:
  // Reports the plan, and takes on its assumptions if it is legal.
  bool accept(const Stmt& stmt, const Loop& inner, const ReusePlan& plan, Verdict verdict,
              std::string_view buffers, std::string_view how) {
    const std::string names = fmt::format("{}", fmt::join(names_in(*region_, plan), ", "));
    verdict &= may_keep(dependences_, inner.body, plan);
    if (!verdict) {
      context_->refused(stmt.location,
                        fmt::format("no {} for {}: {}", buffers, names, *verdict.refusal));
      return false;
    }
    context_->applied(stmt.location,
                      fmt::format("{} hold {} {}: {} operations a point in place of {}", buffers,
                                  names, how, plan.cost, cost(inner.body)));
    region_->assumptions.add(verdict.assumptions);
    note_ = fmt::format("{} for {}", buffers, names);
    return true;
  }

  std::optional<ReusePlan> plan_rows(const Stmt& stmt, const std::function<Verdict()>& parallel) {
    const Loop& rows = *stmt.as<Loop>();
    const Loop& inner = *only_inner_loop(rows);
    ReusePlan plan = plan_row_reuse(*region_, rows.counter, inner, least_.rows);
    if (plan.reuses.empty() ||
        !accept(stmt, inner, plan, parallel(), "line buffers", "from row to row"))
      return std::nullopt;
    return plan;
  }

  bool keep_planes(Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    Model& model = dependences_.model();
    const auto nest = reuse_nest(model, *stmt.as<Loop>());
    if (!nest || !nest->planes) return false;
    const ReusePlan plan = plan_nest_reuse(*region_, *nest, least_);
    if (plan.reuses.empty()) return false;
    Verdict verdict = dependences_.is_parallel(*stmt.as<Loop>(), scope);
    verdict &= dependences_.is_parallel(*only_inner_loop(*stmt.as<Loop>()), inside(scope, stmt));
    if (!accept(stmt, *nest->inner, plan, verdict, "plane buffers", "from plane to plane"))
      return false;
    Stmt& rows = add_plane_buffers(*region_, model, stmt, plan, scope, team);
    add_note(*stmt.as<Loop>(), note_);
    if (const auto more = plan_rows(rows, [] { return Verdict(); })) {
      rows = with_line_buffers(*region_, model, std::move(rows), *more)[0];
      add_note(*stmt.as<Loop>(), note_);
    }
    simplify(model, stmt.as<Loop>()->body, inside(scope, stmt));
    return true;
  }

  bool keep_rows(Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    Model& model = dependences_.model();
    if (!suits_line_buffers(model, *stmt.as<Loop>())) return false;
    const auto plan =
        plan_rows(stmt, [&] { return dependences_.is_parallel(*stmt.as<Loop>(), scope); });
    if (!plan) return false;
    const Header rows = header(*stmt.as<Loop>());
    stmt = strip_mine(*region_, std::move(stmt), "strip");
    Loop& strips = *stmt.as<Loop>();
    (*region_)[strips.step->symbol].definition =
        tile_size(model, rows, scope, team, 16, std::nullopt);
    strips.body = with_line_buffers(*region_, model, std::move(strips.body[0]), *plan);
    simplify(model, strips.body, inside(scope, stmt));
    add_note(strips, note_);
    return true;
  }

  // A loop that is a nest by itself is left for the threads.
  void keep_columns(Block& block, const Scope& scope, bool is_in_rows) {
    for (std::size_t n = block.size(); n-- > 0;) {
      const auto* loop = block[n].as<Loop>();
      if (loop && !has_loop(loop->body)) {
        if (is_in_rows) keep_columns(block, n, scope);
        continue;
      }
      const bool is_row_loop =
          loop &&
          std::ranges::any_of(accesses(*region_, loop->body, nullptr), [&](const Access& access) {
            return access.write && last_axis_with(access, loop->counter);
          });
      const auto inner = blocks(block[n]);
      for (std::size_t side = 0; side < inner.size(); ++side)
        keep_columns(*inner[side], inside(scope, block[n], side), is_in_rows || is_row_loop);
    }
  }

  void keep_columns(Block& block, std::size_t n, const Scope& scope) {
    Model& model = dependences_.model();
    const Loop& loop = *block[n].as<Loop>();
    if (constant_value(loop.step) != 1 || loop.schedule != Schedule() ||
        !has_signed_header(*region_, loop) ||
        !dependences_.keeps_its_bounds(loop, scope, accesses(*region_, loop.body, scope)))
      return;
    const ReusePlan plan = plan_column_reuse(*region_, loop, least_.columns);
    const auto columns = plan.reuses.empty() ? std::nullopt : columns_of(model, loop, scope);
    if (!columns || !accept(block[n], loop, plan, dependences_.is_parallel(loop, scope),
                            "row buffers", "from column to column"))
      return;
    const Expr has_columns = simplified(model, runs_at_all(header(loop)), scope);
    const Location location = block[n].location;
    add_note(*block[n].as<Loop>(), note_);
    Block parts = with_row_buffers(*region_, std::move(block[n]), plan, *columns);
    // What fills a buffer may have columns of its own to share.
    for (std::size_t part = parts.size() - 1; part-- > 0;)
      if (parts[part].as<Loop>()) keep_columns(parts, part, scope);
    if (constant_value(has_columns) != 1)
      parts = {{If{has_columns, std::move(parts), {}}, location}};
    replace(block, n, std::move(parts));
  }

  Region* region_;
  Context* context_;
  Dependences dependences_;
  LeastSavings least_;
  std::string note_;  // Of the plan that was accepted last.
};

const bool line_buffers_added =
    add_pass({"LineBuffers",
              "Keeps the values of a derived field that neighbouring points would compute again",
              Stage::Oir,
              {{"least_saving",
                LeastSavings().rows,
                1,
                1000000,
                "Operations a point that a line buffer must save",
                {1, 12}},
               {"least_plane_saving",
                LeastSavings().planes,
                1,
                1000000,
                "The same from plane to plane",
                {4, 1000}},
               {"least_column_saving",
                LeastSavings().columns,
                1,
                1000000,
                "The same along a row",
                {4, 1000}}},
              [](Region& region, Context& context) { ValueKeeper(region, context).run(); }});

}  // namespace
}  // namespace stencilcc::passes
