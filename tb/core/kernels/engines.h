// Runs a request on every SIMD engine of this machine, and on the reference.
#pragma once

#include <array>
#include <random>

#include <gtest/gtest.h>

#include "core/arithmetic/sparsity.h"
#include "core/kernels/kernels.h"
#include "core/support/text.h"
#include "support/random_operands.h"

namespace tcgen05::tb {

inline constexpr std::array flavours{Data::normal,     Data::bits,     Data::window,
                                     Data::tiny,       Data::huge,     Data::zeros,
                                     Data::cancelling, Data::specials, Data::carries};

inline std::vector<std::uint32_t> result_of(const Request& request, const HostOptions& options) {
    for (std::size_t row = 0; row < request.m(); ++row) {
        for (std::size_t column = 0; column < request.n(); ++column)
            request.d.set(row, column, 0x5a5a);
    }
    EXPECT_EQ(mma(request, options), options.engine);
    return words_of(request.d);
}

inline ::testing::AssertionResult engines_match_reference(const Request& request,
                                                          unsigned threads = 1) {
    const std::vector<std::uint32_t> expected = result_of(request, {"reference"});
    for (const kernels::Engine& engine : kernels::engines()) {
        const std::vector<std::uint32_t> actual =
            result_of(request, {std::string(engine.name), threads});
        const auto [left, right] = std::mismatch(expected.begin(), expected.end(), actual.begin());
        if (left == expected.end()) continue;
        const auto at = static_cast<std::size_t>(left - expected.begin());
        return ::testing::AssertionFailure() << concat(
                   engine.name, ", ", name(request.operation), " on ", name(request.target), ", ",
                   request.m(), " x ", request.n(), " x ", request.k(), ": row ", at / request.n(),
                   ", column ", at % request.n(), " is ", hex(*right), ", not ", hex(*left));
    }
    return ::testing::AssertionSuccess();
}

class EngineTest : public ::testing::Test {
protected:
    void SetUp() override {
        if (kernels::engines().empty()) GTEST_SKIP() << "this build or machine has no SIMD engine";
    }

    std::size_t up_to(std::size_t highest) { return 1 + random_() % highest; }
    int between(int lowest, int highest) {
        return lowest + static_cast<int>(random_() % static_cast<unsigned>(highest - lowest + 1));
    }

    /// A few rows, up to two panels, and up to three instructions, the last of them mostly short.
    Operands ragged(const Operation& operation, Data data, Target target = {}) {
        const std::size_t unit = operation.sparse ? chunk_k(operation) : 1;
        const std::size_t m = up_to(5);
        const std::size_t n = up_to(70);
        const std::size_t k = unit * up_to(3 * instruction_k(operation) / unit);
        return random_operands(operation, m, n, k, data, random_(), target);
    }

    /// Each field is either the B200's or anything within the bounds.
    Datapath own_datapath(const Operation& operation) {
        Datapath path = datapath(operation);
        const auto changes = [this] { return up_to(3) == 1; };
        if (changes() && path.group_size > 1) path.group_size = 1 << between(0, 4);
        if (changes()) path.step_length = path.group_size * between(1, 128 / path.group_size);
        // The rest would take the reference: a long step that cuts a sparse chunk, or is too wide.
        if (operation.sparse && path.step_length % 4 != 0) path.within_instruction = true;
        if (changes()) path.fraction_bits = between(1, path.step_length > 64 ? 39 : 40);
        if (changes()) path.min_exponent = between(-160, 10);
        if (changes()) path.min_exponent.reset();
        if (changes()) path.alignment = static_cast<Rounding>(between(0, 5));
        if (changes()) path.rounding = static_cast<Rounding>(between(0, 5));
        if (changes()) path.result_bits = between(1, path.result_bits);
        return path;
    }

private:
    std::mt19937_64 random_{2026};
};

}  // namespace tcgen05::tb
