// Loops over an iota, `std::for_each`, and a project's `parallel_for` with a label and views that
// its lambda captures by value.
// expect: parallel
#include <algorithm>
#include <memory>
#include <ranges>
#include <vector>

#include "case.h"

class View {
 public:
  View(double* data, int rows, int columns) : owner_(data, free), data_(data), sizes_{rows, columns} {}
  double& operator()(int j, int i) const { return data_[j * sizes_[1] + i]; }
  int extent(int axis) const { return sizes_[axis]; }
  double* data() const { return data_; }

 private:
  std::shared_ptr<double> owner_;
  double* data_;
  int sizes_[2];
};

struct Bounds {
  int rows, columns;
};

template <class Body>
void parallel_for(const char*, Bounds bounds, const Body& body) {
  for (int j = 0; j < bounds.rows; ++j)
    for (int i = 0; i < bounds.columns; ++i) body(j, i);
}

#pragma stencil kernel
void difference(View in, const View& out) {
  parallel_for("difference", Bounds{in.extent(0), in.extent(1) - 1},
               [=](int j, int i) { out(j, i) = in(j, i + 1) - in(j, i); });
  parallel_for("scale", Bounds{in.extent(0), in.extent(1) - 1}, [=](int j, int i) { out(j, i) *= 3; });
}

#pragma stencil kernel
void by_ranges(int nj, int ni, const double* in, double* out) {
  if (ni < 1) return;
  for (int j : std::views::iota(0, nj))
    for (const auto i : std::views::iota(1, ni)) out[j * ni + i] += in[j * ni + i - 1];
}

#pragma stencil kernel
void by_algorithm(int nj, int ni, const double* in, double* out, std::vector<double>& all) {
  const auto rows = std::views::iota(0, nj);
  std::for_each(rows.begin(), rows.end(), [=](int j) {
    if (j == 1) return;
    for (int i = 1; i < ni; ++i) out[j * ni + i] -= 0.5 * in[j * ni + i - 1];
  });
  std::for_each(all.begin(), all.end(), [](auto& value) { value = 1 / value; });
}

int main() {
  FOR_EACH_SHAPE {
    const View in(field(n, 1), nk * nj, ni), out(field(n, 2), nk * nj, ni);
    std::vector<double> all(in.data(), in.data() + n);
    difference(in, out);
    by_ranges(nk * nj, ni, in.data(), out.data());
    by_algorithm(nk * nj, ni, in.data(), out.data(), all);
    SHOW(out.data(), n);
    SHOW(all.data(), n);
  }
}
