#include "variant.h"

extern "C" void wave(int steps, int nz, int ny, int nx, float courant2, float* speed, float* prev,
                     float* now, float* next);

void run(const int* sizes, const Field* fields) {
  wave(sizes[0], sizes[1], sizes[2], sizes[3], 0.04f, fields[3], fields[0], fields[1], fields[2]);
}
