// A source that has only one thread may add into shared nodes, and they get their sums in its order.
// expect: host
// build-flags: -fopenmp
// explain: the cell loop runs in the lanes of explicit vectors
// output: stencil_has_one_thread()
#include <math.h>
#include <omp.h>

#include "case.h"

#pragma stencil kernel
void assemble(int n, int threads, const int* node, const double* strain, double* corner,
              double* force) {
#pragma omp parallel for
  for (int cell = 0; cell < n; ++cell) {
    const double left = exp(-strain[cell]), right = log(strain[cell]) * 1e3;
    if (threads > 1) {
      corner[2 * cell] = left;
      corner[2 * cell + 1] = right;
    } else {
      force[node[2 * cell]] += left;
      force[node[2 * cell + 1]] += right;
    }
  }
}

int main(void) {
  enum { n = 5000 };
  static int node[2 * n];
  for (int at = 0; at < 2 * n; ++at) node[at] = (at + 1) / 2;
  double *strain = field(n, 1), *corner = field(2 * n, 2), *force = field(n + 1, 3);
  for (int threads = 1; threads <= 2; ++threads) {
    omp_set_num_threads(threads);
    assemble(n, threads, node, strain, corner, force);
    SHOW(force, n + 1);
    SHOW(corner, 2 * n);
  }
  free(strain), free(corner), free(force);
}
