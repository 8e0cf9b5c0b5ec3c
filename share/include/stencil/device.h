// Keeps a model's arrays on the GPU from call to call. Valid as C99 and as C++11.
//
// In a program without CUDA output from stencilcc, or without a GPU, these do nothing. So one
// source serves every target.
#ifndef STENCIL_DEVICE_H
#define STENCIL_DEVICE_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  STENCIL_KEEP_,
  STENCIL_RELEASE_,
  STENCIL_UPDATE_DEVICE_,
  STENCIL_UPDATE_HOST_,
  STENCIL_ADDRESS_,
  STENCIL_USE_STREAM_,
  STENCIL_WAIT_,
  STENCIL_WAIT_FOR_ALL_
} stencil_request;

// Every file of CUDA output defines this.
__attribute__((__weak__)) void* stencil_serve(stencil_request, const void*, __SIZE_TYPE__);

#ifdef __cplusplus
}
#endif

static inline void* stencil_ask(stencil_request request_, const void* pointer_,
                                __SIZE_TYPE__ bytes_) {
  return stencil_serve ? stencil_serve(request_, pointer_, bytes_) : 0;
}

// Copies a whole array to the device. Kernels that are given any part of it then work on that copy.
static inline void stencil_keep_on_device(const void* array_, __SIZE_TYPE__ bytes_) {
  stencil_ask(STENCIL_KEEP_, array_, bytes_);
}

// Copies it back if a kernel has changed it, and frees the device's copy.
static inline void stencil_release_from_device(const void* array_) {
  stencil_ask(STENCIL_RELEASE_, array_, 0);
}

// These two copy any part of an array that is kept on the device.
static inline void stencil_update_device(const void* part_, __SIZE_TYPE__ bytes_) {
  stencil_ask(STENCIL_UPDATE_DEVICE_, part_, bytes_);
}
static inline void stencil_update_host(void* part_, __SIZE_TYPE__ bytes_) {
  stencil_ask(STENCIL_UPDATE_HOST_, part_, bytes_);
}

// Where an element of such an array is on the device, for your own kernels. Null for any other.
// Ask again after each call of a translated kernel, which may have run its original code.
static inline void* stencil_device_address(const void* element_) {
  return stencil_ask(STENCIL_ADDRESS_, element_, 0);
}

// The cudaStream_t for this thread's launches and copies from now on. At first it is the null one.
// It serves the device that it belongs to; on others they use the null one. A change waits for it.
static inline void stencil_use_stream(void* stream_) {
  stencil_ask(STENCIL_USE_STREAM_, stream_, 0);
}

// Waits until that stream is done.
static inline void stencil_wait(void) { stencil_ask(STENCIL_WAIT_, 0, 0); }

#ifdef __cplusplus
namespace stencil {

// Keeps an array on the device for as long as this lives.
class resident {
 public:
  template <class Element_>
  resident(const Element_* first_, __SIZE_TYPE__ count_)
      : array_(const_cast<Element_*>(first_)), bytes_(count_ * sizeof(Element_)) {
    stencil_keep_on_device(array_, bytes_);
  }
  template <class Container_>
  explicit resident(Container_& whole_) : resident(whole_.data(), whole_.size()) {}
  resident(const resident&) = delete;
  resident& operator=(const resident&) = delete;
  ~resident() {
    if (bytes_ > 0) stencil_release_from_device(array_);
  }

  void update_device() const { stencil_update_device(array_, bytes_); }
  void update_host() const { stencil_update_host(array_, bytes_); }

 private:
  void* array_;
  __SIZE_TYPE__ bytes_;
};

}  // namespace stencil
#endif

#endif
