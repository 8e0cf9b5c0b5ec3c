#include "passes/transformations/bands.h"

#include <utility>

#include "passes/rewrites/interchange.h"
#include "passes/rewrites/loops.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

Verdict exchange_at(Edit& edit, const Place& place) {
  const Cursor at = edit.at(place);
  if (Verdict suits = suits_exchange(edit.dependences.model(), at.stmt()); !suits) return suits;
  const Loop& outer = at.loop();
  const Loop& inner = *next_in_band(outer);
  // A parallel loop may move inward, but that does not say that definitions between the two may.
  const Verdict parallel = is_independent(edit, at);
  Verdict verdict = parallel && only_inner_loop(outer)
                        ? parallel
                        : may_exchange(edit.dependences, at.stmt(), at.scope);
  if (!edit.allows(verdict)) return verdict;

  Stmt result = interchanged(at.stmt());
  Loop& now_outer = *result.as<Loop>();
  only_inner_loop(now_outer)->promised = outer.promised || (parallel && only_inner_loop(outer));
  // The inner loop's promise was for one iteration of the outer.
  now_outer.promised = inner.promised && edit.allows(parallel);
  at.stmt() = std::move(result);
  return {};
}

}  // namespace

Verdict is_independent(Edit& edit, const Cursor& at) {
  ScheduleRequest& wish = edit.region[at.loop().counter].wish;
  const ScheduleRequest chosen = std::exchange(wish, {});
  Verdict verdict = edit.dependences.is_parallel(at.loop(), at.scope);
  wish = chosen;
  return verdict;
}

std::vector<const Loop*> band_of(const Loop& outermost) {
  std::vector<const Loop*> band;
  for (const Loop* loop = &outermost; loop; loop = next_in_band(*loop)) band.push_back(loop);
  return band;
}

Place band_place(const Edit& edit, Place outermost, std::size_t level) {
  for (; level > 0; --level) outermost = outermost.inner(edit.at(outermost).loop().body.size() - 1);
  return outermost;
}

Verdict move_outward(Edit& edit, const Place& outermost, std::size_t from, std::size_t to) {
  Verdict verdict;
  while (verdict && from-- > to) verdict = exchange_at(edit, band_place(edit, outermost, from));
  return verdict;
}

std::vector<Place> find_pairs(Region& region) {
  return loops_where(region, [](const Cursor& at) { return next_in_band(at.loop()) != nullptr; });
}

}  // namespace stencilcc::passes
