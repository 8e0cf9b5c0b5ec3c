// Part of runtime.h: the source's checks that end the program.
#ifndef STENCIL_EXIT_H
#define STENCIL_EXIT_H
#pragma GCC system_header

extern void* stencil_stdout STENCILCC_SYMBOL("stdout");
extern void* stencil_stderr STENCILCC_SYMBOL("stderr");
extern int stencil_fputs(const char*, void*) STENCILCC_SYMBOL("fputs");

extern void stencil_libc_exit(int) STENCILCC_SYMBOL("exit") __attribute__((__noreturn__));

#define STENCIL_ABORT (1L << 32)

__attribute__((__cold__, __noreturn__)) static inline void stencil_exit(long status_,
                                                                        const char* output_,
                                                                        const char* error_) {
  stencil_fputs(output_, stencil_stdout);
  stencil_fputs(error_, stencil_stderr);
  if (status_ == STENCIL_ABORT) __builtin_abort();
  stencil_libc_exit((int)status_);
}

// A worker does not call `exit`, whose handlers may free what the others are using. It leaves this
// for the caller. The first one counts, and then no thread begins another iteration.
typedef struct {
  char is_taken_;
  long status_;
  const char *output_, *error_;
} stencil_ending;

__attribute__((__cold__)) static inline void stencil_exit_later(stencil_ending* ending_,
                                                                long status_, const char* output_,
                                                                const char* error_) {
  if (__atomic_exchange_n(&ending_->is_taken_, 1, __ATOMIC_RELAXED)) return;
  ending_->status_ = status_;
  ending_->output_ = output_;
  ending_->error_ = error_;
}

static inline int stencil_is_ending(const stencil_ending* ending_) {
  return __atomic_load_n(&ending_->is_taken_, __ATOMIC_RELAXED);
}

#define STENCIL_ENDING(name) stencil_ending name = {0, 0, 0, 0}

static inline void stencil_exit_if_asked(const stencil_ending* ending_) {
  if (ending_->output_) stencil_exit(ending_->status_, ending_->output_, ending_->error_);
}

#endif
