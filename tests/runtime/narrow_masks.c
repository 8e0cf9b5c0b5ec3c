// Masks of ints and of doubles meet here, in vectors that must build for plain x86-64 too.
#include <math.h>

#pragma stencil kernel
void damp(int nk, int nj, int ni, double out1[nk][nj][ni], const double in1[nk][nj][ni],
          const double in2[nk][nj][ni]) {
  if (nk < 3 || nj < 3 || ni < 3) return;
  for (int k = 0; k < nk - 2; k++) {
    for (int j = 0; j < nj - 2; ++j) {
      for (int i = 0; i < ni; ++i) {
        double x = 0.93 * sqrt(fabs(0.5 + in1[k][j + 1][i]));
        for (int step = 0; x > 0.3 && step < 5; ++step)
          x = 0.6 * x * exp(-0.2 * (0.99 * in1[k][j][i]));
        {
          const int steps = x > 0.5 ? 3 : x > 0.3;
          for (int step = 0; step < steps; ++step) x = exp(-x * (0.81 * in1[k][j][i]));
        }
        {
          const int steps = x > 0.5 ? 3 : x > 0.3;
          for (int step = 0; step < steps; ++step)
            x = exp(-x * (0.32 * (in1[k][j][i] +
                                  (in1[k][j + 2][i] * in1[k][j + 2][i] > 0.6 ? in1[k][j][i]
                                                                             : in1[k][j + 2][i]) +
                                  (i > 0 ? in1[k][j][i] : in2[k + 2][j + 1][i]))));
        }
        x = x > 0.6 ? log(0.5 + fabs((0.91 * in1[k + 2][j][i]))) + 1
                    : fmax(x, 0.1 + fabs(sin((0.91 * in1[k + 2][j][i]))));
        out1[k][j][i] = x;
      }
    }
  }
}
