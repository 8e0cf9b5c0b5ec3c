#include "passes/catalog/catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/calls.h"

namespace stencilcc::passes::catalog {

const Entry* Catalog::find(const std::string& name) const {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

Catalog& loaded() {
  static Catalog catalog;
  return catalog;
}

std::string declaration_of(const Entry& entry) {
  if (!entry.header.empty()) return fmt::format("#include <{}>", entry.header);
  return fmt::format("extern {} {}({}{}) STENCILCC_SYMBOL(\"{}\");",
                     entry.operation->gives_a_number() ? entry.real : "void",
                     ir::library_function(entry.name),
                     entry.platform == ir::Platform::Device ? "void*, " : "",
                     parameter_types(*entry.operation, entry.real), entry.name);
}

}  // namespace stencilcc::passes::catalog
