#include "emitters/common/unit.h"

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <regex>

namespace stencilcc::emitters {

std::string in_ascii(const std::string& name) {
  static const std::regex others("[^A-Za-z0-9]+");
  return std::regex_replace(name, others, "_");
}

std::string marked_name(const std::string& name, const std::string& text) {
  return fmt::format("{}_{:08x}", name, static_cast<std::uint32_t>(std::hash<std::string>()(text)));
}

Code emit_unit(const Input& input, const std::string& ending,
               const std::function<Code(const std::string&, const Input&)>& emit) {
  const std::filesystem::path file = input.file;
  const std::string unit = in_ascii("stencil_" + file.stem().string() + ending);
  Code code = emit(unit, input);
  if (code.callee || !file.extension().string().starts_with(".h")) return code;
  // A header may be included twice, and beside another of its name.
  const std::string own = marked_name(unit, code.preamble);
  code = emit(own, input);
  code.preamble =
      fmt::format("\n#ifndef {0}_defined\n#define {0}_defined\n{1}#endif\n\n", own, code.preamble);
  return code;
}

}  // namespace stencilcc::emitters
