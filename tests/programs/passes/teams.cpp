// One team for a whole loop, with what its leader and each of its threads must do between the nests.
// explain: one team runs
// output: stencil_is_leader()
// output: stencil_barrier()
// expect: parallel
#include <cmath>
#include <utility>
#include <vector>

#include "case.h"

// The condition reads what the leader stores, and each thread combines the chunks for itself.
#pragma stencil kernel
int converge(int nj, int ni, double* u, double* next, double& clock) {
  int steps = 0;
  double change = 1;
  while (change > 0.02 && steps < 9) {
    for (int i = 0; i < ni; ++i) u[i] = u[(nj - 2) * ni + i];
    double most = 0;
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) {
        const int c = j * ni + i;
        next[c] = 0.25 * (u[c - 1] + u[c + 1] + u[c - ni] + u[c + ni]);
        most = std::fmax(most, std::fabs(next[c] - u[c]));
      }
    const double damping = 1 / (1 + most);
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i) next[(nj - 1 - j) * ni + i] *= damping;
    change = most;
    clock += damping;
    std::swap(u, next);
    ++steps;
  }
  return steps;
}

// A scalar that outlives the nests around it, a work array between them, and a nest that is optional.
#pragma stencil kernel
double mirrored(int nj, int ni, bool twice, double* a, double* b) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) b[j * ni + i] = 0.5 * a[(nj - 1 - j) * ni + i];
  const double corner = b[nj * ni - 1];
  std::vector<double> work(nj * ni, corner);
  for (int j = 1; j < nj; ++j)
    for (int i = 0; i < ni; ++i) work[j * ni + i] += b[(nj - j) * ni + i];
  if (twice)
    for (int j = 0; j < nj; ++j)
      for (int i = 0; i < ni; ++i) b[j * ni + i] += work[(nj - 1 - j) * ni + i];
  a[0] = b[nj * ni - 1];
  for (int j = 1; j < nj; ++j)
    for (int i = 0; i < ni; ++i) a[j * ni + i] = a[0] + work[(nj - j) * ni + i];
  return corner;
}

int main() {
  FOR_EACH_SHAPE {
    if (nj < 3) continue;
    std::vector<double> u(nj * ni), next(nj * ni, 1);
    for (int c = 0; c < nj * ni; ++c) u[c] = 0.5 + c * 7919 % 101 / 101.0;
    double clock = 0;
    const int steps = converge(nj, ni, u.data(), next.data(), clock);
    printf("%d %a\n", steps, clock);
    for (const bool twice : {false, true}) {
      printf("%a\n", mirrored(nj, ni, twice, u.data(), next.data()));
      SHOW(u.data(), nj * ni);
      SHOW(next.data(), nj * ni);
    }
  }
}
