// The example's flat subscripts and swapped pointers are beyond Polly. These arrays are not.

__attribute__((noinline)) static void step(int nk, int nj, int ni, double now[restrict nk][nj][ni],
                                           double next[restrict nk][nj][ni]) {
  for (int k = 1; k < nk - 1; k++)
    for (int j = 1; j < nj - 1; j++)
      for (int i = 1; i < ni - 1; i++)
        next[k][j][i] =
            now[k][j][i] +
            0.1 * (now[k][j][i - 1] + now[k][j][i + 1] + now[k][j - 1][i] + now[k][j + 1][i] +
                   now[k - 1][j][i] + now[k + 1][j][i] - 6 * now[k][j][i]);
}

void run(const int* sizes, void* const* fields) {
  for (int t = 0; t < sizes[0]; t++)
    step(sizes[1], sizes[2], sizes[3], fields[t % 2], fields[1 - t % 2]);
}
