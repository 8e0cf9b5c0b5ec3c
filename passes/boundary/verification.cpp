#include "passes/boundary/verification.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/kept_call.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool calls_inexact_kernel(const Region& region, const Stmt& stmt) {
  return is_library_node(stmt) &&
         std::ranges::any_of(region.library_kernels, [&](const auto& each) {
           return !each.second.is_exact && any(*kept_call(stmt), [&](const Expr& node) {
             return node->op == Op::Call && node->text == library_function(each.first);
           });
         });
}

// What the source stores to in the lines whose work such a kernel does. The symbols themselves may
// have been replaced.
std::set<SymbolId> inexact_results(const Region& source, const Region& tuned) {
  std::set<SymbolId> result;
  visit(tuned.body, [&](const Stmt& node) {
    if (!calls_inexact_kernel(tuned, node)) return;
    visit(source.body, [&](const Stmt& stmt) {
      const int line = stmt.location.line;
      if (stmt.as<Assign>() && node.location.line <= line && line <= node.location.last_line)
        result.merge(swap_group(source, stmt.as<Assign>()->target->symbol));
    });
  });
  return result;
}

// The reductions and the results of inexact kernels, and all that is computed from them.
std::set<SymbolId> regrouped(const Region& region, const Region& tuned) {
  std::set<SymbolId> result = inexact_results(region, tuned);
  for (const auto& [id, op] : region.reductions) result.insert(id);
  const auto spread = [&](SymbolId target, const Expr& value) {
    if (any(value, [&](const Expr& node) {
          return node->op == Op::Read && result.contains(region.owner(node->symbol));
        }))
      result.merge(swap_group(region, target));
  };
  for (std::size_t known = 0; known != result.size();) {
    known = result.size();
    visit(region.body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) spread(assign->target->symbol, assign->value);
      if (const auto* declare = stmt.as<Declare>(); declare && declare->value)
        spread(declare->symbol, *declare->value);
    });
  }
  return result;
}

Expr widened(const Expr& expr) { return Polynomial(expr).expr(wide_type()); }

class WatchPlanner {
 public:
  WatchPlanner(const Region& source, const Region& tuned)
      : source_(&source), model_(source), regrouped_(regrouped(source, tuned)) {
    for (const SymbolId id : assigned(tuned.body)) changed_.insert(tuned.owner(id));
  }

  Verification run() {
    // Putting back a box of elements would undo what the other threads store meanwhile.
    if (source_->in_team) return {.refusal = "it runs inside your own parallel region"};
    visit(source_->body, [&](const Stmt& stmt) {
      if (const auto* swap = stmt.as<Swap>())
        for (const SymbolId id : {swap->a, swap->b})
          if ((*source_)[id].role == Role::External) plan_.swapped.insert(id);
    });
    std::map<SymbolId, std::vector<Access>> stores;
    for (Access& access : all_accesses(*source_, source_->body, nullptr))
      if (access.write && access.index.size() == (*source_)[access.symbol].axes.size())
        stores[access.symbol].push_back(std::move(access));
    for (const auto& [view, list] : stores) watch_stores(view, list);
    if (!plan_.refusal.empty()) return {.refusal = plan_.refusal};
    std::ranges::stable_sort(plan_.watches, {}, &Watch::symbol);
    return plan_;
  }

 private:
  // A store through a swapped name may reach the memory of any of its partners.
  void watch_stores(SymbolId view, const std::vector<Access>& stores) {
    const std::set<SymbolId> group = swap_group(*source_, view);
    const bool live = std::ranges::any_of(group, [&](SymbolId id) {
      return (*source_)[id].role == Role::External && (*source_)[id].live_out;
    });
    if (!live && !changed_.contains(source_->owner(view))) return;
    for (const SymbolId id : group) {
      if ((*source_)[id].role != Role::External) continue;
      Watch watch{.symbol = id, .when = boolean(true)};
      if (regrouped_.contains(id)) watch.comparison = Comparison::Close;
      if (!live) watch.comparison = Comparison::None;
      if (!(*source_)[id].is_field()) {
        add(watch);
        continue;
      }
      for (const Box& box : written(view, stores)) watch_box(watch, (*source_)[view], box);
    }
  }

  // A subscript that depends on data may have a range in the field's extent, which holds reads too.
  std::vector<Box> written(SymbolId view, const std::vector<Access>& stores) {
    const auto are_known = [](const std::vector<Box>& boxes) {
      return std::ranges::none_of(boxes, [](const Box& box) {
        return std::ranges::any_of(box.ranges, [](const auto& range) { return !range; });
      });
    };
    const std::vector<Box> boxes = boxes_of(model_, stores);
    const std::vector<Box>& touched = source_->extents.at(view);
    return !are_known(boxes) && are_known(touched) ? touched : boxes;
  }

  void watch_box(Watch watch, const Symbol& shape, const Box& box) {
    const auto whole = [](const Expr& length) {
      return Range{integer(0), offset_by(convert(length, wide_type()), -1)};
    };
    watch.when = box.when;
    for (std::size_t n = 0; n < box.ranges.size(); ++n) {
      const Axis& axis = shape.axes[n];
      if (const std::optional<Range>& range = box.ranges[n])
        watch.axes.push_back(
            {{widened(range->first), widened(range->last)}, widened(*axis.stride)});
      else if (axis.extent)
        watch.axes.push_back({whole(*axis.extent), widened(*axis.stride)});
    }
    if (!shape.path.empty() && (shape.view_of || watch.axes.size() < box.ranges.size())) {
      plan_.refusal =
          fmt::format("it is not known which items or rows of {} it writes", shape.spelling);
      return;
    }
    if (watch.axes.size() < box.ranges.size()) {
      const Symbol& field = (*source_)[watch.symbol];
      if (!field.size) {
        plan_.refusal = fmt::format(
            "it is not known which elements of {} it writes; use a vector, a span or an array of "
            "known size",
            field.name);
        return;
      }
      watch.axes = {{whole(*field.size), integer(1)}};
    }
    add(watch);
  }

  void add(const Watch& watch) {
    if (std::ranges::count(plan_.watches, watch) == 0) plan_.watches.push_back(watch);
  }

  const Region* source_;
  Model model_;
  std::set<SymbolId> regrouped_;
  std::set<SymbolId> changed_;  // By the tuned code.
  Verification plan_;
};

}  // namespace

Verification plan_verification(const Region& source, const Region& tuned) {
  return WatchPlanner(source, tuned).run();
}

}  // namespace stencilcc::passes
