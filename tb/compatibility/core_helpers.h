// What the programs of the core and of tcgen05::io share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <tcgen05/tcgen05.h>

// A name of ours in this namespace hides any that a later release adds to the library's.
namespace core_user {

using namespace tcgen05;  // NOLINT(google-build-using-namespace)
using Words = std::vector<std::uint32_t>;
using Reals = std::vector<double>;
using Sizes = std::vector<std::size_t>;

template <typename Call>
ErrorCode refusal_of(const Call& call) {
    try {
        call();
    } catch (const Error& error) {
        return error.code();
    }
    return ErrorCode::none;
}

template <typename Enum>
void expect_numbers(std::initializer_list<std::pair<Enum, int>> table) {
    for (const auto& row : table) EXPECT_EQ(static_cast<int>(row.first), row.second);
}

/// 1 x 3 + 2 x 4 + 5 = 16.
inline TestVector sixteen() {
    TestVector made;
    made.operation = parse_operation("bf16");
    made.a = encode(Format::bf16, {1, 2}, 1, 2);
    made.b = encode(Format::bf16, {3, 4}, 2, 1);
    made.c = encode(Format::f32, {5}, 1, 1);
    made.d = encode(Format::f32, {16}, 1, 1);
    return made;
}

}  // namespace core_user
