// A column sweep (j, i, k) over a field with run-time strides passes its entry check.
// expect: parallel
#include <vector>

#include "case.h"

class Field {
 public:
  Field(int nx, int ny, int nz, int seed) : nx_(nx), ny_(ny), nz_(nz), jstride_(nx), kstride_(long(nx) * ny) {
    const double* values = field(nx * ny * nz, seed);
    data_.assign(values, values + nx * ny * nz);
  }
  double& operator()(int i, int j, int k) { return data_[i + j * jstride_ + k * kstride_]; }
  const double& operator()(int i, int j, int k) const { return data_[i + j * jstride_ + k * kstride_]; }
  int nx() const { return nx_; }
  int ny() const { return ny_; }
  int nz() const { return nz_; }
  long jstride() const { return jstride_; }
  long kstride() const { return kstride_; }
  double* data() { return data_.data(); }
  const double* data() const { return data_.data(); }
  void show() const { SHOW(data_.data(), data_.size()); }

 private:
  int nx_, ny_, nz_;
  long jstride_, kstride_;
  std::vector<double> data_;
};

#pragma stencil kernel
void sediment(Field& q) {
  for (int j = 0; j < q.ny(); ++j)
    for (int i = 0; i < q.nx(); ++i) {
      double inflow = 0;
      for (int k = q.nz() - 1; k >= 0; --k) {
        const double outflow = 0.1 * q(i, j, k);
        q(i, j, k) += inflow - outflow;
        inflow = outflow;
      }
    }
}

int main() {
  FOR_EACH_SHAPE {
    Field q(ni, nj, nk, 1);
    sediment(q);
    q.show();
  }
}
