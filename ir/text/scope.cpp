#include "ir/text/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/text/syntax.h"

namespace stencilcc::ir::text {
namespace {

// `i` and `i'1` are declared as one.
std::string key(const Token& name) { return name.text.ends_with("'1") ? name.base() : name.text; }

}  // namespace

Scope::Scope() {
  for (const Type& type : builtin_types()) types_[type.spelling] = type;
}

void Scope::declare_type(const Token& name, const Type& type) {
  if (!types_.emplace(key(name), type).second)
    fail(name, fmt::format("the type '{}' is already declared", name.text));
}

const Type& Scope::type(const Token& name) const {
  const auto found = types_.find(key(name));
  if (found == types_.end()) fail(name, fmt::format("unknown type '{}'", name.text));
  return found->second;
}

void Scope::declare(const Token& name, Meaning meaning) {
  if (is_reserved(name.text)) fail(name, fmt::format("'{0}' is reserved; write {0}'1", name.text));
  if (!declared_.emplace(key(name), std::move(meaning)).second)
    fail(name, fmt::format("'{}' is already declared", name.text));
}

const Scope::Meaning* Scope::declared(const Token& name) const {
  const auto found = declared_.find(key(name));
  return found == declared_.end() ? nullptr : &found->second;
}

const Scope::Meaning* Scope::find(const Token& name) const {
  const auto inner = std::find_if(entered_.rbegin(), entered_.rend(),
                                  [&](const auto& entry) { return entry.first == name.text; });
  return inner == entered_.rend() ? declared(name) : &inner->second;
}

SymbolId Scope::symbol(const Token& name) const {
  const auto* id = std::get_if<SymbolId>(find(name));
  if (id == nullptr) fail(name, fmt::format("unknown symbol '{}'", name.text));
  return *id;
}

}  // namespace stencilcc::ir::text
