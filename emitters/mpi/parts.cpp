#include "emitters/mpi/parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "emitters/common/name_lists.h"
#include "emitters/mpi/boxes.h"
#include "ir/analysis/boxes.h"
#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// Those that the statements, the checks and the work space read, directly or not.
std::set<SymbolId> integers_in_use(const Region& region) {
  std::set<SymbolId> used;
  const std::function<void(const std::optional<Expr>&)> use = [&](const std::optional<Expr>& expr) {
    visit(expr.value_or(Expr()), [&](const Expr& node) {
      if (node->op != Op::Read || !used.insert(node->symbol).second) return;
      const Symbol& symbol = region[node->symbol];
      for (const auto& part : {symbol.definition, symbol.size}) use(part);
      for (const Axis& axis : symbol.axes) use(axis.stride);
      for (const Declare& value : region.distribution->values)
        if (value.symbol == node->symbol) use(value.value);
    });
  };
  Region statements = region;
  statements.symbols.clear();
  statements.distribution.reset();
  for (const Expr* expr : all_expressions(statements)) use(*expr);
  for (const SymbolId id : declared(region.body)) use(region.read(id));
  return used;
}

// The elements of a member that would fill one of the items of that step.
std::int64_t spacing(const Symbol& field, std::size_t step) {
  return field.path.empty() ? 1 : field.path[step].bytes / (field.type.bits / 8);
}

// What sets it apart from a plain array on the coarsest grid.
std::string print_layout(const ExpressionPrinter& print, const Symbol& field, const Part& part,
                         const std::string& name) {
  std::string text;
  std::vector<std::string> origins;
  origins.reserve(part.origins.size());
  for (const Expr& origin : part.origins) origins.push_back(print.assigned(origin));
  if (std::ranges::count(origins, "0") < std::ssize(origins))
    text +=
        fmt::format("stencil_shift({}, STENCIL_INDICES({}));\n", name, fmt::join(origins, ", "));
  if (std::ranges::count(part.scales, 1) < std::ssize(part.scales))
    text += fmt::format("stencil_scale({}, STENCIL_INDICES({}));\n", name,
                        fmt::join(part.scales, ", "));
  if (!field.path.empty())
    text += fmt::format("stencil_member({}, /*offset=*/{}, /*spacing=*/{}, /*inner_axes=*/{});\n",
                        name, member_offset(field), spacing(field, 0), inner_axes(field));
  return text;
}

// A parameter that is simply the array's address, and so can be made to point to the rank's part.
bool is_plain(const Kernel& kernel, SymbolId id) {
  return kernel.region[id].path.empty() &&
         std::ranges::any_of(kernel.parameters, [&](const KernelParameter& parameter) {
           return parameter.symbols[0] == id;
         });
}

std::string print_shape(const ExpressionPrinter& print, const Symbol& field, const Part& part) {
  std::vector<std::string> along;
  along.reserve(part.dimensions.size());
  for (const auto& dimension : part.dimensions)
    along.push_back(dimension ? std::to_string(*dimension) : "-1");
  std::vector<std::string> reach;
  reach.reserve(part.reach.size());
  for (const auto& [is, least, most] : part.reach)
    reach.push_back(is == HaloSide::Is::All   ? "STENCIL_ANY_DISTANCE"
                    : is == HaloSide::Is::Own ? "0, 0"
                    : is == HaloSide::Is::Below
                        ? fmt::format("-({}), 0", print.assigned(most))
                        : fmt::format("{}, {}",
                                      is == HaloSide::Is::Above ? "0" : print.assigned(least),
                                      print.assigned(most)));
  while (!reach.empty() && reach.back() == "0, 0") reach.pop_back();
  if (reach.empty()) reach = {"0"};
  return fmt::format("{}, {}, ({}), ({}), ({})", print.type(field.type), part.layout,
                     fmt::join(along, ", "), print_strides(print, field, part.strides),
                     fmt::join(reach, ", "));
}

// Those of the touched boxes that say more than the stored ones.
std::vector<Box> only_touched(const Part& part) {
  std::vector<Box> stored = part.stored;
  std::vector<Box> all = stored;
  std::ranges::copy(part.touched, std::back_inserter(all));
  tidy_boxes(stored);
  tidy_boxes(all);
  std::erase_if(all, [&](const Box& box) { return std::ranges::count(stored, box) > 0; });
  return all;
}

std::string move_parameters(const Region& region, const RankCall& call, const char* macro,
                            const std::set<SymbolId>& ids) {
  NameLists names;
  for (const SymbolId id : region.on_device() ? std::set<SymbolId>() : ids)
    names.add_last(macro, "", call.ids.at(id));
  return names.text();
}

// Two at a time, as the bounds of a loop come.
std::string print_longs(const std::vector<std::string>& definitions) {
  std::string text;
  for (std::size_t n = 0; n < definitions.size(); n += 2)
    text += fmt::format("const long {}{};\n", definitions[n],
                        n + 1 < definitions.size() ? ", " + definitions[n + 1] : "");
  return text;
}

}  // namespace

std::string print_strides(const ExpressionPrinter& print, const Symbol& field,
                          const std::vector<Expr>& strides) {
  const std::size_t outer = strides.size() - inner_axes(field);
  std::vector<std::string> texts;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const Polynomial stride = axis < outer ? Polynomial(strides[axis]) * spacing(field, 0)
                                           : spacing(field, axis - outer + 1);
    texts.push_back(print.assigned(stride.expr(wide_type())));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string print_when(const ExpressionPrinter& print,
                       const std::vector<std::pair<Expr, std::string>>& statements) {
  std::string text;
  for (std::size_t n = 0; n < statements.size();) {
    const Expr& when = statements[n].first;
    std::string body;
    for (; n < statements.size() && statements[n].first == when; ++n) body += statements[n].second;
    text += constant_value(when) == 1
                ? body
                : fmt::format("if ({}) {{\n{}}}\n", print.condition(when), body);
  }
  return text;
}

std::string print_fields(const Kernel& kernel, const ExpressionPrinter& print, Names& names,
                         const std::set<SymbolId>& foreseen, RankCall& call) {
  const Region& region = kernel.region;
  const Distribution& distribution = *region.distribution;
  int slots = 0;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* combine = stmt.as<Combine>()) slots = std::max(slots, combine->slot + 1);
  });
  std::string text =
      slots > 0 ? fmt::format("stencil_has_reductions(&{}, {});\n", call.name, slots) : "";
  NameLists fields;
  NameLists boxes;
  std::string layouts;
  for (const auto& [id, part] : distribution.parts) {
    const Symbol& field = region[id];
    const bool is_given = part.memory == Part::Memory::Given;
    const bool is_scratch = std::ranges::none_of(
        swap_group(region, id), [&](SymbolId each) { return region[each].live_out; });
    if (is_plain(kernel, id)) call.parameters.insert(id);
    const std::string& name = call.ids[id] =
        is_plain(kernel, id) ? field.address : names.fresh(field.name + (is_given ? "_part" : ""));
    const std::string shape = print_shape(print, field, part);
    if (is_given && !is_plain(kernel, id))
      text += fmt::format("STENCIL_FIELD({}, {}, {}, {}, {:d}, {});\n", call.name, name,
                          c_string(field.name), field.address, is_scratch, shape);
    else
      fields.add_between(!is_given    ? "STENCIL_WORK"
                         : is_scratch ? "STENCIL_SCRATCH"
                                      : "STENCIL_GIVEN",
                         call.name, name, shape);
    layouts += print_layout(print, field, part, call.field(id));
    if (foreseen.contains(id)) continue;
    if (const std::vector<Box> touched = only_touched(part); !touched.empty())
      boxes.add_between("STENCIL_TOUCHES", call.name, name, print_boxes(print, touched));
    if (!part.stored.empty())
      boxes.add_between("STENCIL_STORES", call.name, name, print_boxes(print, part.stored));
  }
  return text + fields.text() + layouts + boxes.text();
}

std::string print_split(const Region& region, Names& names, RankCall& call) {
  std::vector<std::string>& ranges = call.ranges;
  for (const Dimension& dimension : region.distribution->dimensions) {
    ranges.push_back(names.fresh(dimension.name + "_own"));
    names.bind(dimension.first, ranges.back() + ".first");
    names.bind(dimension.end, ranges.back() + ".end");
  }
  return ranges.empty()
             ? fmt::format("stencil_split(&{});\n", call.name)
             : fmt::format("STENCIL_SPLIT({}, {});\n", call.name, fmt::join(ranges, ", "));
}

std::string define_values(const Region& region, const ExpressionPrinter& print, Names& names,
                          const RankCall& call) {
  const Distribution& distribution = *region.distribution;
  std::vector<std::string> definitions;
  std::set<SymbolId> wanted = integers_in_use(region);
  for (const auto& [id, value] : distribution.values)
    if (wanted.contains(id))
      definitions.push_back(names.declare(region, id) + " = " + print.assigned(*value));
  std::string text = print_longs(definitions);
  for (const auto& [id, part] : distribution.parts) {
    std::vector<SymbolId> own;
    for (std::size_t axis = 0;
         axis < part.strides.size() && *region[id].axes[axis].stride != part.strides[axis]; ++axis)
      own.push_back((*region[id].axes[axis].stride)->symbol);
    if (std::ranges::none_of(own, [&](SymbolId stride) { return wanted.contains(stride); }))
      continue;
    std::vector<std::string> strides;
    for (const SymbolId stride : own) {
      strides.push_back(names.declare(region, stride));
      wanted.erase(stride);
    }
    text +=
        fmt::format("STENCIL_PART_STRIDES({}, {});\n", call.ids.at(id), fmt::join(strides, ", "));
  }
  return text;
}

std::string define_origins(const Region& region, const ExpressionPrinter& print, Names& names,
                           const RankCall& call) {
  NameLists all;
  std::map<std::pair<std::string, int>, std::string> items;  // By array and layout.
  for (const auto& [id, name] : call.ids) {
    const Symbol& symbol = region[id];
    const Part& part = region.distribution->parts.at(id);
    const std::string type = print.type(symbol.type);
    std::string pointer = name;
    const bool is_plain_local =
        !region.on_device() && symbol.path.empty() && !call.parameters.contains(id);
    if (part.memory == Part::Memory::Own || is_plain_local) {
      all.add_last("STENCIL_WORK_PARTS", type, name);
    } else if (region.on_device()) {
      pointer = names.fresh(symbol.name + "_part");
      all.add(fmt::format(
          "{}* {} = {};\n", type, pointer,
          print.pointer_to(symbol.type, fmt::format("stencil_origin_at({}, {})", call.field(id),
                                                    names.of(region, id)))));
    } else if (!symbol.path.empty()) {
      const auto [array, is_new] = items.try_emplace({symbol.spelling, part.layout}, name);
      pointer = array->second;
      if (is_new)
        all.add(fmt::format("__typeof__({0}) {1} = (__typeof__({0}))stencil_items({2});\n",
                            symbol.spelling, pointer, call.field(id)));
    }
    names.bind(id, pointer);
  }
  return all.text() + move_parameters(region, call, "STENCIL_TO_PARTS", call.parameters);
}

std::string restore_swapped(const Region& region, const RankCall& call) {
  std::set<SymbolId> moved = swapped(region.body);
  std::erase_if(moved, [&](SymbolId id) { return !call.parameters.contains(id); });
  return move_parameters(region, call, "STENCIL_FROM_PARTS", moved);
}

}  // namespace stencilcc::emitters::mpi
