// The functions that the IR knows: the C library's mathematics, and the run-time header's helpers.
#pragma once

#include <cstdint>
#include <string_view>

namespace stencilcc::ir {

// A mathematical function stands for all its overloads and suffixes, which the types tell apart.
enum class Intrinsic : std::uint8_t {
  None,  // A function of a plug-in or a catalog, known only by its name.
  // clang-format off
  Complex,      // A complex number from its parts.
  Reinterpret,  // The bytes of the first operand, from the offset that the second gives.
  Abs, Min, Max, Clamp, Fmin, Fmax, Copysign, Floor, Ceil, Real, Imag, Conj, Isnan, Isinf,
  IsinfSign, Isfinite, Isnormal, Signbit, Inf, HugeVal,
  Sqrt,
  Trunc, Round, Rint, Nearbyint, Lrint, Llrint, Lround, Llround, Fma, Fdim, Fmod, Remainder, Ldexp,
  Scalbn, Ilogb, Logb, Nextafter, Lerp, Midpoint, Norm,
  Acos, Acosh, Arg, Asin, Asinh, Atan, Atan2, Atanh, Cbrt, Cos, Cosh, Erf, Erfc, Exp, Exp10, Exp2,
  Expm1, Hypot, J0, J1, Log, Log10, Log1p, Log2, Polar, Pow, Sin, Sinh, Tan, Tanh, Tgamma, Y0, Y1,
  IsSmall, WorthThreads, ChunkSize, SetThreads, HasOneThread, TileSize, CacheHolds, SlabColumns,
  SlabRows, StripSize, FrontSize, OpenAxis, PeriodicAxis, TilesInTime, TilesInSpace, Steps, Rounds,
  Parts, TileOf, Fronts, AtFront, Sides, AtSide, TileFirst, TileBound, WaveFront, WaveBand,
  WaveBlock, WorthFusing, RingRow, RingRows, RingRowLength, UntilOverwritten, MayLower, MayRaise,
  InEachLane, ToLine, WorthAligning, WorthPrefetching, WorthPrefetchingLevels, WorthStreaming,
  WorthLines, Prefetch, PrefetchResult, PrefetchLevel, PrefetchNext, ShiftLine, StoreLine,
  FinishLines, LinesIf, AlignTo, OverlapEnds, ShiftIn, Shifted, StreamOut, IsTooLong, RimFirst,
  RimEnd, Unfolded, LeastEntry, GreatestEntry, PowTo, PowOf, Reach, Fetch, Stream, IsPlusZero,
  DomainFits, TemporariesFit, IsConstant, Slice, KeptStore, GoesOn, Result, Next,
  // clang-format on
};

enum class Family : std::uint8_t {
  Instruction,  // Exact, and as cheap as an addition.
  Root,         // Exact, and as dear as two divisions.
  Exact,        // A library call whose result IEEE 754 fixes.
  Inexact,      // A library call whose last bit depends on the library.
  Helper,       // In the run-time header, or only in the IR.
};

struct IntrinsicInfo {
  Intrinsic intrinsic;
  Family family;
  std::string_view name;  // For mathematics, that of C's version for `double`.
};

const IntrinsicInfo& info(Intrinsic intrinsic);
// By any of its names in C or C++: `sqrtf`, `std::sqrt`, `csqrt`, `__builtin_sqrt`.
Intrinsic intrinsic_named(std::string_view name);
inline bool is_mathematical(Intrinsic intrinsic) {
  return info(intrinsic).family != Family::Helper;
}

}  // namespace stencilcc::ir
