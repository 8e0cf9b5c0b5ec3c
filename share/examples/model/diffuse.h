#pragma once

#define DIFFUSIVITY 0.1

void diffuse(int nj, int ni, const double* in, double* out);
