// Prints a file's bindings. Each `pattern` is a text from share/, which the result builds on.
#pragma once

#include <string>
#include <vector>

#include "emitters/bindings/plan.h"

namespace stencilcc::emitters::bindings {

// What follows the translated source: the C entry points, and Python's if it is wanted.
std::string print_entry_points(const std::vector<Binding>& bindings, const ir::Dialect& dialect,
                               bool with_python);

std::string print_c_header(const std::vector<Binding>& bindings, const std::string& module,
                           const std::string& pattern);
std::string print_fortran(const std::vector<Binding>& bindings, const std::string& module,
                          std::string pattern);
std::string print_python(const std::vector<Binding>& bindings, const std::string& library,
                         bool takes_device_arrays, std::string pattern);

}  // namespace stencilcc::emitters::bindings
