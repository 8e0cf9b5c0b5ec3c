// Helpers of every kind: early returns, references, pointers, structs, methods and lambdas.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "case.h"

namespace physics {
constexpr double gravity = 9.81;
enum class Mode { dry, wet };
double gain = 1.25;
inline double limiter(double r) {
  if (r <= 0.7) return 0;
  if (r > 1.2) {
    if (r > 1.4) return gain;
    r *= gravity;
  }
  return std::min({r, 2.0, gain * r});
}
}  // namespace physics

static int search(const double* row, int n, double level) {
  for (int i = 0; i < n; ++i)
    if (row[i] > level) return i;
  return -1;
}
static void bump(double old, double& cell) {
  cell += 1;
  cell *= old;
}
static void split(double x, double* low, double* high) { *low = std::floor(x), *high = x - *low; }

struct Pair {
  double x, y;
  double dot(const Pair& other) const { return x * other.x + y * other.y; }
};
static Pair twice(Pair p) { return {2 * p.x, 2 * p.y}; }

struct Plane {
  int ni;
  double* data;
  double& operator()(int j, int i) const {
    assert(i >= 0 && i < ni && "inside the row");
    return data[j * ni + i];
  }
};

#pragma stencil kernel
void helpers(int nj, const Plane& p, physics::Mode mode, double* out) {
  const double gain = 3;
  for (int j = 0; j < nj; ++j) {
    const int at = search(&p(j, 0), p.ni, 1.3);
    for (int i = 0; i < p.ni; ++i) {
      // Two parts of one number.
      double low, high;
      split(p(j, i) * gain, &low, &high);  // Through pointers.
      double& result = out[j * p.ni + i];
      result = i > at ? physics::limiter(p(j, i)) : low - high;
      bump(result, result);
      Pair q = twice({low, high});
      q.x += mode == physics::Mode::wet ? M_PI : std::numeric_limits<float>::epsilon();
      const double weights[3] = {0.25, q.dot(q)};
      std::array<float, 2> last{};
      last[i % 2] = weights[1];
      auto scaled = [&, k = i + 1](auto x) { return x * k + last[0]; };
      for (double w : weights) result += scaled(w);
    }
  }
}

template <class T, int Width>
struct Model {
  std::vector<T> now, next;
  int steps = 3;
  void run(std::span<const double> source);
};

#pragma stencil kernel
template <class Real, int W>
void Model<Real, W>::run(std::span<const double> source) {
  const int n = static_cast<int>(now.size());
  std::copy(source.begin(), source.end(), now.begin());
  std::fill(next.begin(), next.end(), Real(1));
  for (int t = 0; t < steps; ++t) {
    for (int i = W; i < n - W; ++i) {
      if constexpr (W > 1) next[i] = now[i - W] + now[i + W];
      else next[i] = Real(0.5) * now[i];
    }
    now.swap(next);
  }
  for (auto& value : now) value += 1;
}

#pragma stencil kernel
void rotate(int n, double* a, double* b, double* c) {
  std::memcpy(c, a, n * sizeof(double));
  for (int t = 0; t < 4; ++t) {
    for (int i = 0; i < n; ++i) a[i] = b[i] - c[i] + *b;
    double* spare = a;
    a = b;
    b = c;
    c = spare;
  }
}

int main() {
  FOR_EACH_SHAPE {
    if (n == 0) continue;
    double *a = field(n, 1), *out = field(n, 2), *c = field(n, 3);
    helpers(nk * nj, {ni, a}, physics::Mode(nk % 2), out);
    SHOW(out, n);
    Model<double, 2> wide{std::vector<double>(n), std::vector<double>(n)};
    Model<float, 1> narrow{std::vector<float>(n), std::vector<float>(n)};
    wide.run({a, std::size_t(n)});
    narrow.run({a, std::size_t(n)});
    SHOW(wide.now.data(), n);
    SHOW(narrow.now.data(), n);
    rotate(n, a, out, c);
    SHOW(a, n);
    SHOW(c, n);
  }
}
