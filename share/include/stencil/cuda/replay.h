// Replays the launches of a time loop as a CUDA graph, which costs less than one launch after
// another.
//
// Each launch is compared, byte for byte, with those before it. Once a cycle of them has come round
// a few times, it becomes a graph. Launches that follow the cycle are then held back until it is
// complete, or until another launch breaks it. So the GPU always runs what the loop asks for.
#ifndef STENCIL_CUDA_REPLAY_H
#define STENCIL_CUDA_REPLAY_H
#pragma GCC system_header

#include <functional>
#include <vector>

#include "devices.h"

// Before a loop that gives the GPU nothing but launches, and never waits for it.
#define STENCIL_REPLAYED                                             \
  switch (stencilcc::cuda::replay stencil_replay_(entry.kernel_); 0) \
  default:

namespace stencilcc::cuda {

class replay {
 public:
  // Of the loop that this thread is in, if any.
  static inline thread_local replay* active = nullptr;

  explicit replay(subject who) : who_(who) { active = this; }
  replay(const replay&) = delete;
  replay& operator=(const replay&) = delete;
  ~replay() {
    interrupt();
    // CUDA keeps a graph that is still queued until it has run.
    if (graph_) check(cudaGraphExecDestroy(graph_), who_, "cannot free a graph of launches");
    active = nullptr;
  }

  // `issue` launches in the stream that it is given, and the `values` determine what.
  template <class Issue, class... Values>
  void submit(const Issue& issue, const Values&... values) {
    bytes_.clear();
    (append(values), ...);
    if (!is_closed_ && cycle_.size() >= shortest && bytes_ == cycle_[0].bytes) is_closed_ = true;
    if (is_closed_ ? bytes_ != cycle_[next_].bytes : cycle_.size() == longest) interrupt();
    if (!is_closed_) cycle_.push_back({bytes_, issue});
    const bool follows = is_closed_ && bytes_ == cycle_[next_].bytes;
    if (!follows || !graph_) issue(stream());
    if (follows && ++next_ == cycle_.size()) come_round();
  }

  // Makes the launches that are held back. A graph is kept, so a loop pays for at most one.
  void interrupt() {
    if (graph_) {
      for (size_t n = 0; n < next_; ++n) cycle_[n].issue(stream());
    } else {
      cycle_.clear();
      is_closed_ = false;
      rounds_ = 0;
    }
    next_ = 0;
  }

 private:
  // The launches in a cycle, and the rounds after which it is worth a graph.
  static constexpr size_t shortest = 16, longest = 512;
  static constexpr int patience = 4;

  struct recorded {
    std::vector<char> bytes;
    std::function<void(cudaStream_t)> issue;
  };

  template <class Value>
  void append(const Value& value) {
    const char* const first = reinterpret_cast<const char*>(&value);
    bytes_.insert(bytes_.end(), first, first + sizeof value);
  }

  void come_round() {
    next_ = 0;
    if (graph_)
      check(cudaGraphLaunch(graph_, stream()), who_, "cannot launch a graph");
    else if (++rounds_ == patience && !is_users_capture())
      capture();
  }

  bool is_users_capture() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream(), &status), who_, "cannot tell what the stream does");
    return status != cudaStreamCaptureStatusNone;
  }

  // In a stream of its own, since the null stream cannot be captured.
  void capture() {
    const char* const what = "cannot make a graph of launches";
    cudaStream_t own = nullptr;
    cudaGraph_t graph = nullptr;
    check(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), who_, what);
    check(cudaStreamBeginCapture(own, cudaStreamCaptureModeRelaxed), who_, what);
    for (const recorded& launch : cycle_) launch.issue(own);
    check(cudaStreamEndCapture(own, &graph), who_, what);
    check(cudaGraphInstantiateWithFlags(&graph_, graph, 0), who_, what);
    check(cudaGraphDestroy(graph), who_, what);
    check(cudaStreamDestroy(own), who_, what);
  }

  subject who_;
  std::vector<char> bytes_;  // Of the latest launch.
  std::vector<recorded> cycle_;
  bool is_closed_ = false;  // The cycle's first launch has come again.
  size_t next_ = 0;         // In the cycle, once it is closed.
  int rounds_ = 0;
  cudaGraphExec_t graph_ = nullptr;
};

}  // namespace stencilcc::cuda

#endif
