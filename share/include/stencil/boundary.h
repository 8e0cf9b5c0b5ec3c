// What a translated function needs to call its kernels. Valid as C99 and as C++11.
//
// It includes no system header, so that it disturbs neither feature macros such as _GNU_SOURCE nor
// a user's own `min`. The few library functions that it calls are declared under names of its own.
// The user's -D macros are already defined here, so every name has our prefix or ends in `_`.
#ifndef STENCILCC_BOUNDARY_H
#define STENCILCC_BOUNDARY_H
#pragma GCC system_header

#include "lists.h"

#if __SIZEOF_LONG__ != 8
#error "stencilcc's output needs a 64-bit long"
#endif

typedef __SIZE_TYPE__ size_t;

#define STENCILCC_TEXT_(...) #__VA_ARGS__
#define STENCILCC_TEXT(...) STENCILCC_TEXT_(__VA_ARGS__)
#define STENCILCC_SYMBOL(name) __asm__(STENCILCC_TEXT(__USER_LABEL_PREFIX__) name)
#define STENCILCC_AS(type, ...) ((type)(__VA_ARGS__))
// Around `register`, as a kernel may be given the variable's address.
#define STENCILCC_WITHOUT(keyword)
#define STENCILCC_IN_COMPILER() __builtin_is_constant_evaluated()

#ifdef __cplusplus
#define STENCILCC_FROM_C extern "C"
#else
#define STENCILCC_FROM_C extern
#endif
// A kernel that is compiled apart.
#define STENCILCC_KERNEL STENCILCC_FROM_C __attribute__((__visibility__("hidden")))

extern char* stencilcc_getenv(const char*) STENCILCC_SYMBOL("getenv");
extern int stencilcc_dprintf(int, const char*, ...) STENCILCC_SYMBOL("dprintf");

// Exact arithmetic in the kernel's own text

#if defined __FAST_MATH__ || defined __ASSOCIATIVE_MATH__ || defined __RECIPROCAL_MATH__ || \
    defined __NO_SIGNED_ZEROS__ || (defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__)
#define STENCILCC_FAST_MATH 1
#else
#define STENCILCC_FAST_MATH 0
#endif

// The output defines STENCILCC_LOOSE if it was translated for a compiler that takes such liberties.
#if defined __clang__
#define STENCILCC_EXACT
#ifdef STENCILCC_LOOSE
// Clang then fuses whatever a pragma says, but never an operation that may trap.
#define STENCILCC_EXACT_BODY \
  _Pragma("float_control(precise, on)") _Pragma("clang fp contract(off) exceptions(maytrap)")
#else
#define STENCILCC_EXACT_BODY _Pragma("clang fp contract(off)")
#endif
#else
#define STENCILCC_EXACT_BODY
#if STENCILCC_FAST_MATH
#define STENCILCC_EXACT __attribute__((__optimize__("no-fast-math", "fp-contract=off")))
#else
#define STENCILCC_EXACT __attribute__((__optimize__("fp-contract=off")))
#endif
#endif

// Whether the compiler changes the arithmetic of this file's other functions.
__attribute__((__noinline__, __unused__)) static int stencilcc_is_loose(void) {
#ifdef STENCILCC_LOOSE
  return 1;
#else
  volatile double factor_ = 1 + 1.0 / (1 << 30), addend_ = -1;
  volatile double rounded_ = factor_ * factor_;
  return factor_ * factor_ + addend_ != rounded_ + addend_;
#endif
}

// Running the original code

// STENCIL_ORIGINAL in the environment lists the kernels, or `all`, that run their original code.
__attribute__((__noinline__, __unused__)) static int stencilcc_is_listed(const char* kernel_,
                                                                         const char** cached_) {
  const char* list_ = __atomic_load_n(cached_, __ATOMIC_ACQUIRE);
  if (!list_) {
    list_ = stencilcc_getenv("STENCIL_ORIGINAL");
    if (!list_) list_ = "";
    __atomic_store_n(cached_, list_, __ATOMIC_RELEASE);
  }
  while (*list_) {
    const size_t length_ = __builtin_strcspn(list_, ",");
    if ((length_ == 3 && __builtin_strncmp(list_, "all", 3) == 0) ||
        (length_ == __builtin_strlen(kernel_) && __builtin_strncmp(list_, kernel_, length_) == 0))
      return 1;
    list_ += length_ + (list_[length_] == ',');
  }
  return 0;
}

// Each kernel has a copy of only the usual case, in which the list is known to be empty.
static inline int stencilcc_is_switched_off(const char* kernel_) {
  static const char* cached_;
  const char* list_ = __atomic_load_n(&cached_, __ATOMIC_ACQUIRE);
  return (!list_ || *list_) && stencilcc_is_listed(kernel_, &cached_);
}

// The kernels about which something has been said.
typedef struct {
  const char* names_[1024];
} stencilcc_kernel_set;

// Returns whether it is new.
static inline int stencilcc_add_kernel(stencilcc_kernel_set* set_, const char* kernel_) {
  for (size_t slot_ = 0; slot_ < sizeof set_->names_ / sizeof *set_->names_; ++slot_) {
    const char* seen_ = 0;
    if (__atomic_compare_exchange_n(&set_->names_[slot_], &seen_, kernel_, 0, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      return 1;
    if (__builtin_strcmp(seen_, kernel_) == 0) return 0;
  }
  return 0;
}

// Says why a kernel runs its original code. The cause is the three texts in a row.
__attribute__((__cold__)) static inline void stencilcc_tell(const char* kernel_,
                                                            const char* subject_, const char* verb_,
                                                            const char* object_) {
  static stencilcc_kernel_set warned_;
  if (stencilcc_add_kernel(&warned_, kernel_))
    stencilcc_dprintf(2, "stencilcc: warning: %s runs its original code: %s%s%s\n", kernel_,
                      subject_, verb_, object_);
}

// The same for a check that fails, which a strict build does not allow.
__attribute__((__cold__)) static inline void stencilcc_warn(const char* kernel_,
                                                            const char* subject_, const char* verb_,
                                                            const char* object_) {
#ifdef STENCIL_STRICT
  stencilcc_dprintf(2, "stencilcc: error: %s cannot run its tuned code: %s%s%s\n", kernel_,
                    subject_, verb_, object_);
  __builtin_abort();
#endif
  stencilcc_tell(kernel_, subject_, verb_, object_);
}

static inline int stencilcc_require(const char* kernel_, int condition_, const char* failure_) {
  if (!condition_ && !stencilcc_is_switched_off(kernel_)) stencilcc_warn(kernel_, failure_, "", "");
  return condition_;
}

// What the translation relied on

// Compilers space a macro's expansion differently. The builtin settles the usual case at compile
// time.
#define STENCILCC_EXPANDS(use, text)                   \
  (__builtin_strcmp(STENCILCC_TEXT(use), text) == 0 || \
   stencilcc_same_tokens(STENCILCC_TEXT(use), text))

static inline int stencilcc_same_tokens(const char* one_, const char* other_) {
  for (;; ++one_, ++other_) {
    while (*one_ == ' ') ++one_;
    while (*other_ == ' ') ++other_;
    if (*one_ != *other_ || !*one_) return *one_ == *other_;
  }
}

#ifdef __cplusplus
template <class A_, class B_>
struct stencilcc_same {
  static constexpr bool value_ = false;
};
template <class A_>
struct stencilcc_same<A_, A_> {
  static constexpr bool value_ = true;
};
#define STENCILCC_HAS_TYPE(value, ...) \
  (stencilcc_same<const __typeof__(value), const __typeof__(__VA_ARGS__)>::value_)
#else
#define STENCILCC_HAS_TYPE(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#endif

#ifdef _OPENMP
extern int stencilcc_devices(void) STENCILCC_SYMBOL("omp_get_num_devices");
#else
#define stencilcc_devices() 0
#endif

// Arguments

#define stencilcc_is_below(index, length) ((size_t)(index) < (size_t)(length))

typedef struct {
  const void* start_;
  size_t bytes_;
} stencilcc_bytes_at;

extern long stencilcc_read_process(int, const stencilcc_bytes_at*, size_t,
                                   const stencilcc_bytes_at*, size_t, size_t)
    STENCILCC_SYMBOL("process_vm_readv");
extern int stencilcc_process(void) STENCILCC_SYMBOL("getpid");
extern int* stencilcc_errno(void) STENCILCC_SYMBOL("__errno_location");

extern void* stencilcc_heap_end(long) STENCILCC_SYMBOL("sbrk");
extern int stencilcc_sync(void*, size_t, int) STENCILCC_SYMBOL("msync");

// Whether all is mapped from here to the heap's end. That stays so, and needs no system call again.
static inline int stencilcc_is_in_heap(size_t start_, size_t bytes_) {
  static size_t lowest_ = (size_t)-1;
  const size_t end_ = (size_t)stencilcc_heap_end(0), page_ = start_ / 4096 * 4096;
  if (start_ >= end_ || bytes_ > end_ - start_) return 0;
  if (start_ >= __atomic_load_n(&lowest_, __ATOMIC_RELAXED)) return 1;
  if (stencilcc_sync((void*)page_, end_ - page_, /*MS_ASYNC*/ 1) != 0) return 0;
  __atomic_store_n(&lowest_, page_, __ATOMIC_RELAXED);
  return 1;
}

// For a pointer that only data can tell whether the source follows. If it is null, the source does
// not. If it leads nowhere, the original code must run.
#define STENCILCC_MAY_FOLLOW(is_safe, ...) \
  stencilcc_may_follow(is_safe, __VA_ARGS__, sizeof *(__VA_ARGS__))
static inline int stencilcc_may_follow(int* is_safe_, const volatile void* pointer_,
                                       size_t bytes_) {
  char copy_[2];
  const stencilcc_bytes_at to_ = {copy_, 2};
  const stencilcc_bytes_at ends_[] = {{(const void*)pointer_, 1},
                                      {(const void*)((size_t)pointer_ + bytes_ - 1), 1}};
  if (!pointer_) return 0;
  const int error_ = *stencilcc_errno();
  if (!stencilcc_is_in_heap((size_t)pointer_, bytes_) &&
      stencilcc_read_process(stencilcc_process(), &to_, 1, ends_, 2, 0) != 2)
    *is_safe_ = 0;
  *stencilcc_errno() = error_;
  return *is_safe_;
}

// The places of scalars that a kernel gets by value, and must not overwrite. A null name ends them.
typedef struct {
  const char* name_;
  const volatile void* start_;
  size_t bytes_;
} stencilcc_place;
#define STENCILCC_PLACE(name, ...) {name, __VA_ARGS__, sizeof *(__VA_ARGS__)}
#ifdef __cplusplus
template <size_t Count_>
constexpr const stencilcc_place* stencilcc_places(const stencilcc_place (&all_)[Count_]) {
  return all_;
}
#define STENCILCC_PLACES(...) stencilcc_places({__VA_ARGS__, {0, 0, 0}})
#else
#define STENCILCC_PLACES(...) ((const stencilcc_place[]){__VA_ARGS__, {0, 0, 0}})
#endif

// A pointer or a vector that a kernel swaps with others.
typedef struct {
  void* object_;
  size_t bytes_;
  void* elements_;
} stencilcc_holder;
#define STENCILCC_HOLDER(elements, ...) \
  stencilcc_hold((void*)&(__VA_ARGS__), sizeof(__VA_ARGS__), (void*)(elements))
static inline stencilcc_holder stencilcc_hold(void* object_, size_t bytes_, void* elements_) {
  const stencilcc_holder holder_ = {object_, bytes_, elements_};
  return holder_;
}

// What --verify and --profile do when a site is left, however its original code leaves it.
typedef struct stencilcc_watch {
  void (*end_)(struct stencilcc_watch*);
  void* state_[8];
} stencilcc_watch;
#if defined __cplusplus && __cplusplus >= 201402L
constexpr
#endif
    static inline void
    stencilcc_end_watch(stencilcc_watch* watch_) {
  if (watch_->end_) watch_->end_(watch_);
}
#define STENCILCC_WATCH(name) \
  stencilcc_watch name __attribute__((__cleanup__(stencilcc_end_watch))) = {0, {0}}

// How the host's own code uses an array, for targets that keep arrays elsewhere.
enum {
  stencilcc_reads_through,  // A kernel's arguments are read through the pointer.
  stencilcc_passes_on,      // A statement of the kernel that is in no region hands it on,
  stencilcc_touches,        // or uses its elements.
  stencilcc_falls_back      // The original code is about to run. With the line -1, on any array.
};

// The function by which a file tells the target of such a use, if its kernels are compiled apart.
#define STENCILCC_HOST_USES(function)                                                         \
  int function(const char* kernel_, const char* name_, const volatile void* array_, int use_, \
               int line_)

// Calls it for each of the arrays, which the original code is about to use.
#define STENCILCC_FALLS_BACK(function, kernel, ...) \
  (STENCILCC_EACH(STENCILCC_FALLS_BACK_, (function, kernel), __VA_ARGS__)(void) 0)
#define STENCILCC_FALLS_BACK_(array, function, kernel) \
  function(kernel, #array, array, stencilcc_falls_back, 0),

#ifdef __cplusplus
#include "members.h"
#endif

#endif
