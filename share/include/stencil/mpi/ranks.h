// Grids of ranks, and boxes of indices. Valid as C99 and as C++11.
#ifndef STENCIL_MPI_RANKS_H
#define STENCIL_MPI_RANKS_H
#pragma GCC system_header

// The C++ bindings left the standard with MPI 3, and would need a library of their own.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include "../entry.h"

#define STENCIL_AXES 6
// Beyond any index.
#define STENCIL_FAR (1L << 44)
// The bytes of the largest message, whose length is an int.
#ifndef STENCIL_MAX_MESSAGE
#define STENCIL_MAX_MESSAGE (1L << 30)
#endif

// For what a GPU's threads call too.
#ifdef __CUDACC__
#define STENCIL_ANYWHERE __host__ __device__ static inline
#else
#define STENCIL_ANYWHERE static inline
#endif

// From `first` up to `end`, along each axis.
typedef struct {
  long first[STENCIL_AXES], end[STENCIL_AXES];
} stencil_indices;

typedef struct {
  char* data;
  long room;
} stencil_buffer;

// Ranks are in row-major order, as in a Cartesian communicator.
typedef struct {
  MPI_Comm comm;      // For the program.
  MPI_Comm own_comm;  // For our messages, which none of the program's can be taken for.
  int rank, count, axes;
  int ranks[STENCIL_AXES], place[STENCIL_AXES];
  long origin[STENCIL_AXES], size[STENCIL_AXES];  // The indices that are shared out.
  // For the messages of its blocks. It outlasts a call, as its pages and their pinning then do.
  stencil_buffer* messages;
} stencil_domain;

__attribute__((__cold__, __noreturn__)) static inline void stencil_stop(const char* subject,
                                                                        const char* cause) {
  int started = 0, finished = 0;
  stencilcc_dprintf(2, "stencilcc: error: %s: %s\n", subject, cause);
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started && !finished) MPI_Abort(MPI_COMM_WORLD, 1);
  __builtin_abort();
}

// A copy on which any call that fails ends the program, whatever the program has set for its own.
static inline MPI_Comm stencil_private_comm(MPI_Comm comm) {
  MPI_Comm copy;
  if (MPI_Comm_dup(comm, &copy) != MPI_SUCCESS ||
      MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL) != MPI_SUCCESS)
    stencil_stop("MPI", "the communicator cannot be copied");
  return copy;
}

// For what the other ranks are already waiting on, so that there is no way back.
static inline void* stencil_resize(void* memory, unsigned long bytes) {
  memory = __builtin_realloc(memory, bytes ? bytes : 1);
  if (!memory) stencil_stop("MPI", "there is no memory for a message");
  return memory;
}

static inline void* stencil_zeroed(unsigned long bytes) {
  return __builtin_memset(stencil_resize(0, bytes), 0, bytes);
}

static inline void stencil_find_place(stencil_domain* domain) {
  int rest = domain->rank;
  for (int axis = domain->axes; axis-- > 0; rest /= domain->ranks[axis])
    domain->place[axis] = rest % domain->ranks[axis];
}

// The first index of the ranks at this place along the axis. The outermost own all beyond.
static inline long stencil_cut(const stencil_domain* domain, int axis, int place) {
  const long size = domain->size[axis], ranks = domain->ranks[axis];
  if (place == 0 || place == ranks) return place == 0 ? -STENCIL_FAR : STENCIL_FAR;
  return domain->origin[axis] + size / ranks * place + size % ranks * place / ranks;
}

static inline long stencil_points(const stencil_indices* box, int axes) {
  long points = 1;
  for (int axis = 0; axis < axes; ++axis)
    points *= stencil_max(box->end[axis] - box->first[axis], 0);
  return points;
}

typedef struct {
  int count;
  stencil_indices* at;
} stencil_boxes;

static inline void stencil_add_box(stencil_boxes* boxes, stencil_indices box) {
  boxes->at = (stencil_indices*)stencil_resize(boxes->at, (boxes->count + 1) * sizeof box);
  boxes->at[boxes->count++] = box;
}

static inline void stencil_narrow(stencil_indices* box, int axis, long first, long end) {
  box->first[axis] = stencil_max(box->first[axis], first);
  box->end[axis] = stencil_min(box->end[axis], end);
}

static inline stencil_indices stencil_overlap(stencil_indices box, const stencil_indices* other,
                                              int axes) {
  for (int axis = 0; axis < axes; ++axis)
    stencil_narrow(&box, axis, other->first[axis], other->end[axis]);
  return box;
}

// Replaces each box that meets the hole by the slabs that are left around that.
static inline void stencil_cut_out(stencil_boxes* boxes, const stencil_indices* hole, int axes) {
  for (int n = boxes->count; n-- > 0;) {
    stencil_indices rest = boxes->at[n];
    const stencil_indices both = stencil_overlap(rest, hole, axes);
    if (stencil_points(&both, axes) == 0) continue;
    boxes->at[n] = boxes->at[--boxes->count];
    for (int axis = 0; axis < axes; ++axis) {
      stencil_indices below = rest, above = rest;
      rest.first[axis] = below.end[axis] = both.first[axis];
      rest.end[axis] = above.first[axis] = both.end[axis];
      if (below.first[axis] < below.end[axis]) stencil_add_box(boxes, below);
      if (above.first[axis] < above.end[axis]) stencil_add_box(boxes, above);
    }
  }
}

static inline long stencil_dot(const long* index, const long* stride, int axes) {
  long offset = 0;
  for (int axis = 0; axis < axes; ++axis) offset += index[axis] * stride[axis];
  return offset;
}

// Elements under their global indices. The address of index zero may lie outside their memory, so
// it is a number.
typedef struct {
  unsigned long origin;
  long stride[STENCIL_AXES];
} stencil_elements_at;

// The box's elements one after another, from `start` on.
static inline stencil_elements_at stencil_packed(void* start, const stencil_indices* box, int axes,
                                                 long element) {
  stencil_elements_at result = {0, {0}};
  long stride = 1;
  for (int axis = axes; axis-- > 0; stride *= box->end[axis] - box->first[axis])
    result.stride[axis] = stride;
  result.origin = (unsigned long)start -
                  (unsigned long)(stencil_dot(box->first, result.stride, axes) * element);
  return result;
}

static inline void stencil_copy_box(const stencil_elements_at* to, const stencil_elements_at* from,
                                    const stencil_indices* box, int axes, long element) {
  long index[STENCIL_AXES], run = element;
  if (stencil_points(box, axes) == 0) return;
  __builtin_memcpy(index, box->first, sizeof index);
  // The last axes are one run of bytes for as long as both sides have no gaps.
  int outer = axes;
  for (; outer > 0 && to->stride[outer - 1] * element == run &&
         from->stride[outer - 1] * element == run;
       --outer)
    run *= box->end[outer - 1] - box->first[outer - 1];
  for (int axis = 0; axis >= 0;) {
    void* target = (void*)(to->origin + stencil_dot(index, to->stride, axes) * element);
    const void* source = (void*)(from->origin + stencil_dot(index, from->stride, axes) * element);
    // A column of doubles is the usual worst case, and a constant length makes no call.
    if (run == 8)
      __builtin_memcpy(target, source, 8);
    else
      __builtin_memcpy(target, source, run);
    for (axis = outer - 1; axis >= 0 && ++index[axis] == box->end[axis]; --axis)
      index[axis] = box->first[axis];
  }
}

#endif
