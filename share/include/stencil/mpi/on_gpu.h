// Defines memory.h for fields on a GPU, and puts blocks there.
#ifndef STENCIL_MPI_ON_GPU_H
#define STENCIL_MPI_ON_GPU_H
#pragma GCC system_header

// The launchers' variables count all of a node's ranks, and do so before MPI has started.
extern "C" __attribute__((__weak__)) int stencil_rank_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
    if (stencil_is_set(name)) return (int)stencil_to_long(stencilcc_getenv(name), nullptr, 10);
  return STENCIL_CORES_GET(number) - 1;
}

// Managed memory stays on the GPU for as long as only kernels use it.
extern "C" __attribute__((__weak__)) void* stencil_allocate_on_gpu(unsigned long bytes) {
  using namespace stencilcc::cuda;
  const subject who = "stencil_create_block";
  void* memory = nullptr;
  if (why_no_device()) return nullptr;
  choose_gpu_of_rank(who);
  const cudaError_t status = cudaMallocManaged(&memory, bytes);
  if (status == cudaErrorNotSupported) return cudaGetLastError(), nullptr;
  check(status, who, "cannot allocate on the GPU");
  check(cudaMemsetAsync(memory, 0, bytes, stream()), who, "cannot clear the block");
  wait(who);
  return memory;
}

extern "C" __attribute__((__weak__)) void stencil_free_on_gpu(void* memory) {
  // A static object may outlive CUDA itself.
  if (const cudaError_t status = cudaFree(memory); status != cudaErrorCudartUnloading)
    stencilcc::cuda::check(status, "stencil_free_block", "cannot free memory on the GPU");
}

// Open MPI and MPICH have this.
extern int stencil_mpi_supports_cuda(void) STENCILCC_SYMBOL("MPIX_Query_cuda_support")
    __attribute__((__weak__));

namespace stencilcc::cuda {

// The buffers of a GPU's messages, which outlast a call, as their registration with the network
// then does. Only the thread that started MPI sends any.
class mailbox {
 public:
  static mailbox& of_device(subject who) {
    static auto* const all = new std::map<int, mailbox>;
    return (*all)[current_device(who)];
  }

  // Not from the pool, whose memory the ranks of a node cannot share by CUDA's usual handles.
  void make_room(subject who, long bytes) {
    if (bytes <= room_) return;
    wait(who);
    if (device) check(cudaFree(device), who, "cannot free memory on the GPU");
    if (pinned) check(cudaFreeHost(pinned), who, "cannot free pinned memory");
    room_ = stencil_max(bytes, room_ + room_ / 2);
    void* memory = nullptr;
    check(cudaMalloc(&memory, room_), who, "cannot allocate its messages on the GPU");
    device = static_cast<char*>(memory);
    if (is_mpi_gpu_aware()) return;
    check(cudaMallocHost(&memory, room_), who, "cannot pin memory for its messages");
    pinned = static_cast<char*>(memory);
  }

  char* device = nullptr;
  char* pinned = nullptr;  // Null if MPI takes the other.

 private:
  static bool is_mpi_gpu_aware() {
    const char* const setting = stencilcc_getenv("STENCIL_GPU_AWARE_MPI");
    if (!setting || !*setting) return stencil_mpi_supports_cuda && stencil_mpi_supports_cuda() == 1;
    if (strcmp(setting, "0") != 0 && strcmp(setting, "1") != 0)
      stencil_stop("STENCIL_GPU_AWARE_MPI", "it must be 0 or 1");
    return *setting == '1';
  }

  long room_ = 0;
};

static inline void move_pieces(stencil_call* ranks, char* buffer, bool sends) {
  std::vector<box_copy> copies;
  for (int n = 0; n < ranks->piece_count; ++n) {
    const stencil_piece& piece = ranks->pieces[n];
    const stencil_field& field = *piece.field;
    const stencil_elements_at packed = stencil_piece_in(buffer, &piece);
    if (piece.sends == sends)
      copies.push_back({sends ? packed : field.at, sends ? field.at : packed, piece.box, field.axes,
                        field.element});
  }
  copy_boxes(ranks->entry, copies);
}

}  // namespace stencilcc::cuda

// The pointer that takes global indices, for an array that the call has found or put at `device`.
static inline void* stencil_origin_at(stencil_field* field, const void* device) {
  field->at.origin += (unsigned long)device - field->address - field->offset;
  return stencil_origin(field);
}

static inline void stencil_obtain_fields(stencil_call* call) {
  auto& gpu = stencilcc::cuda::call::of(call->entry);
  gpu.ranks = call;
  // If a block is in the host's memory, the boxes of the whole field do not tell what comes back.
  for (auto& array : gpu.uses()) {
    const stencil_block* block = stencil_split_block((const void*)array.span.base_);
    if (!block || !array.stores) continue;
    array.upload = true;
    array.compared_unit = block->element;
    array.boxes.clear();
  }
  for (stencil_field* field = call->fields; field; field = field->next)
    if (field->room)
      stencil_give_memory(
          field, (char*)stencil_reserve_on_device(call->entry, field->room, field->element));
  gpu.enter();
}

static inline void stencil_abandon_fields(stencil_call* call) {
  stencil_abandon_device(call->entry);
}

static inline void stencil_copy_field(stencil_call* call, const stencil_field* to,
                                      const stencil_field* from, const stencil_indices* box) {
  if (stencil_points(box, from->axes) > 0)
    stencilcc::cuda::copy_boxes(call->entry, {{to->at, from->at, *box, from->axes, from->element}});
}

static inline stencil_elements_at stencil_show_field(stencil_call* call, const stencil_field* field,
                                                     const stencil_indices* box, void** copy) {
  using namespace stencilcc::cuda;
  const subject who = call->entry->kernel_;
  const long bytes = stencil_points(box, field->axes) * field->element;
  char* const packed = borrow(who, bytes);
  if (!packed) stop(who, "cannot compare the ranks' inputs", "the GPU has no room");
  copy_boxes(call->entry, {{stencil_packed(packed, box, field->axes, field->element), field->at,
                            *box, field->axes, field->element}});
  copy_down(who, *copy = stencil_resize(0, bytes), packed, bytes);
  wait(who);
  give_back(who, packed);
  return stencil_packed(*copy, box, field->axes, field->element);
}

// MPI knows nothing of streams. So this waits, for the last exchange's unpacking too.
static inline char* stencil_pack(stencil_call* call) {
  using namespace stencilcc::cuda;
  const subject who = call->entry->kernel_;
  mailbox& mail = mailbox::of_device(who);
  const long first = call->coming_bytes;
  mail.make_room(who, call->all_bytes);
  move_pieces(call, mail.device, true);
  if (mail.pinned && first < call->all_bytes)
    copy_down(who, mail.pinned + first, mail.device + first, call->all_bytes - first);
  wait(who);
  return mail.pinned ? mail.pinned : mail.device;
}

static inline void stencil_unpack(stencil_call* call) {
  using namespace stencilcc::cuda;
  const subject who = call->entry->kernel_;
  const mailbox& mail = mailbox::of_device(who);
  if (mail.pinned && call->coming_bytes > 0)
    copy_up(who, mail.device, mail.pinned, call->coming_bytes);
  move_pieces(call, mail.device, false);
}

#endif
