#include "variant.h"

void harris(int height, int width, const float* image, float* response);

void run(const int* sizes, const Field* fields) {
  harris(sizes[0], sizes[1], fields[1], fields[0]);
}
