#pragma stencil kernel
void kernel(int n, const int* bin, long* histogram) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
#pragma omp atomic  // warning: other callers may share it
    histogram[bin[i]] += 1;
  }
}
