// The types of stencilcc's C bindings. Valid as C99 and as C++11.
#ifndef STENCIL_ARRAY_H
#define STENCIL_ARRAY_H

typedef enum {
  STENCIL_OK,
  STENCIL_WRONG_RANK,
  STENCIL_WRONG_TYPE,
  STENCIL_WRONG_LAYOUT,
  STENCIL_TOO_SMALL,
  STENCIL_NO_MEMORY,
  STENCIL_READ_ONLY,
  STENCIL_FAILED  // The kernel threw an exception.
} stencil_status;

typedef enum {
  STENCIL_BOOL = 1,
  STENCIL_INT8,
  STENCIL_INT16,
  STENCIL_INT32,
  STENCIL_INT64,
  STENCIL_UINT8,
  STENCIL_UINT16,
  STENCIL_UINT32,
  STENCIL_UINT64,
  STENCIL_FLOAT32,
  STENCIL_FLOAT64,
  STENCIL_LONGDOUBLE,
  STENCIL_COMPLEX64,
  STENCIL_COMPLEX128,
  STENCIL_CLONGDOUBLE
} stencil_type;

enum { STENCIL_MAX_RANK = 8 };
enum {
  STENCIL_CONTIGUOUS = 1,  // Dense, with the last axis innermost. The strides are then not read.
  STENCIL_CONSTANT = 2     // A kernel that stores to it is refused.
};

typedef struct stencil_array {
  void* address;  // Of the element whose indices are all zero.
  int rank;
  int type;  // A stencil_type.
  int flags;
  long shape[STENCIL_MAX_RANK];    // Outermost first.
  long strides[STENCIL_MAX_RANK];  // In bytes.
} stencil_array;

// For one thread at a time.
typedef struct stencil_state {
  char message[256];  // Why the last run failed.
} stencil_state;

#endif
