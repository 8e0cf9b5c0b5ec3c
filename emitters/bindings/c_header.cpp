// The C ABI's declarations.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emitters/bindings/bindings.h"
#include "emitters/common/expressions.h"

namespace stencilcc::emitters::bindings {
namespace {

std::string type_of(const Parameter& parameter) {
  if (parameter.passing == Passing::Array) return "const stencil_array*";
  if (parameter.passing != Passing::In) return parameter.number.c + "*";
  return parameter.number.is_complex() ? "const " + parameter.number.c + "*" : parameter.number.c;
}

// The parameters' names stand in comments, where neither a macro nor a keyword can meet them.
std::string declarations(const Binding& binding) {
  std::string text = "\n" + comment(binding.interface->callee);
  std::vector<std::string> list = {"stencil_state*"};
  for (const Parameter& parameter : binding.parameters) {
    list.push_back(fmt::format("{} /* {} */", type_of(parameter), parameter.formal.name));
    if (parameter.passing == Passing::Array)
      text += comment(fmt::format("  {}: {}", parameter.formal.name, parameter.summary()));
    else if (parameter.number.is_complex())
      text += comment(fmt::format("  {}: its real and its imaginary part", parameter.formal.name));
  }
  return text + fmt::format(
                    "stencil_status {}(stencil_state**);\nstencil_status {}({});\nvoid "
                    "{}(stencil_state*);\n",
                    binding.symbol("init"), binding.symbol("run"), fmt::join(list, ", "),
                    binding.symbol("exit"));
}

}  // namespace

std::string print_c_header(const std::vector<Binding>& bindings, const std::string& module,
                           const std::string& pattern) {
  std::string text;
  for (const Binding& binding : bindings) text += declarations(binding);
  return fmt::format(
      "// Calls translated kernels from C. Written by stencilcc.\n"
      "#ifndef STENCIL_{0}_H\n#define STENCIL_{0}_H\n\n#include <stdbool.h>\n\n{1}\n"
      "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{2}\n#ifdef "
      "__cplusplus\n}}\n#endif\n\n#endif\n",
      module, pattern, text);
}

}  // namespace stencilcc::emitters::bindings
