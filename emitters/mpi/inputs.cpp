#include "emitters/mpi/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/analysis/liveness.h"
#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// The `stencil_field` of a part, or of an array that no rank splits.
std::string field_of(const Region& region, const ExpressionPrinter& print, const RankCall& call,
                     SymbolId id) {
  if (call.fields.contains(id)) return call.fields.at(id);
  const Symbol& table = region[id];
  std::vector<Expr> strides;
  strides.reserve(table.axes.size());
  for (const Axis& axis : table.axes) strides.push_back(*axis.stride);
  std::string address = table.address;
  if (region.on_device())
    address = print.value(region.read(region.owner(id)));
  else if (member_offset(table) != 0)
    address = fmt::format("(const char*){} + {}", address, member_offset(table));
  return fmt::format("STENCIL_UNSPLIT(&{}, {}, {}, {}, {})", call.name, print.type(table.type),
                     table.name, address, print_strides(print, table, strides));
}

}  // namespace

std::string print_unforeseen(const Kernel& kernel, const ExpressionPrinter& print,
                             const RankCall& call) {
  const Region& region = kernel.region;
  if (region.distribution->dimensions.empty()) return "";
  std::set<SymbolId> fetched;  // Under a mask.
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* exchange = stmt.as<HaloExchange>())
      for (const Halo& halo : exchange->halos)
        if (halo.into != halo.field && !region.distribution->previewed.contains(halo.into))
          fetched.insert(halo.field);
  });
  std::set<SymbolId> used;
  const Uses all = uses(region.body);
  for (const auto* ids : {&all.read, &all.written})
    for (const SymbolId id : *ids) used.insert(region.owner(id));
  std::string text;
  for (const KernelParameter& parameter : kernel.parameters) {
    for (const SymbolId id : parameter.symbols) {
      if (!region[id].is_field() || !used.contains(id) ||
          region.distribution->previewed.contains(id))
        continue;
      const auto envelope = region.distribution->envelopes.find(id);
      const Expr exists = envelope == region.distribution->envelopes.end()
                              ? boolean(false)
                              : envelope->second.exists;
      if (!call.fields.contains(id)) {
        if (constant_value(exists) != 1)
          text += print_when(
              print, {{constant_value(exists) ? boolean(true) : negation(exists),
                       fmt::format("{}.unforeseen = {};\n", call.name, c_string(parameter.name))}});
        continue;
      }
      text += fmt::format("stencil_has_no_preview({}, /*is_fetched=*/{:d});\n", call.fields.at(id),
                          fetched.contains(id));
      if (constant_value(exists) != 0)
        text += fmt::format("stencil_has_envelope({}, {});\n", call.fields.at(id),
                            print.condition(exists));
    }
  }
  return text;
}

std::string print_envelopes(const Region& region, const ExpressionPrinter& print,
                            const RankCall& call) {
  std::vector<std::pair<Expr, std::string>> lines;
  for (const auto& [id, envelope] : region.distribution->envelopes)
    for (const PreviewedBox& each : envelope.boxes)
      lines.emplace_back(each.when, fmt::format("stencil_may_{}(&{}, {}, {});\n",
                                                each.is_stored ? "store" : "read", call.name,
                                                field_of(region, print, call, each.field),
                                                print_indices(print, each.box)));
  return print_when(print, lines);
}

std::string print_scalars(const Kernel& kernel, const ExpressionPrinter& print,
                          const RankCall& call) {
  const Region& region = kernel.region;
  const std::set<SymbolId> exposed = scalar_flow(region.body).exposed;
  std::vector<std::string> values;
  for (const KernelParameter& parameter : kernel.parameters) {
    const SymbolId id = parameter.symbols[0];
    const bool is_in_memory = parameter.passing == Passing::Address && exposed.contains(id);
    if (!is_in_memory && parameter.passing > Passing::Flag) continue;
    std::string value = print.value(region.read(id));
    if (region[id].storage == Storage::Device) value = "stencil_fetch_element(" + value + ")";
    const auto add = [&](const std::string& number) {
      values.push_back(is_in_memory ? fmt::format("{} ? {} : 0", parameter.name, number) : number);
    };
    if (region[id].type.kind != Kind::Complex) {
      add(value);
      continue;
    }
    for (const int part : {0, 1}) add(fmt::format("STENCIL_PART({}, {})", value, part));
  }
  return values.empty() || region.distribution->dimensions.empty()
             ? ""
             : fmt::format("STENCIL_COMPARE_SCALARS(&{}, {});\n", call.name,
                           fmt::join(values, ", "));
}

std::string print_preview(const Region& region, const ExpressionPrinter& print,
                          const RankCall& call, const Preview& preview) {
  std::vector<std::pair<Expr, std::string>> lines;
  for (const PreviewedBox& each : preview.boxes) {
    const Type& type = region[each.field].type;
    const bool is_padded = !each.is_stored && ((type.kind == Kind::Floating && type.bits > 64) ||
                                               (type.kind == Kind::Complex && type.bits > 128));
    lines.emplace_back(
        each.when,
        fmt::format("stencil_will_{}{}(&{}, {}, {});\n", each.is_stored ? "store" : "read",
                    is_padded ? "_long_doubles" : "", call.name,
                    field_of(region, print, call, each.field), print_indices(print, each.box)));
  }
  return print_when(print, lines) + fmt::format("stencil_compare_inputs(&{});\n", call.name);
}

}  // namespace stencilcc::emitters::mpi
