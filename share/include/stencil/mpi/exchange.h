// Exchanges of halos. Each rank works out what every other needs of it, so none has to ask.
#ifndef STENCIL_MPI_EXCHANGE_H
#define STENCIL_MPI_EXCHANGE_H
#pragma GCC system_header

// Those that come are kept before those that go. Both are in the order of their peers, and
// otherwise in that in which both ends add them.
static inline void stencil_add_piece(stencil_call* call, stencil_field* field, int peer, int sends,
                                     const stencil_indices* box) {
  if (call->piece_count == call->piece_room) {
    call->piece_room = 2 * call->piece_room + 16;
    call->pieces =
        (stencil_piece*)stencil_resize(call->pieces, call->piece_room * sizeof *call->pieces);
  }
  stencil_piece* at = call->pieces + call->piece_count++;
  for (; at > call->pieces && (at[-1].sends == sends ? at[-1].peer > peer : !sends); --at)
    *at = at[-1];
  const stencil_piece piece = {field, peer, sends, 0, *box};
  *at = piece;
}

// Goes through the ranks that differ from this one along the field's axes from `axis` on. This
// rank is the owner of the pieces, or has them at its sides.
static inline void stencil_add_pieces(stencil_call* call, stencil_field* field,
                                      const stencil_indices* box, const stencil_list* sides,
                                      int owns, int sends, int axis, int peer) {
  const stencil_domain* grid = &call->grid;
  const long own[] = {STENCIL_OWN};
  if (axis == field->axes) {
    if (peer != grid->rank) stencil_add_piece(call, field, peer, sends, box);
    return;
  }
  const int split = stencil_grid_axis(call, field, axis);
  const int here = split < 0 ? 0 : grid->place[split];
  const long* side = &sides->at[3 * axis];
  int apart = 1;
  for (int inner = split + 1; split >= 0 && inner < grid->axes; ++inner)
    apart *= grid->ranks[inner];
  stencil_indices mine = *box;
  stencil_narrow_to_side(call, field, &mine, axis, here, owns ? own : side);
  if (mine.first[axis] >= mine.end[axis]) return;
  for (int place = 0; place < (split < 0 ? 1 : grid->ranks[split]); ++place) {
    stencil_indices both = mine;
    stencil_narrow_to_side(call, field, &both, axis, place, owns ? side : own);
    if (both.first[axis] < both.end[axis])
      stencil_add_pieces(call, field, &both, sides, owns, sends, axis + 1,
                         peer + (place - here) * apart);
  }
}

static inline void stencil_add_halo(stencil_call* call, stencil_field* field, stencil_field* into,
                                    const stencil_indices* box, const stencil_list* sides) {
  const int is_whole = stencil_is_whole_array(field);
  for (int n = 0; call->grid.count > 1 && n < (is_whole ? field->stored.count : 1); ++n) {
    const stencil_indices stale =
        is_whole ? stencil_overlap(*box, &field->stored.at[n], field->axes) : *box;
    if (stencil_points(&stale, field->axes) == 0) continue;
    stencil_add_pieces(call, field, &stale, sides, 1, 1, 0, call->grid.rank);
    stencil_add_pieces(call, into, &stale, sides, 0, 0, 0, call->grid.rank);
  }
}

static inline stencil_indices stencil_box_in(const stencil_field* field, stencil_indices box) {
  const stencil_block* block = field->block ? field->block : field->lone_block;
  const int axes = stencil_outer_axes(field);
  int fits = block && block->layout.axes == axes && (unsigned long)block->data == field->address;
  for (int axis = 0; fits && axis < axes; ++axis)
    fits = block->layout.stride[axis] == stencil_stride(field, axis);
  for (int axis = 0; fits && axis < axes; ++axis)
    stencil_narrow(&box, axis, 0, block->layout.size[axis]);
  return box;
}

// Adds to the next exchange.
static inline void stencil_halo(stencil_call* call, stencil_field* field, stencil_list ends,
                                stencil_list sides) {
  const stencil_indices box = stencil_box_in(field, stencil_indices_of(&ends));
  stencil_add_halo(call, field, field, &box, &sides);
}

// The same for what the points of a box read at the offsets in the rows after it. One to a corner
// takes in those to the edges and faces beside it.
STENCIL_SMALL static void stencil_halo_at(stencil_call* call, stencil_field* field,
                                          const stencil_box* rows, int count) {
  const long* const points = rows[0];
  int directions = 1;
  for (int axis = 0; axis < field->axes; ++axis) directions *= 3;
  if (call->grid.count == 1 || !points[0] || !field->is_touched) return;
  for (int direction = 1; direction < directions; ++direction) {
    long sign[STENCIL_AXES], width[STENCIL_AXES] = {0};
    int is_read = 0;
    for (int axis = field->axes, rest = direction; axis-- > 0; rest /= 3)
      sign[axis] = rest % 3 == 1 ? -1 : rest % 3 / 2;
    for (const stencil_box* offset = rows + 1; offset < rows + count; ++offset) {
      int leads_there = 1;
      for (int axis = 0; axis < field->axes; ++axis)
        leads_there &= !sign[axis] || sign[axis] * (*offset)[axis] > 0;
      for (int axis = 0; leads_there && axis < field->axes; ++axis)
        width[axis] = stencil_max(width[axis], sign[axis] * (*offset)[axis]);
      is_read |= leads_there;
    }
    if (!is_read) continue;
    stencil_indices box = stencil_box_in(field, field->touched);
    stencil_list sides = {0, {0}};
    for (int axis = 0; axis < field->axes; ++axis) {
      long* const side = &sides.at[3 * axis];
      side[0] = sign[axis];
      side[sign[axis] < 0 ? 1 : 2] = sign[axis] * width[axis];
      stencil_narrow(&box, axis, points[1 + 2 * axis] + side[1],
                     points[2 + 2 * axis] + side[2] + 1);
    }
    stencil_add_halo(call, field, field, &box, &sides);
  }
}

// The same for elements that go into a copy, this rank's own among them.
static inline void stencil_fetch(stencil_call* call, stencil_field* field, stencil_field* copy,
                                 stencil_list ends, stencil_list sides) {
  const stencil_list own = {0, {0}};
  const stencil_indices box = stencil_box_in(field, stencil_indices_of(&ends));
  stencil_indices here = stencil_at_sides(call, field, box, &sides);
  if (!stencil_is_whole_array(field))
    here = stencil_at_sides(call, field, here, &own);
  else if (!field->address)
    return;  // The loop that would read it does not run.
  stencil_add_halo(call, field, copy, &box, &sides);
  stencil_copy_field(call, copy, field, &here);
}

static inline void stencil_post(stencil_call* call, char* buffer, long begin, long end, int peer,
                                int sends) {
  for (; begin < end; begin += STENCIL_MAX_MESSAGE) {
    const int bytes = (int)stencil_min(end - begin, STENCIL_MAX_MESSAGE);
    call->requests = (MPI_Request*)stencil_resize(call->requests,
                                                  (call->request_count + 1) * sizeof(MPI_Request));
    MPI_Request* request = &call->requests[call->request_count++];
    char* const start = buffer + begin;
    if (sends)
      MPI_Isend(start, bytes, MPI_BYTE, peer, 0, call->grid.own_comm, request);
    else
      MPI_Irecv(start, bytes, MPI_BYTE, peer, 0, call->grid.own_comm, request);
  }
}

// Sends what has been added, in one message to each rank.
static inline void stencil_exchange(stencil_call* call) {
  stencil_piece* const end = call->pieces + call->piece_count;
  if (!call->piece_count) return;
  call->coming_bytes = call->all_bytes = 0;
  for (stencil_piece* piece = call->pieces; piece < end; ++piece) {
    const long bytes = stencil_points(&piece->box, piece->field->axes) * piece->field->element;
    piece->offset = call->all_bytes;
    call->all_bytes += (bytes + 7) / 8 * 8;  // The next may be copied in whole words.
    if (!piece->sends) call->coming_bytes = call->all_bytes;
  }
  char* const buffer = stencil_pack(call);
  for (const stencil_piece *first = call->pieces, *next = first; first < end; first = next) {
    while (next < end && next->peer == first->peer && next->sends == first->sends) ++next;
    stencil_post(call, buffer, first->offset, next < end ? next->offset : call->all_bytes,
                 first->peer, first->sends);
  }
}

static inline void stencil_await(stencil_call* call) {
  if (!call->piece_count) return;
  MPI_Waitall(call->request_count, call->requests, MPI_STATUSES_IGNORE);
  stencil_unpack(call);
  call->piece_count = call->request_count = 0;
}

// Gives every rank all that was stored to a whole array.
static inline void stencil_share_result(stencil_call* call, stencil_field* field) {
  const stencil_list all =
      STENCIL_SIDES(STENCIL_ALL, STENCIL_ALL, STENCIL_ALL, STENCIL_ALL, STENCIL_ALL, STENCIL_ALL);
  const stencil_indices box = field->touched;
  stencil_add_halo(call, field, field, &box, &all);
  stencil_exchange(call);
  stencil_await(call);
}

// Where blocks differ in origin or resolution, a rank works on elements of which it owns only most.
// It gets the others into its halo before the call, and gives them back afterwards.
static inline void stencil_realign(stencil_call* call, int is_back) {
  for (stencil_field* field = call->fields; field; field = field->next) {
    stencil_list owned = {0, {0}};
    for (int axis = 0; axis < stencil_outer_axes(field); ++axis)
      owned.at[3 * axis] = STENCIL_OF_BLOCK;
    for (int n = 0; field->is_skewed && n < (is_back ? field->may_store.count : 1); ++n) {
      const stencil_indices box =
          stencil_box_in(field, is_back ? field->may_store.at[n] : field->touched);
      for (int owns = 0; owns < 2; ++owns)
        stencil_add_pieces(call, field, &box, &owned, owns, owns == is_back, 0, call->grid.rank);
    }
  }
  stencil_exchange(call);
  stencil_await(call);
}

#endif
