#include "ir/intrinsics.h"

#include <algorithm>
#include <array>

namespace stencilcc::ir {
namespace {

using enum Family;

// In the order of the enumeration.
constexpr auto intrinsics = std::to_array<IntrinsicInfo>({
    {Intrinsic::None, Helper, ""},
    {Intrinsic::Complex, Instruction, "complex"},
    {Intrinsic::Reinterpret, Instruction, "reinterpret"},
    {Intrinsic::Abs, Instruction, "abs"},
    {Intrinsic::Min, Instruction, "min"},
    {Intrinsic::Max, Instruction, "max"},
    {Intrinsic::Clamp, Instruction, "clamp"},
    {Intrinsic::Fmin, Instruction, "fmin"},
    {Intrinsic::Fmax, Instruction, "fmax"},
    {Intrinsic::Copysign, Instruction, "copysign"},
    {Intrinsic::Floor, Instruction, "floor"},
    {Intrinsic::Ceil, Instruction, "ceil"},
    {Intrinsic::Real, Instruction, "real"},
    {Intrinsic::Imag, Instruction, "imag"},
    {Intrinsic::Conj, Instruction, "conj"},
    {Intrinsic::Isnan, Instruction, "isnan"},
    {Intrinsic::Isinf, Instruction, "isinf"},
    {Intrinsic::IsinfSign, Instruction, "isinf_sign"},
    {Intrinsic::Isfinite, Instruction, "isfinite"},
    {Intrinsic::Isnormal, Instruction, "isnormal"},
    {Intrinsic::Signbit, Instruction, "signbit"},
    {Intrinsic::Inf, Instruction, "inf"},
    {Intrinsic::HugeVal, Instruction, "huge_val"},
    {Intrinsic::Sqrt, Root, "sqrt"},
    {Intrinsic::Trunc, Exact, "trunc"},
    {Intrinsic::Round, Exact, "round"},
    {Intrinsic::Rint, Exact, "rint"},
    {Intrinsic::Nearbyint, Exact, "nearbyint"},
    {Intrinsic::Lrint, Exact, "lrint"},
    {Intrinsic::Llrint, Exact, "llrint"},
    {Intrinsic::Lround, Exact, "lround"},
    {Intrinsic::Llround, Exact, "llround"},
    {Intrinsic::Fma, Exact, "fma"},
    {Intrinsic::Fdim, Exact, "fdim"},
    {Intrinsic::Fmod, Exact, "fmod"},
    {Intrinsic::Remainder, Exact, "remainder"},
    {Intrinsic::Ldexp, Exact, "ldexp"},
    {Intrinsic::Scalbn, Exact, "scalbn"},
    {Intrinsic::Ilogb, Exact, "ilogb"},
    {Intrinsic::Logb, Exact, "logb"},
    {Intrinsic::Nextafter, Exact, "nextafter"},
    {Intrinsic::Lerp, Exact, "lerp"},
    {Intrinsic::Midpoint, Exact, "midpoint"},
    {Intrinsic::Norm, Exact, "norm"},
    {Intrinsic::Acos, Inexact, "acos"},
    {Intrinsic::Acosh, Inexact, "acosh"},
    {Intrinsic::Arg, Inexact, "arg"},
    {Intrinsic::Asin, Inexact, "asin"},
    {Intrinsic::Asinh, Inexact, "asinh"},
    {Intrinsic::Atan, Inexact, "atan"},
    {Intrinsic::Atan2, Inexact, "atan2"},
    {Intrinsic::Atanh, Inexact, "atanh"},
    {Intrinsic::Cbrt, Inexact, "cbrt"},
    {Intrinsic::Cos, Inexact, "cos"},
    {Intrinsic::Cosh, Inexact, "cosh"},
    {Intrinsic::Erf, Inexact, "erf"},
    {Intrinsic::Erfc, Inexact, "erfc"},
    {Intrinsic::Exp, Inexact, "exp"},
    {Intrinsic::Exp10, Inexact, "exp10"},
    {Intrinsic::Exp2, Inexact, "exp2"},
    {Intrinsic::Expm1, Inexact, "expm1"},
    {Intrinsic::Hypot, Inexact, "hypot"},
    {Intrinsic::J0, Inexact, "j0"},
    {Intrinsic::J1, Inexact, "j1"},
    {Intrinsic::Log, Inexact, "log"},
    {Intrinsic::Log10, Inexact, "log10"},
    {Intrinsic::Log1p, Inexact, "log1p"},
    {Intrinsic::Log2, Inexact, "log2"},
    {Intrinsic::Polar, Inexact, "polar"},
    {Intrinsic::Pow, Inexact, "pow"},
    {Intrinsic::Sin, Inexact, "sin"},
    {Intrinsic::Sinh, Inexact, "sinh"},
    {Intrinsic::Tan, Inexact, "tan"},
    {Intrinsic::Tanh, Inexact, "tanh"},
    {Intrinsic::Tgamma, Inexact, "tgamma"},
    {Intrinsic::Y0, Inexact, "y0"},
    {Intrinsic::Y1, Inexact, "y1"},
    {Intrinsic::IsSmall, Helper, "stencil_is_small"},
    {Intrinsic::WorthThreads, Helper, "stencil_worth_threads"},
    {Intrinsic::ChunkSize, Helper, "stencil_chunk_size"},
    {Intrinsic::SetThreads, Helper, "stencil_set_threads"},
    {Intrinsic::HasOneThread, Helper, "stencil_has_one_thread"},
    {Intrinsic::TileSize, Helper, "stencil_tile_size"},
    {Intrinsic::CacheHolds, Helper, "stencil_cache_holds"},
    {Intrinsic::SlabColumns, Helper, "stencil_slab_columns"},
    {Intrinsic::SlabRows, Helper, "stencil_slab_rows"},
    {Intrinsic::StripSize, Helper, "stencil_strip_size"},
    {Intrinsic::FrontSize, Helper, "stencil_front_size"},
    {Intrinsic::OpenAxis, Helper, "stencil_open_axis"},
    {Intrinsic::PeriodicAxis, Helper, "stencil_periodic_axis"},
    {Intrinsic::TilesInTime, Helper, "stencil_time_tiles"},
    {Intrinsic::TilesInSpace, Helper, "stencil_tiles_in_space"},
    {Intrinsic::Steps, Helper, "stencil_steps"},
    {Intrinsic::Rounds, Helper, "stencil_rounds"},
    {Intrinsic::Parts, Helper, "stencil_parts"},
    {Intrinsic::TileOf, Helper, "stencil_tile_of"},
    {Intrinsic::Fronts, Helper, "stencil_fronts"},
    {Intrinsic::AtFront, Helper, "stencil_at_front"},
    {Intrinsic::Sides, Helper, "stencil_sides"},
    {Intrinsic::AtSide, Helper, "stencil_at_side"},
    {Intrinsic::TileFirst, Helper, "stencil_first"},
    {Intrinsic::TileBound, Helper, "stencil_bound"},
    {Intrinsic::WaveFront, Helper, "stencil_wave_front"},
    {Intrinsic::WaveBand, Helper, "stencil_wave_band"},
    {Intrinsic::WaveBlock, Helper, "stencil_wave_block"},
    {Intrinsic::WorthFusing, Helper, "stencil_worth_fusing"},
    {Intrinsic::RingRow, Helper, "stencil_ring_row"},
    {Intrinsic::RingRows, Helper, "stencil_ring_rows"},
    {Intrinsic::RingRowLength, Helper, "stencil_ring_row_length"},
    {Intrinsic::UntilOverwritten, Helper, "stencil_until_overwritten"},
    {Intrinsic::MayLower, Helper, "stencil_may_lower"},
    {Intrinsic::MayRaise, Helper, "stencil_may_raise"},
    {Intrinsic::InEachLane, Helper, "stencil_in_each_lane"},
    {Intrinsic::ToLine, Helper, "stencil_to_line"},
    {Intrinsic::WorthAligning, Helper, "stencil_worth_aligning"},
    {Intrinsic::WorthPrefetching, Helper, "stencil_worth_prefetching"},
    {Intrinsic::WorthPrefetchingLevels, Helper, "stencil_worth_prefetching_levels"},
    {Intrinsic::WorthStreaming, Helper, "stencil_worth_streaming"},
    {Intrinsic::WorthLines, Helper, "stencil_worth_lines"},
    {Intrinsic::Prefetch, Helper, "stencil_prefetch"},
    {Intrinsic::PrefetchResult, Helper, "stencil_prefetch_result"},
    {Intrinsic::PrefetchLevel, Helper, "stencil_prefetch_level"},
    {Intrinsic::PrefetchNext, Helper, "stencil_prefetch_next"},
    {Intrinsic::ShiftLine, Helper, "stencil_shift_line"},
    {Intrinsic::StoreLine, Helper, "stencil_store_line"},
    {Intrinsic::FinishLines, Helper, "stencil_finish_lines"},
    {Intrinsic::LinesIf, Helper, "stencil_lines_if"},
    {Intrinsic::AlignTo, Helper, "stencil_align_to"},
    {Intrinsic::OverlapEnds, Helper, "stencil_overlap_ends"},
    {Intrinsic::ShiftIn, Helper, "stencil_shift_in"},
    {Intrinsic::Shifted, Helper, "stencil_shifted"},
    {Intrinsic::StreamOut, Helper, "stencil_stream_out"},

    {Intrinsic::IsTooLong, Helper, "stencil_is_too_long"},
    {Intrinsic::RimFirst, Helper, "stencil_rim_first"},
    {Intrinsic::RimEnd, Helper, "stencil_rim_end"},
    {Intrinsic::Unfolded, Helper, "stencil_unfolded"},
    {Intrinsic::LeastEntry, Helper, "stencil_least_entry"},
    {Intrinsic::GreatestEntry, Helper, "stencil_greatest_entry"},
    {Intrinsic::PowTo, Helper, "stencil_pow_to"},
    {Intrinsic::PowOf, Helper, "stencil_pow_of"},
    {Intrinsic::Reach, Helper, "stencil_reach"},
    {Intrinsic::Fetch, Helper, "stencil_fetch_element"},
    {Intrinsic::Stream, Helper, "stencil_stream"},
    {Intrinsic::IsPlusZero, Helper, "stencil_is_plus_zero"},
    {Intrinsic::DomainFits, Helper, "STENCIL_DOMAIN_FITS"},
    {Intrinsic::TemporariesFit, Helper, "STENCIL_TEMPORARIES_FIT"},
    {Intrinsic::IsConstant, Helper, "__builtin_constant_p"},
    {Intrinsic::Slice, Helper, "stencil_slice"},
    {Intrinsic::KeptStore, Helper, "stencil_kept_store"},
    {Intrinsic::GoesOn, Helper, "stencil_goes_on"},
    {Intrinsic::Result, Helper, "stencil_result"},
    {Intrinsic::Next, Helper, "stencil_next"},
});
static_assert([] {
  for (std::size_t n = 0; n < intrinsics.size(); ++n)
    if (static_cast<std::size_t>(intrinsics[n].intrinsic) != n) return false;
  return true;
}());

Intrinsic exactly_named(std::string_view name) {
  if (name == "fabs" || name == "labs" || name == "llabs") return Intrinsic::Abs;
  const auto* found = std::ranges::find(intrinsics, name, &IntrinsicInfo::name);
  return found == intrinsics.end() ? Intrinsic::None : found->intrinsic;
}

}  // namespace

const IntrinsicInfo& info(Intrinsic intrinsic) {
  return intrinsics.at(static_cast<std::size_t>(intrinsic));
}

Intrinsic intrinsic_named(std::string_view name) {
  if (const Intrinsic plain = exactly_named(name); plain != Intrinsic::None) return plain;
  if (name.starts_with('(') && name.ends_with(')')) name = name.substr(1, name.size() - 2);
  for (const std::string_view prefix : {"::", "std::", "__builtin_", "."})
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  // C has a prefix for complex numbers, and a suffix for each other precision.
  for (const std::size_t front : {0, 1}) {
    for (const std::size_t back : {0, 1}) {
      if (name.size() < 2 || (front == 1 && name[0] != 'c') ||
          (back == 1 && !name.ends_with('f') && !name.ends_with('l')))
        continue;
      const Intrinsic found = exactly_named(name.substr(front, name.size() - front - back));
      if (is_mathematical(found)) return found;
    }
  }
  return Intrinsic::None;
}

}  // namespace stencilcc::ir
