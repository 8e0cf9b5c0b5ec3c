#include <span>

#pragma stencil kernel
void kernel(int nj, int ni, std::span<double> a) {
  for (int j = 0; j < nj; ++j) {
    const auto row = a.subspan(j * ni, ni);  // warning: nest left as written
    for (int i = 0; i < ni; ++i) row[i] = 0;
  }
}
