#include <cstdio>
#include <cstdlib>
#include <utility>

#include "model.h"

double deposition(double gas) { return 0.01 * gas; }

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 1000, steps = argc > 2 ? std::atoi(argv[2]) : 100;
  Field gas(n, n), next(n, n), temperature(n, n), ground(n, n);
  Transport transport(n, n);
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) temperature(i, j) = 280 + 20.0 * j / n;

  for (int step = 0; step < steps; ++step) {
    gas(n / 4, n / 4) += 1;
    transport.step(gas, next);
    std::swap(gas, next);
    decay(temperature, gas);
    if (step % 20 == 0) deposit(gas, ground);
  }
  std::printf("gas %.17g, ground %.17g\n", gas(n / 4 + 2, n / 4 + 1), ground(n / 4 + 2, n / 4 + 1));
}
