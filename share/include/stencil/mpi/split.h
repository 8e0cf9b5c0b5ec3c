// Finds the grid of ranks for one call, and where each rank's part of each field is.
#ifndef STENCIL_MPI_SPLIT_H
#define STENCIL_MPI_SPLIT_H
#pragma GCC system_header

extern long stencil_to_long(const char*, char**, int) STENCILCC_SYMBOL("strtol");
// Weak, as the program may have threads though this file is compiled without them.
extern int stencil_levels(void) STENCILCC_SYMBOL("omp_get_level") __attribute__((__weak__));

// The user's word that all ranks have the same data, and that each box lies in its array.
#ifdef STENCIL_SAME_DATA
#define STENCIL_TRUSTS 1
#else
#define STENCIL_TRUSTS 0
#endif

// On blocks

static inline void stencil_match_axis(stencil_call* call, const stencil_field* field, int axis) {
  const stencil_block* block = field->block;
  const int along = block->along[axis], dimension = field->along[axis];
  if (along < 0 || call->grid.ranks[along] == 1) return;
  if (dimension < 0) {
    STENCIL_REFUSE(call,
                   "it cannot split axis %d of %s (--explain=all says why), so the domain must "
                   "have one rank along that",
                   axis, field->name);
    return;
  }
  for (int other = 0; other < call->dimensions; ++other)
    if (call->axis_of[other] >= 0 && (other == dimension) != (call->axis_of[other] == along))
      STENCIL_REFUSE(call, "axis %d of %s lies along another axis of the domain than its loops do",
                     axis, field->name);
  call->axis_of[dimension] = along;
}

// The halo must also reach from where the block is cut to where the ranks' work is.
static inline void stencil_check_halo(stencil_call* call, stencil_field* field, int axis) {
  const stencil_block* block = field->block;
  const long* reach = &field->reach.at[3 * axis];
  const int split = block->along[axis];
  long halo = 0;
  for (int place = 1; place < call->grid.ranks[split]; ++place) {
    const long skew =
        stencil_field_cut(call, field, axis, place) - stencil_cut(block->domain, split, place);
    field->is_skewed |= skew != 0;
    halo = stencil_max(halo, stencil_max(-reach[1] - skew, reach[2] + skew));
  }
  if (halo > block->halo)
    STENCIL_REFUSE(call, "it needs a halo of %ld for %s, whose block has %ld", halo, field->name,
                   block->halo);
}

// The ranks cut each dimension where its first block is cut, and those that are stored go first.
static inline void stencil_align_blocks(stencil_call* call) {
  int is_known[STENCIL_AXES] = {0};
  for (int is_stored = 1; is_stored >= 0; --is_stored) {
    for (stencil_field* field = call->fields; field; field = field->next) {
      if (!field->block || (field->may_store.count > 0) != is_stored) continue;
      for (int axis = 0; axis < stencil_outer_axes(field); ++axis) {
        const int split = stencil_grid_axis(call, field, axis);
        if (split < 0 || split != field->block->along[axis]) continue;
        if (!is_known[split]++) {
          call->grid.origin[split] = -field->shift[axis] / field->scale[axis];
          call->grid.size[split] = field->block->domain->size[split] / field->scale[axis];
        }
        stencil_check_halo(call, field, axis);
      }
    }
  }
}

// Domains of different sizes go together if each rank has the same place in both.
static inline int stencil_have_same_ranks(const stencil_domain* one, const stencil_domain* other) {
  int likeness = MPI_IDENT;
  if (one->own_comm != other->own_comm) MPI_Comm_compare(one->own_comm, other->own_comm, &likeness);
  return (likeness == MPI_IDENT || likeness == MPI_CONGRUENT) && one->axes == other->axes &&
         __builtin_memcmp(one->ranks, other->ranks, sizeof one->ranks) == 0;
}

static inline void stencil_match_block(stencil_call* call, stencil_field* field) {
  const stencil_block* block = field->block;
  const stencil_layout* layout = &block->layout;
  const int axes = stencil_outer_axes(field);
  const long item = field->element * field->spacing;
  if (!stencil_have_same_ranks(block->domain, &call->grid))
    STENCIL_REFUSE(call, "the domain of %s has another grid of ranks than the other blocks'",
                   field->name);
  else if (field->at.origin - field->offset != (unsigned long)block->data)
    STENCIL_REFUSE(call, "%s points into a block, and not to its start", field->name);
  else if (block->element != item)
    STENCIL_REFUSE(call, "the elements of %s have %ld bytes, and those of its block %ld",
                   field->name, item, block->element);
  else if (layout->axes != axes)
    STENCIL_REFUSE(call, "its subscripts give %s %d axes, and the block has %d", field->name, axes,
                   layout->axes);
  if (call->refusal[0]) return;
  long stride = 1;
  for (int axis = axes; axis-- > 0; stride *= layout->size[axis]) {
    // A mask may keep the reads of neighbours from going past the edge.
    const long* reach = &field->reach.at[3 * axis];
    if (field->is_touched &&
        (stencil_stride(field, axis) != stride ||
         field->touched.first[axis] < stencil_min(reach[1], 0) ||
         field->touched.end[axis] > layout->size[axis] + stencil_max(reach[2], 0)))
      STENCIL_REFUSE(call,
                     "its subscripts do not fit the sizes of %s along axis %d; give it the "
                     "sizes of the whole field",
                     field->name, axis);
    stencil_match_axis(call, field, axis);
    field->at.stride[axis] = layout->stride[axis] * field->spacing;
  }
  field->at.origin -= stencil_dot(layout->start, layout->stride, axes) * item;
}

static inline void stencil_split_as_blocks(stencil_call* call, const stencil_domain* domain) {
  if (!stencil_is_main_thread())
    stencil_stop(call->entry->kernel_, "only the thread that started MPI may give it blocks");
  call->grid = *domain;
  for (stencil_field* field = call->fields; field; field = field->next)
    if (field->block) stencil_match_block(call, field);
  if (!call->refusal[0]) stencil_align_blocks(call);
  for (stencil_field* field = call->fields; field && !call->refusal[0]; field = field->next)
    for (int axis = 0; field->block && field->may_store.count && axis < field->axes; ++axis)
      if (stencil_grid_axis(call, field, axis) >= 0 &&
          stencil_grid_axis(call, field, axis) != field->block->along[axis])
        STENCIL_REFUSE(call,
                       "it stores to %s, whose block is not split along axis %d as the "
                       "others are",
                       field->name, axis);
}

// On whole arrays

// The numbers of a Cartesian communicator or of STENCIL_RANKS, from the outermost dimension on.
// Those past the last dimension go to that. Returns whether there are any.
static inline int stencil_take_given_ranks(stencil_domain* grid) {
  int given[STENCIL_AXES], periods[STENCIL_AXES], place[STENCIL_AXES], count = 0, topology = 0;
  MPI_Topo_test(grid->own_comm, &topology);
  if (topology == MPI_CART) MPI_Cartdim_get(grid->own_comm, &count);
  char* text = stencilcc_getenv("STENCIL_RANKS");
  if (count > 0 && count <= STENCIL_AXES) {
    MPI_Cart_get(grid->own_comm, count, given, periods, place);
  } else if (text && *text) {
    long product = 1;
    count = 0;
    do {
      const long ranks = stencil_to_long(text, &text, 10);
      given[count++] = ranks > 0 && ranks <= grid->count ? (int)ranks : 0;
      product = stencil_min(product * given[count - 1], 1L << 31);
    } while (count < STENCIL_AXES && *text == 'x' && *++text);
    if (*text || product != grid->count)
      stencil_stop("STENCIL_RANKS", "it must be like 2x3, and multiply to the number of ranks");
  } else {
    return 0;
  }
  for (int axis = 0; axis < count; ++axis)
    grid->ranks[stencil_min(axis, grid->axes - 1)] *= given[axis];
  return 1;
}

// The grid with the least work for its busiest rank. A point on a cut costs `price`.
static inline void stencil_choose_ranks(stencil_domain* grid, const double* price) {
  double best = -1;
  for (int outer = grid->count; outer > 0; --outer) {
    for (int middle = grid->count % outer ? 0 : grid->count / outer; middle > 0; --middle) {
      const int ranks[] = {outer, middle, grid->count / outer / middle};
      if (outer * middle * ranks[2] != grid->count || (grid->axes < 2 && middle > 1) ||
          (grid->axes < 3 && ranks[2] > 1))
        continue;
      double points = 1, extra = 1;
      for (int axis = 0; axis < grid->axes; ++axis) {
        const long length = stencil_max((grid->size[axis] + ranks[axis] - 1) / ranks[axis], 1);
        points *= (double)length;
        extra += stencil_min(ranks[axis] - 1, 2) * price[axis] / (double)length;
      }
      if (best >= 0 && points * extra >= best) continue;
      best = points * extra;
      __builtin_memcpy(grid->ranks, ranks, sizeof ranks);
    }
  }
}

// Whether each rank must run all of the call, since the arrays can be neither compared nor shared.
static inline int stencil_stays_whole(const stencil_call* call) {
  static stencilcc_kernel_set warned;
  int rank = 0, count = 0;
  if (!call->unforeseen || STENCIL_TRUSTS) return 0;
  MPI_Comm_rank(stencil_ranks.comm, &rank);
  MPI_Comm_size(stencil_ranks.comm, &count);
  if (rank == 0 && count > 1 && stencilcc_add_kernel(&warned, call->entry->kernel_))
    stencilcc_dprintf(
        2,
        "stencilcc: warning: each rank runs all of %s: only blocks are split where it "
        "is not known beforehand which elements of %s are used\n",
        call->entry->kernel_, call->unforeseen);
  return 1;
}

static inline void stencil_split_whole_arrays(stencil_call* call) {
  stencil_domain* grid = &call->grid;
  stencil_indices hull = {{0}, {0}};
  double price[STENCIL_DIMENSIONS] = {0};
  int known[STENCIL_DIMENSIONS] = {0};
  for (const stencil_field* field = call->fields; field; field = field->next) {
    for (int axis = 0; field->is_touched && axis < field->axes; ++axis) {
      const int along = field->along[axis];
      if (along < 0) continue;
      const long* reach = &field->reach.at[3 * axis];
      const long first = (field->touched.first[axis] - field->shift[axis]) / field->scale[axis];
      const long end = (field->touched.end[axis] - field->shift[axis]) / field->scale[axis];
      if (!known[along] || first < hull.first[along]) hull.first[along] = first;
      if (!known[along] || end > hull.end[along]) hull.end[along] = end;
      known[along] = 1;
      // A cut through the rows also shortens the vector loops.
      const double own =
          2.0 * stencil_min(reach[2] - reach[1], 8) + (axis == stencil_outer_axes(field) - 1) * 8;
      price[along] = stencil_max(price[along], own);
    }
  }
  // A program with domains knows of ranks, and its plain arrays may be each rank's own.
  if (!call->dimensions || (stencil_ranks.has_had_domain && !stencil_ranks.is_comm_chosen)) return;
  // Calls from other threads come in no fixed order, so they could not find their partners.
  if ((stencil_levels && stencil_levels() > 0) || !stencil_is_main_thread() || !stencil_start_mpi())
    return;
  if (!stencil_ranks.has_comm) stencil_take_comm(MPI_COMM_WORLD);
  if (stencil_stays_whole(call)) return;
  grid->own_comm = stencil_ranks.comm;
  grid->axes = call->dimensions;
  MPI_Comm_size(grid->own_comm, &grid->count);
  MPI_Comm_rank(grid->own_comm, &grid->rank);
  for (int axis = 0; axis < grid->axes; ++axis) {
    grid->ranks[axis] = 1;
    grid->origin[axis] = hull.first[axis];
    grid->size[axis] = hull.end[axis] - hull.first[axis];
  }
  if (!stencil_take_given_ranks(grid)) stencil_choose_ranks(grid, price);
  call->compares = grid->count > 1 && !STENCIL_TRUSTS;
  stencil_find_place(grid);
  for (int axis = 0; axis < grid->axes; ++axis)
    if (grid->ranks[axis] > 1) call->axis_of[axis] = axis;
}

// Work space

// What this rank must hold for the fields with that one's layout. Returns whether there is any.
static inline int stencil_held(const stencil_call* call, const stencil_field* field,
                               stencil_indices* hull) {
  int is_set = 0;
  for (const stencil_field* other = call->fields; other; other = other->next) {
    if (other->layout != field->layout || !other->is_touched) continue;
    const stencil_indices box = stencil_at_sides(call, other, other->touched, &other->reach);
    if (stencil_points(&box, other->axes) == 0) continue;
    stencil_cover(hull, is_set, &box);
    is_set = 1;
  }
  return is_set;
}

// From its last split axis inward, it has the source's strides.
static inline void stencil_place_work_field(stencil_call* call, stencil_field* field) {
  stencil_indices box = {{0}, {0}};
  long* stride = field->at.stride;
  if (!stencil_held(call, field, &box)) return;
  int axis = field->axes - 1;
  while (axis > 0 && field->along[axis] < 0) --axis;
  for (; axis > 0; --axis) stride[axis - 1] = stride[axis] * (box.end[axis] - box.first[axis]);
  long least = 0, most = 0;
  for (axis = 0; axis < field->axes; ++axis) {
    const long first = box.first[axis] * stride[axis], last = (box.end[axis] - 1) * stride[axis];
    least += stencil_min(first, last);
    most += stencil_max(first, last);
  }
  field->room = most - least + 1;
  field->least = least;
}

// The code has one variable for the strides of each layout.
static inline void stencil_share_strides(stencil_call* call, stencil_field* field) {
  for (stencil_field* other = call->fields; other; other = other->next) {
    if (other->layout != field->layout || other == field) continue;
    if (!other->is_touched)
      for (int axis = 0; axis < stencil_outer_axes(other); ++axis)
        other->at.stride[axis] = stencil_stride(field, axis) * other->spacing;
    else if (field->block && !other->block)
      STENCIL_REFUSE(call, "%s is a block, so %s must be one too", field->name, other->name);
    else if (field->block &&
             __builtin_memcmp(field->block->domain->size, other->block->domain->size,
                              sizeof call->grid.size) != 0)
      STENCIL_REFUSE(call, "the blocks of %s and %s need the same domain", field->name,
                     other->name);
    else if (field->block && field->block->halo != other->block->halo)
      STENCIL_REFUSE(call, "the blocks of %s and %s need the same halo", field->name, other->name);
    else if (field->block && __builtin_memcmp(field->block->along, other->block->along,
                                              sizeof field->block->along) != 0)
      STENCIL_REFUSE(call, "the blocks of %s and %s must lie along the same axes", field->name,
                     other->name);
  }
}

// A whole array without previews is never copied from by the box, except on the user's word.
static inline void stencil_mind_masks(stencil_call* call, stencil_field* field, int has_blocks) {
  if (STENCIL_TRUSTS) {
    for (int n = 0; n < field->may_store.count; ++n)
      stencil_add_box(&field->stored, field->may_store.at[n]);
  } else if (has_blocks && (field->may_store.count || field->is_fetched)) {
    STENCIL_REFUSE(
        call,
        "it is not known beforehand which elements of %s are used, so that must be a block too",
        field->name);
  } else if (field->has_envelope) {
    return;
  } else if (field->is_fetched && !field->lone_block && call->entry->ready_) {
    stencilcc_tell(call->entry->kernel_, "it is not known beforehand which elements of ",
                   field->name, " are read from afar, and that is no block");
    stencil_original_if(call->entry, 1);
  }
  call->unforeseen = field->name;
}

static inline void stencil_split(stencil_call* call) {
  const stencil_domain* domain = 0;
  int is_alone = 0;  // In a domain of one rank.
  stencil_field* field = call->fields;
  call->is_split = 1;
  for (; field; field = field->next) {
    if (field->block && !domain) domain = field->block->domain;
    is_alone |= field->lone_block != 0;
  }
  if (domain) stencil_split_as_blocks(call, domain);
  for (field = call->fields; field; field = field->next)
    if (field->has_no_preview && field->is_touched && !field->block)
      stencil_mind_masks(call, field, domain != 0);
  if (!domain && !is_alone) stencil_split_whole_arrays(call);
  stencil_learn_thread_level();
  for (field = call->fields; field && !call->refusal[0]; field = field->next)
    if (field->is_touched && !field->is_given) stencil_place_work_field(call, field);
  for (field = call->fields; field && !call->refusal[0]; field = field->next)
    if (field->is_touched) stencil_share_strides(call, field);
}

typedef struct {
  long first, end;
} stencil_range;

static inline stencil_range stencil_own(const stencil_call* call, int dimension) {
  const int axis = call->axis_of[dimension];
  stencil_range own = {-STENCIL_FAR, STENCIL_FAR};
  if (axis < 0) return own;
  own.first = stencil_cut(&call->grid, axis, call->grid.place[axis]);
  own.end = stencil_cut(&call->grid, axis, call->grid.place[axis] + 1);
  return own;
}

// The pointer that takes global indices.
static inline void* stencil_origin(const stencil_field* field) { return (void*)field->at.origin; }

// The same for the structs that it is a member of.
static inline void* stencil_items(const stencil_field* field) {
  return (void*)(field->at.origin - field->offset);
}

// The rims around an interior, two for each axis, as they lie along the axis `level`. The loop runs
// from `first` to `end`, and the interior from `inner_first` to `inner_end`. Rim -1 is the
// interior.
STENCIL_ANYWHERE long stencil_rim_first(int rim, int level, long first, long inner_first,
                                        long inner_end) {
  if (rim == 2 * level + 1) return stencil_max(inner_first, inner_end);
  return rim < 0 || rim > 2 * level ? inner_first : first;
}

STENCIL_ANYWHERE long stencil_rim_end(int rim, int level, long end, long inner_first,
                                      long inner_end) {
  if (rim == 2 * level) return stencil_min(inner_first, end);
  return rim < 0 || rim > 2 * level + 1 ? inner_end : end;
}

#endif
