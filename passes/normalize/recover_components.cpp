// Gives a flat field an axis for its components, where no counter has shown that it has one.
//
//   f[j, i] + f[2 * nj + j - 1, i]    =>    f[0, j, i] + f[2, j - 1, i]
//
// The offsets stay the same. That each row lies within its component is proved, or else checked on
// entry if a transformation needs it.

#include <algorithm>

#include "ir/analysis/extents.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

constexpr std::int64_t most_ghosts = 32;

// What is added to the outermost subscript throughout the region, but for a number.
Polynomial start_of(const Model& model, const Access& access) {
  const Polynomial index = Polynomial(access.index[0]).folded();
  Polynomial start;
  for (const auto& [product, factor] : index.terms())
    if (!product.empty() &&
        std::ranges::all_of(product, [&](const Expr& atom) { return model.is_stable(atom); }))
      start = start + Polynomial::term(product, factor);
  return start;
}

// The rows from one component to the next, but for their ghosts, as the loops over rows have it.
std::optional<Polynomial> common_length(const Model& model, const std::vector<Access>& all) {
  std::set<Polynomial> starts;
  for (const Access& access : all)
    if (!model.is_stable(access.index[0])) starts.insert(start_of(model, access));
  // Two halves of a vector are better left as they are.
  if (starts.size() < (all[0].index.size() == 1 ? 3U : 2U)) return std::nullopt;
  const Polynomial step = *starts.rbegin() - *starts.begin();
  const std::int64_t divisor = step.content();
  return step.divide(step.terms().rbegin()->second < 0 ? -divisor : divisor).first;
}

// The accesses with two subscripts for their first, if each stays within one component.
std::optional<std::vector<Access>> in_components(Model& model, std::vector<Access> all,
                                                 const Polynomial& inner, std::int64_t ghosts) {
  const Polynomial length = inner + ghosts;
  for (Access& access : all) {
    const Polynomial index(access.index[0]);
    const std::optional<std::int64_t> near =
        start_of(model, access).divide(inner).first.as_constant();
    const Set domain = model.domain(access.scope);
    const auto holds = [&](std::int64_t component) {
      const Polynomial row = index - length * component;
      return model.proves_nonnegative(domain, row) &&
             model.proves_nonnegative(domain, length - row - 1);
    };
    // The last rows of a component are counted back from the start of the next.
    const bool is_near = near && holds(*near);
    if (!is_near && !(near && holds(*near - 1))) return std::nullopt;
    const std::int64_t component = is_near ? *near : *near - 1;
    access.index[0] = (index - length * component).expr(access.index[0]->type);
    access.index.insert(access.index.begin(), integer(component));
  }
  return all;
}

// The same where the length is a number of its own, as an array class keeps it, so that nothing
// relates it to the loops. Three whole multiples of it are taken to be components if two are stored
// to, which a dilated stencil never does.
std::optional<std::vector<Access>> in_unproved_components(const Model& model,
                                                          std::vector<Access> all,
                                                          const Polynomial& length) {
  const auto symbol = length.as_symbol();
  if (!symbol || all[0].index.size() < 2) return std::nullopt;
  std::set<std::int64_t> components;
  std::set<std::int64_t> stored;
  for (Access& access : all) {
    const auto coefficient = Polynomial(access.index[0]).folded().coefficient(*symbol);
    const std::int64_t component = coefficient ? coefficient->as_constant().value_or(-1) : -1;
    const auto is_related = [&](const Header& loop) {
      return mentions(loop.first, *symbol) || mentions(loop.bound, *symbol);
    };
    if (component < 0 || !model.is_positional(access.index[0]) ||
        std::ranges::any_of(loops(access.scope), is_related))
      return std::nullopt;
    components.insert(component);
    if (access.write) stored.insert(component);
    access.index[0] =
        (Polynomial(access.index[0]).folded() - length * component).expr(access.index[0]->type);
    access.index.insert(access.index.begin(), integer(component));
  }
  constexpr std::size_t least_components = 3;
  return components.size() >= least_components && stored.size() > 1 ? std::optional(all)
                                                                    : std::nullopt;
}

// The new form of the accesses to one field, or to several that are swapped.
struct Layout {
  Polynomial length;  // Of a component, in rows.
  std::vector<Access> accesses;
};

std::optional<Layout> find_layout(Model& model, const std::vector<Access>& all) {
  const Region& region = model.region();
  const auto is_flat_alike = [&](const Access& access) {
    const Symbol& field = region[access.symbol];
    return !field.nested && field.path.empty() && has_strides_of(field, region[all[0].symbol]);
  };
  if (!std::ranges::all_of(all, is_flat_alike)) return std::nullopt;
  const std::optional<Polynomial> inner = common_length(model, all);
  for (std::int64_t ghosts = 0; inner && ghosts <= most_ghosts; ++ghosts)
    if (auto placed = in_components(model, all, *inner, ghosts))
      return Layout{*inner + ghosts, std::move(*placed)};
  if (auto placed = inner ? in_unproved_components(model, all, *inner) : std::nullopt)
    return Layout{*inner, std::move(*placed)};
  return std::nullopt;
}

}  // namespace

void recover_components(Region& region) {
  Model model(region);
  std::map<SymbolId, std::set<SymbolId>> groups;
  std::map<std::pair<std::set<SymbolId>, std::size_t>, std::vector<Access>> by_shape;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (access.index.empty()) continue;
    const auto [group, is_new] = groups.try_emplace(access.symbol);
    if (is_new) group->second = swap_group(region, access.symbol);
    by_shape[{group->second, access.index.size()}].push_back(access);
  }

  std::map<SymbolId, Polynomial> lengths;
  std::map<Expr, Access> placed;
  for (const auto& [shape, all] : by_shape) {
    const std::optional<Layout> layout = find_layout(model, all);
    for (std::size_t n = 0; layout && n < all.size(); ++n) {
      lengths[all[n].symbol] = layout->length;
      placed.emplace(region.read(all[n].symbol, all[n].index), layout->accesses[n]);
    }
  }
  for (const auto& [id, length] : lengths) {
    std::vector<Axis>& axes = region[id].axes;
    const Polynomial stride = length * Polynomial(*axes[0].stride);
    axes.insert(axes.begin(), {.stride = stride.expr(region[id].index_type)});
  }
  std::map<Expr, Expr> replacements;
  for (const auto& [old, access] : placed)
    replacements.emplace(old, region.read(access.symbol, access.index));
  replace_elements(region.body, replacements);
}

}  // namespace stencilcc::passes
