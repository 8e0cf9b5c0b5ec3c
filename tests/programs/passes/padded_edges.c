// With no loop over j, only the fixed rows tell that a padded plane has rows.
// explain-not: may run into each other
#include "case.h"

#pragma stencil kernel
void edges(int steps, int nk, int nj, int ni, int ld, double* u) {
  if (nj < 2) return;
  for (int t = 0; t < steps; t++) {
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; i++) u[k * nj * ld + i] += t * u[(k * nj + 1) * ld + i];
    for (int k = 0; k < nk; ++k)
      for (int i = 0; i < ni; ++i) u[(k * nj + nj - 1) * ld + i] -= u[(k * nj + nj - 2) * ld + i];
  }
}

// The last column of the row before has the offset that a halo would have.
#pragma stencil kernel
void last_column(int nj, int ni, double* u, double* out) {
  if (ni < 1) return;
  for (int j = 2; j < nj; j += 2) u[j * ni + ni - 1] = u[(j - 1) * ni + ni - 1];
  for (int j = 0; j < nj; j++)
    for (int i = 1; i < ni - 1; i++) out[j * ni + i] = u[j * ni + i];
}

// Which of the columns that are used comes first depends on the size.
#pragma stencil kernel
void from_the_end(int nk, int nj, int ni, int ld, double* u, double* out) {
  for (int k = 0; k < nk - 2; k++)
    for (int j = 0; j < nj; j++)
      for (int i = 1; i < ni; i++) u[(k * nj + j) * ld + i] += 1;
  for (int k = 0; k < nk - 4; k++)
    for (int j = 0; j < nj; j++)
      for (int i = ni - 1; i >= 4; i -= 2) out[(k * nj + j) * ld + i] = u[(k * nj + j) * ld + i - 4];
}

// The first read is never made, so its place says nothing about the second's.
#pragma stencil kernel
void never_taken(int nj, int ni, const double* u, double* out) {
  for (int j = 0; j < nj - 1; j++)
    for (int i = 0; i < ni - 1; i++) {
      const double below = i == ni ? out[(j + 1) * ni + i] : u[j * ni + i];
      out[j * ni + i] = below + out[(j + 1) * ni + i];
    }
}

int main(void) {
  FOR_EACH_SHAPE {
    double* u = field(n + nk * nj, 1);
    edges(3, nk, nj, ni, ni + 1, u);
    double* out = field(n + nk * nj, 2);
    last_column(nk * nj, ni, u, out);
    never_taken(nk * nj, ni, u, out);
    from_the_end(nk, nj, ni, ni + 1, u, out);
    SHOW(u, n + nk * nj);
    SHOW(out, n + nk * nj);
  }
}
