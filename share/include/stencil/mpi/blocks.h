// Domains, and each rank's block of a field on one. Valid as C99 and as C++11.
#ifndef STENCIL_MPI_BLOCKS_H
#define STENCIL_MPI_BLOCKS_H
#pragma GCC system_header

#include "session.h"

// Where a rank's block lies in its field. All indices are global, and axes are outermost first.
typedef struct {
  int axes;
  long size[STENCIL_AXES];                      // Of the whole field.
  long first[STENCIL_AXES], end[STENCIL_AXES];  // What the rank owns.
  long start[STENCIL_AXES];                     // The index of the block's first element.
  long length[STENCIL_AXES];                    // With the halos.
  long stride[STENCIL_AXES];
} stencil_layout;

typedef struct stencil_block {
  struct stencil_block* next;
  const stencil_domain* domain;
  char* data;
  long element, halo, bytes;
  int is_on_gpu;
  int along[STENCIL_AXES];
  stencil_layout layout;
} stencil_block;

// Every file of output for GPUs on ranks defines these. The memory is all zeros, and the host can
// use it too. It is null if the GPU has no such memory.
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((__weak__)) void* stencil_allocate_on_gpu(unsigned long bytes);
__attribute__((__weak__)) void stencil_free_on_gpu(void* memory);
#ifdef __cplusplus
}
#endif

// Splits a grid of these sizes. `ranks` has their number along each axis, or 0 to leave it to MPI;
// null leaves all. A Cartesian `comm` has its own. All of its ranks must call this.
static inline stencil_domain* stencil_create_domain(MPI_Comm comm, int axes, const long* sizes,
                                                    const int* ranks) {
  const char* const self = "stencil_create_domain";
  int topology = 0, dimensions = 0, periods[STENCIL_AXES] = {0};
  if (!stencil_start_mpi()) stencil_stop(self, "MPI has ended");
  if (axes < 1 || axes > STENCIL_AXES) stencil_stop(self, "a domain has 1 to 6 axes");
  stencil_domain* domain = (stencil_domain*)stencil_zeroed(sizeof *domain);
  domain->messages = (stencil_buffer*)stencil_zeroed(sizeof *domain->messages);
  stencil_ranks.has_had_domain = 1;
  domain->axes = axes;
  MPI_Comm_size(comm, &domain->count);
  MPI_Topo_test(comm, &topology);
  long given = 1;
  int is_open = 0;
  for (int axis = 0; axis < axes; ++axis) {
    domain->size[axis] = sizes[axis];
    domain->ranks[axis] = ranks ? ranks[axis] : 0;
    if (sizes[axis] < 0 || sizes[axis] > STENCIL_FAR / 4 || domain->ranks[axis] < 0)
      stencil_stop(self, "a size or a number of ranks is out of range");
    given = stencil_min(given * stencil_max(domain->ranks[axis], 1), 1L << 31);
    is_open |= domain->ranks[axis] == 0;
  }
  if (topology == MPI_CART) {
    int wanted[STENCIL_AXES];
    MPI_Cartdim_get(comm, &dimensions);
    if (dimensions != axes) stencil_stop(self, "the communicator has another number of axes");
    __builtin_memcpy(wanted, domain->ranks, sizeof wanted);
    MPI_Cart_get(comm, axes, domain->ranks, periods, domain->place);
    for (int axis = 0; axis < axes; ++axis)
      if (wanted[axis] && wanted[axis] != domain->ranks[axis])
        stencil_stop(self, "the communicator has other numbers of ranks along its axes");
    MPI_Comm_dup(comm, &domain->comm);
  } else {
    if (is_open ? domain->count % given != 0 : domain->count != given)
      stencil_stop(self, "the ranks along the axes do not multiply to the communicator's size");
    MPI_Dims_create(domain->count, axes, domain->ranks);
    MPI_Cart_create(comm, axes, domain->ranks, periods, 0, &domain->comm);
  }
  domain->own_comm = stencil_private_comm(domain->comm);
  MPI_Comm_rank(domain->own_comm, &domain->rank);
  stencil_find_place(domain);
  stencil_count_sharers(domain->own_comm);
  return domain;
}

// After its blocks.
static inline void stencil_free_domain(stencil_domain* domain) {
  int finished = 0;
  if (!domain) return;
  for (const stencil_block* block = stencil_ranks.blocks; block; block = block->next)
    if (block->domain == domain) stencil_stop("stencil_free_domain", "it still has a block");
  MPI_Finalized(&finished);
  if (!finished) {
    MPI_Comm_free(&domain->comm);
    MPI_Comm_free(&domain->own_comm);
  }
  __builtin_free(domain->messages->data);
  __builtin_free(domain->messages);
  __builtin_free(domain);
}

// What the ranks at `place` own of a block's field.
static inline stencil_indices stencil_owned_at(const stencil_block* block, const int* place) {
  stencil_indices box = {{0}, {0}};
  for (int axis = 0; axis < block->layout.axes; ++axis) {
    const int along = block->along[axis];
    const long size = block->layout.size[axis];
    const long first = along < 0 ? 0 : stencil_cut(block->domain, along, place[along]);
    const long end = along < 0 ? size : stencil_cut(block->domain, along, place[along] + 1);
    box.first[axis] = stencil_min(stencil_max(first, 0), size);
    box.end[axis] = stencil_min(stencil_max(end, 0), size);
  }
  return box;
}

// This rank's block of a field of these sizes, all zeros. Each of its axes lies `along` one of the
// domain's, or is whole for -1. `halo` is how far kernels may reach beyond what a rank owns.
static inline void* stencil_create_shaped_block(const stencil_domain* domain, unsigned long element,
                                                int halo, int axes, const long* sizes,
                                                const int* along) {
  const char* const self = "stencil_create_block";
  const unsigned long line = 64;
  stencil_block block;
  __builtin_memset(&block, 0, sizeof block);
  if (axes < 1 || axes > STENCIL_AXES) stencil_stop(self, "a block has 1 to 6 axes");
  if (halo < 0 || element == 0) stencil_stop(self, "the halo is negative, or an element is empty");
  block.domain = domain;
  block.element = block.bytes = (long)element;
  block.halo = halo;
  block.layout.axes = axes;
  for (int axis = 0, used = 0; axis < axes; ++axis) {
    if (sizes[axis] < 0 || along[axis] < -1 || along[axis] >= domain->axes)
      stencil_stop(self, "a size is negative, or the domain has no such axis");
    if (along[axis] >= 0 && used >> along[axis] & 1)
      stencil_stop(self, "two of its axes lie along one of the domain's");
    if (along[axis] >= 0) used |= 1 << along[axis];
    block.layout.size[axis] = sizes[axis];
    block.along[axis] = along[axis];
  }
  const stencil_indices owned = stencil_owned_at(&block, domain->place);
  stencil_layout* layout = &block.layout;
  for (int axis = axes; axis-- > 0;) {
    layout->first[axis] = owned.first[axis];
    layout->end[axis] = owned.end[axis];
    layout->start[axis] = stencil_max(owned.first[axis] - halo, 0);
    layout->length[axis] = stencil_min(owned.end[axis] + halo, sizes[axis]) - layout->start[axis];
    layout->stride[axis] = block.bytes / block.element;
    if (__builtin_mul_overflow(block.bytes, layout->length[axis], &block.bytes))
      stencil_stop(self, "there is no memory for it");
  }
  if (stencil_allocate_on_gpu) block.data = (char*)stencil_allocate_on_gpu(block.bytes + line);
  block.is_on_gpu = block.data != 0;
  stencil_block* kept = (stencil_block*)__builtin_calloc(
      sizeof block + (block.is_on_gpu ? 0 : block.bytes + 2 * line), 1);
  if (!kept) stencil_stop(self, "there is no memory for it");
  if (!block.is_on_gpu) block.data = (char*)(kept + 1) + (line - (unsigned long)(kept + 1) % line);
  block.next = stencil_ranks.blocks;
  *kept = block;
  stencil_ranks.blocks = kept;
  return block.data;
}

// The same for a field with the domain's own axes and sizes.
static inline void* stencil_create_block(const stencil_domain* domain, unsigned long element,
                                         int halo) {
  const int along[STENCIL_AXES] = {0, 1, 2, 3, 4, 5};
  return stencil_create_shaped_block(domain, element, halo, domain->axes, domain->size, along);
}

// The block that the address lies in, or null.
static inline stencil_block* stencil_find_block(const volatile void* address) {
  stencil_block* block = stencil_ranks.blocks;
  while (block && (unsigned long)address - (unsigned long)block->data > (unsigned long)block->bytes)
    block = block->next;
  return block;
}

static inline stencil_block* stencil_block_at(const void* data, const char* caller) {
  stencil_block* block = stencil_find_block(data);
  if (!block || block->data != data) stencil_stop(caller, "the pointer is not that of a block");
  return block;
}

static inline void stencil_free_block(void* data) {
  if (!data) return;
  stencil_block* block = stencil_block_at(data, "stencil_free_block");
  stencil_block** link = &stencil_ranks.blocks;
  while (*link != block) link = &(*link)->next;
  *link = block->next;
  if (block->is_on_gpu) stencil_free_on_gpu(data);
  __builtin_free(block);
}

static inline stencil_layout stencil_layout_of(const void* data) {
  return stencil_block_at(data, "stencil_layout_of")->layout;
}

// The subscript in the block of the element with these global indices.
static inline long stencil_offset(const stencil_layout* layout, const long* index) {
  long offset = 0;
  for (int axis = 0; axis < layout->axes; ++axis)
    offset += (index[axis] - layout->start[axis]) * layout->stride[axis];
  return offset;
}

// The other way round.
static inline void stencil_global_index(const stencil_layout* layout, long offset, long* index) {
  for (int axis = layout->axes; axis-- > 0; offset /= layout->length[axis])
    index[axis] = layout->start[axis] + offset % layout->length[axis];
}

static inline void stencil_pass_bytes(char* bytes, long count, int peer, int sends, MPI_Comm comm) {
  for (long done = 0; done < count; done += STENCIL_MAX_MESSAGE) {
    const int length = (int)stencil_min(count - done, STENCIL_MAX_MESSAGE);
    if (sends)
      MPI_Send(bytes + done, length, MPI_BYTE, peer, 1, comm);
    else
      MPI_Recv(bytes + done, length, MPI_BYTE, peer, 1, comm, MPI_STATUS_IGNORE);
  }
}

// Puts the whole field into `whole` on the domain's rank `root`. All its ranks must call this.
static inline void stencil_gather(const void* data, void* whole, int root) {
  const stencil_block* block = stencil_block_at(data, "stencil_gather");
  const stencil_domain* domain = block->domain;
  const stencil_layout* layout = &block->layout;
  const int axes = layout->axes;
  stencil_indices all = {{0}, {0}}, held = all;
  if (root < 0 || root >= domain->count) stencil_stop("stencil_gather", "there is no such rank");
  for (int axis = 0; axis < axes; ++axis) {
    all.end[axis] = layout->size[axis];
    held.first[axis] = layout->start[axis];
    held.end[axis] = layout->start[axis] + layout->length[axis];
  }
  const stencil_elements_at from = stencil_packed(block->data, &held, axes, block->element);
  const stencil_elements_at to = stencil_packed(whole, &all, axes, block->element);
  stencil_domain other = *domain;
  for (other.rank = 0; other.rank < domain->count; ++other.rank) {
    if (domain->rank != root && domain->rank != other.rank) continue;
    stencil_find_place(&other);
    const stencil_indices box = stencil_owned_at(block, other.place);
    const long bytes = stencil_points(&box, axes) * block->element;
    char* buffer = (char*)stencil_resize(0, bytes);
    const stencil_elements_at packed = stencil_packed(buffer, &box, axes, block->element);
    if (domain->rank == other.rank) stencil_copy_box(&packed, &from, &box, axes, block->element);
    if (other.rank != root)
      stencil_pass_bytes(buffer, bytes, domain->rank == root ? other.rank : root,
                         domain->rank != root, domain->own_comm);
    if (domain->rank == root) stencil_copy_box(&to, &packed, &box, axes, block->element);
    __builtin_free(buffer);
  }
}

#endif
