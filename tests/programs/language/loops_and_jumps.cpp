// Every usual spelling of a loop, with jumps, and counters that are read afterwards.
// cuda: fallback
#include <algorithm>
#include <cstddef>
#include <vector>

#include "case.h"

constexpr int stride = 3;
#define EACH(i, n) for (int i = 0; i < (n); ++i)

#pragma stencil kernel
long spellings(int n, std::size_t m, double* a) {
  int i, j, k;
  unsigned u;
  for (i = 0; i <= n - 1; i = i + stride) a[i] += 1;
  for (j = n - 1; 0 <= j; j -= 2) a[j] *= 1.5;
  for (k = 0; k != n; ++k) a[k] -= k;
  for (u = 0; u + 1 < m; ++u) a[u] += a[u + 1];
  for (std::size_t v = m; v > 0; --v) a[v - 1] += 0.25;
  for (std::size_t v = m; v--;) a[v] += 0.125;
  for (int v = n; v-- > 1;) a[v] += a[v - 1];
  for (int v = 0, end = n / 2; v < end && v <= 100; v++) a[v] = -a[v];
  for (short v = 0; v < std::min(n, 1000); ++v) a[v] += v;
  for (unsigned char v = 250; v != 4; ++v)
    if (v < n) a[v] += 2;
  for (int v = 1; v < n; v *= 2) a[v] += 3;
  for (std::size_t v = m - 1; v < m; --v) a[v] /= 3;
  EACH(v, n) EACH(w, 2) a[v] += w;
  return i + 10L * j + 100L * k + 1000L * u;
}

#pragma stencil kernel
int jumps(int nj, int ni, double* a) {
  int found = 0;
  for (int j = 0; j < nj; ++j) {
    if (j % 5 == 4) continue;
    int i = 0;
    for (; i < ni; ++i) {
      if (a[j * ni + i] < 0.6) continue;
      if (a[j * ni + i] > 1.4) {
        if (i % 2) break;
        a[j * ni + i] = 1;
      }
      a[j * ni + i] += 0.5;
    }
    found += i;
    int left = ni;
    while (left-- > 0 && a[j * ni + left] < 1.8) a[j * ni + left] *= 2;
    do {
      if (++left % 3 == 0) continue;
      found += left;
    } while (left < 5);
    switch (j % 4) {
      case 0:
        found += 1;
        [[fallthrough]];
      case 1:
        if (found % 2) break;
        found += 2;
        break;
      case 2:
        continue;
      default:
        found -= 7;
    }
    found ^= 1;
  }
  return found;
}

#pragma stencil kernel
int compact(int n, const double* a, double* out) {
  int count = 0;
  double x, y = 0;
  for (int i = 0; i < n; ++i) {
    if (a[i] > 1 && (x = y = a[i] * 2, x > 2.5)) out[count++] = x;
    y += 1;
  }
  return count + int(y);
}

int main() {
  FOR_EACH_SHAPE {
    double *a = field(n, 1), *out = field(n, 2);
    printf("%ld\n", spellings(n, n, a));
    SHOW(a, n);
    a = field(n, 3);
    printf("%d\n", compact(n, a, out));
    printf("%d\n", jumps(nk * nj, ni, a));
    SHOW(a, n);
    SHOW(out, n);
  }
}
