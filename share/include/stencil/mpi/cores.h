// How many threads a rank may start. Valid as C99 and as C++11.
#ifndef STENCIL_MPI_CORES_H
#define STENCIL_MPI_CORES_H
#pragma GCC system_header

#include "ranks.h"

extern int stencil_affinity(int, size_t, void*) STENCILCC_SYMBOL("sched_getaffinity");

typedef struct {
  int sharers;  // The ranks that may run on this one's cores. 0 while that is not known.
  int number;   // This rank's among those of its node, from 1 on. 0 while that is not known.
  int knows_level;
  int is_single;  // MPI was told that there would be no other thread.
  int is_silent;  // About that.
} stencil_cores_state;

// Weak, so that all the files of a program share it.
#ifdef __cplusplus
extern "C" {
#endif
extern stencil_cores_state stencil_cores;
__attribute__((__weak__, __visibility__("default"))) stencil_cores_state stencil_cores;
#ifdef __cplusplus
}
#endif

#define STENCIL_CORES_GET(member) __atomic_load_n(&stencil_cores.member, __ATOMIC_RELAXED)
#define STENCIL_CORES_SET(member, value) \
  __atomic_exchange_n(&stencil_cores.member, value, __ATOMIC_RELAXED)

static inline int stencil_is_set(const char* variable) {
  const char* text = stencilcc_getenv(variable);
  return text && *text;
}

// All the ranks of the communicator come here.
static inline void stencil_count_sharers(MPI_Comm comm) {
  enum { words = 64 };
  unsigned long own[words] = {0};
  int count = 0, sharers = 0, place = 0;
  MPI_Comm node;
  if (stencil_affinity(0, sizeof own, own) != 0) __builtin_memset(own, 0xff, sizeof own);
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &count);
  MPI_Comm_rank(node, &place);
  if (count > 1 && !STENCIL_CORES_GET(number)) STENCIL_CORES_SET(number, place + 1);
  unsigned long* all = (unsigned long*)stencil_resize(0, count * sizeof own);
  MPI_Allgather(own, words, MPI_UNSIGNED_LONG, all, words, MPI_UNSIGNED_LONG, node);
  MPI_Comm_free(&node);
  for (int rank = 0; rank < count; ++rank) {
    unsigned long common = 0;
    for (int word = 0; word < words; ++word) common |= own[word] & all[rank * words + word];
    sharers += common != 0;
  }
  __builtin_free(all);
  // A smaller communicator does not show all the neighbours.
  if (sharers > STENCIL_CORES_GET(sharers) && !stencil_is_set("OMP_NUM_THREADS") &&
      !stencil_is_set("STENCIL_THREADS"))
    STENCIL_CORES_SET(sharers, sharers);
}

// Once MPI has started. Any thread may ask this of it.
static inline void stencil_learn_thread_level(void) {
  int started = 0, finished = 0, level = 0, rank = 0;
  if (STENCIL_CORES_GET(knows_level)) return;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (!started || finished) return;
  MPI_Query_thread(&level);
  if (level == MPI_THREAD_SINGLE) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0) STENCIL_CORES_SET(is_silent, 1);
    STENCIL_CORES_SET(is_single, 1);
  }
  STENCIL_CORES_SET(knows_level, 1);
}

#ifdef _OPENMP
extern int stencil_processors(void) STENCILCC_SYMBOL("omp_get_num_procs");

// Of the threads that OpenMP would start. Unless told otherwise, it takes one for each core.
static inline int stencil_threads_of_rank(int count) {
  static int cached;
  const int sharers = STENCIL_CORES_GET(sharers);
  if (sharers > 1) {
    if (!__atomic_load_n(&cached, __ATOMIC_RELAXED))
      __atomic_store_n(&cached, stencil_processors(), __ATOMIC_RELAXED);
    if (count == __atomic_load_n(&cached, __ATOMIC_RELAXED))
      count = stencil_max(count / sharers, 1);
  }
  if (count == 1 || !STENCIL_CORES_GET(is_single)) return count;
  if (!STENCIL_CORES_GET(is_silent) && !STENCIL_CORES_SET(is_silent, 1))
    stencilcc_dprintf(
        2,
        "stencilcc: warning: each rank uses one thread and not %d, as MPI was started "
        "with MPI_THREAD_SINGLE; ask MPI_Init_thread for MPI_THREAD_FUNNELED\n",
        count);
  return 1;
}
#endif

#endif
