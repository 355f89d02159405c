// Which operations exist where, against the tables of the PTX ISA written out as names.
#include <initializer_list>
#include <set>

#include "core/arithmetic/expect_error.h"
#include "core/arithmetic/names.h"
#include "core/arithmetic/probe.h"
#include "core/arithmetic/rules.h"
#include "core/arithmetic/sparsity.h"

namespace tcgen05::tb {
namespace {

using Names = std::multiset<std::string>;

/// Every way to pick one text from each list, joined.
Names combine(std::initializer_list<Names> lists) {
    Names all{""};
    for (const Names& list : lists) {
        Names longer;
        for (const std::string& start : all) {
            for (const std::string& end : list) longer.insert(start + end);
        }
        all = longer;
    }
    return all;
}

Names operator+(Names left, const Names& right) {
    left.insert(right.begin(), right.end());
    return left;
}

Names with_sparse_twins(const Names& dense) { return combine({dense, {"", ".sp"}}); }

Names names_on(Target target) {
    Names names;
    for (const Operation& operation : operations(target)) names.insert(name(operation));
    return names;
}

TEST(Operations, EachTargetHasItsList) {
    const Names fp8{".e4m3", ".e5m2"};
    const Names narrow = fp8 + Names{".e3m2", ".e2m3", ".e2m1"};
    const Names f16{"f16.f16.f16.f32", "f16.f16.f16.f16"};
    const Names common = f16 + Names{"f16.bf16.bf16.f32", "tf32.tf32.tf32.f32"} +
                         combine({{"i8"}, {".u8", ".s8"}, {".u8", ".s8"}, {".s32"}, {"", ".sat"}});
    const Names i4 = combine({{"i4"}, {".u4", ".s4"}, {".u4", ".s4"}, {".s32"}, {"", ".sat"}});
    const Names fp8_f32 = combine({{"f8f6f4"}, fp8, fp8, {".f32"}});
    const Names fp8_f16 = combine({{"f8f6f4"}, fp8, fp8, {".f16"}});
    const Names blackwell =
        common + combine({{"f8f6f4"}, narrow, narrow, {".f32", ".f16"}}) +
        combine({{"mxf8f6f4"}, narrow, narrow, {".f32.ue8m0.1x"}}) +
        Names{"mxf4.e2m1.e2m1.f32.ue8m0.2x"} +
        combine({{"mxf4nvf4.e2m1.e2m1.f32"}, {".ue8m0.2x", ".ue8m0.4x", ".ue4m3.4x"}});

    EXPECT_EQ(operations().size(), 182U);
    EXPECT_EQ(names_on(b200), with_sparse_twins(blackwell));
    EXPECT_EQ(names_on(geforce_50), with_sparse_twins(blackwell + i4));
    EXPECT_EQ(names_on(hopper), with_sparse_twins(common + fp8_f32 + fp8_f16));
    for (const Target target : {b200_mma, hopper_mma, ada}) {
        EXPECT_EQ(names_on(target), with_sparse_twins(common + i4 + fp8_f32) + fp8_f16);
    }
    for (const Target target : {ampere, ampere_86}) {
        EXPECT_EQ(names_on(target), with_sparse_twins(common + i4));
    }
    EXPECT_EQ(names_on(volta), f16);
    EXPECT_EQ(targets().size(), 15U);
}

TEST(Operations, TheDenseOnesComeFirst) {
    const std::vector<Operation> all = operations();
    for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(all[i].sparse, i >= 91);
}

/// Everything that differs from an operation of some target in at most one field.
void for_each_candidate(const std::function<void(const Operation&)>& body) {
    const std::vector<std::optional<Format>> scale_types{
        {}, Format::ue8m0, Format::ue4m3, Format::e4m3};
    for (const Operation& legal : operations(geforce_50)) {
        const auto vary = [&](auto field, const auto& values) {
            for (const auto& value : values) {
                Operation candidate = legal;
                candidate.*field = value;
                body(candidate);
            }
        };
        vary(&Operation::kind, std::vector{Kind::tf32, Kind::f16, Kind::f8f6f4, Kind::i8,
                                           Kind::mxf8f6f4, Kind::mxf4, Kind::mxf4nvf4, Kind::i4});
        for (const auto type : {&Operation::a_type, &Operation::b_type, &Operation::d_type}) {
            vary(type, formats());
        }
        vary(&Operation::scale_type, scale_types);
        vary(&Operation::scale_vec, std::vector{-1, 0, 1, 2, 3, 4, 8});
        vary(&Operation::saturate, std::vector{false, true});
    }
}

TEST(Operations, CheckAcceptsTheListedOnesAndNoNeighbour) {
    for (const Target target : {b200, ada}) {
        const std::vector<Operation> listed = operations(target);
        for_each_candidate([&](const Operation& candidate) {
            const bool is_listed = std::count(listed.begin(), listed.end(), candidate) == 1;
            ASSERT_EQ(check(candidate, target).legal(), is_listed) << name(candidate);
        });
    }
}

TEST(Operations, NamesRoundTrip) {
    for (const Operation& operation : operations(geforce_50)) {
        EXPECT_EQ(parse_operation(name(operation)), operation) << name(operation);
        EXPECT_EQ(parse_kind(name(operation.kind)), operation.kind);
    }
}

TEST(Operations, ShortNames) {
    const auto full = [](const char* text) { return name(parse_operation(text)); };
    EXPECT_EQ(full("tf32"), "tf32.tf32.tf32.f32");
    EXPECT_EQ(full("BF16.SP"), "f16.bf16.bf16.f32.sp");
    EXPECT_EQ(full("e2m1"), "f8f6f4.e2m1.e2m1.f32");
    EXPECT_EQ(full("s8.sp.sat"), "i8.s8.s8.s32.sat.sp");
    EXPECT_EQ(full("u4"), "i4.u4.u4.s32");
    EXPECT_EQ(full("mxfp8"), "mxf8f6f4.e4m3.e4m3.f32.ue8m0.1x");
    EXPECT_EQ(full("mxfp4"), "mxf4.e2m1.e2m1.f32.ue8m0.2x");
    EXPECT_EQ(full("nvfp4.sp"), "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x.sp");
    EXPECT_EQ(full("mxf8f6f4.e5m2.e2m1.f32"), "mxf8f6f4.e5m2.e2m1.f32.ue8m0.1x");
}

TEST(Operations, ABadNameSaysWhatIsWrong) {
    const auto refuses = [](const std::string& text, const std::string& reason) {
        expect_error(ErrorCode::operation, reason, [&] { parse_operation(text); });
    };
    for (const std::string text : {"", "sp", "fp8", "bf16.", "f16.f16.f16",
                                   "mxf4.e2m1.e2m1.f32.ue8m0", "mxf4.e2m1.e2m1.f32.ue8m0.2"}) {
        refuses(text, "unknown operation '" + text + "': use KIND.A.B.D");
    }
    refuses("f8.e4m3.e4m3.f32", "unknown kind 'f8': use tf32, f16, f8f6f4");
    refuses("f32", "use tf32 for f32 inputs");
    refuses("f16.e4m3.f16.f32", "a_type is e4m3, but kind f16 takes bf16 or f16");
    refuses("i8.s8.s4.s32", "b_type is s4, but kind i8 takes u8 or s8");
    refuses("tf32.tf32.tf32.f16", "d_type is f16, but kind tf32 takes f32");
    refuses("f16.f16.bf16.f32", "takes the same type for both");
    refuses("f16.bf16.bf16.f16", "bf16 inputs accumulate in f32 only");
    refuses("bf16.sat", "only integers saturate");
    refuses("f16.f16.f16.f32.ue8m0.1x", "kind f16 takes no scales");
    refuses("mxf4nvf4.e2m1.e2m1.f32.ue4m3.2x", "takes scale_type ue4m3 with scale_vec 4");
}

TEST(Operations, CompleteFillsInTheDefaults) {
    using F = Format;
    const auto full = [](const PartialOperation& partial) { return name(complete(partial)); };
    const auto scaled = [&](std::optional<Kind> kind, F a, std::optional<F> type,
                            std::optional<int> vec) {
        return full({kind, a, {}, {}, type, vec});
    };
    EXPECT_EQ(full({{}, F::e4m3, F::e2m1, F::f16, {}, {}}), "f8f6f4.e4m3.e2m1.f16");
    EXPECT_EQ(full({{}, F::u8, F::s8, {}, {}, {}, true, true}), "i8.u8.s8.s32.sat.sp");
    EXPECT_EQ(full({Kind::tf32, {}, {}, {}, {}, {}}), "tf32.tf32.tf32.f32");
    EXPECT_EQ(full({{}, F::e2m1, F::e4m3, {}, F::ue8m0, {}}), "mxf8f6f4.e2m1.e4m3.f32.ue8m0.1x");
    EXPECT_EQ(scaled({}, F::e2m1, F::ue8m0, {}), "mxf4.e2m1.e2m1.f32.ue8m0.2x");
    EXPECT_EQ(scaled({}, F::e2m1, F::ue8m0, 1), "mxf8f6f4.e2m1.e2m1.f32.ue8m0.1x");
    EXPECT_EQ(scaled({}, F::e2m1, F::ue8m0, 4), "mxf4nvf4.e2m1.e2m1.f32.ue8m0.4x");
    EXPECT_EQ(scaled({}, F::e2m1, F::ue4m3, {}), "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x");
    EXPECT_EQ(scaled({}, F::e2m1, {}, 4), "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x");
    EXPECT_EQ(scaled(Kind::mxf4nvf4, F::e2m1, {}, 2), "mxf4nvf4.e2m1.e2m1.f32.ue8m0.2x");
    EXPECT_EQ(scaled(Kind::mxf4nvf4, F::e2m1, F::ue8m0, {}), "mxf4nvf4.e2m1.e2m1.f32.ue8m0.2x");

    expect_error(ErrorCode::operation, "a_type is missing", [&] { full({}); });
    expect_error(ErrorCode::operation, "a_type is missing", [&] {
        full({Kind::f16, {}, {}, {}, {}, {}});
    });
    expect_error(ErrorCode::operation,
                 "has scale_type ue4m3, but kind mxf8f6f4 takes scale_type ue8m0",
                 [&] { scaled({}, F::e4m3, F::ue4m3, {}); });
    expect_error(ErrorCode::operation, "kind mxf4nvf4 takes scale_type ue4m3 with scale_vec 4",
                 [&] { scaled({}, F::e2m1, F::ue4m3, 2); });
}

TEST(Operations, Sizes) {
    using Sizes = std::vector<std::size_t>;
    const auto at_k_136 = [](const char* text) {
        const Operation op = parse_operation(text);
        return Sizes{instruction_k(op),     stored_k(op, 136), scale_block_k(op),
                     scale_blocks(op, 136), chunk_k(op),       metadata_words(op, 136)};
    };
    EXPECT_EQ(at_k_136("tf32"), Sizes({8, 136, 0, 0, 2, 0}));
    EXPECT_EQ(at_k_136("tf32.sp"), Sizes({16, 68, 0, 0, 2, 9}));
    EXPECT_EQ(at_k_136("bf16.sp"), Sizes({32, 68, 0, 0, 4, 5}));
    EXPECT_EQ(at_k_136("e2m1"), Sizes({32, 136, 0, 0, 4, 0}));
    EXPECT_EQ(at_k_136("s8"), Sizes({32, 136, 0, 0, 4, 0}));
    EXPECT_EQ(at_k_136("s4.sp"), Sizes({128, 68, 0, 0, 8, 3}));
    EXPECT_EQ(at_k_136("mxfp8.sp"), Sizes({64, 68, 64, 3, 4, 5}));
    EXPECT_EQ(at_k_136("mxfp4"), Sizes({64, 136, 32, 5, 8, 0}));
    EXPECT_EQ(at_k_136("nvfp4"), Sizes({64, 136, 16, 9, 8, 0}));
    EXPECT_EQ(at_k_136("nvfp4.sp"), Sizes({128, 68, 32, 5, 8, 3}));
}

TEST(Operations, MetadataNibbles) {
    using Nibbles = std::vector<unsigned>;
    const auto legal = [](const char* text, Target target) {
        return legal_nibbles(parse_operation(text), target).items();
    };
    for (const Target target : {b200, ampere}) EXPECT_EQ(legal("tf32", target), Nibbles({4, 14}));
    for (const char* text : {"bf16", "e4m3", "s8", "nvfp4"}) {
        EXPECT_EQ(legal(text, b200), Nibbles({4, 6, 8, 9, 12, 13, 14}));
    }
    for (const char* text : {"bf16", "s8", "u4"}) {
        EXPECT_EQ(legal(text, ampere), Nibbles({1, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14}));
    }
    for (const char* text : {"e4m3", "nvfp4"}) {
        EXPECT_EQ(legal(text, geforce_50), Nibbles({4, 8, 9, 12, 13, 14}));
    }
}

TEST(Targets, Names) {
    for (const Target target : targets()) {
        EXPECT_EQ(parse_target(name(target.arch), name(target.instruction)), target);
    }
    EXPECT_EQ(name(hopper), "sm_90 wgmma");
    EXPECT_EQ(parse_target(""), b200);
    EXPECT_EQ(parse_target("sm_100f"), b200);
    EXPECT_EQ(parse_target("", "mma"), b200_mma);
    EXPECT_EQ(parse_target("sm_90"), hopper_mma);
    EXPECT_EQ(parse_target("SM_90A", "WGMMA"), hopper);
    expect_error(ErrorCode::target, "unknown architecture 'sm_72': use sm_70 (V100), sm_75",
                 [] { parse_target("sm_72"); });
    expect_error(ErrorCode::target, "unknown instruction 'wmma': use tcgen05, mma or wgmma",
                 [] { parse_target("sm_90", "wmma"); });
    expect_error(ErrorCode::target, "the target sm_120 tcgen05 is not modelled",
                 [] { parse_target("sm_120", "tcgen05"); });
}

}  // namespace
}  // namespace tcgen05::tb
