// A kernel, a place in it, and how declarations and types are written at that place.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <functional>
#include "frontend/unit.h"
#include "ir/type.h"

namespace stencilcc::frontend {

// A function, or one instantiation of it, with its annotation.
struct Kernel {
  const clang::FunctionDecl* function = nullptr;
  const Pragma* pragma = nullptr;
  std::optional<Extent> scop;
  std::map<std::string, clang::TemplateArgument> template_arguments;
  std::map<const clang::FunctionDecl*, const Pragma*> others;  // The kernels that it may call.
  bool is_automatic = false;                                   // Nobody has annotated it.
  // Set if it is a kernel only where it hands a lambda to an annotated loop. Tells those calls.
  std::function<bool(const clang::Stmt*)> is_wanted;
};

// A condition that is known to have had this value.
struct Guard {
  const clang::Expr* condition = nullptr;
  bool value = true;
};

// What the code before a statement has established.
struct Surroundings {
  std::map<std::string, const clang::NamedDecl*> locals;
  std::vector<Guard> guards;
  std::set<const clang::Decl*> in_blocks;  // Those that statements of a block declare.
  bool is_inner = false;  // The statements are a site's already, which may decline.
  bool in_team = false;   // Several threads may be running the kernel's statements.
  // Where the innermost `omp parallel` begins. Its threads share the variables from before it,
  Position team_begin = 0;
  std::set<const clang::VarDecl*> privates;  // except these.
};

class Scope {
 public:
  Scope(const Unit& unit, const Kernel& kernel, const Surroundings& surroundings, Position at)
      : unit_(unit), kernel_(kernel), surroundings_(surroundings), at_(at) {}

  // What an unqualified name means here, as far as that is certain.
  [[nodiscard]] const clang::NamedDecl* find(const std::string& name) const;
  // Nothing if the declaration cannot be named here.
  [[nodiscard]] std::optional<std::string> spell(const clang::NamedDecl* decl) const;

  [[nodiscard]] bool can_access(const clang::NamedDecl* member) const;
  // Nothing unless the type is a number.
  [[nodiscard]] std::optional<ir::Type> type(clang::QualType type) const;

 private:
  [[nodiscard]] std::string spell(clang::QualType type) const;
  [[nodiscard]] bool is_earlier(const clang::Decl* decl) const;

  const Unit& unit_;
  const Kernel& kernel_;
  const Surroundings& surroundings_;
  Position at_;
};

}  // namespace stencilcc::frontend
