// The acoustic wave equation, eighth order in space and second in time, on three rotating buffers.

static const float weight[5] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

#pragma stencil kernel
void wave(int steps, int nz, int ny, int nx, float courant2, float speed[nz][ny][nx],
          float (*prev)[ny][nx], float (*now)[ny][nx], float (*next)[ny][nx]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 4; z < nz - 4; z++)
      for (int y = 4; y < ny - 4; y++)
        for (int x = 4; x < nx - 4; x++) {
          float lap = 3 * weight[0] * now[z][y][x];
          for (int r = 1; r <= 4; r++)
            lap += weight[r] * (now[z][y][x - r] + now[z][y][x + r] + now[z][y - r][x] +
                                now[z][y + r][x] + now[z - r][y][x] + now[z + r][y][x]);
          next[z][y][x] = 2 * now[z][y][x] - prev[z][y][x] +
                          courant2 * speed[z][y][x] * speed[z][y][x] * lap;
        }
    float (*oldest)[ny][nx] = prev;
    prev = now;
    now = next;
    next = oldest;
  }
}
