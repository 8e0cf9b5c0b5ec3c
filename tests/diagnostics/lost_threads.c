// flags: -Werror
#pragma stencil kernel
void recurrence(int n, const double* in, double* out) {
#pragma omp parallel for  // warning: loses its threads, as the i loop is sequential
  for (int i = 1; i < n; ++i) out[i] = out[i - 1] + in[i];
}

#pragma stencil kernel
void scatter(int n, const int* to, const double* in, double* out) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) out[to[i]] += in[i];
}

#pragma stencil kernel
void scatter_if_safe(int n, int is_safe, const int* to, const double* in, double* out) {
#pragma omp parallel for if (is_safe)  // warning: are left as written, so that this OpenMP loop keeps its threads
  for (int i = 0; i < n; ++i) out[to[i]] += in[i];
}

#pragma stencil kernel
void promised(int n, const int* to, const double* in, double* out) {
#pragma stencil map
#pragma omp parallel for
  for (int i = 0; i < n; ++i) out[to[i]] += in[i];
}

#pragma stencil kernel
void threads_move_outwards(int nj, int ni, double* a) {
  for (int j = 0; j < nj; ++j) {
#pragma omp parallel for
    for (int i = 0; i < ni; ++i) a[j * ni + i] *= 2;
  }
}
