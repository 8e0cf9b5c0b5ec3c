#include <cmath>

#include "model.h"

void decay(const Field& temperature, Field& gas) {
#pragma omp parallel for
  for (int j = 0; j < gas.ny(); ++j)
    for (int i = 0; i < gas.nx(); ++i) gas(i, j) *= 1 - 0.5 * std::exp(-1500 / temperature(i, j));
}

void deposit(const Field& gas, Field& ground) {
  for (int j = 0; j < gas.ny(); ++j)
    for (int i = 0; i < gas.nx(); ++i) ground(i, j) += deposition(gas(i, j));
}
