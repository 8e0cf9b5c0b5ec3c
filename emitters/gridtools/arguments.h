// What a computation's `run` is given, and what its functors' accessors stand for.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "emitters/common/device_outline.h"
#include "ir/gridtools/stages.h"

namespace stencilcc::emitters::gridtools {

struct Argument {
  enum class Kind : std::uint8_t {
    Field,      // The user's memory, or work space, as a SID.
    Temporary,  // Declared in the specification, and so not passed.
    Pointer,    // A global parameter, for a field whose subscripts are not linear in the position.
    Value,      // A global parameter.
    Position,   // A `positional`.
  };

  Kind kind = Kind::Field;
  ir::SymbolId symbol{};  // For a field, the owner of its memory.
  ir::AccessPattern place;
  std::size_t dim = 0;
  std::string name;
  bool is_stored = false;
};

// An argument at an offset from the point.
struct Reference {
  Argument* argument = nullptr;
  ir::Offset offset{};
};

// Each is added when it is first asked for.
class Arguments {
 public:
  Arguments(const Outline& outline, Names& names);

  Reference of(const ir::FieldUse& use);
  Argument& value(ir::SymbolId parameter);
  Argument& position(std::size_t dim);

  [[nodiscard]] const std::deque<Argument>& all() const { return all_; }
  // The one argument of a field that is cached.
  [[nodiscard]] const Argument& cached(ir::SymbolId field) const;

 private:
  Argument& add(const Argument& argument, const std::string& ending);

  const Outline* outline_;
  Names* names_;
  std::deque<Argument> all_;
};

}  // namespace stencilcc::emitters::gridtools
