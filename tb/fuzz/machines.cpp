// The targets for what a guest controls: the accelerator's jobs, and `tcgen05.mma`'s operands.
#include <tcgen05/device/detail/worker.h>
#include <tcgen05/isa/tcgen05_mma.h>

#include "fuzz/common.h"
#include "support/named_bytes.h"

namespace tcgen05::fuzz {
namespace {

ModelConfig small_device(std::uint8_t options) {
    ModelConfig config;
    config.job_queue_depth = 3;
    config.tile_bytes = 4096;
    config.timing_only = (options & 2) != 0;
    config.cores = 1 + (options >> 2U & 3U);
    return config;
}

/// Memory from address 0, which insists that each job keeps to the bytes that it names, and a guest
/// that aborts the jobs once they have taken long.
class SmallPlatform final : public detail::DevicePorts {
public:
    SmallPlatform(std::string_view image, std::uint8_t options) : config_(small_device(options)) {
        const std::size_t descriptor = std::min(image.size(), sizeof(tcgen05_dev_job));
        std::copy_n(image.begin(), descriptor, memory_.begin());
        fill(&memory_[descriptor], memory_.size() - descriptor, image.substr(descriptor));
    }

    /// Writes a writable register, or runs the queue for one that is read-only. An odd offset is
    /// a write to CONTROL in mid-job, after as many moves as the value's second byte says.
    void access(std::uint8_t offset, std::uint32_t value) {
        if (offset % 2 != 0) {
            late_command_ = value & 0xff;
            moves_to_command_ = value >> 8 & 0xff;
        } else if (detail::RegisterFile::writable_name(offset) != nullptr) {
            registers_.write(offset, value, time_);
        } else if (registers_.read(offset)) {
            run_queue();
        }
    }

    void run_queue() {
        while (registers_.queued() > 0) {
            const detail::QueuedJob job = registers_.start();
            named_ = tb::NamedBytes(memory_, 0, job.address);
            touched_operand_ = false;
            const detail::JobResult result = run_job(job, config_, buffers_, *this);
            insist(result.fault.code != TCGEN05_DEV_ERROR_CANCELLED || !touched_operand_,
                   "a cancelled job touches no operand");
            registers_.finish(result);
            succeeded_ = succeeded_ || result.fault.code == TCGEN05_DEV_OK;
        }
        insist(!registers_.busy() && registers_.read(TCGEN05_DEV_REG_SUBMITTED) ==
                                         registers_.read(TCGEN05_DEV_REG_COMPLETED),
               "every job ends");
    }

    bool any_succeeded() const { return succeeded_; }

private:
    std::size_t move(detail::Direction direction, std::uint64_t address, std::uint8_t* data,
                     std::size_t size) override {
        work_ += 16;
        require_named(direction != detail::Direction::read, address, size);
        if (moves_to_command_ > 0 && --moves_to_command_ == 0) {
            registers_.write(TCGEN05_DEV_REG_CONTROL, late_command_, time_);
        }
        if (!holds(address, size)) return 0;
        if (direction == detail::Direction::write) std::memcpy(&memory_[address], data, size);
        if (direction == detail::Direction::read) {
            std::memcpy(data, &memory_[address], size);
        }
        return size;
    }
    detail::TileResult compute(const Request& request, std::size_t /*core*/) override {
        work_ += request.m() * request.n() * request.k();
        mma(request);
        return {time_ + 1};
    }
    Cycles now() override { return time_; }
    void advance_to(Cycles cycle) override {
        insist(cycle >= time_, "time goes forward");
        time_ = cycle;
    }
    void catch_up() override {}
    detail::Stop stop() const override {
        return work_ > most_macs ? std::max(detail::Stop::abort, registers_.stop())
                                 : registers_.stop();
    }

    void require_named(bool writes, std::uint64_t address, std::uint64_t size) {
        insist(registers_.stop() != detail::Stop::reset,
               "a job that was reset leaves memory alone");
        insist(named_.allows(writes, address, size), "a job keeps to the bytes that it names");
        touched_operand_ = touched_operand_ || !named_.in_records(writes, address, size);
    }

    bool holds(std::uint64_t address, std::uint64_t size) const {
        return address < memory_.size() && size <= memory_.size() - address;
    }

    ModelConfig config_;
    detail::RegisterFile registers_{config_};
    detail::TileBuffers buffers_;
    std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(std::size_t{1} << 14);
    tb::NamedBytes named_{memory_, 0, 0};  ///< By the running job.
    bool touched_operand_ = false;
    bool succeeded_ = false;
    std::uint32_t late_command_ = 0;
    std::uint32_t moves_to_command_ = 0;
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
/// a word, a descriptor for address 0, and a pattern for the rest of the memory, where epilogues,
/// page tables and more descriptors can be.
bool run_device(std::string_view input, const tb::Scratch& /*scratch*/) {
    const auto options = take<std::uint8_t>(input);
    std::vector<std::pair<std::uint8_t, std::uint32_t>> accesses(take<std::uint8_t>(input) % 16U);
    for (auto& access : accesses) access = {take<std::uint8_t>(input), take<std::uint32_t>(input)};
    SmallPlatform platform(input, options);
    surely([&] {
        for (const auto& [offset, value] : accesses) platform.access(offset, value);
        platform.run_queue();
    });
    return platform.any_succeeded();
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
