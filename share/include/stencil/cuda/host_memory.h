// Copies between a device and memory that may not all be there.
//
// A span holds all that the source may touch, and so perhaps more than the array: a halo that a
// mask keeps the source from reading, say. So the system is asked which pages can be read.
#ifndef STENCIL_CUDA_HOST_MEMORY_H
#define STENCIL_CUDA_HOST_MEMORY_H
#pragma GCC system_header

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include <vector>

#include "memory.h"

extern long stencil_system_call(long, ...) STENCILCC_SYMBOL("syscall");

namespace stencilcc::cuda {

// Laid out as `struct iovec` is.
struct stretch {
  address begin;
  size_t bytes;

  const void* start() const { return reinterpret_cast<const void*>(begin); }
};

// Returns how many bytes came before the first that cannot be read, or -1 with `errno` set. Linux
// reads the source of process_vm_writev as the program would. The source of process_vm_readv must
// be pinned instead, which fails for readable memory too, such as a driver's.
inline long copy_by_system(void* to, size_t bytes, const stretch* from, size_t count) {
  const stretch target = {reinterpret_cast<address>(to), bytes};
  return stencil_system_call(SYS_process_vm_writev, stencil_system_call(SYS_getpid), from, count,
                             &target, 1UL, 0UL);
}

// Tries one byte of each page. Where a sandbox forbids that, all is taken to be there.
inline std::vector<stretch> readable_parts(address begin, address end) {
  constexpr address page = 4096;
  constexpr size_t batch = 256;
  std::vector<stretch> parts;
  size_t most = batch;
  for (address next = begin; next < end;) {
    stretch probes[batch];
    char bytes[batch];
    size_t count = 0;
    for (address at = next; at < end && count < most; at = (at / page + 1) * page)
      probes[count++] = {at, 1};
    const long found = copy_by_system(bytes, count, probes, count);
    if (found < 0 && errno != EFAULT) return {{begin, end - begin}};
    most = found > 0 ? batch : 1;
    if (found <= 0 && count > 1) continue;  // Only a page that fails alone is left out.
    const address after = stencil_min((next / page + stencil_max(found, 1)) * page, end);
    if (found > 0 && (parts.empty() || parts.back().begin + parts.back().bytes != next))
      parts.push_back({next, 0});
    if (found > 0) parts.back().bytes += after - next;
    next = after;
  }
  return parts;
}

// What a span held at one time. Its missing pages read as zeros.
class snapshot {
 public:
  snapshot(subject who, address begin, address end)
      : begin_(begin), bytes_(end - begin), copy_(static_cast<char*>(__builtin_calloc(bytes_, 1))) {
    if (!copy_) stop(who, "cannot copy an array", "the host has no room");
    // The system makes the copy if it can, as a sanitizer would object to a read past the array.
    for (stretch rest : readable_parts(begin, end)) {
      for (long done = 1; rest.bytes > 0; rest = {rest.begin + done, rest.bytes - done}) {
        char* const to = copy_ + (rest.begin - begin);
        if ((done = copy_by_system(to, rest.bytes, &rest, 1)) > 0) continue;
        memcpy(to, rest.start(), rest.bytes);
        break;
      }
    }
  }
  snapshot(const snapshot&) = delete;
  snapshot& operator=(const snapshot&) = delete;
  ~snapshot() { __builtin_free(copy_); }

  // This memory is pageable, so CUDA has read it by the time that the call returns.
  void upload(subject who, char* device) const { copy_up(who, device, copy_, bytes_); }

  // Stores to the span each element of `unit` bytes that differs on the device. Nothing is stored
  // that the source would leave alone, since other threads may be using it.
  void store_changes(subject who, const char* device, size_t unit) const {
    constexpr size_t piece = 4 << 20;
    std::vector<char> after(stencil_min(piece, bytes_));
    for (size_t first = 0; first < bytes_; first += piece) {
      const size_t bytes = stencil_min(piece, bytes_ - first);
      copy_down(who, after.data(), device + first, bytes);
      wait(who);
      const auto store = unit == 8   ? store_different<unsigned long>
                         : unit == 4 ? store_different<unsigned>
                                     : store_different<char>;
      if (memcmp(after.data(), copy_ + first, bytes) != 0)
        store(reinterpret_cast<char*>(begin_ + first), copy_ + first, after.data(), bytes);
    }
  }

 private:
  template <class Unit>
  static void store_different(char* host, const char* before, const char* after, size_t bytes) {
    for (size_t n = 0; n < bytes; n += sizeof(Unit)) {
      Unit was, is;
      __builtin_memcpy(&was, before + n, sizeof was);
      __builtin_memcpy(&is, after + n, sizeof is);
      if (is != was) __builtin_memcpy(host + n, &is, sizeof is);
    }
  }

  address begin_;
  size_t bytes_;
  char* copy_;
};

// Copies straight from the user's memory, which must stay as it is until the stream is done.
inline void upload(subject who, char* device, address begin, address end) {
  for (const stretch& part : readable_parts(begin, end)) {
    char* const to = device + (part.begin - begin);
    const cudaError_t status =
        cudaMemcpyAsync(to, part.start(), part.bytes, cudaMemcpyHostToDevice, stream());
    if (!is_accepted(status, who, "cannot copy to the GPU"))
      snapshot(who, part.begin, part.begin + part.bytes).upload(who, to);
  }
}

}  // namespace stencilcc::cuda

#endif
