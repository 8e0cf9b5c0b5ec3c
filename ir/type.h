// The types of values, and C's rules for converting between them.
#pragma once

#include <cstdint>
#include <string>

namespace stencilcc::ir {

// A Pointer is opaque: it is only ever converted to Bool, as in `if (mask)`. So is a Record: a
// struct of the run-time header, which only its functions take and give.
enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Floating, Complex, Pointer, Record };

struct Type {
  Kind kind = Kind::Signed;
  int bits = 32;                 // 8 * sizeof.
  std::string spelling = "int";  // Unqualified, as the user's file has it: `Real`, `std::size_t`.

  // Two spellings of one representation are the same type.
  bool operator==(const Type& other) const { return kind == other.kind && bits == other.bits; }
  [[nodiscard]] bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
};

// The type of comparisons and logic, in C too. Emitters choose its spelling.
Type bool_type();
Type int_type();
// The signed 64-bit type in which index arithmetic cannot overflow.
Type wide_type();

// What counts cache lines: an int, which the run-time header may widen for some compilers.
Type line_counter_type();
// The records of share/include/stencil/skew.h.
Type axis_type();
Type tiling_type();
Type tile_type();
// The same type without any name of the user's. In a C source, no complex type is a class.
Type built_in(const Type& type, bool is_from_cplusplus);

// The integer promotions.
Type promoted(const Type& type);
// The usual arithmetic conversions, for real operands.
Type common_type(const Type& a, const Type& b);
// Whether every value of the integer or Bool type `from` is one of `to`.
bool holds_all_values(const Type& to, const Type& from);

}  // namespace stencilcc::ir
