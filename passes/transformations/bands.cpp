#include "passes/transformations/bands.h"

#include "passes/shared/exchange.h"

namespace stencilcc::passes {
using namespace ir;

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
  while (verdict && from-- > to)
    verdict = edit.apply("MapInterchange", band_place(edit, outermost, from));
  return verdict;
}

std::vector<Place> find_pairs(Region& region) {
  return loops_where(region, [](const Cursor& at) { return next_in_band(at.loop()) != nullptr; });
}

}  // namespace stencilcc::passes
