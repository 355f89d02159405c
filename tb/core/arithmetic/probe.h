// One dot product, written down in a line and computed in every way that the core has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <tcgen05/tcgen05.h>

namespace tcgen05::tb {

constexpr Target b200{};
constexpr Target b200_mma{Arch::sm_100, Instruction::mma};
constexpr Target geforce_50{Arch::sm_120, Instruction::mma};
constexpr Target hopper{Arch::sm_90, Instruction::wgmma};
constexpr Target hopper_mma{Arch::sm_90, Instruction::mma};
constexpr Target ada{Arch::sm_89, Instruction::mma};
constexpr Target ampere_86{Arch::sm_86, Instruction::mma};
constexpr Target ampere{Arch::sm_80, Instruction::mma};
constexpr Target volta{Arch::sm_70, Instruction::mma};

using Words = std::vector<std::uint32_t>;

/// Elements that are not set are zero, and K ends at the last one that is.
class Probe {
public:
    explicit Probe(std::string_view operation, Target target = b200) {
        settings_.operation = parse_operation(operation);
        settings_.target = target;
    }

    /// Appends words to A and to B.
    Probe& words(const Words& a, const Words& b) {
        a_.insert(a_.end(), a.begin(), a.end());
        b_.insert(b_.end(), b.begin(), b.end());
        return *this;
    }

    /// Appends a product of two numbers, which their formats must hold exactly.
    Probe& product(double a, double b = 1) {
        return words({exactly(settings_.operation.a_type, a)},
                     {exactly(settings_.operation.b_type, b)});
    }

    /// Appends zeros, so that the next product is number `k`.
    Probe& at(std::size_t k) {
        a_.resize(k);
        b_.resize(k);
        return *this;
    }

    Probe& c(std::uint32_t word) { return set(c_, word); }
    Probe& scales(const Words& a, const Words& b) { return set(scale_a_, a).set(scale_b_, b); }
    Probe& metadata(const Words& words) { return set(metadata_, words); }
    /// For an `instruction_k` or a `c_shift` that the target lacks.
    Probe& own_instruction() { return set(settings_.own_instruction, true); }
    Probe& instruction_k(std::size_t k) { return set(settings_.instruction_k, k); }
    Probe& c_shift(int shift) { return set(settings_.c_shift, shift); }

    Probe& with(const Datapath& path) { return set(settings_.datapath, path); }
    /// Changes one field of the datapath.
    template <typename Field, typename Value>
    Probe& with(Field Datapath::*field, const Value& value) {
        if (!settings_.datapath) {
            settings_.datapath = datapath(settings_.operation, settings_.target);
        }
        return set((*settings_.datapath).*field, value);
    }

    /// The word from `dot`. The test fails unless every engine gives it too, all over a tile that
    /// is wider than a SIMD vector.
    std::uint32_t d() const {
        constexpr std::size_t m = 3;
        constexpr std::size_t n = 35;
        Words tile(m * n);
        Request request = settings_;
        request.a = repeated(a_, m);
        request.b = repeated(b_, n).transposed();
        request.c = {&c_, sizeof c_, 32, m, n, 0, 0};
        request.d = view(tile, m, n);
        request.scale_a = repeated(scale_a_, m);
        request.scale_b = repeated(scale_b_, n);
        request.metadata = repeated(metadata_, m);
        const std::uint32_t word = dot(request);
        for (const std::string_view engine : engines()) {
            std::fill(tile.begin(), tile.end(), ~word);
            mma(request, {std::string(engine)});
            const auto wrong = std::find_if(tile.begin(), tile.end(),
                                            [&](std::uint32_t each) { return each != word; });
            if (wrong == tile.end()) continue;
            ADD_FAILURE() << name(request.operation) << " on " << name(request.target) << ": "
                          << engine << " gives " << std::hex << *wrong << ", and dot " << word;
        }
        return word;
    }

    double value() const { return decode(settings_.operation.d_type, d()); }

private:
    template <typename Field, typename Value>
    Probe& set(Field& field, const Value& value) {
        field = value;
        return *this;
    }

    static View repeated(const Words& row, std::size_t rows) {
        View result = view(row, rows, row.size());
        result.row_stride = 0;
        return result;
    }

    static std::uint32_t exactly(Format format, double value) {
        const std::uint32_t word = encode(format, value);
        EXPECT_EQ(decode(format, word), value) << name(format) << " cannot hold it";
        return word;
    }

    Request settings_;
    Words a_, b_, scale_a_, scale_b_, metadata_;
    std::uint32_t c_ = 0;
};

/// An NVFP4 group that cancels under scales of 2^8, and two products of 2^-20 in the next group.
/// Groups of 16 keep their sum, 2^-19, and groups of 4 lose both.
inline Probe nvfp4_group_size_probe() {
    Probe probe("nvfp4");
    probe.product(1).product(-1).at(16).product(0.5, 0.5).at(20).product(0.5, 0.5);
    return probe.scales({0x78, 0x01}, {0x78, 0x01});
}

}  // namespace tcgen05::tb
