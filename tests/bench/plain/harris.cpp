#include "variant.h"

void run(const int* sizes, const Field* fields) {
  const int height = sizes[0], width = sizes[1];
  const float* image = fields[1];
  float *response = fields[0], *xx = fields[2], *yy = fields[3], *xy = fields[4];
#pragma omp parallel for
  for (int y = 1; y < height - 1; ++y)
    for (int x = 1; x < width - 1; ++x) {
      const int c = y * width + x, up = c - width, down = c + width;
      const float gx = (image[up + 1] - image[up - 1]) + 2 * (image[c + 1] - image[c - 1]) +
                       (image[down + 1] - image[down - 1]);
      const float gy = (image[down - 1] - image[up - 1]) + 2 * (image[down] - image[up]) +
                       (image[down + 1] - image[up + 1]);
      xx[c] = gx * gx;
      yy[c] = gy * gy;
      xy[c] = gx * gy;
    }
#pragma omp parallel for
  for (int y = 2; y < height - 2; ++y)
    for (int x = 2; x < width - 2; ++x) {
      float sxx = 0, syy = 0, sxy = 0;
      for (int dy = -1; dy <= 1; ++dy)
        for (int dx = -1; dx <= 1; ++dx) {
          const int c = (y + dy) * width + x + dx;
          sxx += xx[c];
          syy += yy[c];
          sxy += xy[c];
        }
      const float trace = sxx + syy;
      response[y * width + x] = sxx * syy - sxy * sxy - 0.04f * trace * trace;
    }
}
