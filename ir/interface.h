// A kernel as its callers see it: what the frontend hands to the writers of bindings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/region.h"

namespace stencilcc::ir {

struct Formal {
  enum class Form : std::uint8_t { Value, Reference, Pointer, Span };

  std::string name;
  Form form = Form::Value;
  Type type;             // Of the number, or of each element, spelled without any alias.
  std::string spelling;  // Of the whole type, less any reference.
  bool is_const = false;
  // A statement that the region leaves out has the use of it.
  bool escapes = false;
};

struct Interface {
  std::string name;
  std::string callee;               // With its namespaces and template arguments.
  std::vector<std::string> scopes;  // The named namespaces around it, outermost first.
  Location location;
  std::string refusal;  // If not empty, why it can have no bindings.
  std::vector<Formal> formals;
  std::optional<Type> result;
  // The whole function, less the statements that cannot be analysed. It is never printed.
  std::optional<Region> region;
  bool may_change_globals = false;  // One of those statements may.
};

}  // namespace stencilcc::ir
