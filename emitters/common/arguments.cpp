#include "emitters/common/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include <ranges>
#include "ir/identifiers.h"
#include "ir/walk.h"

namespace stencilcc::emitters {
using namespace ir;

std::string start_of(const Symbol& symbol) {
  if (symbol.nested && symbol.axes.size() > 1 && symbol.path.empty()) return symbol.spelling;
  return symbol.address.empty() ? "&" + symbol.spelling : symbol.address;
}

SiteArguments::SiteArguments(const Region& source, const SourceFacts& facts, const Dialect& dialect,
                             bool casts)
    : source_(&source),
      facts_(&facts),
      dialect_(&dialect),
      casts_(casts),
      uses_(pointer_uses(source)) {}

void SiteArguments::need_safety() {
  if (!std::exchange(has_safety_, true)) prelude_.insert(0, "int stencilcc_is_safe = 1;\n");
}

std::string SiteArguments::print(const Expr& condition) {
  Names names(*dialect_);
  visit(condition, [&](const Expr& node) {
    if (node->op != Op::Read) return;
    const Symbol& symbol = (*source_)[node->symbol];
    prepare(symbol);
    const std::string text = guarded(symbol.through, symbol.spelling);
    names.bind(node->symbol, text == symbol.spelling ? text : "(" + text + ")");
  });
  // The run-time header's macros are not in the user's scope.
  const Expr plain = rewrite(condition, [](const Expr& node) {
    if (node->op != Op::Min && node->op != Op::Max) return node;
    const auto& both = node->operands;
    return select(binary(node->op == Op::Min ? Op::Less : Op::Greater, both[0], both[1]), both[0],
                  both[1]);
  });
  return ExpressionPrinter(*source_, *dialect_, names).condition(plain);
}

void SiteArguments::prepare(const Symbol& symbol) {
  for (auto pointer = symbol.through.begin(); pointer != symbol.through.end(); ++pointer)
    prepare(*pointer, {symbol.through.begin(), pointer});
}

void SiteArguments::prepare(const std::string& pointer, const std::vector<std::string>& before) {
  if (flags_.contains(pointer)) return;
  const auto found = std::ranges::find(uses_, pointer, &PointerUse::pointer);
  const PointerUse use =
      found == uses_.end() ? PointerUse{pointer, boolean(false), boolean(true)} : *found;
  const auto own_test = facts_->tests.find(pointer);
  const bool is_pointer = own_test == facts_->tests.end();
  std::vector<std::string> terms;
  if (constant_value(use.surely) == 1) {
    if (is_pointer && test_) terms.emplace_back();
  } else if (!is_pointer) {
    terms.push_back(own_test->second);
  } else {
    std::vector<std::string> ways;
    if (constant_value(use.surely) != 0) ways.push_back("(" + print(use.surely) + ")");
    if (constant_value(use.perhaps) != 0) {
      const std::string when =
          constant_value(use.perhaps) == 1 ? "" : "(" + print(use.perhaps) + ") && ";
      need_safety();
      ways.push_back(
          fmt::format("({}STENCILCC_MAY_FOLLOW(&stencilcc_is_safe, {}))", when, pointer));
    }
    terms.push_back(ways.empty() ? "0"
                                 : fmt::format(fmt::runtime(ways.size() > 1 ? "({})" : "{}"),
                                               fmt::join(ways, " || ")));
  }
  std::string& flag = flags_[pointer];
  if (terms.empty()) return;
  if (is_pointer && test_) {
    need_safety();
    terms.push_back("(stencilcc_is_safe &= " + test_(pointer) + ")");
  }
  for (const std::string& earlier : before) terms.insert(terms.begin(), flags_.at(earlier));
  std::erase(terms, "");
  const std::string value = fmt::format("{}", fmt::join(terms, " && "));
  const std::string name =
      unused_name(last_identifier(pointer, "item"), [&](const std::string& each) {
        return prelude_.find(" stencilcc_has_" + each + " ") != std::string::npos;
      });
  flag = "stencilcc_has_" + name;
  prelude_ += fmt::format("const int {} = {};\n", flag, value);
}

std::string SiteArguments::guarded(const std::vector<std::string>& through, const std::string& text,
                                   const std::string& otherwise) const {
  // Each flag includes those before it.
  for (const std::string& pointer : std::views::reverse(through))
    if (const std::string& flag = flags_.at(pointer); !flag.empty())
      return fmt::format("{} ? {} : {}", flag, text, otherwise);
  return text;
}

Symbol SiteArguments::as_written(const Kernel& kernel, const KernelParameter& parameter) const {
  Symbol symbol = parameter.source;
  const auto rows = std::ranges::find_if(source_->symbols, [&](const Symbol& each) {
    return each.nested && each.address == symbol.address && each.spelling == symbol.spelling;
  });
  if (kernel.region.distribution && symbol.path.empty() && rows != source_->symbols.end()) {
    symbol.nested = true;
    symbol.axes = rows->axes;
  }
  return symbol;
}

bool SiteArguments::may_drop_const(const Kernel& kernel, const KernelParameter& parameter) const {
  return kernel.region.distribution && parameter.is_stored &&
         std::ranges::none_of(assigned(source_->body), [&](SymbolId id) {
           return (*source_)[id].spelling == parameter.source.spelling;
         });
}

std::string SiteArguments::argument(const Kernel& kernel, const KernelParameter& parameter) {
  Symbol source = as_written(kernel, parameter);
  // Such a scalar's address is the pointer itself.
  if (parameter.passing == Passing::Address && source.is_pointee()) source.through.pop_back();
  prepare(source);
  const Names names(*dialect_);
  const ExpressionPrinter print(kernel.region, *dialect_, names);
  const Symbol& own = kernel.region[parameter.symbols[0]];
  if (parameter.passing == Passing::Flag)
    return guarded(source.through, "!!(" + source.spelling + ")");
  if (parameter.passing == Passing::Value)
    return guarded(source.through, source.spelling,
                   own.type.kind == Kind::Complex && dialect_->cplusplus
                       ? "(__typeof__(+" + source.spelling + "))0"
                       : "0");
  const std::string start = start_of(source);
  if (parameter.passing == Passing::Holder)
    return guarded(source.through,
                   fmt::format("STENCILCC_HOLDER(({}), {})", start, source.spelling),
                   "stencilcc_hold(0, 0, 0)");
  const bool has_rows = source.nested && source.axes.size() > 1;
  const auto varies = [](const Axis& axis) { return axis.extent && !constant_value(*axis.extent); };
  // g++ works out the sizes of a `using` where they are first used, which must not be in a branch.
  if (const std::string use = fmt::format("(void)sizeof({}[0]);\n", source.spelling);
      dialect_->cplusplus && has_rows && source.through.empty() &&
      std::ranges::any_of(source.axes, varies) && prelude_.find(use) == std::string::npos)
    prelude_ += use;
  const bool is_exact =
      !casts_ && !may_drop_const(kernel, parameter) &&
      (!source.path.empty() || (!own.type.is_integer() && (!has_rows || own.nested)));
  if (is_exact && has_rows && source.path.empty() && !dialect_->cplusplus && !parameter.is_stored)
    adds_const_to_rows_ = true;
  if (is_exact) return guarded(source.through, start);
  Kernel shape{kernel.region};
  for (Axis& axis : shape.region[parameter.symbols[0]].axes)
    if (axis.extent) axis.extent = integer(constant_value(*axis.extent).value_or(1));
  const std::string type = dialect_->cplusplus ? declarator(shape, parameter, print, "") : "void*";
  return guarded(source.through, fmt::format("STENCILCC_AS({}, {})", type, start));
}

std::string SiteArguments::call(const std::string& name, const KernelFunction& function) {
  const Kernel& kernel = function.kernel();
  std::vector<std::string> arguments;
  if (function.is_watched()) arguments.push_back(fmt::format("&{}", watch_name));
  for (const KernelParameter& parameter : kernel.parameters)
    if (parameter.passing != Passing::Unset) arguments.push_back(argument(kernel, parameter));
  std::vector<std::string> places;
  for (const Symbol& scalar : kernel.guard.held) {
    prepare(scalar);
    places.push_back(fmt::format("STENCILCC_PLACE({}, {})", c_string(scalar.name),
                                 guarded(scalar.through, start_of(scalar))));
  }
  if (!places.empty())
    arguments.push_back(fmt::format("STENCILCC_PLACES({})", fmt::join(places, ", ")));
  return fmt::format("{}{}({})", std::exchange(adds_const_to_rows_, false) ? "__extension__ " : "",
                     name, fmt::join(arguments, ", "));
}

}  // namespace stencilcc::emitters
