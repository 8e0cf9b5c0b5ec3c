// How a kernel is entered and left, on every target. Valid as C99 and as C++11.
//
// Like boundary.h it includes no system header, and every name has our prefix or ends in `_`.
#ifndef STENCIL_ENTRY_H
#define STENCIL_ENTRY_H
#pragma GCC system_header

#include "boundary.h"
#include "modes.h"

#define STENCIL_MAX_INDEX (1UL << 59)

// The code between these two is ours. A build may make errors of warnings of style.
#define STENCIL_IGNORE_(name) _Pragma(STENCILCC_TEXT(GCC diagnostic ignored name))
// clang-format off
#define STENCIL_BEGIN \
  STENCIL_EXPECT_EXACT_ _Pragma("GCC diagnostic push") STENCIL_IGNORE_("-Wpragmas") \
  STENCIL_IGNORE_("-Wunknown-warning-option") STENCIL_IGNORE_("-Wconversion") \
  STENCIL_IGNORE_("-Wsign-conversion") STENCIL_IGNORE_("-Wfloat-conversion") \
  STENCIL_IGNORE_("-Wshadow") STENCIL_IGNORE_("-Wdeclaration-after-statement") \
  STENCIL_IGNORE_("-Wold-style-cast") STENCIL_IGNORE_("-Wuseless-cast") \
  STENCIL_IGNORE_("-Wcast-qual") STENCIL_IGNORE_("-Wcast-align") \
  STENCIL_IGNORE_("-Wdouble-promotion") STENCIL_IGNORE_("-Wduplicated-branches") \
  STENCIL_IGNORE_("-Wduplicated-cond") STENCIL_IGNORE_("-Wlogical-op") \
  STENCIL_IGNORE_("-Wunused-parameter") STENCIL_IGNORE_("-Wunused-variable") \
  STENCIL_IGNORE_("-Wunused-but-set-variable") STENCIL_IGNORE_("-Wunused-function") \
  STENCIL_IGNORE_("-Wmissing-prototypes") STENCIL_IGNORE_("-Wmissing-declarations") \
  STENCIL_IGNORE_("-Wpedantic") STENCIL_IGNORE_("-Wvla") STENCIL_IGNORE_("-Wvla-cxx-extension") \
  STENCIL_IGNORE_("-Wfloat-equal") STENCIL_IGNORE_("-Wpass-failed")
// clang-format on
// Clang gives its warning about a loop that it cannot vectorise at the file's end.
#ifdef __clang__
#define STENCIL_END _Pragma("GCC diagnostic pop") STENCIL_IGNORE_("-Wpass-failed")
#else
#define STENCIL_END _Pragma("GCC diagnostic pop")
#endif

#if defined STENCIL_INEXACT
#define STENCIL_EXPECT_EXACT_
// clang-format off: the pragma takes one literal.
#elif STENCILCC_FAST_MATH
#define STENCIL_EXPECT_EXACT_ _Pragma(STENCILCC_TEXT(GCC error \
  "-ffast-math would change the kernels' results; build them apart with stencilcc --launch or --split, or add -fno-fast-math, or accept it with -DSTENCIL_INEXACT"))
#elif defined __INTEL_LLVM_COMPILER && !defined STENCIL_APART && !defined STENCIL_PRECISE
#define STENCIL_EXPECT_EXACT_ _Pragma(STENCILCC_TEXT(GCC error \
  "Intel's default floating-point model would change the kernels' results; build them apart with stencilcc --launch or --split, or add -fp-model=precise -DSTENCIL_PRECISE"))
// clang-format on
#else
#define STENCIL_EXPECT_EXACT_
#endif

// A kernel is never inlined, as it reads the user's structs through types of its own. The tuned one
// may evaluate both arms of a choice, since it does not run while exceptions trap.
#if defined __clang__
#define STENCIL_AS_WRITTEN __attribute__((__noinline__))
#define STENCIL_TUNED STENCIL_AS_WRITTEN
#define STENCIL_UNFUSED_ _Pragma("clang fp contract(off)")
#else
#define STENCIL_AS_WRITTEN __attribute__((__noipa__, __optimize__("fp-contract=off")))
// Without the alignment, the code that comes before a short loop can change its speed by a quarter.
// Without the width, GCC uses half of each vector on Intel's processors with AVX-512.
#ifdef __AVX512F__
#define STENCIL_WIDE_ , __target__("prefer-vector-width=512")
#else
#define STENCIL_WIDE_
#endif
#define STENCIL_TUNED                                                                 \
  __attribute__((__noipa__, __unused__,                                               \
                 __optimize__("fp-contract=off", "no-trapping-math", "no-math-errno", \
                              "align-loops=32") STENCIL_WIDE_))
#define STENCIL_UNFUSED_
#endif
// For what a call runs at most once, and which should add little to each file's build. It is not
// marked cold, as its callers would then be too.
#if defined __clang__
#define STENCIL_SMALL __attribute__((__noinline__, __unused__, __minsize__))
#else
#define STENCIL_SMALL __attribute__((__noinline__, __unused__, __optimize__("Os")))
#endif
// Two parameters may be one array of structs, for which each has a type of its own.
#define STENCIL_ITEM __attribute__((__may_alias__))
#define STENCIL_PACKED_ITEM __attribute__((__may_alias__, __packed__))
// One header's kernel may be in several objects.
#define STENCIL_EXPORTED STENCILCC_KERNEL __attribute__((__weak__))
// For what a kernel calls at each point. GCC would not inline it across the attribute's options.
#define STENCIL_INLINE __attribute__((__always_inline__, __unused__)) static inline

#include "arithmetic.h"

#define stencil_swap(a, b)             \
  do {                                 \
    __typeof__(a) stencil_held_ = (a); \
    (a) = (b);                         \
    (b) = stencil_held_;               \
  } while (0)

// Each takes the place of the one before it.
#define stencil_rotate(a, b, c) \
  do {                          \
    stencil_swap(a, b);         \
    stencil_swap(b, c);         \
  } while (0)

#if defined NDEBUG && !defined STENCIL_ASSERTS
#define STENCIL_ASSERT(...) ((void)0)
#elif defined __CUDA_ARCH__
#define STENCIL_ASSERT(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#else
#define STENCIL_ASSERT(...) \
  ((__VA_ARGS__) ? (void)0 : stencil_assertion_fails(__FILE__, __LINE__, #__VA_ARGS__))
#endif
__attribute__((__cold__, __noreturn__)) static inline void stencil_assertion_fails(
    const char* file_, int line_, const char* text_) {
  stencilcc_dprintf(2, "%s:%d: Assertion `%s' failed.\n", file_, line_, text_);
  __builtin_abort();
}

// Entering

// What is given back when the region is left.
typedef struct stencil_lease {
  struct stencil_lease* next_;
  void (*release_)(void*, unsigned long);
  void* block_;
  unsigned long bytes_;
} stencil_lease;

typedef struct {
  const char* kernel_;
  int ready_;     // No check has failed.
  void* blocks_;  // Work space: a list through the first word of each block, whose second is its
                  // size.
  void* held_;    // What a target's own header keeps for the call.
  stencil_lease* leases_;
  struct stencil_view* views_;  // The last one first.
  stencil_mode mode_;           // The caller's.
  int is_small_;                // The call has too little work for the tuned code.
} stencil_entry;

// Under -ffp-contract=fast Clang fuses whatever a pragma says, and no macro tells.
#if defined __clang__ && !defined STENCIL_INEXACT && !defined STENCIL_APART
__attribute__((__noinline__, __unused__)) static void stencil_expect_unfused(const char* kernel_) {
  STENCIL_UNFUSED_
  volatile double factor_ = 1 + 1.0 / (1 << 30), addend_ = -1;
  volatile double rounded_ = factor_ * factor_;
  if (factor_ * factor_ + addend_ == rounded_ + addend_) return;
  stencilcc_dprintf(2,
                    "stencilcc: error: -ffp-contract=fast would change the results of %s; build it "
                    "apart with stencilcc --launch or --split, or use -ffp-contract=on\n",
                    kernel_);
  __builtin_abort();
}
#else
#define stencil_expect_unfused(kernel) ((void)0)
#endif

// Each is the first statement of a kernel function, and declares its `entry`.
#define STENCIL_ENTER(kernel) STENCIL_UNFUSED_ stencil_entry entry = stencil_enter(kernel, 1)
#define STENCIL_ENTER_AS_WRITTEN(kernel) \
  STENCIL_UNFUSED_ stencil_entry entry = stencil_enter(kernel, 0)

static inline stencil_entry stencil_enter(const char* kernel_, int is_tuned_) {
  stencil_entry entry_ = {kernel_, 1, 0, 0, 0, 0, stencil_current_mode(), 0};
  if (is_tuned_ && stencilcc_is_switched_off(kernel_)) {
    entry_.ready_ = 0;
  } else if (is_tuned_ && stencil_mode_traps(entry_.mode_)) {
    // Only the source's own order of operations traps where the source would, and nowhere else.
    stencilcc_tell(kernel_, "floating-point exceptions trap", "", "");
    entry_.ready_ = 0;
  } else {
    stencil_expect_unfused(kernel_);
  }
  return entry_;
}

// The cause is the three texts in a row.
__attribute__((__cold__)) static inline void stencil_fail(stencil_entry* entry_,
                                                          const char* subject_, const char* verb_,
                                                          const char* object_) {
  if (entry_->ready_) stencilcc_warn(entry_->kernel_, subject_, verb_, object_);
  entry_->ready_ = 0;
}

static inline void stencil_require(stencil_entry* entry_, int condition_, const char* failure_) {
  if (!condition_) stencil_fail(entry_, failure_, "", "");
}

// Chooses the original code for its speed. A strict build is there to test the tuned code.
#ifdef STENCIL_STRICT
#define stencil_skips(...) 0
#else
#define stencil_skips(...) (__VA_ARGS__)
#endif

// The first small calls still go through the entry checks, so that a small test shows a failure.
#define STENCIL_COUNT_IF_SMALL_(...)                                                          \
  static int stencil_small_calls_;                                                            \
  const int stencil_is_small_ = stencil_skips(__VA_ARGS__);                                   \
  if (stencil_is_small_ && (__atomic_load_n(&stencil_small_calls_, __ATOMIC_RELAXED) >= 64 || \
                            !__atomic_add_fetch(&stencil_small_calls_, 1, __ATOMIC_RELAXED))) \
  return 0
#define STENCIL_SMALL_IF(...)           \
  STENCIL_COUNT_IF_SMALL_(__VA_ARGS__); \
  entry.is_small_ = stencil_is_small_

// The same where the parameters alone tell, so that a small call does nothing else.
#define STENCIL_ENTER_UNLESS(kernel, ...)                \
  STENCIL_UNFUSED_ STENCIL_COUNT_IF_SMALL_(__VA_ARGS__); \
  stencil_entry entry = stencil_enter(kernel, 1);        \
  entry.is_small_ = stencil_is_small_

// Chooses the original code for a call that the tuned code is not written for.
static inline void stencil_original_if(stencil_entry* entry_, int condition_) {
  if (condition_) entry_->ready_ = 0;
}

STENCIL_SMALL static void stencil_give_back(stencil_entry* entry_) {
  while (entry_->leases_) {
    stencil_lease* lease_ = entry_->leases_;
    entry_->leases_ = lease_->next_;
    lease_->release_(lease_->block_, lease_->bytes_);
    __builtin_free(lease_);
  }
  while (entry_->blocks_) {
    void* next_ = *(void**)entry_->blocks_;
    __builtin_free(entry_->blocks_);
    entry_->blocks_ = next_;
  }
}

static inline void stencil_release(stencil_entry* entry_) {
  if (entry_->leases_ || entry_->blocks_) stencil_give_back(entry_);
}

// Whether the tuned code may run. If it does, it ends with stencil_leave().
static inline int stencil_ready(stencil_entry* entry_) {
  if (entry_->ready_ && !entry_->is_small_) return 1;
  stencil_release(entry_);
  return 0;
}

// Returns what a kernel that has done its work returns.
static inline int stencil_leave(stencil_entry* entry_) {
  stencil_release(entry_);
  return 1;
}

// Tells the target of a use that boundary.h lists.
#define STENCIL_HOST_USES(kernel, name, array, use, line) \
  stencil_host_uses(kernel, name, (const void*)(array), use, line)
// The same for a file whose kernels are compiled apart.
#define STENCIL_DEFINE_HOST_USES(function)                                                         \
  STENCILCC_HOST_USES(function) { return STENCIL_HOST_USES(kernel_, name_, array_, use_, line_); } \
  struct stencil_view

// Swaps

typedef struct {
  stencilcc_holder holder_;
  const void* now_;  // The elements that its name has come to stand for.
} stencil_swapped;

// Declares a pointer of that type to the elements of each holder, which is its name and `_holder`.
#define STENCIL_HELD(type, ...) STENCILCC_EACH(STENCIL_HELD_, (type), __VA_ARGS__)(void) 0
#define STENCIL_HELD_(array, type) __typeof__(type) array = (type)array##_holder.elements_;

// Exchanges the user's own pointers or vectors as the kernel has exchanged its copies. The
// arguments are a holder and its pointer, in braces, for each of those that it swaps with each
// other.
#define STENCIL_HAND_BACK(...)                                                      \
  do {                                                                              \
    stencil_swapped stencil_all_[] = {__VA_ARGS__};                                 \
    stencil_hand_back(stencil_all_, sizeof stencil_all_ / sizeof(stencil_swapped)); \
  } while (0)

static inline void stencil_hand_back(stencil_swapped* all_, size_t count_) {
  for (size_t own_ = 0; own_ < count_; ++own_) {
    stencilcc_holder* one_ = &all_[own_].holder_;
    for (size_t next_ = own_ + 1; next_ < count_ && one_->elements_ != all_[own_].now_; ++next_) {
      stencilcc_holder* other_ = &all_[next_].holder_;
      if (other_->elements_ != all_[own_].now_) continue;
      for (size_t at_ = 0; at_ < one_->bytes_; ++at_)
        stencil_swap(((char*)one_->object_)[at_], ((char*)other_->object_)[at_]);
      stencil_swap(one_->elements_, other_->elements_);
    }
  }
}

#endif
