// Takes a kernel's arguments from Python, through its stable ABI. The functions are declared here
// as weak ones, so the library builds without Python's headers and also links into C programs.
#ifndef STENCIL_PYTHON_H
#define STENCIL_PYTHON_H
#pragma GCC system_header

#include "bindings.h"

// Py_buffer
typedef struct stencil_py_buffer {
  void *address_, *owner_;
  long length_, item_bytes_;
  int is_read_only_, rank_;
  const char* format_;
  long *shape_, *strides_, *offsets_;
  void* internal_;
} stencil_py_buffer;

#define STENCIL_PY(result_, name_, ...)                                \
  extern result_ stencil_##name_(__VA_ARGS__) STENCILCC_SYMBOL(#name_) \
      __attribute__((__weak__, __visibility__("default")))
#ifdef __cplusplus
extern "C" {
#endif
STENCIL_PY(int, PyObject_GetBuffer, void*, stencil_py_buffer*, int);
STENCIL_PY(void, PyBuffer_Release, stencil_py_buffer*);
STENCIL_PY(void*, PyObject_CallFunction, void*, const char*, ...);
STENCIL_PY(int, PyObject_IsTrue, void*);
STENCIL_PY(void*, PyNumber_Index, void*);
STENCIL_PY(long, PyLong_AsLong, void*);
STENCIL_PY(unsigned long, PyLong_AsUnsignedLong, void*);
STENCIL_PY(double, PyFloat_AsDouble, void*);
STENCIL_PY(double, PyComplex_RealAsDouble, void*);
STENCIL_PY(double, PyComplex_ImagAsDouble, void*);
STENCIL_PY(void*, PyBool_FromLong, long);
STENCIL_PY(void*, PyLong_FromLong, long);
STENCIL_PY(void*, PyLong_FromUnsignedLong, unsigned long);
STENCIL_PY(void*, PyFloat_FromDouble, double);
STENCIL_PY(void*, PyComplex_FromDoubles, double, double);
STENCIL_PY(const char*, PyBytes_AsString, void*);
STENCIL_PY(long, PyBytes_Size, void*);
STENCIL_PY(void*, PyTuple_New, long);
STENCIL_PY(long, PyTuple_Size, void*);
STENCIL_PY(void*, PyTuple_GetItem, void*, long);
STENCIL_PY(int, PyTuple_SetItem, void*, long, void*);
STENCIL_PY(void*, PyErr_Occurred, void);
STENCIL_PY(void, PyErr_Clear, void);
STENCIL_PY(void, Py_DecRef, void*);
STENCIL_PY(void*, PyEval_SaveThread, void);
STENCIL_PY(void, PyEval_RestoreThread, void*);
#ifdef __cplusplus
}
#endif

typedef enum { STENCIL_IN, STENCIL_IN_OUT, STENCIL_RESULT, STENCIL_ARRAY } stencil_passing;

typedef struct stencil_formal {
  const char* name_;
  stencil_type type_;
  stencil_passing passing_;
} stencil_formal;

typedef struct stencil_actual {
  union {
    long double reals_[2];
    stencil_array array_;
  } value_;
  stencil_py_buffer buffer_;
} stencil_actual;

// The type that a format of Python's struct module names, or 0.
static inline int stencil_py_type(const char* format_, long bytes_) {
  const char native_ = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
  if (*format_ == '@' || *format_ == '=' || *format_ == '^' || *format_ == native_) ++format_;
  const int is_complex_ = *format_ == 'Z';
  const char code_ = format_[is_complex_];
  if (!code_ || format_[is_complex_ + 1]) return 0;
  const int step_ = __builtin_ctzl(bytes_);
  if (code_ == '?') return STENCIL_BOOL;
  if (__builtin_strchr("bhilqn", code_)) return STENCIL_INT8 + step_;
  if (__builtin_strchr("BHILQN", code_)) return STENCIL_UINT8 + step_;
  if (!__builtin_strchr("fdg", code_)) return 0;
  return is_complex_ ? STENCIL_COMPLEX64 + step_ - 3 : STENCIL_FLOAT32 + step_ - 2;
}

// `describe_` gives the descriptor of an object that is no buffer, or raises. Returns the array,
// which is null for None.
static inline void* stencil_py_array(void* object_, const char* name_, void* describe_,
                                     stencil_actual* actual_) {
  enum { strides_and_format_ = 0x1c };
  stencil_array* array_ = &actual_->value_.array_;
  stencil_py_buffer* buffer_ = &actual_->buffer_;
  if (stencil_PyObject_GetBuffer(object_, buffer_, strides_and_format_) != 0) {
    stencil_PyErr_Clear();
    buffer_->owner_ = 0;
    void* bytes_ = stencil_PyObject_CallFunction(describe_, "sO", name_, object_);
    const int is_array_ = bytes_ && stencil_PyBytes_Size(bytes_) == sizeof *array_;
    if (is_array_) __builtin_memcpy(array_, stencil_PyBytes_AsString(bytes_), sizeof *array_);
    // Whatever stream is making its values must be done.
    if (is_array_) stencil_ask(STENCIL_WAIT_FOR_ALL_, 0, 0);
    stencil_Py_DecRef(bytes_);
    return is_array_ ? array_ : 0;
  }
  array_->address = buffer_->address_;
  array_->rank = buffer_->rank_;
  array_->type = stencil_py_type(buffer_->format_ ? buffer_->format_ : "B", buffer_->item_bytes_);
  array_->flags = (buffer_->is_read_only_ ? STENCIL_CONSTANT : 0) |
                  (buffer_->strides_ ? 0 : STENCIL_CONTIGUOUS);
  for (int axis_ = 0; axis_ < stencil_min(array_->rank, STENCIL_MAX_RANK); ++axis_) {
    array_->shape[axis_] = buffer_->shape_[axis_];
    array_->strides[axis_] = buffer_->strides_ ? buffer_->strides_[axis_] : 0;
  }
  return array_;
}

#define STENCIL_PUT_(type_, place_, number_)                 \
  do {                                                       \
    const type_ stencil_held_ = (type_)(number_);            \
    __builtin_memcpy(place_, &stencil_held_, sizeof(type_)); \
  } while (0)
#define STENCIL_GET_(type_, place_)                          \
  (__extension__({                                           \
    type_ stencil_held_;                                     \
    __builtin_memcpy(&stencil_held_, place_, sizeof(type_)); \
    stencil_held_;                                           \
  }))

static inline void stencil_put_integer(char* place_, long bytes_, unsigned long number_) {
  if (bytes_ == 1) STENCIL_PUT_(unsigned char, place_, number_);
  if (bytes_ == 2) STENCIL_PUT_(unsigned short, place_, number_);
  if (bytes_ == 4) STENCIL_PUT_(unsigned, place_, number_);
  if (bytes_ == 8) STENCIL_PUT_(unsigned long, place_, number_);
}

static inline unsigned long stencil_get_integer(const char* place_, long bytes_, int is_signed_) {
  const unsigned long bits_ = bytes_ == 1   ? STENCIL_GET_(unsigned char, place_)
                              : bytes_ == 2 ? STENCIL_GET_(unsigned short, place_)
                              : bytes_ == 4 ? STENCIL_GET_(unsigned, place_)
                                            : STENCIL_GET_(unsigned long, place_);
  const unsigned long sign_ = is_signed_ ? 1UL << (8 * bytes_ - 1) : 0;
  return (bits_ ^ sign_) - sign_;
}

static inline void stencil_put_real(char* place_, long bytes_, double number_) {
  if (bytes_ == 4) STENCIL_PUT_(float, place_, number_);
  if (bytes_ == 8) STENCIL_PUT_(double, place_, number_);
  if (bytes_ == 16) STENCIL_PUT_(long double, place_, number_);
}

static inline double stencil_get_real(const char* place_, long bytes_) {
  return bytes_ == 4   ? STENCIL_GET_(float, place_)
         : bytes_ == 8 ? STENCIL_GET_(double, place_)
                       : (double)STENCIL_GET_(long double, place_);
}

// Returns whether the object is a number that the type can hold.
static inline int stencil_py_to_number(void* object_, stencil_type type_, char* place_) {
  const long bytes_ = stencil_type_bytes(type_);
  int fits_ = 1;
  if (type_ == STENCIL_BOOL) {
    *place_ = stencil_PyObject_IsTrue(object_) == 1;
  } else if (type_ >= STENCIL_COMPLEX64) {
    stencil_put_real(place_, bytes_ / 2, stencil_PyComplex_RealAsDouble(object_));
    stencil_put_real(place_ + bytes_ / 2, bytes_ / 2, stencil_PyComplex_ImagAsDouble(object_));
  } else if (type_ >= STENCIL_FLOAT32) {
    const double number_ = stencil_PyFloat_AsDouble(object_);
    stencil_put_real(place_, bytes_, number_);
    fits_ = __builtin_isinf(number_) || !__builtin_isinf(stencil_get_real(place_, bytes_));
  } else {
    const int is_signed_ = type_ <= STENCIL_INT64;
    void* integer_ = stencil_PyNumber_Index(object_);
    if (!integer_) return 0;
    const unsigned long number_ = is_signed_ ? (unsigned long)stencil_PyLong_AsLong(integer_)
                                             : stencil_PyLong_AsUnsignedLong(integer_);
    stencil_Py_DecRef(integer_);
    stencil_put_integer(place_, bytes_, number_);
    fits_ = stencil_get_integer(place_, bytes_, is_signed_) == number_;
  }
  return fits_ && !stencil_PyErr_Occurred();
}

static inline void* stencil_py_from_number(stencil_type type_, const char* place_) {
  const long bytes_ = stencil_type_bytes(type_);
  if (type_ == STENCIL_BOOL) return stencil_PyBool_FromLong(*place_);
  if (type_ <= STENCIL_INT64)
    return stencil_PyLong_FromLong((long)stencil_get_integer(place_, bytes_, 1));
  if (type_ <= STENCIL_UINT64)
    return stencil_PyLong_FromUnsignedLong(stencil_get_integer(place_, bytes_, 0));
  if (type_ < STENCIL_COMPLEX64)
    return stencil_PyFloat_FromDouble(stencil_get_real(place_, bytes_));
  return stencil_PyComplex_FromDoubles(stencil_get_real(place_, bytes_ / 2),
                                       stencil_get_real(place_ + bytes_ / 2, bytes_ / 2));
}

// The tuple holds the module's `_describe` and `_fail`, and then the arguments. `formals_` ends
// with a null name. Returns a tuple of the numbers that come back, or null with an exception set.
static inline void* stencil_py_call(void* tuple_, const char* kernel_,
                                    const stencil_formal* formals_,
                                    stencil_status (*run_)(stencil_state*, void**)) {
  int count_ = 0, given_ = 0, taken_ = 0, returned_ = 0;
  for (; formals_[count_].name_; ++count_) {
    const stencil_passing passing_ = formals_[count_].passing_;
    given_ += passing_ != STENCIL_RESULT;
    returned_ += passing_ == STENCIL_RESULT || passing_ == STENCIL_IN_OUT;
  }
  stencil_actual* actuals_ = (stencil_actual*)__builtin_alloca(count_ * sizeof(stencil_actual));
  void** values_ = (void**)__builtin_alloca(count_ * sizeof(void*));
  stencil_state state_;
  stencil_bound_call call_ = stencil_begin_call(&state_, kernel_);
  if (stencil_PyTuple_Size(tuple_) != given_ + 2)
    stencil_refuse(&call_, STENCIL_FAILED, "the module was not written for this library");

  for (; taken_ < count_ && !call_.status_ && !stencil_PyErr_Occurred(); ++taken_) {
    const stencil_formal* formal_ = &formals_[taken_];
    values_[taken_] = &actuals_[taken_].value_;
    actuals_[taken_].buffer_.owner_ = 0;
    if (formal_->passing_ == STENCIL_RESULT) continue;
    void* object_ = stencil_PyTuple_GetItem(tuple_, taken_ + 2);
    if (formal_->passing_ == STENCIL_ARRAY) {
      values_[taken_] = stencil_py_array(object_, formal_->name_,
                                         stencil_PyTuple_GetItem(tuple_, 0), &actuals_[taken_]);
    } else if (!stencil_py_to_number(object_, formal_->type_, (char*)values_[taken_])) {
      stencil_PyErr_Clear();
      stencil_refuse(&call_, STENCIL_WRONG_TYPE, "%s must be a number that %s can hold",
                     formal_->name_, stencil_type_name(formal_->type_));
    }
  }
  if (!call_.status_ && !stencil_PyErr_Occurred()) {
    void* thread_ = stencil_PyEval_SaveThread();
    call_.status_ = run_(&state_, values_);
    stencil_PyEval_RestoreThread(thread_);
  }
  while (taken_-- > 0)
    if (actuals_[taken_].buffer_.owner_) stencil_PyBuffer_Release(&actuals_[taken_].buffer_);
  if (stencil_PyErr_Occurred()) return 0;
  if (call_.status_)
    return stencil_PyObject_CallFunction(stencil_PyTuple_GetItem(tuple_, 1), "iy",
                                         (int)call_.status_, state_.message);

  void* results_ = stencil_PyTuple_New(returned_);
  for (int at_ = 0, next_ = 0; results_ && at_ < count_; ++at_)
    if (formals_[at_].passing_ == STENCIL_RESULT || formals_[at_].passing_ == STENCIL_IN_OUT)
      stencil_PyTuple_SetItem(
          results_, next_++,
          stencil_py_from_number(formals_[at_].type_, (const char*)values_[at_]));
  return results_;
}

#endif
