// The release, and the words and numbers by which a program names things.
#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>

#include "core_helpers.h"

namespace core_user {
namespace {

template <typename List, typename Item>
bool has(const List& list, const Item& item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

TEST(PromisedCore, TheVersionAgreesWithItsThreeNumbers) {
    static_assert(std::tuple(TCGEN05_VERSION_MAJOR, TCGEN05_VERSION_MINOR) >= std::tuple(0, 1));
    EXPECT_EQ(TCGEN05_VERSION, std::to_string(TCGEN05_VERSION_MAJOR) + '.' +
                                   std::to_string(TCGEN05_VERSION_MINOR) + '.' +
                                   std::to_string(TCGEN05_VERSION_PATCH));
}

TEST(PromisedCore, EnumsKeepTheirNumbers) {
    using Term = Explanation::Term;
    using Step = Explanation::Step;
    // clang-format off
    expect_numbers<ErrorCode>({
        {ErrorCode::none, 0}, {ErrorCode::operation, 1}, {ErrorCode::target, 2},
        {ErrorCode::datapath, 3}, {ErrorCode::shape, 4}, {ErrorCode::buffer, 5},
        {ErrorCode::overlap, 6}, {ErrorCode::metadata, 7}, {ErrorCode::limit, 8},
        {ErrorCode::value, 9}, {ErrorCode::file, 10}});
    expect_numbers<Format>({
        {Format::f32, 0}, {Format::tf32, 1}, {Format::bf16, 2}, {Format::f16, 3},
        {Format::e5m2, 4}, {Format::e4m3, 5}, {Format::e3m2, 6}, {Format::e2m3, 7},
        {Format::e2m1, 8}, {Format::ue4m3, 9}, {Format::ue8m0, 10}, {Format::u8, 11},
        {Format::s8, 12}, {Format::u4, 13}, {Format::s4, 14}, {Format::s32, 15}});
    expect_numbers<Kind>({
        {Kind::tf32, 0}, {Kind::f16, 1}, {Kind::f8f6f4, 2}, {Kind::i8, 3}, {Kind::mxf8f6f4, 4},
        {Kind::mxf4, 5}, {Kind::mxf4nvf4, 6}, {Kind::i4, 7}});
    expect_numbers<Arch>({
        {Arch::sm_70, 70}, {Arch::sm_80, 80}, {Arch::sm_86, 86}, {Arch::sm_89, 89},
        {Arch::sm_90, 90}, {Arch::sm_100, 100}, {Arch::sm_120, 120}});
    expect_numbers<Instruction>({
        {Instruction::tcgen05, 0}, {Instruction::mma, 1}, {Instruction::wgmma, 2}});
    expect_numbers<Rounding>({
        {Rounding::toward_zero, 0}, {Rounding::nearest_even, 1}, {Rounding::down, 2},
        {Rounding::up, 3}});
    expect_numbers<Schedule>({{Schedule::chain, 0}, {Schedule::split_then_add, 1}});
    expect_numbers<ScaleLayout>({{ScaleLayout::row_major, 0}, {ScaleLayout::interleaved, 1}});
    expect_numbers<Stimulus>({{Stimulus::corners, 0}, {Stimulus::uniform, 1}});
    expect_numbers<ASource>({{ASource::smem, 0}, {ASource::tmem, 1}});
    expect_numbers<Limit>({
        {Limit::array, 0}, {Limit::smem, 1}, {Limit::issue, 2}, {Limit::latency, 3},
        {Limit::l2, 4}, {Limit::dram, 5}});
    expect_numbers<ExactValue::Category>({
        {ExactValue::Category::finite, 0}, {ExactValue::Category::infinite, 1},
        {ExactValue::Category::nan, 2}});
    expect_numbers<Term::Source>({
        {Term::Source::product, 0}, {Term::Source::group, 1}, {Term::Source::c, 2},
        {Term::Source::carried, 3}});
    expect_numbers<Step::Role>({
        {Step::Role::fused, 0}, {Step::Role::final_addition, 1}, {Step::Role::integer, 2}});
    // clang-format on
}

TEST(PromisedCore, LimitsDoNotShrink) {
    EXPECT_GE(max_dimension, std::size_t{1} << 28);
    EXPECT_GE(max_macs, std::uint64_t{1} << 48);
    EXPECT_GE(max_explained_k, std::size_t{1} << 20);
    EXPECT_GE(max_generated_words, std::size_t{1} << 24);
}

TEST(PromisedCore, SettingsGoToTextAndBack) {
    EXPECT_EQ(name(parse_format("E4M3")), "e4m3");
    EXPECT_EQ(name(parse_kind("mxf4")), "mxf4");
    EXPECT_EQ(name(parse_rounding("nearest_even")), "nearest_even");
    EXPECT_EQ(name(parse_schedule("split_then_add")), "split_then_add");
    EXPECT_EQ(name(parse_a_source("tmem")), "tmem");
    EXPECT_EQ(name(Limit::dram), "dram");
    EXPECT_EQ(parse_scale_layout("interleaved"), ScaleLayout::interleaved);
    EXPECT_EQ(name(ScaleLayout::row_major), "row_major");
    EXPECT_NE(refusal_of([] { parse_format("no such format"); }), ErrorCode::none);
}

TEST(PromisedCore, AProgramThrowsTheLibrarysError) {
    const Error error(ErrorCode::limit, "my own words");
    const std::runtime_error& standard = error;
    EXPECT_EQ(error.code(), ErrorCode::limit);
    EXPECT_STREQ(standard.what(), "my own words");
}

TEST(PromisedCore, DescribesAFormat) {
    const FormatInfo& e4m3 = info(Format::e4m3);
    EXPECT_EQ(e4m3.name, "e4m3");
    EXPECT_EQ((std::vector{e4m3.bits, e4m3.exponent_bits, e4m3.fraction_bits, e4m3.bias}),
              (std::vector{8, 4, 3, 7}));
    EXPECT_TRUE(e4m3.is_signed && e4m3.has_subnormals() && !e4m3.is_integer());
    EXPECT_EQ(e4m3.min_exponent(), -6);
    EXPECT_EQ(e4m3.specials, Specials::nan_only);
    EXPECT_EQ(info(Format::f16).specials, Specials::ieee);
    EXPECT_EQ(info(Format::e2m1).specials, Specials::none);
    EXPECT_EQ(info(Format::tf32).dropped_bits, 13);
    EXPECT_TRUE(has(formats(), Format::ue8m0));
}

TEST(PromisedCore, ConvertsANumber) {
    EXPECT_EQ(encode(Format::bf16, 1.5), 0x3fc0U);
    EXPECT_EQ(decode(Format::e2m1, 0xf), -6);
    EXPECT_EQ(largest_finite(Format::e4m3), 448);
    EXPECT_EQ(encode(Format::e4m3, 1000, Overflow::saturate), 0x7eU);
    EXPECT_TRUE(std::isinf(decode(Format::f16, encode(Format::f16, 1e6, Overflow::special))));
}

TEST(PromisedCore, ChoosesAnOperation) {
    const Operation whole{Kind::mxf4nvf4, Format::e2m1, Format::e2m1, Format::f32, Format::ue4m3, 4,
                          true,           false};
    EXPECT_EQ(name(whole), "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp");
    EXPECT_TRUE(parse_operation("nvfp4.sp") == whole);
    EXPECT_TRUE(parse_operation("nvfp4") != whole);
    EXPECT_TRUE(has(operations(), whole));

    PartialOperation parts;
    parts.kind = whole.kind;
    parts.a_type = whole.a_type;
    parts.b_type = whole.b_type;
    parts.d_type = whole.d_type;
    parts.scale_type = whole.scale_type;
    parts.scale_vec = whole.scale_vec;
    parts.sparse = whole.sparse;
    parts.saturate = whole.saturate;
    EXPECT_TRUE(complete(parts) == whole);
}

TEST(PromisedCore, SizesItsBuffersByTheOperation) {
    const Operation sparse = parse_operation("nvfp4.sp");
    EXPECT_EQ((Sizes{instruction_k(sparse), scale_block_k(sparse), chunk_k(sparse)}),
              (Sizes{128, 32, 8}));
    EXPECT_EQ(
        (Sizes{stored_k(sparse, 256), scale_blocks(sparse, 256), metadata_words(sparse, 256)}),
        (Sizes{128, 8, 4}));
    EXPECT_TRUE(has(metadata_nibbles(sparse), 0x4U));
}

TEST(PromisedCore, ChoosesATarget) {
    const Target hopper = parse_target("sm_90a", "wgmma");
    EXPECT_TRUE((hopper == Target{Arch::sm_90, Instruction::wgmma}));
    EXPECT_TRUE(hopper != Target{});
    EXPECT_EQ(name(hopper), "sm_90 wgmma");
    EXPECT_EQ(name(Target{}.arch), "sm_100");
    EXPECT_EQ(name(Target{}.instruction), "tcgen05");
    EXPECT_TRUE(has(targets(), hopper));

    const Verdict verdict = check(parse_operation("nvfp4"), hopper);
    EXPECT_FALSE(verdict.legal() || verdict.reason.empty());
    EXPECT_EQ(verdict.code, ErrorCode::target);
}

}  // namespace
}  // namespace core_user
