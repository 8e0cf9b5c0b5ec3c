// Runs a kernel's threads, one at a time.
#pragma once

#include "cuda_runtime.h"

namespace stand_in {

void run_grid(const cudaLaunchConfig_t& config, const Kernel& kernel);

[[noreturn]] void stop(const char* why);

}  // namespace stand_in
