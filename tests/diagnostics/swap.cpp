#include <utility>

#pragma stencil kernel
void kernel(int n, char** a, char** b) {
  for (int i = 0; i < n; ++i) {
    std::swap(a[i], b[i]);  // error: this swap cannot be followed
  }
}
