// Time levels that are picked by index are checked on entry to differ, so the nest is plainly parallel.
// expect: parallel
// cuda: sequential
#include <time.h>

#include "case.h"

clock_t spent;

#pragma stencil kernel
void wave(int steps, int nj, int ni, double (*restrict u)[nj][ni]) {
  for (int t = 0, now = 0, old = 2, next = 1; t < steps; ++t, now = t % 3, old = (t + 2) % 3, next = (t + 1) % 3) {
    spent -= clock();
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        u[next][j][i] = 0.3 * (u[now][j - 1][i] + u[now][j + 1][i] + u[now][j][i - 1] + u[now][j][i + 1]) - u[old][j][i];
    spent += clock();
  }
}

int main(void) {
  FOR_EACH_SHAPE {
    if (!n) continue;
    double* u = field(3 * n, 1);
    wave(5, nk * nj, ni, (void*)u);
    SHOW(u, 3 * n);
  }
}
