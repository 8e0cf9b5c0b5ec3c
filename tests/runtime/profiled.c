// Nests whose work can be counted by hand. Valid as C and as C++.
enum { NK = 4, NJ = 30, NI = 50 };

#pragma stencil kernel
void smooth(int steps, int nj, int ni, double* a, double* b) {
  for (int t = 0; t < steps; ++t) {
    for (int j = 1; j < nj - 1; ++j)
      for (int i = 1; i < ni - 1; ++i)
        b[j * ni + i] = (a[j * ni + i - 1] + a[j * ni + i + 1] + a[(j - 1) * ni + i]) / 3;
    double* old = a;
    a = b;
    b = old;
  }
}

#pragma stencil kernel scratch(square)
void fused(int n, const float* in, float* square, float* sum) {
  for (int i = 0; i < n; ++i) square[i] = in[i] * in[i];
  for (int i = 0; i < n; ++i) sum[i] += square[i];
}

#pragma stencil kernel
void levels(int nk, int n, const double* in, double* out) {
  for (int k = 0; k < nk; ++k)
    for (int i = 0; i < n; ++i)
      if (k == 0)
        out[k * n + i] = in[k * n + i];
      else
        out[k * n + i] = in[k * n + i] - 2 * out[(k - 1) * n + i];
}

#pragma stencil kernel
void edges(double a[NJ][NI]) {
  for (int j = 0; j < NJ; ++j) a[j][0] = a[j][NI - 1] = 1;
}

#pragma stencil kernel
void halves(int n, double* a) {
  while (n > 10) {
    for (int i = 0; i < n; i += 2) a[i] = 1 / (i + 1.0);
    n /= 2;
  }
}

#pragma stencil kernel
void gather(int n, const int* from, const double* in, double* __restrict out) {
  for (int i = 0; i < n; ++i) out[i] = 2 * in[from[i]];
}

#pragma stencil kernel
void ragged(int n, const int* count, double* out) {
  for (int i = 0; i < n; ++i)
    for (int pass = 0; pass < count[i]; ++pass) out[i] *= 2;
}

static double u[NJ][NI], v[NJ][NI];
static float x[100], y[100], z[100];
static int numbers[100];

int main(void) {
  smooth(5, NJ, NI, u[0], v[0]);
  fused(100, x, y, z);
  fused(0, x, y, z);
  levels(NK, NI, u[0], v[0]);
  edges(u);
  halves(40, u[0]);
  gather(NI, numbers, u[0], v[0]);
  ragged(NI, numbers, u[0]);
}
