// Part of entry.h: a thread's floating-point mode, without its flags.
//
// That is how it rounds, whether it flushes tiny numbers to zero, and which exceptions trap.
// OpenMP's workers keep the mode that they were started in, so a kernel hands them its caller's.
#ifndef STENCIL_MODES_H
#define STENCIL_MODES_H
#pragma GCC system_header

typedef unsigned long stencil_mode;

#if defined __x86_64__

// The control bits of SSE, and above them those of the x87.
static inline stencil_mode stencil_current_mode(void) {
  unsigned vector_;
  unsigned short stack_;
  __asm__ __volatile__("stmxcsr %0\n\tfnstcw %1" : "=m"(vector_), "=m"(stack_));
  return (vector_ & ~0x3fU) | (stencil_mode)stack_ << 32;
}

static inline void stencil_set_mode(stencil_mode mode_) {
  const unsigned vector_ = (unsigned)mode_;
  const unsigned short stack_ = (unsigned short)(mode_ >> 32);
  __asm__ __volatile__("ldmxcsr %0\n\tfldcw %1" : : "m"(vector_), "m"(stack_) : "memory");
}

static inline int stencil_mode_traps(stencil_mode mode_) {
  return (mode_ & 0x3f00001f80UL) != 0x3f00001f80UL;
}

// Whether it rounds to the nearest number, and keeps the smallest ones.
static inline int stencil_mode_is_usual(stencil_mode mode_) { return (mode_ & 0xe040) == 0; }

#elif defined __aarch64__

static inline stencil_mode stencil_current_mode(void) {
  stencil_mode mode_;
  __asm__ __volatile__("mrs %0, fpcr" : "=r"(mode_));
  return mode_;
}

static inline void stencil_set_mode(stencil_mode mode_) {
  __asm__ __volatile__("msr fpcr, %0" : : "r"(mode_) : "memory");
}

static inline int stencil_mode_traps(stencil_mode mode_) { return (mode_ & 0x9f00) != 0; }
static inline int stencil_mode_is_usual(stencil_mode mode_) { return (mode_ & 0x1c00000) == 0; }

#else

extern int stencil_rounding(void) STENCILCC_SYMBOL("fegetround");
extern int stencil_set_rounding(int) STENCILCC_SYMBOL("fesetround");
extern int stencil_traps(void) STENCILCC_SYMBOL("fegetexcept");

static inline stencil_mode stencil_current_mode(void) {
  return (unsigned)stencil_rounding() | (stencil_mode)(stencil_traps() > 0) << 32;
}
static inline void stencil_set_mode(stencil_mode mode_) { stencil_set_rounding((int)mode_); }
static inline int stencil_mode_traps(stencil_mode mode_) { return mode_ >> 32 != 0; }
static inline int stencil_mode_is_usual(stencil_mode mode_) { return (int)mode_ == 0; }

#endif

typedef struct {
  stencil_mode own_;
  int is_lent_;
} stencil_borrowed_mode;

static inline stencil_borrowed_mode stencil_borrow_mode(stencil_mode mode_) {
  const stencil_mode own_ = stencil_current_mode();
  const stencil_borrowed_mode loan_ = {own_, own_ != mode_};
  if (loan_.is_lent_) stencil_set_mode(mode_);
  return loan_;
}

static inline void stencil_return_mode(const stencil_borrowed_mode* loan_) {
  if (loan_->is_lent_) stencil_set_mode(loan_->own_);
}

// Goes between `omp parallel` and its statement, which each thread runs in the caller's mode.
#define STENCIL_JOIN_TEAM                                                      \
  for (stencil_borrowed_mode stencil_loan_ = stencil_borrow_mode(entry.mode_), \
                             *stencil_once_ = &stencil_loan_;                  \
       stencil_once_; stencil_return_mode(&stencil_loan_), stencil_once_ = 0)

#endif
