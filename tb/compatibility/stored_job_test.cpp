// Job descriptors and register accesses, as built firmware has them.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include <gtest/gtest.h>
#include <tcgen05/models/accelerator.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

namespace tcgen05::tb {
namespace {

struct Platform : sc_core::sc_module {
    explicit Platform(const sc_core::sc_module_name& name)
        : sc_module(name), accelerator("accelerator") {
        cpu.bind(accelerator.registers);
        accelerator.dma.bind(memory_port);
        accelerator.irq.bind(irq);
        accelerator.reset.bind(reset);
        memory_port.register_b_transport(this, &Platform::serve);
    }

    std::uint32_t read(std::uint32_t offset) { return access(tlm::TLM_READ_COMMAND, offset, 0); }
    void write(std::uint32_t offset, std::uint32_t value) {
        access(tlm::TLM_WRITE_COMMAND, offset, value);
    }

    std::uint32_t access(tlm::tlm_command command, std::uint32_t offset, std::uint32_t word) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
        payload.set_data_length(4);
        payload.set_streaming_width(4);
        sc_core::sc_time delay;
        cpu->b_transport(payload, delay);
        sc_core::wait(delay);
        return word;
    }

    void serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
        const unsigned length = payload.get_data_length();
        ASSERT_LE(payload.get_address() + length, memory.size());
        unsigned char* const bytes = memory.data() + payload.get_address();
        if (payload.is_read()) std::memcpy(payload.get_data_ptr(), bytes, length);
        if (payload.is_write()) std::memcpy(bytes, payload.get_data_ptr(), length);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    std::uint32_t word_at(std::size_t address) const {
        std::uint32_t word = 0;
        std::memcpy(&word, &memory.at(address), sizeof word);
        return word;
    }

    tlm_utils::simple_initiator_socket<Platform, 32> cpu{"cpu"};
    tlm_utils::simple_target_socket<Platform, 64> memory_port{"memory_port"};
    sc_core::sc_signal<bool> irq{"irq"};
    sc_core::sc_signal<bool> reset{"reset"};
    models::Accelerator<32, 64> accelerator;
    alignas(8) std::array<unsigned char, 0x2000> memory{};
};

// clang-format off
/// From address 0x100: a job of version 1 that uses every operand, and its data.
constexpr std::array<unsigned char, 0x118> firmware_image{
    1, 0, 0, 0,  1, 0, 0, 0,           // Version 1; sparse
    4, 5, 5, 0,  10, 1,  0, 0,         // mxf8f6f4, e4m3, e4m3, f32; ue8m0, 1X; a B200's tcgen05.mma
    1, 0, 0, 0,  2, 0, 0, 0,  4, 0, 0, 0,  0, 0,  0, 0,  // M, N, K, instruction_k, c_shift
    // Address                   Row stride   Column stride Container    Reserved
    0x00, 2, 0, 0, 0, 0, 0, 0,   2, 0, 0, 0,  1, 0, 0, 0,   8, 0, 0, 0,  0, 0, 0, 0,  // A
    0x02, 2, 0, 0, 0, 0, 0, 0,   1, 0, 0, 0,  4, 0, 0, 0,   8, 0, 0, 0,  0, 0, 0, 0,  // B
    0x10, 2, 0, 0, 0, 0, 0, 0,   0, 0, 0, 0,  0, 0, 0, 0,  32, 0, 0, 0,  0, 0, 0, 0,  // C
    0x00, 3, 0, 0, 0, 0, 0, 0,   2, 0, 0, 0,  1, 0, 0, 0,  32, 0, 0, 0,  0, 0, 0, 0,  // D
    0x0a, 2, 0, 0, 0, 0, 0, 0,   1, 0, 0, 0,  1, 0, 0, 0,   8, 0, 0, 0,  0, 0, 0, 0,  // A's scale
    0x0b, 2, 0, 0, 0, 0, 0, 0,   1, 0, 0, 0,  1, 0, 0, 0,   8, 0, 0, 0,  0, 0, 0, 0,  // B's scales
    0x14, 2, 0, 0, 0, 0, 0, 0,   1, 0, 0, 0,  1, 0, 0, 0,  32, 0, 0, 0,  0, 0, 0, 0,  // Metadata
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,           // Reserved
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,                                   // Completion
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0x38, 0x40,                                      // 0x200: A is 1, 2
    0x38, 0x40, 0x44, 0x48, 0x48, 0x44, 0x40, 0x38,  // 0x202: B's columns, 1 2 3 4 and 4 3 2 1
    128,  129, 127,  0, 0, 0,                        // 0x20a: the scales are 2, and 4 and 1
    0x00, 0x00, 0x80, 0x3f,                          // 0x210: C is 1 throughout
    0x0d, 0, 0, 0,                                   // 0x214: A is at k = 1 and 3
};
// clang-format on

TEST(StoredFiles, AJobDescriptor) {
    Platform platform("platform");
    std::copy(firmware_image.begin(), firmware_image.end(), &platform.memory[0x100]);
    bool finished = false;
    sc_core::sc_spawn([&] {
        EXPECT_TRUE(platform.read(0x00) == 0x35304354 && platform.read(0x04) >= 1);
        platform.write(0x18, 1);      // Enable the interrupt,
        platform.write(0x20, 0x100);  // and ring the doorbell.
        platform.write(0x24, 0);
        sc_core::wait(platform.irq.posedge_event());
        platform.write(0x1c, 1);
        EXPECT_TRUE(platform.read(0x28) == 1 && platform.read(0x2c) == 1);
        EXPECT_TRUE(platform.read(0x48) == 8 && platform.read(0x40) == platform.word_at(0x1e0));
        finished = true;
    });
    sc_core::sc_start();
    EXPECT_TRUE(finished && !platform.irq.read());
    EXPECT_EQ(platform.word_at(0x1f8), 1U);              // The job's number.
    EXPECT_EQ(platform.word_at(0x1fc) & 0xfff, 0x200U);  // Done, with no fault.
    EXPECT_EQ(platform.word_at(0x300), 0x42a20000U);     // (1 x 2 + 2 x 4) x 2 x 4 + 1 = 81
    EXPECT_EQ(platform.word_at(0x304), 0x41300000U);     // (1 x 3 + 2 x 1) x 2 x 1 + 1 = 11
}

// clang-format off
/// From address 0x100: a job of version 2 that uses every field which release 0.2.0 added.
constexpr std::array<unsigned char, 0x150> version_2_image{
    2, 0, 0, 0,  56, 0, 0, 0,          // Version 2; independent, with an epilogue and a page table
    1, 2, 2, 0,  0, 0,  0, 0,          // f16, bf16, bf16, f32; no scales; a B200's tcgen05.mma
    1, 0, 0, 0,  2, 0, 0, 0,  2, 0, 0, 0,  0, 0,  0, 0,  // M, N, K, instruction_k, c_shift
    // Address                   Row stride   Column stride Container    Batch stride
    0x00, 0, 0, 0, 0, 0, 0, 0,   2, 0, 0, 0,  1, 0, 0, 0,  16, 0, 0, 0,  2, 0, 0, 0,  // A
    0x08, 0, 0, 0, 0, 0, 0, 0,   2, 0, 0, 0,  1, 0, 0, 0,  16, 0, 0, 0,  0, 0, 0, 0,  // B
    0x00, 0, 0, 0, 0, 0, 0, 0,   0, 0, 0, 0,  0, 0, 0, 0,   0, 0, 0, 0,  0, 0, 0, 0,  // No C
    0x40, 0, 0, 0, 0, 0, 0, 0,   2, 0, 0, 0,  1, 0, 0, 0,  16, 0, 0, 0,  2, 0, 0, 0,  // D
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,           // No scales
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,           // No metadata
    0x00, 2, 0, 0, 0, 0, 0, 0,   0x40, 2, 0, 0, 0, 0, 0, 0,  // The epilogue and the page table
    77, 0, 0, 0,  2, 0, 0, 0,                                // The tag and the batches
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,          // Completion
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0x40,  0, 0, 0, 0,  0, 1, 2, 0,  0, 0, 0, 0,    // 0x200: times 2, f32 bias, ReLU, bf16
    0x10, 0, 0, 0, 0, 0, 0, 0,   0, 0, 0, 0,  1, 0, 0, 0,  32, 0, 0, 0,  0, 0, 0, 0,  // The bias
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,           // No scale_d
    1, 0, 0, 0,  12, 0, 0, 0,  3, 0x10, 0, 0, 0, 0, 0, 0,    // 0x240: one page, at 0x1000
};
constexpr std::array<unsigned char, 0x18> version_2_page{
    0x80, 0x3f, 0x00, 0x40,  0xe0, 0xc0, 0x40, 0x40,  // A is 1 2, and then -7 3
    0x80, 0x3f, 0x00, 0x40,  0x40, 0x40, 0x80, 0x40,  // B's rows are 1 2 and 3 4
    0x00, 0x00, 0x80, 0x3f,  0x00, 0x00, 0x00, 0x3f,  // The bias is 1 and 0.5
};
// clang-format on

TEST(StoredFiles, AJobDescriptorOfVersion2) {
    Platform platform("platform");
    std::copy(version_2_image.begin(), version_2_image.end(), &platform.memory[0x100]);
    std::copy(version_2_page.begin(), version_2_page.end(), &platform.memory[0x1000]);
    std::uint32_t completed_tag = 0;
    sc_core::sc_spawn([&] {
        platform.write(0x18, 1);
        platform.write(0x20, 0x100);
        platform.write(0x24, 0);
        sc_core::wait(platform.irq.posedge_event());
        completed_tag = platform.read(0x68);
    });
    sc_core::sc_start();
    EXPECT_EQ(completed_tag, 77U);
    EXPECT_EQ(platform.word_at(0x1fc) & 0xfff, 0x200U);
    EXPECT_EQ(platform.word_at(0x1040), 0x41a44170U);  // 2 x 7 + 1 = 15, and 2 x 10 + 0.5 = 20.5
    EXPECT_EQ(platform.word_at(0x1044), 0x000040a0U);  // 2 x 2 + 1 = 5, and 2 x -2 + 0.5 < 0
}

}  // namespace
}  // namespace tcgen05::tb
