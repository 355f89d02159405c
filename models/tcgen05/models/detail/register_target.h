// The accelerator's registers as a base-protocol target.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#include <tcgen05/device/detail/register_file.h>
#include <tcgen05/models/detail/prompt_target.h>

namespace tcgen05::models::detail {

/// It reads the registers itself, and leaves writes to its owner.
class RegisterTarget : public PromptTarget {
public:
    using RegisterFile = tcgen05::detail::RegisterFile;

    struct Owner {
        std::function<Time()> access_time;
        /// The write takes effect `delay` after the kernel's time.
        std::function<void(std::uint64_t offset, std::uint32_t value, const Time& delay)> write;
        std::function<void(const Payload& payload, const char* reason)> refused;
    };

    RegisterTarget(const RegisterFile& file, Owner owner) : file_(file), owner_(std::move(owner)) {}

    void b_transport(Payload& payload, Time& delay) override {
        delay += owner_.access_time();
        const auto [status, reason] = judge(payload);
        payload.set_dmi_allowed(false);
        payload.set_response_status(status);
        if (status != tlm::TLM_OK_RESPONSE) return owner_.refused(payload, reason);
        if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
        std::uint32_t word = 0;
        for (unsigned at = 0; at < payload.get_data_length(); at += register_bytes) {
            if (enabled_bytes(payload, at) == 0) continue;
            if (payload.is_read()) {
                word = file_.read(payload.get_address() + at).value_or(0);
                std::memcpy(payload.get_data_ptr() + at, &word, sizeof word);
            } else {
                std::memcpy(&word, payload.get_data_ptr() + at, sizeof word);
                owner_.write(payload.get_address() + at, word, delay);
            }
        }
    }

    bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) override {
        dmi.init();
        dmi.allow_read_write();
        return false;
    }

    /// Reads any bytes, up to the first that no register holds.
    unsigned transport_dbg(Payload& payload) override {
        if (!payload.is_read() || payload.get_data_ptr() == nullptr) return 0;
        unsigned count = 0;
        for (; count < payload.get_data_length(); ++count) {
            const std::uint64_t address = payload.get_address() + count;
            const auto word = file_.read(address - address % register_bytes);
            if (!word) break;
            payload.get_data_ptr()[count] =
                static_cast<unsigned char>(*word >> (address % register_bytes * 8));
        }
        return count;
    }

private:
    static constexpr unsigned register_bytes = 4;

    /// How many bytes are enabled of the register at byte `first` of the data.
    static unsigned enabled_bytes(const Payload& payload, unsigned first) {
        const unsigned char* const enables = payload.get_byte_enable_ptr();
        const unsigned period = payload.get_byte_enable_length();
        if (enables == nullptr || period == 0) return register_bytes;
        unsigned count = 0;
        for (unsigned at = first; at < first + register_bytes; ++at) {
            count += enables[at % period] != TLM_BYTE_DISABLED ? 1 : 0;
        }
        return count;
    }

    Answer judge(const Payload& payload) const {
        const std::uint64_t address = payload.get_address();
        const unsigned length = payload.get_data_length();
        const unsigned width = payload.get_streaming_width();
        if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return {};
        if (length != register_bytes && length != 2 * register_bytes) {
            return {tlm::TLM_BURST_ERROR_RESPONSE, "the length must be 4 or 8"};
        }
        if (width != 0 && width < length) return {tlm::TLM_BURST_ERROR_RESPONSE, "it is streamed"};
        if (address % length != 0) return {tlm::TLM_ADDRESS_ERROR_RESPONSE, "it is misaligned"};
        if (payload.get_data_ptr() == nullptr) {
            return {tlm::TLM_GENERIC_ERROR_RESPONSE, "it has no data"};
        }
        for (unsigned at = 0; at < length; at += register_bytes) {
            if (!file_.read(address + at)) {
                return {tlm::TLM_ADDRESS_ERROR_RESPONSE, "no register is there"};
            }
            const unsigned enabled = enabled_bytes(payload, at);
            if (enabled == 0) continue;
            if (enabled != register_bytes) {
                return {tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE, "only part of a register is enabled"};
            }
            if (payload.is_write() && RegisterFile::writable_name(address + at) == nullptr) {
                return {tlm::TLM_COMMAND_ERROR_RESPONSE, "the register is read-only"};
            }
        }
        return {};
    }

    const RegisterFile& file_;
    Owner owner_;
};

}  // namespace tcgen05::models::detail
