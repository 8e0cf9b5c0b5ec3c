// What a variant's shared library gives the harness.
#pragma once

// Runs the workload once. The results come first among the fields, then the inputs, then any work
// arrays.
extern "C" void run(const int* sizes, double* const* fields);
