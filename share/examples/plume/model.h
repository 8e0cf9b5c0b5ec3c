// A plume of gas that the wind carries, and that decays as it goes.
#pragma once
#include <vector>

// Values on a grid, with a halo of two cells.
class Field {
 public:
  Field(int nx, int ny) : nx_(nx), ny_(ny), data_((nx + 4) * (ny + 4)) {}
  double& operator()(int i, int j) { return data_[(j + 2) * (nx_ + 4) + i + 2]; }
  double operator()(int i, int j) const { return data_[(j + 2) * (nx_ + 4) + i + 2]; }
  int nx() const { return nx_; }
  int ny() const { return ny_; }

 private:
  int nx_, ny_;
  std::vector<double> data_;
};

class Transport {
 public:
  Transport(int nx, int ny) : east_(nx, ny), north_(nx, ny) {}
  void step(const Field& gas, Field& next);

 private:
  Field east_, north_;  // The fluxes through two faces of each cell.
};

void decay(const Field& temperature, Field& gas);
double deposition(double gas);
void deposit(const Field& gas, Field& ground);
