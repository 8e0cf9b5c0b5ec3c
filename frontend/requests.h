// Kernels that are named on the command line, for files that the user will not edit.
#pragma once

#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "frontend/unit.h"

namespace stencilcc::frontend {

struct Request {
  std::string name;
  Pragma pragma;  // Its location is in the list.
};

// Lines that make no sense are added to `faults` instead.
std::vector<Request> read_requests(const Unit& unit, const std::vector<KernelList>& lists,
                                   std::vector<Refusal>& faults);
// Without template arguments, and without namespaces that have no name.
std::string qualified_name(const clang::FunctionDecl* function);
// Whether the function's qualified name ends in `name`, or equals it after a leading `::`.
bool is_called(const clang::FunctionDecl* function, const std::string& name);
// The error for a name that none of the functions has, with the nearest that one does.
Refusal unmatched(const Request& request, const std::vector<const clang::FunctionDecl*>& functions);

}  // namespace stencilcc::frontend
