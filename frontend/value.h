// What an expression of the source stands for while it is being translated.
#pragma once

#include <clang/AST/ExprCXX.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <cstdint>
#include "ir/symbol.h"

namespace stencilcc::frontend {

struct Value;
using Shared = std::shared_ptr<const Value>;

// A number that cannot be assigned to.
struct Number {
  ir::Expr expr;
};

// A scalar or an element: a Read that may be the target of an Assign.
struct Cell {
  ir::Expr read;
};

// The place of an object in another.
struct Within {
  clang::QualType whole;         // The other's type.
  clang::QualType virtual_base;  // If set, `offset` counts from this base of it.
  std::int64_t offset = 0;
  bool is_base = true;  // Only conversions lead from the whole to the object.
};

// An object that exists before the site, known by how it is written there. One that is a number or
// an array of numbers becomes a symbol at once, so this is a struct, a container or a pointer.
struct Outside {
  std::string spelling;
  std::string name;
  clang::QualType type;
  ir::Sharing sharing = ir::Sharing::None;
  std::vector<std::string> through;
  const clang::VarDecl* variable = nullptr;  // Set if it is this variable, or a part of it.
  const clang::ValueDecl* decl = nullptr;    // The variable or member that it is.
  std::optional<std::string> arrow;          // `p->` if it is `*p`, and empty if it is `*this`.
  // What it is a member or an item of, outermost first, each with its spelling.
  std::vector<std::pair<const clang::ValueDecl*, std::string>> owners;
  // The spelling has not the object's own type, but one of stencil/boundary.h with its layout.
  bool is_mirrored = false;
  // Set if the spelling is that of a larger object: a base's derived class, or what holds a member
  // that cannot be named.
  std::optional<Within> within;
};

// `g->u`, `grid.u` or `this->u`.
std::string member_spelling(const Outside& object, const std::string& member);

// An array, a local container, or a row of a nested array.
struct Array {
  ir::SymbolId field{};
  std::vector<ir::Expr> index;
};

// A pointer to position `offset` on the axis after `index`.
struct Pointer {
  ir::SymbolId field{};
  std::vector<ir::Expr> index;
  std::optional<ir::Expr> offset;
};

// A struct, a pointer or a container that is reached by subscripts: `p[i]`, `a[j]`, `p[i].v`.
// It is a number only as the target of an Address.
struct Item {
  Outside array;  // What the first subscript is applied to.
  clang::QualType type;
  std::string row_type;
  std::vector<ir::Step> path;
  std::vector<ir::Axis> axes;
  std::vector<ir::Expr> index;
};

// A pointer into the bytes of one number, through which another type is read.
struct Bytes {
  ir::Expr number;
  ir::Type type;
  std::int64_t offset = 0;
};

// A pointer to one object, or to the first of several that are not numbers.
struct Address {
  Shared target;
  std::optional<Outside> origin;  // The pointer itself, if it exists before the site.
};

struct Closure {
  const clang::LambdaExpr* lambda = nullptr;
  std::map<const clang::VarDecl*, Shared> copies;
  Shared self;
};

// A struct that is made inside the site, as one value for each member. An array of them, or a
// pointer into one, has an array or a pointer for each member.
struct Record {
  std::map<const clang::FieldDecl*, Shared> members;
  std::size_t axes = 0;  // The subscripts that lead to one struct.
};

// One of two objects or pointers, as in `c ? a : b`. It can be read, but not assigned to. The
// test's value cannot change.
struct Choice {
  ir::Expr test;
  Shared yes;
  Shared no;
};

struct Value {
  std::variant<std::monostate, Number, Cell, Outside, Array, Pointer, Item, Bytes, Address, Closure,
               Record, Choice>
      is;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&is);
  }
};

inline Shared share(Value value) { return std::make_shared<const Value>(std::move(value)); }

// The same part of each object.
inline Value part_of_each(const Choice& choice, llvm::function_ref<Value(const Value&)> part) {
  return {Choice{choice.test, share(part(*choice.yes)), share(part(*choice.no))}};
}

inline Record part_of_each(Record record, llvm::function_ref<Value(const Value&)> part) {
  for (auto& member : record.members) member.second = share(part(*member.second));
  return record;
}

// An array of local structs, or a pointer into one.
inline const Record* as_records(const Value& value) {
  const auto* record = value.as<Record>();
  return record && record->axes > 0 ? record : nullptr;
}

// The spelling as the operand of a postfix operator.
inline std::string postfix(const std::string& spelling) {
  return spelling.starts_with('*') ? "(" + spelling + ")" : spelling;
}

}  // namespace stencilcc::frontend
