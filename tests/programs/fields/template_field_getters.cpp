// A class template is a field, though the file never instantiates its getters.
// expect: parallel
#include <vector>

#include "case.h"

template <class T>
class Field {
 public:
  Field(int nx, int ny, int nz, int seed) : nx_(nx), ny_(ny), nz_(nz), jstride_(nx), kstride_(long(nx) * ny) {
    const double* values = field(nx * ny * nz, seed);
    data_.assign(values, values + nx * ny * nz);
  }
  T& operator()(int i, int j, int k) { return data_[i + j * jstride_ + k * kstride_]; }
  const T& operator()(int i, int j, int k) const { return data_[i + j * jstride_ + k * kstride_]; }
  int nx() const { return nx_; }
  int ny() const { return ny_; }
  int nz() const { return nz_; }
  long jstride() const { return jstride_; }
  long kstride() const { return kstride_; }
  T* data() { return data_.data(); }
  const T* data() const { return data_.data(); }
  void show() const { SHOW(data_.data(), data_.size()); }

 private:
  int nx_, ny_, nz_;
  long jstride_, kstride_;
  std::vector<T> data_;
};

#pragma stencil kernel
void difference(const Field<double>& in, Field<double>& out) {
  for (int k = 0; k < in.nz(); ++k)
    for (int j = 0; j < in.ny(); ++j)
      for (int i = 1; i < in.nx(); ++i) out(i, j, k) = in(i, j, k) - in(i - 1, j, k);
}

int main() {
  FOR_EACH_SHAPE {
    Field<double> out(ni, nj, nk, 2);
    difference(Field<double>(ni, nj, nk, 1), out);
    out.show();
  }
}
