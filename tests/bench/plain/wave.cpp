#include "variant.h"

static const float weight[5] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

void run(const int* sizes, const Field* fields) {
  const int steps = sizes[0], nz = sizes[1], ny = sizes[2], nx = sizes[3], plane = ny * nx;
  const float courant2 = 0.04f;
  const float* speed = fields[3];
  float *prev = fields[0], *now = fields[1], *next = fields[2];
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int z = 4; z < nz - 4; z++)
      for (int y = 4; y < ny - 4; y++)
        for (int x = 4; x < nx - 4; x++) {
          const int c = z * plane + y * nx + x;
          float lap = 3 * weight[0] * now[c];
          for (int r = 1; r <= 4; r++)
            lap += weight[r] * (now[c - r] + now[c + r] + now[c - r * nx] + now[c + r * nx] +
                                now[c - r * plane] + now[c + r * plane]);
          next[c] = 2 * now[c] - prev[c] + courant2 * speed[c] * speed[c] * lap;
        }
    float* oldest = prev;
    prev = now;
    now = next;
    next = oldest;
  }
}
