#include "emitters/mpi/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "emitters/common/name_lists.h"
#include "emitters/mpi/boxes.h"
#include "ir/analysis/boxes.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/liveness.h"
#include "ir/path.h"
#include "ir/polynomial.h"
#include "ir/walk.h"

namespace stencilcc::emitters::mpi {
using namespace ir;
namespace {

// The arguments that describe an array that no rank splits.
std::string table_of(const Region& region, const ExpressionPrinter& print, SymbolId id) {
  const Symbol& table = region[id];
  std::vector<Expr> strides;
  strides.reserve(table.axes.size());
  for (const Axis& axis : table.axes) strides.push_back(*axis.stride);
  std::string address = table.address;
  if (region.on_device())
    address = print.value(region.read(region.owner(id)));
  else if (member_offset(table) != 0)
    address = fmt::format("(const char*){} + {}", address, member_offset(table));
  return fmt::format("{}, {}, {}, ({})", table.name, address, print.type(table.type),
                     print_strides(print, table, strides));
}

// Boxes of one field that follow each other, and of which the same is said.
struct BoxRun {
  std::string verb;
  std::vector<Box> boxes;
};

std::vector<BoxRun> runs_of(const Region& region, SymbolId field,
                            const std::vector<PreviewedBox>& all, bool is_certain) {
  const Type& type = region[field].type;
  const bool is_padded = (type.kind == Kind::Floating && type.bits > 64) ||
                         (type.kind == Kind::Complex && type.bits > 128);
  const std::string reads = !is_certain ? "may_read"
                            : is_padded ? "will_read_long_doubles"
                                        : "will_read";
  std::vector<BoxRun> runs;
  for (const PreviewedBox& each : all) {
    if (each.field != field) continue;
    const std::string verb = !each.is_stored ? reads : is_certain ? "will_store" : "may_store";
    if (runs.empty() || runs.back().verb != verb) runs.push_back({verb, {}});
    runs.back().boxes.push_back({each.when, {each.box.begin(), each.box.end()}});
  }
  for (BoxRun& run : runs) tidy_boxes(run.boxes);
  for (std::size_t n = runs.size(); n-- > 1;) {
    if (runs[n - 1].verb != "will_read" || runs[n].verb != "will_store" ||
        runs[n - 1].boxes != runs[n].boxes)
      continue;
    runs[n - 1].verb = "will_update";
    runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(n));
  }
  return runs;
}

// Only the order of one field's boxes matters, so the nth runs of all fields go together.
std::string print_uses(const Region& region, const ExpressionPrinter& print, const RankCall& call,
                       const std::vector<PreviewedBox>& all, bool is_certain) {
  std::map<SymbolId, std::vector<BoxRun>> runs;
  std::size_t most = 0;
  for (const PreviewedBox& each : all)
    if (!runs.contains(each.field))
      most =
          std::max(most, (runs[each.field] = runs_of(region, each.field, all, is_certain)).size());
  std::string text;
  for (std::size_t n = 0; n < most; ++n) {
    NameLists parts;
    for (const auto& [field, own] : runs) {
      if (n >= own.size()) continue;
      const std::string boxes = print_boxes(print, own[n].boxes);
      std::string macro = "stencil_" + own[n].verb;
      if (!call.ids.contains(field)) {
        text += fmt::format("STENCIL_UNSPLIT({}, {}, {}, {});\n", call.name, macro,
                            table_of(region, print, field), boxes);
        continue;
      }
      for (char& letter : macro) letter = static_cast<char>(std::toupper(letter));
      parts.add_between(macro, call.name, call.ids.at(field), boxes);
    }
    text += parts.text();
  }
  return text;
}

const Preview* opening_preview(const Region& region) {
  return region.body.empty() ? nullptr : region.body[0].as<Preview>();
}

}  // namespace

std::string print_early_preview(const Region& region, const ExpressionPrinter& print,
                                const RankCall& call) {
  const Preview* preview = opening_preview(region);
  if (!preview) return "";
  std::vector<PreviewedBox> boxes = preview->boxes;
  std::erase_if(boxes, [&](const PreviewedBox& box) { return !call.ids.contains(box.field); });
  return print_uses(region, print, call, boxes, true);
}

std::set<SymbolId> foreseen_on_entry(const Region& region) {
  const Preview* first = opening_preview(region);
  if (!first) return {};
  std::set<SymbolId> fields;
  for (const PreviewedBox& box : first->boxes)
    if (swap_group(region, box.field).size() == 1) fields.insert(box.field);
  visit(region.body, [&](const Stmt& stmt) {
    if (const auto* later = stmt.as<Preview>(); later && later != first)
      for (const PreviewedBox& box : later->boxes) fields.erase(box.field);
  });
  return fields;
}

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
      if (!call.ids.contains(id)) {
        if (constant_value(exists) != 1)
          text += print_when(
              print, {{constant_value(exists) ? boolean(true) : negation(exists),
                       fmt::format("{}.unforeseen = {};\n", call.name, c_string(parameter.name))}});
        continue;
      }
      text += fmt::format("stencil_has_no_preview({}, /*is_fetched=*/{:d});\n", call.field(id),
                          fetched.contains(id));
      if (constant_value(exists) != 0)
        text +=
            fmt::format("stencil_has_envelope({}, {});\n", call.field(id), print.condition(exists));
    }
  }
  return text;
}

std::string print_envelopes(const Region& region, const ExpressionPrinter& print,
                            const RankCall& call) {
  std::vector<PreviewedBox> all;
  for (const auto& [id, envelope] : region.distribution->envelopes)
    std::ranges::copy(envelope.boxes, std::back_inserter(all));
  return print_uses(region, print, call, all, false);
}

std::string print_start(const Kernel& kernel, const ExpressionPrinter& print,
                        const RankCall& call) {
  const Region& region = kernel.region;
  if (region.distribution->dimensions.empty()) return "";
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
  return values.empty()
             ? fmt::format("stencil_start(&{});\n", call.name)
             : fmt::format("STENCIL_START({}, {});\n", call.name, fmt::join(values, ", "));
}

std::string print_preview(const Kernel& kernel, const ExpressionPrinter& print,
                          const RankCall& call, const Stmt& preview) {
  const Region& region = kernel.region;
  // The kernel's own constant tables are the same on all ranks.
  const auto is_given = [&](SymbolId id) {
    return std::ranges::any_of(kernel.parameters, [&](const KernelParameter& parameter) {
      return std::ranges::count(parameter.symbols, region.owner(id)) > 0;
    });
  };
  std::vector<PreviewedBox> boxes = preview.as<Preview>()->boxes;
  std::erase_if(boxes, [&](const PreviewedBox& box) {
    return call.ids.contains(box.field) ? &preview == region.body.data() : !is_given(box.field);
  });
  if (boxes.empty()) return "";
  return print_uses(region, print, call, boxes, true) +
         fmt::format("stencil_compare_inputs(&{});\n", call.name);
}

}  // namespace stencilcc::emitters::mpi
