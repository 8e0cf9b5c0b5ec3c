// Part of boundary.h: lists of names in the arguments of macros.
#ifndef STENCILCC_LISTS_H
#define STENCILCC_LISTS_H
#pragma GCC system_header

// `a, b` for `(a, b)`, and `a` for `a`.
#define STENCILCC_BARE(list) STENCILCC_UNMARK_(STENCILCC_MARK_ list)
#define STENCILCC_MARK_(...) STENCILCC_MARK_ __VA_ARGS__
#define STENCILCC_UNMARK_(...) STENCILCC_UNMARKED_(__VA_ARGS__)
#define STENCILCC_UNMARKED_(...) STENCILCC_NO_##__VA_ARGS__
#define STENCILCC_NO_STENCILCC_MARK_

// macro(name, shared...) for each of up to 8 names. `shared` is a list in parentheses.
#define STENCILCC_EACH(macro, shared, ...) \
  STENCILCC_NINTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, )(macro, shared, __VA_ARGS__)
#define STENCILCC_NINTH_(a, b, c, d, e, f, g, h, count, ...) STENCILCC_EACH_##count
#define STENCILCC_CALL_(macro, ...) macro(__VA_ARGS__)
#define STENCILCC_EACH_1(m, s, a) STENCILCC_CALL_(m, a, STENCILCC_BARE(s))
#define STENCILCC_EACH_2(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_1(m, s, __VA_ARGS__)
#define STENCILCC_EACH_3(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_2(m, s, __VA_ARGS__)
#define STENCILCC_EACH_4(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_3(m, s, __VA_ARGS__)
#define STENCILCC_EACH_5(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_4(m, s, __VA_ARGS__)
#define STENCILCC_EACH_6(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_5(m, s, __VA_ARGS__)
#define STENCILCC_EACH_7(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_6(m, s, __VA_ARGS__)
#define STENCILCC_EACH_8(m, s, a, ...) STENCILCC_EACH_1(m, s, a) STENCILCC_EACH_7(m, s, __VA_ARGS__)

#endif
