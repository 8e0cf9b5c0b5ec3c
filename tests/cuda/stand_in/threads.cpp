// A thread runs until it ends or must wait for others. Only then does the next need a stack.

#include "threads.h"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace stand_in {
namespace {

using boost::context::fiber;

constexpr unsigned warp_threads = 32;
constexpr unsigned most_threads = 1024;

unsigned long volume(dim3 size) { return static_cast<unsigned long>(size.x) * size.y * size.z; }

// The place that runs as the nth.
dim3 place(unsigned long nth, dim3 size) {
  static const char* const order = std::getenv("STAND_IN_ORDER");
  static const bool backward = order != nullptr && std::string_view(order) == "backward";
  const unsigned long rank = backward ? volume(size) - 1 - nth : nth;
  return dim3(rank % size.x, rank / size.x % size.y, rank / size.x / size.y);
}

struct Meeting {
  unsigned long present = 0;
  unsigned long held = 0;  // How many are over.
  int line = 0;
};

struct Warp {
  Meeting meeting;
  std::array<std::array<unsigned long, warp_threads>, 2> values;  // For two shuffles in a row.
};

class Block {
 public:
  void run(const Kernel& kernel) {
    constexpr std::size_t stack_bytes = 256 << 10;
    static boost::context::pooled_fixedsize_stack stacks(stack_bytes);
    std::vector<fiber> waiting;
    for (unsigned long started = 0; started < volume(blockDim);) {
      fiber thread(std::allocator_arg, stacks, [&](fiber&& scheduler) {
        scheduler_ = &scheduler;
        while (started < volume(blockDim)) {
          threadIdx = place(started++, blockDim);
          kernel.run_thread();
          has_moved_ = true;
        }
        return std::move(scheduler);
      });
      if (fiber paused = std::move(thread).resume()) waiting.push_back(std::move(paused));
    }
    while (!waiting.empty()) {
      has_moved_ = false;
      for (fiber& thread : waiting) thread = std::move(thread).resume();
      std::erase_if(waiting, [](const fiber& thread) { return !thread; });
      if (!has_moved_) stop("some threads wait at a barrier or a shuffle that others never reach");
    }
  }

  void meet(Meeting& meeting, unsigned long threads, int line) {
    if (meeting.present > 0 && meeting.line != line) stop("threads wait at different barriers");
    meeting.line = line;
    const unsigned long number = meeting.held;
    if (++meeting.present == threads) meeting = {0, number + 1};
    fiber* const scheduler = scheduler_;
    const dim3 self = threadIdx;
    has_moved_ = true;
    do {
      *scheduler = std::move(*scheduler).resume();
    } while (meeting.held == number);
    scheduler_ = scheduler;
    threadIdx = self;
  }

  Meeting barrier;
  std::array<Warp, most_threads / warp_threads> warps;

 private:
  fiber* scheduler_ = nullptr;  // As the running thread has it.
  bool has_moved_ = false;
};

Block block;

unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// What each of the warp's lanes gives.
const std::array<unsigned long, warp_threads>& exchange(unsigned long bits) {
  Warp& warp = block.warps.at(rank_in_block() / warp_threads);
  auto& values = warp.values.at(warp.meeting.held % 2);
  values.at(rank_in_block() % warp_threads) = bits;
  block.meet(warp.meeting, warp_threads, 0);
  return values;
}

}  // namespace

void run_grid(const cudaLaunchConfig_t& config, const Kernel& kernel) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  for (unsigned long nth = 0; nth < volume(gridDim); ++nth) {
    blockIdx = place(nth, gridDim);
    block.run(kernel);
  }
}

void meet_block(int line) { block.meet(block.barrier, volume(blockDim), line); }

unsigned long shuffle_down(unsigned long bits, unsigned distance) {
  const unsigned from = rank_in_block() % warp_threads + distance;
  const auto& values = exchange(bits);
  return from < warp_threads ? values.at(from) : bits;
}

bool any_in_warp(bool holds) { return std::ranges::count(exchange(holds ? 1 : 0), 1UL) > 0; }

void stop(const char* why) {
  std::fprintf(stderr, "stand-in: %s\n", why);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace stand_in
