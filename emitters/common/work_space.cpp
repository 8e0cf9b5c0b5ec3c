#include "emitters/common/work_space.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/common/name_lists.h"
#include "ir/analysis/index_tables.h"
#include "ir/analysis/lanes.h"
#include "ir/custom_schedules.h"
#include "ir/identifiers.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;
namespace {

// Those that the statements read, or that the shapes of their arrays and other settings do.
// The guard has the extreme entries of tables.
std::set<SymbolId> settings_for(const Region& region, const Uses& used) {
  std::set<SymbolId> seen;
  std::function<void(SymbolId)> need;
  const auto need_reads = [&](const std::optional<Expr>& expr) {
    visit(expr.value_or(Expr()), [&](const Expr& node) {
      if (node->op == Op::Read) need(node->symbol);
    });
  };
  need = [&](SymbolId id) {
    if (!seen.insert(id).second) return;
    need_reads(region[id].definition);
    need_reads(region[id].size);
    for (const Axis& axis : region[id].axes) need_reads(axis.stride);
  };
  std::ranges::for_each(used.read, need);
  std::ranges::for_each(used.written, need);
  std::erase_if(seen, [&](SymbolId id) {
    return region[id].role != Role::Setting || is_extreme_entry(region[id]);
  });
  return seen;
}

// Of an array of vectors, or from a plug-in's storage.
std::string reservation(const Symbol& field, bool is_vector, const ExpressionPrinter& print) {
  const bool per_thread = field.storage == Storage::PerThread;
  const std::string request =
      fmt::format("&entry, {}, {}sizeof({})", print.length(*field.size),
                  is_vector ? "STENCIL_WIDTH * " : "", print.type(field.type));
  if (field.storage_kind.empty())
    return fmt::format("stencil_reserve{}({})", per_thread ? "_per_thread" : "", request);
  const StorageKind& kind = storage_kinds().entries().at(field.storage_kind);
  return fmt::format("stencil_reserve_from({}, {}, {}, {})", request,
                     per_thread ? "stencil_threads()" : "1", kind.allocate, kind.release);
}

}  // namespace

WorkSpace print_work_space(const Region& region, const ExpressionPrinter& print, Names& names) {
  WorkSpace result;
  const Uses used = uses(region.body);
  if (region.threads)
    result.text = fmt::format("stencil_set_threads({});\n", print.assigned(*region.threads));
  for (const SymbolId id : settings_for(region, used))
    if (const Expr& value = *region[id].definition; value->intrinsic == Intrinsic::Steps)
      names.bind(id, print.value(value->operands[0]) + ".steps_");
    else
      result.text += fmt::format("const {} {} = {};\n", print.type(region[id].type),
                                 names.declare(region, id), print.assigned(value));
  const std::set<SymbolId> vectors = vectors_in(region);
  NameLists lines;
  std::set<std::string> stems;
  for (const SymbolId id : used.written) {
    const Symbol& symbol = region[id];
    if (symbol.view_of || (symbol.storage != Storage::Heap && symbol.storage != Storage::PerThread))
      continue;
    const std::string stem = unused_name(symbol.name, [&](const std::string& name) {
      return stems.contains(name) || names.is_macro(name);
    });
    stems.insert(stem);
    result.spaces[id] = space_of(stem);
    if (symbol.storage_kind.empty() && !vectors.contains(id))
      lines.add_last(
          symbol.storage == Storage::PerThread ? "STENCIL_SPACE_PER_THREAD" : "STENCIL_SPACE",
          print.length(*symbol.size) + ", " + print.type(symbol.type), stem);
    else
      lines.add(fmt::format("const stencil_space {} = {};\n", result.spaces[id],
                            reservation(symbol, vectors.contains(id), print)));
  }
  result.text += lines.text();
  return result;
}

}  // namespace stencilcc::emitters
