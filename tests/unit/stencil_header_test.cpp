// The optional header for new code.
#include <catch2/catch.hpp>
#include <cstdint>
#include <vector>

#include "share/include/stencil/stencil.h"

namespace {

using stencil::layout;

template <std::size_t N>
std::vector<stencil::indices<N>> points(const stencil::index_space<N>& space) {
  return {space.begin(), space.end()};
}

TEST_CASE("a view has either layout, at every rank") {
  std::vector<int> memory(720);
  int* const start = memory.data();
  CHECK(&stencil::view<int, 1>(start, {6})(4) == start + 4);
  CHECK(&stencil::view<int, 2>(start, {2, 3})(1, 1) == start + 4);
  CHECK(&stencil::view<int, 3>(start, {2, 3, 4})(1, 0, 2) == start + 14);
  CHECK(&stencil::view<int, 4>(start, {2, 3, 4, 5})(1, 1, 2, 3) == start + 93);
  CHECK(&stencil::view<int, 5>(start, {2, 3, 4, 5, 6})(1, 1, 2, 3, 4) == start + 562);
  CHECK(&stencil::view<int, 2, layout::left>(start, {2, 3})(1, 1) == start + 3);
  CHECK(&stencil::view<int, 3, layout::left>(start, {2, 3, 4})(1, 0, 2) == start + 13);
  CHECK(&stencil::view<int, 4, layout::left>(start, {2, 3, 4, 5})(1, 1, 2, 3) == start + 87);
  CHECK(&stencil::view<int, 5, layout::left>(start, {2, 3, 4, 5, 6})(1, 1, 2, 3, 4) == start + 567);
}

TEST_CASE("a view has a halo and padded rows") {
  std::vector<double> memory(60);
  const stencil::view<double, 2> field(memory.data(), {6, 7}, {1, 2}, {10, 1});
  CHECK(&field(-1, -2) == memory.data());
  CHECK(&field(1, 0) == &memory[22]);
  const stencil::view<const double, 2> input = field;
  CHECK(&input(4, 4) == &memory[56]);
  CHECK(input.extent[1] == 7);
}

TEST_CASE("impossible shapes are refused") {
  using Field = stencil::view<double, 2>;
  using Array = stencil::array<double, 2>;
  constexpr stencil::index huge = stencil::index{1} << 31;
  CHECK_THROWS_AS(Field(nullptr, {2, 3}, {}, {1, 2}), std::invalid_argument);
  CHECK_THROWS_AS(Field(nullptr, {-2, 3}), std::invalid_argument);
  CHECK_THROWS_AS(Array({2, -3}), std::invalid_argument);
  CHECK_THROWS_AS(Array({huge, huge}), std::length_error);
  CHECK_THROWS_AS(Array({4 * huge, huge}), std::length_error);
  CHECK_THROWS_AS(stencil::map({0, 4, 0}).begin(), std::invalid_argument);
}

TEST_CASE("an array starts as zero, with aligned rows that do not overlap") {
  stencil::array<double, 2> right({5, 11}, {1, 3});
  stencil::array<double, 2, layout::left> left({11, 5}, {3, 1});
  for (const auto [j, i] : stencil::map({-1, 4}, {-3, 8})) {
    CHECK(++right(j, i) == 1);
    CHECK(++left(i, j) == 1);
    CHECK(reinterpret_cast<std::uintptr_t>(&right(j, 0)) % 64 == 0);
    CHECK(reinterpret_cast<std::uintptr_t>(&left(0, j)) % 64 == 0);
  }
}

TEST_CASE("an array is copied deeply, and moved and swapped in place") {
  stencil::array<int, 1> first({5}, {1});
  first(-1) = 7;
  stencil::array<int, 1> copy = first;
  ++copy(-1);
  CHECK(first(-1) == 7);
  const int* const element = &first(-1);
  std::swap(first, copy);
  CHECK(first(-1) == 8);
  const stencil::array<int, 1> moved = std::move(copy);
  CHECK(&moved(-1) == element);
  STATIC_REQUIRE(std::is_same_v<decltype(moved(0)), const int&>);
  const stencil::view<const int, 1> input = moved;
  CHECK(&input(-1) == element);
}

TEST_CASE("map visits a strided index space in the order of nested loops") {
  CHECK(points(stencil::map({0, 3, 2}, {5, 7})) ==
        std::vector<stencil::indices<2>>{{0, 5}, {0, 6}, {2, 5}, {2, 6}});
  CHECK(points(stencil::map({4, 0, -2})) == std::vector<stencil::indices<1>>{{4}, {2}});
  CHECK(points(stencil::map({0, 2}, {3, 3}, {0, 2})).empty());
  CHECK(points(stencil::map({0, 2}, {0, 2}, {0, 2}, {0, 2}, {0, 3})).size() == 48);
}

}  // namespace
