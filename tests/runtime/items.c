// Regions that write an array of structs and swapped tables of rows.
#include <stdlib.h>

typedef struct {
  float mass;
  double speed[3];
} Cell;

#pragma stencil kernel
void push(int n, Cell* cells) {
  for (int c = 1; c < n; ++c)
    for (int d = 0; d < 3; ++d) cells[c].speed[d] += cells[c - 1].mass;
}

#pragma stencil kernel
void relax(int steps, int nj, int ni, double** a, double** b) {
  for (int t = 0; t < steps; ++t) {
    for (int j = 1; j < nj; ++j)
      for (int i = 1; i < ni; ++i) b[j][i] = a[j - 1][i] + a[j][i - 1] + 1;
    double** old = a;
    a = b;
    b = old;
  }
}

int main(void) {
  static Cell cells[9] = {{1, {0}}, {2, {0}}};
  static double values[10][7];
  double* rows[10];
  for (int j = 0; j < 10; ++j) rows[j] = values[9 - j];
  push(9, cells);
  relax(3, 5, 7, rows, rows + 5);
  return cells[2].speed[1] == 2 && rows[9][6] == 7 ? EXIT_SUCCESS : EXIT_FAILURE;
}
