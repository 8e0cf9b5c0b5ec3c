// A typed Python module. Each function hands a tuple to the library, which does the rest.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/bindings/bindings.h"
#include "emitters/bindings/pattern.h"
#include "emitters/common/expressions.h"
#include "emitters/common/unit.h"

namespace stencilcc::emitters::bindings {
namespace {

constexpr const char* reserved_words =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield int float bool complex tuple annotations RankError ElementTypeError LayoutError "
    "SizeError ReadOnlyError KernelError DeviceArray";

// The module's own names start with an underscore.
std::string python_name(const std::string& wish, Names& names) {
  std::string name = in_ascii(wish);
  if (name.starts_with('_')) name.insert(0, "x");
  while (names.is_taken(name)) name += '_';
  return names.fresh(name);
}

std::string type_of(const Parameter& parameter, bool takes_device_arrays) {
  if (parameter.passing != Passing::Array) return parameter.number.python;
  return fmt::format("_numpy_typing.NDArray[_numpy.{}{}]{}{}", parameter.number.numpy,
                     parameter.number.numpy == "bool" ? "_" : "",
                     takes_device_arrays ? " | DeviceArray" : "",
                     parameter.is_optional ? " | None" : "");
}

std::string function(const Binding& binding, const std::string& name, bool takes_device_arrays) {
  const ir::Dialect no_macros;
  Names names(no_macros);
  names.reserve(reserved_words);
  std::string list;
  std::string help;
  std::vector<std::string> arguments = {"_describe", "_fail"};
  std::vector<std::string> results;
  std::vector<std::string> types;
  for (const Parameter& parameter : binding.parameters) {
    const std::string own = python_name(parameter.formal.name, names);
    if (parameter.passing == Passing::InOut || parameter.passing == Passing::Result) {
      results.push_back(own);
      types.push_back(parameter.number.python);
    }
    if (parameter.passing == Passing::Result) continue;
    list += fmt::format("    {}: {},\n", own, type_of(parameter, takes_device_arrays));
    const bool is_array = parameter.passing == Passing::Array;
    arguments.push_back(!is_array && parameter.number.is_complex() ? "complex(" + own + ")" : own);
    if (is_array) help += fmt::format("    {}: {}\n", own, parameter.summary());
  }
  if (!results.empty()) help += fmt::format("    Returns {}.\n", fmt::join(results, ", "));
  const std::string type = types.empty()       ? "None"
                           : types.size() == 1 ? types[0]
                                               : fmt::format("tuple[{}]", fmt::join(types, ", "));
  const std::string call = fmt::format("_call_{}(({}))", binding.name, fmt::join(arguments, ", "));
  const std::string body = types.empty() ? call
                                         : fmt::format("_results: {} = {}{}\n    return _results",
                                                       type, call, types.size() == 1 ? "[0]" : "");
  return fmt::format(
      "\n\n_call_{} = _entry_point(\"{}\")\n\n\ndef {}(\n{}) -> {}:\n    r\"\"\"\n{}    \"\"\"\n   "
      " {}\n",
      binding.name, binding.symbol("python"), name, list, type, help, body);
}

}  // namespace

std::string print_python(const std::vector<Binding>& bindings, const std::string& library,
                         bool takes_device_arrays, std::string pattern) {
  fill(pattern, "\"libkernels.so\"", c_string(library));
  if (takes_device_arrays) fill(pattern, "ARRAYS = False", "ARRAYS = True");
  const ir::Dialect no_macros;
  Names names(no_macros);
  names.reserve(reserved_words);
  for (const Binding& binding : bindings)
    pattern += function(binding, python_name(binding.name, names), takes_device_arrays);
  return pattern;
}

}  // namespace stencilcc::emitters::bindings
