// What the ranks do in a call, wherever its fields are.
#ifndef STENCIL_MPI_PROTOCOL_H
#define STENCIL_MPI_PROTOCOL_H
#pragma GCC system_header

// Each may use those before it.
// clang-format off
#include "blocks.h"
#include "../guard.h"
#include "../threads.h"
#include "fields.h"
#include "memory.h"
#include "split.h"
#include "exchange.h"
#include "inputs.h"
#include "envelopes.h"
#include "folds.h"
#include "sums.h"
#include "calls.h"
#include "statements.h"
// clang-format on

#endif
