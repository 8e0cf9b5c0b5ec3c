// Maxwell's equations on a Yee grid (TE mode). A signal drives the first row, and the other three
// walls conduct.

#pragma stencil kernel
void fdtd(int steps, int ny, int nx, double ce, double ch, const double signal[steps],
          double ex[ny][nx], double ey[ny][nx], double hz[ny][nx]) {
  for (int t = 0; t < steps; t++) {
    for (int x = 0; x < nx - 1; x++) {
      ex[0][x] = signal[t];
      ex[ny - 1][x] = 0;
    }
    for (int y = 0; y < ny - 1; y++) {
      ey[y][0] = 0;
      ey[y][nx - 1] = 0;
    }
    for (int y = 1; y < ny - 1; y++)
      for (int x = 0; x < nx - 1; x++) ex[y][x] += ce * (hz[y][x] - hz[y - 1][x]);
    for (int y = 0; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) ey[y][x] -= ce * (hz[y][x] - hz[y][x - 1]);
    for (int y = 0; y < ny - 1; y++)
      for (int x = 0; x < nx - 1; x++)
        hz[y][x] += ch * (ex[y + 1][x] - ex[y][x] - ey[y][x + 1] + ey[y][x]);
  }
}
