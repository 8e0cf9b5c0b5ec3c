// Removes a temporary array, or those of its axes that hold only one value at a time.
//
//   for (i ...) t[i] = a[i] * a[i];
//   for (i ...) out[i] = t[i];         =>    for (i ...) out[i] = a[i] * a[i];
//
// One that is only copied is computed in the copy's place, by OTFMapFusion. Any other is shrunk, as
// by the pass ShrinkTemporaries.

#include "ir/walk.h"
#include "passes/pipeline/transformation.h"
#include "passes/schedule/shrink_temporaries.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

bool is_only_copied(const Region& region, SymbolId field) {
  int copies = 0;
  visit(region.body, [&](const Stmt& stmt) {
    const auto* store = stmt.as<Assign>();
    if (store && store->value->op == Op::Read && store->value->symbol == field &&
        !store->target->operands.empty())
      ++copies;
  });
  int all = 0;
  for (const Access& access : all_accesses(region, region.body, nullptr))
    all += access.symbol == field && !access.write ? 1 : 0;
  return all == 1 && copies == 1;
}

Verdict remove_array(Edit& edit, const Place& place) {
  std::vector<Remark> remarks;
  Context context("", edit.region.stage, {}, remarks);
  shrink_temporary(edit.region, context, edit.dependences, *place.variable);
  if (context.changed()) return {};
  if (is_only_copied(edit.region, *place.variable)) return edit.apply("OTFMapFusion", place);
  return Verdict::no(remarks.empty() ? "all of its axes are in use at once" : remarks[0].text);
}

const bool redundant_array_added = add_transformation(
    {"RedundantArray",
     "Removes a temporary array that is only copied, or the axes that it does not need",
     {},
     all_temporaries,
     remove_array});

}  // namespace
}  // namespace stencilcc::passes
