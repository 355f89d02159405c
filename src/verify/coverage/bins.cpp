#include "verify/coverage/bins.h"

#include <array>

#include "core/support/text.h"

namespace tcgen05::generate {
namespace {

struct BinText {
    std::string_view name;
    std::string_view meaning;
};

// In the order of `Bin`.
constexpr std::array<BinText, named_bins> bin_texts{{
    {"edge_kept", "a term's top bit is the window's last"},
    {"edge_lost", "a term's top bit is the first below the window"},
    {"partly_cut", "a term keeps some bits and loses others"},
    {"carry", "the sum's top bit is above every term's"},
    {"wide_sum", "the sum needs more than 32 bits with its sign"},
    {"cancelled", "the terms add up to zero"},
    {"nearly_cancelled", "the sum is 8 or more binades below the largest term"},
    {"tie", "the sum lies halfway between two results"},
    {"floor", "Emin sets E"},
    {"subnormal_operand", "in a product that is not zero"},
    {"subnormal_result", "of a step"},
    {"negative_underflow", "a negative sum becomes +0"},
    {"overflow", "finite terms give infinity"},
    {"minus_zero_product", "a product is -0"},
    {"minus_zero_c", "C is -0"},
    {"no_terms", "C and every product are zero"},
    {"nan_operand", "in A or B"},
    {"infinite_operand", "in A or B"},
    {"zero_times_infinity", "as a product"},
    {"opposite_infinities", "among the products and C"},
    {"nan_c", "C is NaN"},
    {"infinite_c", "C is infinite"},
    {"dropped_bits", "a tf32 word has some of its low 13 bits set"},
    {"zero_group", "all of an FP4 group's products are zero"},
    {"cancelled_group", "an FP4 group's products add up to zero"},
    {"smallest_scale", "of those that are not zero"},
    {"largest_scale", "of the finite ones"},
    {"subnormal_scale", "in ue4m3"},
    {"zero_scale", "in ue4m3"},
    {"nan_scale", "of A or B"},
    {"above_s32", "the sum wraps or saturates upward"},
    {"below_s32", "the sum wraps or saturates downward"},
    {"at_s32_limit", "the sum is exactly the largest or the smallest s32"},
    {"back_in_s32", "a running sum would leave the range of s32 and return"},
    {"unselected_nan", "B has a NaN that the metadata passes over"},
}};

}  // namespace

const std::vector<CornerCoverage::Bin>& bin_table() {
    static const std::vector<CornerCoverage::Bin> table = [] {
        std::vector<CornerCoverage::Bin> bins;
        bins.reserve(bin_count);
        for (const BinText& text : bin_texts) {
            bins.push_back({std::string(text.name), std::string(text.meaning)});
        }
        for (const char digit : std::string_view("0123456789abcdef")) {
            bins.push_back({concat("nibble_", digit), "in the row's metadata"});
        }
        bins.push_back({"full_depth", "K fills the deepest instruction"});
        return bins;
    }();
    return table;
}

std::size_t bin_index(std::string_view name) {
    const std::vector<CornerCoverage::Bin>& table = bin_table();
    return static_cast<std::size_t>(find_by_name(table, name, ErrorCode::value, "bin") -
                                    table.begin());
}

}  // namespace tcgen05::generate
