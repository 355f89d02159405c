// The targets for what a guest controls: the accelerator's jobs, and `tcgen05.mma`'s operands.
#include <tcgen05/device/detail/worker.h>
#include <tcgen05/isa/tcgen05_mma.h>

#include "fuzz/common.h"

namespace tcgen05::fuzz {
namespace {

/// Memory from address 0, and a guest that aborts a job once it has taken long.
class SmallPlatform final : public detail::DevicePorts {
public:
    SmallPlatform(std::string_view image, bool grants_dmi) : grants_dmi_(grants_dmi) {
        const std::size_t descriptor = image.copy(memory_.data(), sizeof(tcgen05_dev_job));
        fill(&memory_[descriptor], memory_.size() - descriptor, image.substr(descriptor));
    }

    std::size_t move(detail::Direction direction, std::uint64_t address, std::uint8_t* data,
                     std::size_t size) override {
        work_ += 16;
        if (!holds(address, size)) return 0;
        if (direction == detail::Direction::write) std::memcpy(&memory_[address], data, size);
        if (direction == detail::Direction::read && data != nullptr) {
            std::memcpy(data, &memory_[address], size);
        }
        return size;
    }
    const std::uint8_t* request_dmi(std::uint64_t address, std::uint64_t size) override {
        if (!grants_dmi_ || !holds(address, size)) return nullptr;
        return reinterpret_cast<const std::uint8_t*>(&memory_[address]);
    }
    detail::TileResult compute(const Request& request) override {
        work_ += request.m() * request.n() * request.k();
        mma(request);
        return {time_ + 1};
    }
    std::string refusal() const override { return "no memory is there"; }
    Cycles now() override { return time_; }
    void advance_to(Cycles cycle) override {
        insist(cycle >= time_, "time goes forward");
        time_ = cycle;
    }
    void catch_up() override {}
    detail::Stop stop() const override {
        return work_ > most_macs ? detail::Stop::abort : registers.stop();
    }

    detail::RegisterFile registers{[] {
        ModelConfig config;
        config.job_queue_depth = 2;
        return config;
    }()};

private:
    bool holds(std::uint64_t address, std::uint64_t size) const {
        return address < memory_.size() && size <= memory_.size() - address;
    }

    std::string memory_ = std::string(std::size_t{1} << 14, '\0');
    bool grants_dmi_;
    std::size_t work_ = 0;
    Cycles time_ = 0;
};

isa::MmaInstruction take_instruction(std::string_view& input) {
    isa::MmaInstruction mma;
    mma.kind = static_cast<Kind>(take<std::uint8_t>(input));
    const auto flags = take<std::uint8_t>(input);
    mma.cta_group = (flags & 1) != 0 ? 2 : 1;
    mma.sparse = (flags & 2) != 0;
    mma.ws = (flags & 4) != 0;
    mma.a_from = (flags & 8) != 0 ? ASource::tmem : ASource::smem;
    mma.enable_input_d = (flags & 16) == 0;
    mma.disable_output_lane[0] = flags >> 5;
    mma.scale_vec = take<std::uint8_t>(input);
    mma.scale_input_d = take<std::uint8_t>(input);
    mma.idesc = take<std::uint32_t>(input);
    for (std::uint64_t* word : {&mma.a_desc, &mma.b_desc, &mma.zero_column_desc}) {
        *word = take<std::uint64_t>(input);
    }
    for (std::uint32_t* word : {&mma.d, &mma.a_tmem, &mma.metadata, &mma.scale_a, &mma.scale_b}) {
        *word = take<std::uint32_t>(input);
    }
    return mma;
}

}  // namespace

/// The input is a byte of options, a count of register accesses, each as an offset of one byte and
/// a word, a descriptor for address 0, and a pattern for the rest of the memory.
bool run_device(std::string_view input, const tb::Scratch& /*scratch*/) {
    const auto options = take<std::uint8_t>(input);
    std::vector<std::pair<std::uint8_t, std::uint32_t>> accesses(take<std::uint8_t>(input) % 16U);
    for (auto& access : accesses) access = {take<std::uint8_t>(input), take<std::uint32_t>(input)};
    SmallPlatform platform(input, (options & 1) != 0);
    detail::RegisterFile& registers = platform.registers;
    ModelConfig config;
    config.tile_bytes = 4096;
    config.timing_only = (options & 2) != 0;
    detail::TileBuffers buffers;
    bool succeeded = false;
    const auto run_queue = [&] {
        while (registers.queued() > 0) {
            const detail::JobResult result = run_job(registers.start(), config, buffers, platform);
            registers.finish(result);
            succeeded |= result.fault.code == TCGEN05_DEV_OK;
        }
    };
    surely([&] {
        for (const auto& [offset, value] : accesses) {
            if (detail::RegisterFile::writable_name(offset) != nullptr) {
                registers.write(offset, value, platform.now());
            } else if (registers.read(offset)) {
                run_queue();
            }
        }
        run_queue();
    });
    insist(!registers.busy() && registers.read(TCGEN05_DEV_REG_SUBMITTED) ==
                                    registers.read(TCGEN05_DEV_REG_COMPLETED),
           "every job ends");
    return succeeded;
}

/// The input is an instruction, and a pattern for the memories.
bool run_descriptors(std::string_view input, const tb::Scratch& /*scratch*/) {
    const isa::MmaInstruction mma = take_instruction(input);
    isa::smem_desc_fields(mma.b_desc);
    isa::idesc_fields(mma.kind, mma.idesc);
    if (isa::check_smem_desc(mma.b_desc).legal()) {
        insist(surely([&] { return encode(isa::decode_smem_desc(mma.b_desc)); }) == mma.b_desc,
               "a shared-memory descriptor encodes back");
    }
    if (isa::check_idesc(mma.kind, mma.idesc).legal()) {
        insist(surely([&] { return encode(isa::decode_idesc(mma.kind, mma.idesc)); }) == mma.idesc,
               "an instruction descriptor encodes back");
    }
    const InstructionShape shape = isa::inspect(mma).shape;
    if (shape.n > 32) return false;
    std::vector<isa::Memories> sms(static_cast<std::size_t>(mma.cta_group));
    for (isa::Memories& sm : sms) {
        fill(sm.smem.data(), sm.smem.size(), input);
        fill(sm.tmem.data(), isa::TensorMemory::size_bytes, input);
    }
    if (sms.size() == 1) execute(mma, sms[0]);
    if (sms.size() == 2) execute(mma, sms[0], sms[1]);
    return true;
}

}  // namespace tcgen05::fuzz
