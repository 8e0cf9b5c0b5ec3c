#include "emitters/mpi/parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <sstream>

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
std::string print_layout(const Symbol& field, const Part& part, const std::string& name) {
  std::string text;
  if (std::ranges::count(part.scales, 1) < std::ssize(part.scales))
    text += fmt::format("stencil_scale({}, STENCIL_INDICES({}));\n", name,
                        fmt::join(part.scales, ", "));
  if (!field.path.empty())
    text += fmt::format("stencil_member({}, /*offset=*/{}, /*spacing=*/{}, /*inner_axes=*/{});\n",
                        name, member_offset(field), spacing(field, 0), inner_axes(field));
  return text;
}

std::string print_field(const Region& region, const ExpressionPrinter& print, SymbolId id,
                        const RankCall& call) {
  const Part& part = region.distribution->parts.at(id);
  const Symbol& field = region[id];
  const std::string& name = call.fields.at(id);
  std::vector<std::string> along;
  std::vector<std::string> origins;
  for (std::size_t axis = 0; axis < part.strides.size(); ++axis) {
    along.push_back(part.dimensions[axis] ? std::to_string(*part.dimensions[axis]) : "-1");

    origins.push_back(print.assigned(part.origins[axis]));
  }

  std::vector<std::pair<Expr, std::string>> boxes;
  for (const auto* list : {&part.touched, &part.stored}) {
    for (const Box& box : *list) {
      if (list == &part.touched && std::ranges::count(part.stored, box) > 0) continue;
      std::vector<Range> ranges;
      ranges.reserve(box.ranges.size());
      for (const auto& range : box.ranges) ranges.push_back(*range);

      boxes.emplace_back(box.when, fmt::format("stencil_{}({}, {});\n",
                                               list == &part.stored ? "stores" : "touches", name,
                                               print_indices(print, ranges)));
    }
  }
  const bool is_given = part.memory == Part::Memory::Given;
  const std::string& address = field.address;
  const bool is_live = std::ranges::any_of(swap_group(region, id),
                                           [&](SymbolId each) { return region[each].live_out; });
  return fmt::format(
      "stencil_field* {} = stencil_{}_field(&{}, {}, {}sizeof({}), /*layout=*/{}, "
      "STENCIL_ALONG({}), "
      "STENCIL_STRIDES({}), {});\n{}{}{}{}",
      name, is_given ? "given" : "work", call.name, c_string(field.name),
      is_given ? address + ", " : "", print.type(field.type), part.layout, fmt::join(along, ", "),
      print_strides(print, field, part.strides), print_sides(print, part.reach),
      print_layout(field, part, name),
      std::ranges::count(origins, "0") == std::ssize(origins)
          ? ""
          : fmt::format("stencil_shift({}, STENCIL_INDICES({}));\n", name,
                        fmt::join(origins, ", ")),
      print_when(print, boxes), is_given && !is_live ? "stencil_is_scratch(" + name + ");\n" : "");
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

std::string print_indices(const ExpressionPrinter& print, const std::vector<Range>& box) {
  std::vector<std::string> ends;
  for (const Range& range : box)
    for (const Expr& end : {range.first, range.last}) ends.push_back(print.assigned(end));
  return fmt::format("STENCIL_INDICES({})", fmt::join(ends, ", "));
}

std::string print_sides(const ExpressionPrinter& print, const std::vector<HaloSide>& sides) {
  std::vector<std::string> texts;
  for (const auto& [is, least, most] : sides) {
    if (is == HaloSide::Is::All)
      texts.emplace_back("STENCIL_ALL");
    else if (is == HaloSide::Is::Own || (constant_value(least) == 0 && constant_value(most) == 0))
      texts.emplace_back("STENCIL_OWN");
    else if (is == HaloSide::Is::Shifted)
      texts.push_back(
          fmt::format("STENCIL_SHIFTED({}, {})", print.assigned(least), print.assigned(most)));
    else
      texts.push_back(fmt::format("STENCIL_{}({})", is == HaloSide::Is::Below ? "BELOW" : "ABOVE",
                                  print.assigned(most)));
  }
  return fmt::format("STENCIL_SIDES({})", fmt::join(texts, ", "));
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

std::string print_fields(const Region& region, const ExpressionPrinter& print, Names& names,
                         RankCall& call) {
  const Distribution& distribution = *region.distribution;
  int slots = 0;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* combine = stmt.as<Combine>()) slots = std::max(slots, combine->slot + 1);
  });
  call.name = names.fresh("call");
  std::string text = fmt::format(
      "stencil_call {} = stencil_begin(&entry, /*dimensions=*/{}, /*reductions=*/{});\n", call.name,
      distribution.dimensions.size(), slots);
  if (!distribution.parts.empty())
    text +=
        "// Each field that is split: how far it is read beyond a rank's own, and what is used.\n";
  for (const auto& [id, part] : distribution.parts) {
    call.fields[id] = names.fresh(region[id].name + "_field");
    text += print_field(region, print, id, call);
  }
  return text;
}

std::string define_values(const Region& region, const ExpressionPrinter& print, Names& names,
                          const RankCall& call) {
  const Distribution& distribution = *region.distribution;
  std::string all;
  std::set<SymbolId> wanted = integers_in_use(region);
  const auto set = [&](SymbolId id, const std::string& value) {
    if (wanted.erase(id) > 0)
      all += fmt::format("const long {} = {};\n", names.declare(region, id), value);
  };
  for (std::size_t n = 0; n < distribution.dimensions.size(); ++n) {
    set(distribution.dimensions[n].first, fmt::format("stencil_own_first(&{}, {})", call.name, n));
    set(distribution.dimensions[n].end, fmt::format("stencil_own_end(&{}, {})", call.name, n));
  }
  for (const auto& [id, value] : distribution.values)
    if (wanted.contains(id)) set(id, print.assigned(*value));
  for (const auto& [id, part] : distribution.parts)
    for (std::size_t axis = 0; axis < part.strides.size(); ++axis)
      if (const Expr& stride = *region[id].axes[axis].stride; stride != part.strides[axis])
        set(stride->symbol, fmt::format("stencil_stride({}, {})", call.fields.at(id), axis));
  return all;
}

std::string define_origins(const Region& region, const ExpressionPrinter& print, Names& names,
                           const RankCall& call) {
  std::set<SymbolId> stored;
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>()) stored.insert(region.owner(assign->target->symbol));
    if (const auto* swap = stmt.as<Swap>()) stored.insert({swap->a, swap->b});
  });
  std::string all;
  std::map<std::pair<std::string, int>, std::string> items;  // By array and layout.
  for (const auto& [id, field] : call.fields) {
    const Symbol& symbol = region[id];
    if (!symbol.path.empty() && !region.on_device()) {
      std::string& name = items[{symbol.spelling, region.distribution->parts.at(id).layout}];
      if (name.empty()) {
        name = names.fresh(symbol.spelling + "_part");
        all += fmt::format("__typeof__({0}) {1} = (__typeof__({0}))stencil_items({2});\n",
                           symbol.spelling, name, field);
      }
      names.bind(id, name);
      continue;
    }
    const bool is_given = region.distribution->parts.at(id).memory == Part::Memory::Given;
    const std::string origin =
        is_given && region.on_device()
            ? fmt::format("stencil_origin_at({}, {})", field, names.of(region, id))
            : fmt::format("stencil_origin({})", field);
    names.bind(id, names.fresh(symbol.name + (is_given ? "_part" : "")));
    all += fmt::format("{}{}* {} = {};\n", stored.contains(id) ? "" : "const ",
                       print.type(symbol.type), names.of(region, id),
                       print.pointer_to(symbol.type, origin));
  }
  return all;
}

}  // namespace stencilcc::emitters::mpi
