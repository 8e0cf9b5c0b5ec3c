// What a variant's shared library gives the harness.
#pragma once

// An array of the workload's floating type.
struct Field {
  void* data;

  template <typename Real>
  operator Real*() const {
    return static_cast<Real*>(data);
  }
};

// Runs the workload once. The results come first among the fields, then the inputs, then any work
// arrays.
extern "C" void run(const int* sizes, const Field* fields);
