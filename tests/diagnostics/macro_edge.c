void report(void);
#define CLEAR_AND_REPORT                \
  for (int i = 0; i < n; ++i) a[i] = 0; \
  report()

#pragma stencil kernel
void kernel(int n, double* a) {
  CLEAR_AND_REPORT;  // error: begins or ends inside a macro
}
