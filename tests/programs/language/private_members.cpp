// Array classes whose members are private, and memory that a std::unique_ptr owns.
#include <cassert>
#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

#include "case.h"

template <class T>
class Matrix {
 public:
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), data_(rows * columns, T(1)) {}
  T& operator()(std::size_t j, std::size_t i) { return data_[j * columns_ + i]; }
  const T& operator()(std::size_t j, std::size_t i) const { return data_[j * columns_ + i]; }
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

 private:
  std::size_t rows_, columns_;
  std::vector<T> data_;
};

class Column {
 public:
  explicit Column(int n) : values_(field(n, 1)) {}
  double& at(int k) {
    const int from_zero = k - 1;
    return values_[from_zero];
  }

 private:
  double* values_;
};

struct State {
  std::unique_ptr<double[]> sums;
  std::complex<double> phase{0.6, 0.8};
};

#pragma stencil kernel
void combine(const Matrix<double>& in, Column& weights, Matrix<double>& out,
             const std::unique_ptr<State>& state) {
  for (std::size_t j = 0; j < in.rows(); ++j)
    for (std::size_t i = 0; i < in.columns(); ++i) {
      std::complex<double> z = weights.at(i + 1);
      z *= state->phase;
      z = 2.0 * std::conj(z) - z / 3.0;
      out(j, i) = in(j, i) * z.imag() + std::abs(z);
      state->sums[j] += out(j, i);
    }
}

int main() {
  FOR_EACH_SHAPE {
    Matrix<double> in(nk * nj, ni), out(nk * nj, ni);
    Column weights(ni);
    auto state = std::make_unique<State>();
    state->sums.reset(new double[nk * nj]());
    combine(in, weights, out, state);
    if (n > 0) SHOW(&out(0, 0), n);
    SHOW(state->sums.get(), nk * nj);
  }
}
