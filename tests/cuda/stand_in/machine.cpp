#include "machine.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <set>
#include <utility>

#include "threads.h"

namespace stand_in {

Machine::Machine()
    : arena_(static_cast<char*>(mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (arena_ == MAP_FAILED) stop("there is no room for the device's memory");
  if (const char* limit = std::getenv("STAND_IN_BYTES")) room = std::strtoul(limit, nullptr, 10);
}

Allocation Machine::block_at(const void* pointer, size_t bytes) const {
  const auto* first = static_cast<const char*>(pointer);
  auto found = live_.upper_bound(first);
  if (found == live_.begin()) return {};
  const auto& [start, block] = *--found;
  return first + bytes <= start + block.bytes ? block : Allocation();
}

cudaError_t Machine::allocate(void** block, const Allocation& wish) {
  constexpr size_t gap = 4096;
  const size_t bytes = wish.bytes;
  if (bytes > room) finish([](cudaStream_t) { return true; });
  if (bytes > room) return cudaErrorMemoryAllocation;
  room -= bytes;
  if (live_.empty()) used_ = 0;
  char* const start = arena_ + arena_bytes / 2 + used_;
  const size_t taken = (bytes + 2 * gap) / gap * gap;
  used_ += taken;
  ASAN_POISON_MEMORY_REGION(start - gap, gap + taken);
  ASAN_UNPOISON_MEMORY_REGION(start, bytes);
  std::memset(start, 0xfe, bytes);
  if (wish.type == cudaMemoryTypeDevice) ASAN_POISON_MEMORY_REGION(start, bytes);
  live_[start] = wish;
  *block = start;
  return cudaSuccess;
}

void Machine::pin(const void* block, size_t bytes, int device) {
  live_[static_cast<const char*>(block)] = {bytes, cudaMemoryTypeHost, device};
}

void Machine::free(const void* block) {
  const auto found = live_.find(static_cast<const char*>(block));
  if (found == live_.end()) stop("a block is freed twice");
  ASAN_POISON_MEMORY_REGION(block, found->second.bytes);
  room += found->second.bytes;
  live_.erase(found);
}

void Machine::enqueue(cudaStream_t stream, int device, std::function<void()> action) {
  queue_.push_back({stream, device, std::move(action)});
}

void Machine::finish(const std::function<bool(cudaStream_t)>& is_awaited) {
  std::vector<Work> all = std::exchange(queue_, {});
  std::vector<bool> is_due(all.size());
  std::set<cudaStream_t> later;
  for (size_t n = all.size(); n-- > 0;) {
    const auto follows = [&](cudaStream_t other) { return are_in_order(all[n].stream, other); };
    is_due[n] = is_awaited(all[n].stream) || std::ranges::any_of(later, follows);
    if (is_due[n]) later.insert(all[n].stream);
  }
  for (size_t n = 0; n < all.size(); ++n) {
    if (!is_due[n]) {
      queue_.push_back(std::move(all[n]));
      continue;
    }
    expose_to(all[n].device);
    all[n].action();
  }
  expose_to(host);
}

void Machine::expose_to(int user) {
  if (std::exchange(user_, user) == user) return;
  for (const auto& [start, block] : live_) {
    if (block.type != cudaMemoryTypeDevice) continue;
    if (user != host && (block.device == user || reaches_peer.at(user)))
      ASAN_UNPOISON_MEMORY_REGION(start, block.bytes);
    else
      ASAN_POISON_MEMORY_REGION(start, block.bytes);
  }
}

bool are_in_order(cudaStream_t one, cudaStream_t other) {
  return one == other || (one->device == other->device && one->is_blocking && other->is_blocking &&
                          (one->is_null || other->is_null));
}

}  // namespace stand_in
