static int count;
static int next(void) { return ++count; }

#pragma stencil kernel
void kernel(int n, double* a) {
  for (int i = 0; i < n; ++i) {
    a[i] = next() + count;  // error: one operand changes 'count'
  }
}
