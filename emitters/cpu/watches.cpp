#include "emitters/cpu/watches.h"

#include <fmt/format.h>

namespace stencilcc::emitters::cpu {
using namespace ir;
namespace {

const char* kind_of(const Type& type) {
  if (type.kind == Kind::Signed) return "stencil_signed";
  if (type.kind == Kind::Floating) return "stencil_floating";
  return type.kind == Kind::Complex ? "stencil_complex" : "stencil_unsigned";
}

const char* name_of(Comparison comparison) {
  if (comparison == Comparison::Exact) return "stencil_exact";
  return comparison == Comparison::Close ? "stencil_close" : "stencil_uncompared";
}

// A macro would take the comma of a template's arguments for its own.
std::string argument(const std::string& code) {
  return code.find(',') == std::string::npos ? code : "(" + code + ")";
}

std::string axes_of(const Watch& watch, const ExpressionPrinter& print) {
  std::string axes;
  for (const auto& [range, stride] : watch.axes)
    axes += fmt::format(", stencil_along({}, {}, {})", print.assigned(range.first),
                        print.assigned(range.last), print.assigned(stride));
  return axes;
}

// A member of structs, or rows from a table, are found element by element.
std::string print_places(const Symbol& symbol, const Watch& watch, const ExpressionPrinter& print,
                         const std::string& trial) {
  std::vector<Expr> index;
  index.reserve(watch.axes.size());
  for (std::size_t axis = 0; axis < watch.axes.size(); ++axis)
    index.push_back(call("stencil_place", wide_type(), {integer(static_cast<std::int64_t>(axis))}));
  std::string name = symbol.spelling;
  for (const Step& step : symbol.path) name += "[]" + step.member;
  return fmt::format("STENCIL_WATCH_PLACES(&{}, {}, {}, {}, {}{});\n", trial, c_string(name),
                     argument(print.value(read(watch.symbol, symbol.type, index))),
                     kind_of(symbol.type), name_of(watch.comparison), axes_of(watch, print));
}

std::string print_watch(const Symbol& symbol, const Watch& watch, const ExpressionPrinter& print,
                        const std::string& trial) {
  if (!symbol.path.empty()) return print_places(symbol, watch, print, trial);
  const std::string shared = fmt::format(
      "&{}, {}, {}, {}, {}", trial,
      c_string(symbol.is_field() && symbol.spelling.starts_with('*') ? "(" + symbol.spelling + ")"
                                                                     : symbol.spelling),
      argument(symbol.is_field() ? symbol.address : symbol.spelling), kind_of(symbol.type),
      name_of(watch.comparison));
  if (!symbol.is_field()) return fmt::format("STENCIL_WATCH_SCALAR({});\n", shared);
  return fmt::format(
      "STENCIL_WATCH_{}({}, {}{});\n",
      symbol.nested && watch.axes.size() == symbol.axes.size() ? "NESTED" : "FLAT", shared,
      symbol.size ? argument(print.assigned(*symbol.size)) : "STENCIL_UNKNOWN_LENGTH",
      axes_of(watch, print));
}

}  // namespace

std::string print_watches(const Region& region, const ExpressionPrinter& print,
                          const std::string& trial) {
  std::string text;
  for (const SymbolId id : region.verification->swapped)
    text += fmt::format("STENCIL_WATCH_SWAPS(&{}, {}, {});\n", trial, c_string(region[id].spelling),
                        argument(region[id].spelling));
  for (const Watch& watch : region.verification->watches) {
    if (constant_value(watch.when) != 1)
      text += fmt::format("if ({}) ", print.condition(watch.when));
    text += print_watch(region[watch.symbol], watch, print, trial);
  }
  return text;
}

}  // namespace stencilcc::emitters::cpu
