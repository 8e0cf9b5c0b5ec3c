// Fields that no rank holds whole, for kernels translated with --target mpi or cuda+mpi.
// docs/mpi.md is the guide. Valid as C99 and as C++11.
#ifndef STENCIL_DOMAIN_H
#define STENCIL_DOMAIN_H
#pragma GCC system_header

// The functions for C. The classes stand apart, as the output must leave the name `stencil` free.
#include "mpi/blocks.h"

#ifdef __cplusplus
namespace stencil {

template <int N>
class domain {
 public:
  domain(MPI_Comm comm, const long (&sizes)[N]) : own_(stencil_create_domain(comm, N, sizes, 0)) {}
  domain(MPI_Comm comm, const long (&sizes)[N], const int (&ranks)[N])
      : own_(stencil_create_domain(comm, N, sizes, ranks)) {}
  domain(const domain&) = delete;
  domain& operator=(const domain&) = delete;
  ~domain() { stencil_free_domain(own_); }

  const stencil_domain* get() const { return own_; }
  int rank() const { return own_->rank; }
  MPI_Comm comm() const { return own_->comm; }

 private:
  stencil_domain* own_;
};

template <class T, int N>
class block {
 public:
  block(const domain<N>& grid, int halo)
      : data_(static_cast<T*>(stencil_create_block(grid.get(), sizeof(T), halo))),
        layout_(stencil_layout_of(data_)) {}
  template <int M>
  block(const domain<M>& grid, int halo, const long (&sizes)[N], const int (&along)[N])
      : data_(static_cast<T*>(
            stencil_create_shaped_block(grid.get(), sizeof(T), halo, N, sizes, along))),
        layout_(stencil_layout_of(data_)) {}
  block(block&& other) noexcept : data_(other.data_), layout_(other.layout_) { other.data_ = 0; }
  block& operator=(block&& other) noexcept {
    stencil_swap(data_, other.data_);
    stencil_swap(layout_, other.layout_);
    return *this;
  }
  ~block() { stencil_free_block(data_); }

  // What a kernel is given.
  T* data() const { return data_; }
  const stencil_layout& layout() const { return layout_; }
  long first(int axis) const { return layout_.first[axis]; }
  long end(int axis) const { return layout_.end[axis]; }
  // By global indices, which the rank must own.
  template <class... Index>
  T& operator()(Index... index) const {
    static_assert(sizeof...(Index) == N, "give an index for each axis");
    const long all[] = {static_cast<long>(index)...};
    return data_[stencil_offset(&layout_, all)];
  }
  void gather(T* whole, int root) const { stencil_gather(data_, whole, root); }

 private:
  T* data_;
  stencil_layout layout_;
};

}  // namespace stencil
#endif

#endif
