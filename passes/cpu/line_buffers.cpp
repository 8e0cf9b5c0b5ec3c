// Keeps the rows of a value that the next rows would compute again, all within one inner loop.
//
//   for (j ...)                            for (j_strip ...) {
//     for (i ...) {                          for (i ...) f_row[i] = f(j_strip, i);
//       const double f = f(j, i);            for (j in strip) {
//       const double f_jp1 = f(j + 1, i);      for (i ...) {
//       out[j, i] = f_jp1 - f;         =>        const double f_jp1 = f(j + 1, i);
//     }                                          out[j, i] = f_jp1 - f_row[i];
//                                                f_jp1_row[i] = f_jp1;
//                                              }
//                                              swap(f_row, f_jp1_row);
//                                          } }
//
// Legal when the loops store to nothing that the value reads. The rows now depend on each other, so
// they are cut into strips for the threads, and each strip fills its own buffers.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/cost.h"
#include "ir/simplify.h"
#include "ir/walk.h"
#include "passes/pipeline/pass.h"
#include "passes/rewrites/dead_code.h"
#include "passes/rewrites/loops.h"
#include "passes/rewrites/tiles.h"
#include "passes/schedule/row_reuse.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

class BufferBuilder {
 public:
  BufferBuilder(Region& region, Stmt inner)
      : region_(&region), inner_(std::move(inner)), loop_(*inner_.as<Loop>()) {}

  void add(const Reuse& reuse) {
    std::vector<Sample> all = reuse.buffered;
    all.push_back(reuse.lead);
    const auto [left, right] = std::ranges::minmax(all, {}, &Sample::column);
    const Expr origin = buffer_origin(offset_by(loop_.first, left.column - reuse.lead.column));
    // Positions are relative to the lead's, so that it is stored at the counter itself.
    const Polynomial shift = Polynomial(-reuse.lead.column) - Polynomial(origin);
    const Expr length = (Polynomial(loop_.bound) + shift + right.column).expr(wide_type());
    std::map<std::int64_t, SymbolId> rows;
    const auto slot = [&](const Sample& sample) {
      const Polynomial position = Polynomial(region_->read(loop_.counter)) + shift + sample.column;
      return region_->read(rows.at(sample.row), {position.expr()});
    };
    const auto store = [&](const Sample& sample) {
      return Stmt{Assign{slot(sample), region_->read(sample.name)}, inner_.location};
    };

    std::vector<Sample> column(reuse.behind.rbegin(), reuse.behind.rend());
    column.push_back(reuse.lead);
    for (const Sample& sample : column) {
      const Symbol& value = (*region_)[sample.name];
      rows[sample.row] = add_buffer(*region_, value.name + "_row", value.type, {length});
      buffers_.push_back({Declare{rows[sample.row], std::nullopt}, inner_.location});
      (sample.row == reuse.lead.row ? stores_ : warm_up_).push_back(store(sample));
      if (rows.size() > 1)
        rotation_.push_back({Swap{rows[sample.row - 1], rows[sample.row]}, inner_.location});
    }
    for (const Sample& sample : reuse.buffered) {
      loads_[sample.name] = slot(sample);
      if (const std::int64_t gap = gap_to_middle(reuse, sample); gap != 0)
        edges_[gap].push_back(store(sample));
    }
  }

  // What goes before the rows of a strip, where the row counter is the strip's first.
  Block strip_start(SymbolId rows, const Expr& first_row) {
    Block fill = {part(loop_.first, loop_.bound, warm_up_)};
    substitute_counters(fill, {{rows, first_row}});
    buffers_.push_back(std::move(fill[0]));
    buffers_.back().comment = "Fill the buffers for the strip's first row.";
    return buffers_;
  }

  Block row() {
    Block result;
    for (const auto& [gap, stores] : edges_) {
      result.push_back(
          gap > 0
              ? part(loop_.first, binary(Op::Min, loop_.bound, offset_by(loop_.first, gap)), stores)
              : part(binary(Op::Max, loop_.first, offset_by(loop_.bound, gap)), loop_.bound,
                     stores));
    }
    if (!result.empty()) result[0].comment = "The row before did not reach these edge columns.";
    Block body = loop_.body;
    for (Stmt& stmt : body)
      if (auto* declare = stmt.as<Declare>(); declare && loads_.contains(declare->symbol))
        declare->value = loads_.at(declare->symbol);
    std::ranges::copy(stores_, std::back_inserter(body));
    remove_unused(*region_, body);
    result.push_back(inner_);
    result.back().as<Loop>()->body = std::move(body);
    std::ranges::copy(rotation_, std::back_inserter(result));
    return result;
  }

 private:
  // How many columns of its row the sample alone reads: positive on the left, negative on the
  // right.
  static std::int64_t gap_to_middle(const Reuse& reuse, const Sample& sample) {
    std::int64_t gap = reuse.lead.column - sample.column;
    for (const Sample& other : reuse.buffered) {
      const std::int64_t distance = other.column - sample.column;
      if (other.row == sample.row && distance * gap > 0 && std::abs(distance) < std::abs(gap))
        gap = distance;
    }
    return gap;
  }

  Stmt part(const Expr& first, const Expr& bound, const Block& stores) {
    Loop loop{loop_.counter, first, bound, loop_.step,
              with_definitions(*region_, loop_.body, stores)};
    return clone(*region_, {{std::move(loop), inner_.location}})[0];
  }

  Region* region_;
  Stmt inner_;
  Loop loop_;
  Block buffers_;
  Block warm_up_;
  Block stores_;
  Block rotation_;
  std::map<std::int64_t, Block> edges_;
  Substitution loads_;
};

void buffer(Region& region, Model& model, Stmt& stmt, const ReusePlan& plan, const Scope& scope,
            const std::vector<Header>& team) {
  const Header rows = header(*stmt.as<Loop>());
  const Expr has_columns = is_entered(model, header(*only_inner_loop(*stmt.as<Loop>())));
  BufferBuilder builder(region, stmt.as<Loop>()->body[0]);
  for (const Reuse& reuse : plan.reuses) builder.add(reuse);

  stmt = strip_mine(region, std::move(stmt), "strip");
  Loop& strips = *stmt.as<Loop>();
  region[strips.step->symbol].definition = tile_size(model, rows, scope, team, 16, std::nullopt);
  Block body = builder.strip_start(rows.counter, region.read(strips.counter));
  body.push_back(std::move(strips.body[0]));
  body.back().as<Loop>()->body = builder.row();
  body.back().as<Loop>()->promised = false;
  strips.body = {{If{has_columns, std::move(body), {}}, stmt.location}};
  simplify(model, strips.body, inside(scope, stmt));
}

void run_line_buffers(Region& region, Context& context) {
  Dependences dependences(region);
  Model& model = dependences.model();
  const LoopAction action = [&](Stmt& stmt, const Scope& scope, const std::vector<Header>& team) {
    const Loop& rows = *stmt.as<Loop>();
    if (!suits_line_buffers(model, rows)) return false;
    const Loop& inner = *only_inner_loop(rows);
    const ReusePlan plan =
        plan_row_reuse(region, rows.counter, inner, context.option("least_saving"));
    if (plan.reuses.empty()) return false;
    std::vector<std::string> names;
    std::vector<SymbolId> leads;
    for (const Reuse& reuse : plan.reuses) {
      std::vector<Sample> column = reuse.behind;
      column.push_back(reuse.lead);
      names.push_back(region[plainest(region, column).name].name);
      leads.push_back(reuse.lead.name);
    }
    Verdict verdict = dependences.is_parallel(rows, scope);
    verdict &= inputs_are_unchanged(dependences, inner.body, leads);
    if (!verdict) {
      context.refused(stmt.location, fmt::format("no line buffers for {}: {}",
                                                 fmt::join(names, ", "), *verdict.refusal));
      return false;
    }
    context.applied(
        stmt.location,
        fmt::format("line buffers hold {} from row to row: {} operations a point in place of {}",
                    fmt::join(names, ", "), plan.cost, cost(inner.body)));
    region.assumptions.add(verdict.assumptions);
    buffer(region, model, stmt, plan, scope, team);
    add_note(*stmt.as<Loop>(), fmt::format("line buffers for {}", fmt::join(names, ", ")));
    return true;
  };
  for_each_loop(dependences, region.body, nullptr, {}, action);
}

const bool line_buffers_added =
    add_pass({"LineBuffers",
              "Keeps rows of a derived field that the next rows would compute again",
              Stage::Oir,
              {{"least_saving",
                default_least_saving,
                1,
                1000000,
                "Operations a point that a buffer must save",
                {1, 12}}},
              run_line_buffers});

}  // namespace
}  // namespace stencilcc::passes
