// The wgmma family's words, read back through the descriptor code of tcgen05 and through the
// thread-value layouts of CuTe's SM90 atoms (CUTLASS, mma_traits_sm90_gmma*.hpp).
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include <tcgen05/isa/descriptors.h>

#include "family.h"
#include "kernels/wgmma_forms.h"
#include "warp_tiles.h"

namespace tcgen05::hw {
namespace {

struct CompiledWgmmaForm {
    const char* text;
    bool a_in_registers;
    unsigned selector;
};

#define COMPILED(...) {__VA_ARGS__},
const std::vector<CompiledWgmmaForm> compiled_wgmma_forms{TCGEN05_WGMMA_FORMS(COMPILED)};
#undef COMPILED

constexpr Target hopper_wgmma{Arch::sm_90, Instruction::wgmma};

std::size_t width_of(Format format) { return static_cast<std::size_t>(info(format).bits); }

/// Field number `index` of those that start at word `first`, with a word every `step`.
std::uint32_t field_at(const Words& words, std::size_t first, std::size_t step, std::size_t bits,
                       std::size_t index) {
    return words.at(first + index * bits / 32 * step) >> (index * bits % 32) & ~0U >> (32 - bits);
}

/// Where a thread's register 0 is, if each warp has this many registers.
std::size_t thread_at(std::size_t thread, std::size_t registers) {
    return thread / 32 * registers * 32 + thread % 32;
}

/// Fills a matrix of 64 rows from threads that hold `run` neighbours of a row, then the same of the
/// row 8 below, and so on to the right. That is A's layout, and with a run of 2 D's.
Matrix read_threads(const Words& words, std::size_t first, std::size_t registers, Format format,
                    std::size_t columns, std::size_t run) {
    Matrix matrix(format, 64, columns);
    for (std::size_t thread = 0; thread < 128; ++thread) {
        for (std::size_t value = 0; value < columns / 2; ++value) {
            matrix.set(
                thread / 32 * 16 + thread / 4 % 8 + value / run % 2 * 8,
                thread % 4 * run + value % run + value / (2 * run) * 4 * run,
                field_at(words, first + thread_at(thread, registers), 32, width_of(format), value));
        }
    }
    return matrix;
}

Matrix read_wgmma_metadata(const Words& words, std::size_t first, bool wide, unsigned selector) {
    Matrix matrix(32, 64, wide ? 1 : 2);
    for (std::size_t thread = 0; thread < 128; ++thread) {
        const std::uint32_t word =
            words.at(first + thread_at(thread, wgmma_kernel::input_registers));
        const std::size_t row = thread / 32 * 16 + thread / 4 % 8;
        if (!wide) {
            matrix.set(row + thread % 2 * 8, thread / 2 % 2, word);
        } else if (thread / 2 % 2 == selector) {
            const std::size_t shift = thread % 2 * 16;
            matrix.set(row, 0, matrix.get(row, 0) | (word & 0xffff) << shift);
            matrix.set(row + 8, 0, matrix.get(row + 8, 0) | word >> 16 << shift);
        }
    }
    return matrix;
}

void read_image(const Words& input, std::size_t image, unsigned descriptor_word, Format format,
                const MutableView& elements) {
    const std::uint64_t word =
        std::uint64_t{input[descriptor_word + 1]} << 32 | input[descriptor_word];
    // tcgen05's descriptor is wgmma's with this bit set.
    constexpr std::uint64_t version = std::uint64_t{1} << 46;
    ASSERT_EQ(word & version, 0U);
    const isa::SmemDescriptor descriptor = isa::decode_smem_desc(word | version);
    const std::size_t bytes = width_of(format) / 8;
    std::size_t last = 0;
    for (std::size_t mn = 0; mn < elements.rows; ++mn) {
        for (std::size_t k = 0; k < elements.columns; ++k) {
            const std::size_t at = isa::smem_address(descriptor, isa::Major::k, bytes, mn, k);
            last = std::max(last, at);
            elements.set(mn, k, field_at(input, image, 1, 8 * bytes, at / bytes));
        }
    }
    EXPECT_LT(last / 4, input[wgmma_kernel::image_word]);
}

std::string wgmma_spelling(const Operation& operation, const Setup& setup, bool a_in_registers) {
    std::string text = operation.sparse ? "wgmma.mma_async.sp" : "wgmma.mma_async";
    text += ".sync.aligned.m64n" + std::to_string(setup.n) + "k" + std::to_string(setup.k);
    for (const Format type : {operation.d_type, operation.a_type, operation.b_type}) {
        text += "." + std::string(name(type));
    }
    if (operation.saturate) text += ".satfinite";
    for (std::size_t reg = 0; reg < setup.n * width_of(operation.d_type) / 64; ++reg) {
        text += (reg == 0 ? " {%" : ",%") + std::to_string(reg);
    }
    text += a_in_registers ? "}, {%16,%17,%18,%19}, %21" : "}, %20, %21";
    text += operation.sparse ? ", %22, %23, add_c" : ", add_c";
    if (operation.d_type != Format::s32) text += ", 1, 1";
    if (operation.kind == Kind::f16) text += a_in_registers ? ", 0" : ", 0, 0";
    return text + ";";
}

/// Of two tiles it reads the second, whose place depends on the size of the first.
void expect_wgmma_words(const Path& path, const Setup& setup) {
    namespace kernel = wgmma_kernel;
    const Operation& operation = path.operation;
    const std::vector<TestVector> tiles = uniform_tiles(path, setup);
    const TestVector& tile = tiles[1];
    const Launch launch = wgmma_family().pack(path, setup, tiles);
    const Words& input = launch.input;
    const CompiledWgmmaForm& row = compiled_wgmma_forms.at(input[kernel::form_word]);
    EXPECT_EQ(row.text, wgmma_spelling(operation, setup, row.a_in_registers));
    EXPECT_LE(input[kernel::image_word], kernel::max_image_words);
    const std::size_t image =
        kernel::header_words + input[kernel::image_word] + kernel::input_registers * 128;
    const auto first = [&](std::size_t reg) {
        return image + input[kernel::image_word] + reg * 32;
    };

    Matrix a(operation.a_type, 64, tile.a.columns());
    if (row.a_in_registers) {
        a = read_threads(input, first(kernel::first_a), kernel::input_registers, operation.a_type,
                         a.columns(), 32 / width_of(operation.a_type));
    } else {
        read_image(input, image, kernel::a_descriptor_word, operation.a_type, a);
    }
    EXPECT_TRUE(same_words(a, tile.a));
    Matrix b(operation.b_type, setup.k, setup.n);
    read_image(input, image, kernel::b_descriptor_word, operation.b_type, b.view().transposed());
    EXPECT_TRUE(same_words(b, tile.b));
    EXPECT_TRUE(same_words(read_threads(input, first(kernel::first_c), kernel::input_registers,
                                        operation.d_type, setup.n, 2),
                           tile.c));
    if (operation.sparse) {
        const bool wide = width_of(operation.a_type) > 8;
        EXPECT_TRUE(
            same_words(read_wgmma_metadata(input, first(kernel::metadata), wide, row.selector),
                       tile.metadata));
    }

    Words output(launch.output_words);
    for (std::uint32_t i = 0; i < output.size(); ++i) output[i] = i * 0x9e3779b1;
    EXPECT_TRUE(same_words(wgmma_family().unpack(path, setup, launch, output).at(1),
                           read_threads(output, std::size_t{kernel::output_registers} * 128,
                                        kernel::output_registers, operation.d_type, setup.n, 2)));
}

TEST(WgmmaFamily, EverySetupOfEveryOperationReadsBackAsItsTile) {
    EXPECT_EQ(wgmma_family().operations(Arch::sm_90), operations(hopper_wgmma));
    for (const Operation& operation : operations(hopper_wgmma)) {
        const Path path{operation, hopper_wgmma};
        const std::vector<hw::Setup> setups = wgmma_family().setups(path);
        EXPECT_EQ(setups.size(), 8U);
        for (const hw::Setup& setup : setups) {
            SCOPED_TRACE(name(operation) + ", " + setup.description);
            EXPECT_EQ(setup.k, instruction_k(operation));
            expect_wgmma_words(path, setup);
        }
    }
}

TEST(WgmmaFamily, IsForSm90AloneAndHasNoModel) {
    EXPECT_TRUE(wgmma_family().operations(Arch::sm_100).empty());
    EXPECT_THROW(wgmma_family().setups({Operation{}, {Arch::sm_100, Instruction::wgmma}}), Error);
    EXPECT_THROW(wgmma_family().setups({parse_operation("u4"), hopper_wgmma}), Error);
    EXPECT_FALSE(wgmma_family().has_model());
    EXPECT_THROW(wgmma_family().emulate({}, Arch::sm_90), Error);
}

}  // namespace
}  // namespace tcgen05::hw
