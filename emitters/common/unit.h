// The functions that a target takes out of a file's regions, and which stand before its source.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "emitters/common/emitter.h"
#include "emitters/common/outline.h"

namespace stencilcc::emitters {

// The name with a mark of the text, so that two files share it only for the same code.
std::string marked_name(const std::string& name, const std::string& text);
std::string in_ascii(const std::string& name);

// Calls `emit` with the name of the namespace for the functions, which ends in `ending`.
Code emit_unit(const Input& input, const std::string& ending,
               const std::function<Code(const std::string&, const Input&)>& emit);

// How the host calls one of the functions.
struct Launcher {
  std::string function;
  std::vector<Parameter> parameters;
};

}  // namespace stencilcc::emitters
