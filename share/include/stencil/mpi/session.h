// The start and the end of MPI, and how the ranks make sure that they are at the same point.
#ifndef STENCIL_MPI_SESSION_H
#define STENCIL_MPI_SESSION_H
#pragma GCC system_header

#include <sys/syscall.h>

#include "cores.h"

extern int stencil_on_exit(void (*)(int, void*), void*) STENCILCC_SYMBOL("on_exit");
extern int stencil_process_id(void) STENCILCC_SYMBOL("getpid");
// `gettid` came with glibc 2.30.
extern long stencil_system_call(long, ...) STENCILCC_SYMBOL("syscall");

// Weak, as before glibc 2.34 they are in a library that only a program which loads others has.
typedef struct {
  const char* file;
  void* others[3];
} stencil_library;
extern int stencil_library_of(const void*, stencil_library*) STENCILCC_SYMBOL("dladdr")
    __attribute__((__weak__));
extern void* stencil_open_library(const char*, int) STENCILCC_SYMBOL("dlopen")
    __attribute__((__weak__));

typedef struct {
  struct stencil_block* blocks;
  MPI_Comm comm;  // For kernels that are given no block.
  int has_comm;
  int is_comm_chosen;  // By the program.
  int has_had_domain;
  int process;  // The one that first used MPI. A child that it forks is no rank.
} stencil_ranks_state;

// Weak, so that all the files of a program share it.
#ifdef __cplusplus
extern "C" {
#endif
extern stencil_ranks_state stencil_ranks;
__attribute__((__weak__, __visibility__("default"))) stencil_ranks_state stencil_ranks;
#ifdef __cplusplus
}
#endif

// Returns whether all are ready. If any has a refusal or another signature, all stop, and one says
// why.
static inline int stencil_vote(MPI_Comm comm, const char* subject, long signature, int is_ready,
                               const char* refusal) {
  int rank = 0, count = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &count);
  long votes[] = {is_ready, *refusal ? rank : count, signature, -signature};
  MPI_Allreduce(MPI_IN_PLACE, votes, 4, MPI_LONG, MPI_MIN, comm);
  if (votes[2] != -votes[3]) {
    votes[1] = 0;
    refusal = votes[2] < 0
                  ? "one has ended, while another still calls a kernel"
                  : "the ranks give it different sizes, or call different kernels; a model "
                    "that splits its own domain needs --target openmp";
  }
  if (votes[1] == count) return (int)votes[0];
  if (votes[1] == rank)
    stencilcc_dprintf(2, "stencilcc: error: %s cannot run on these ranks: %s\n", subject, refusal);
  MPI_Barrier(comm);
  return MPI_Abort(comm, 1);
}

// MPI_Finalize waits for the other ranks, which may be waiting for this one. Without it, a failure
// on one rank has mpirun end them all.
static inline void stencil_finalize(int status, void* unused) {
  int finished = 0;
  (void)unused;
  MPI_Finalized(&finished);
  if (finished || status != 0 || stencil_ranks.process != stencil_process_id()) return;
  if (stencil_ranks.has_comm) stencil_vote(stencil_ranks.comm, "the program", -1, 1, "");
  MPI_Finalize();
}

// `dlclose` does not take back what was given to `on_exit`, so the code must stay.
static inline void stencil_stay_loaded(void) {
  static const char marker = 0;
  const int lazy = 1, no_load = 4, no_delete = 0x1000;
  stencil_library library;
  if (stencil_library_of && stencil_open_library && stencil_library_of(&marker, &library))
    stencil_open_library(library.file, lazy | no_load | no_delete);
}

// Starts MPI if nobody has. Returns 0 if it has already ended, or is a parent's.
static inline int stencil_start_mpi(void) {
  int started = 0, finished = 0, provided = 0;
  if (!stencil_ranks.process) stencil_ranks.process = stencil_process_id();
  if (stencil_ranks.process != stencil_process_id()) return 0;
  MPI_Finalized(&finished);
  MPI_Initialized(&started);
  if (!started) {
    MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &provided);
    stencil_stay_loaded();
    stencil_on_exit(stencil_finalize, 0);
  }
  return !finished;
}

// Whether this thread has started MPI, or else is the process's first.
static inline int stencil_is_main_thread(void) {
  int started = 0, finished = 0, is_main = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (!started || finished) return stencil_system_call(SYS_gettid) == stencil_process_id();
  MPI_Is_thread_main(&is_main);
  return is_main;
}

static inline void stencil_take_comm(MPI_Comm comm) {
  if (stencil_ranks.has_comm) MPI_Comm_free(&stencil_ranks.comm);
  stencil_ranks.comm = stencil_private_comm(comm);
  stencil_ranks.has_comm = 1;
  stencil_count_sharers(stencil_ranks.comm);
}

// Kernels that are given whole arrays run on these ranks from now on. All of them must call it.
static inline void stencil_use_ranks(MPI_Comm comm) {
  if (!stencil_start_mpi()) stencil_stop("stencil_use_ranks", "MPI has ended");
  stencil_take_comm(comm);
  stencil_ranks.is_comm_chosen = 1;
}

#endif
