// The port to memory of an `Accelerator` or a `Gpu`: blocking transport and DMI grants, untimed.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>

#include <tcgen05/config.h>
#include <tcgen05/device/detail/bursts.h>
#include <tcgen05/models/module.h>

#include <tlm>

namespace tcgen05::models::detail {

/// It never waits itself, though a target may.
class Dma final : public tlm::tlm_bw_transport_if<> {
public:
    using Direction = tcgen05::detail::Direction;
    using Port = sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>;

    struct Burst {
        Direction direction;
        std::uint64_t address;
        std::uint8_t* data;
        std::size_t size;
    };

    /// For one direction. It is valid until the next wait or call of the target.
    struct Grant {
        std::uint64_t first;
        std::uint64_t last;
        std::uint8_t* memory;
        double claimed_latency;  ///< In ticks.
        // For whoever times the accesses.
        double latency = claimed_latency;
        std::uint64_t measured_in = 0;

        /// How many of these bytes, from the first, it covers.
        std::size_t room(std::uint64_t address, std::size_t size) const {
            return size - 1 <= last - address ? size : last - address + 1;
        }
        void copy(const Burst& bytes) const {
            std::uint8_t* const cell = memory + (bytes.address - first);
            if (bytes.direction == Direction::read) std::memcpy(bytes.data, cell, bytes.size);
            if (bytes.direction == Direction::write) std::memcpy(cell, bytes.data, bytes.size);
        }
    };

    Dma(Port& port, const DmaConfig& config)
        : port_(port),
          allow_dmi_(config.allow_dmi),
          rule_{config.max_burst_bytes, config.boundary_bytes} {}

    const tcgen05::detail::BurstRule& rule() const { return rule_; }

    /// Moves the whole run if one grant covers it, or else its first burst, and drops the delay.
    /// Returns the bytes moved: 0 on a bus error.
    std::size_t move(Direction direction, std::uint64_t address, std::uint8_t* data,
                     std::size_t size) {
        const Burst burst{direction, address, data, rule_.first(address, size)};
        if (const Grant* const grant = grant_at(direction, address)) {
            for (const std::size_t length : {size, burst.size}) {
                if (grant->room(address, length) < length) continue;
                grant->copy({direction, address, data, length});
                return length;
            }
        }
        sc_core::sc_time delay;
        if (!send(payload_, burst, delay)) return 0;
        ask_for_grant(payload_, burst);
        return burst.size;
    }

    /// What the target said to the burst that failed, by default the last of `move`.
    std::string refusal() const { return refusal(payload_); }
    static std::string refusal(const tlm::tlm_generic_payload& payload) {
        std::string text = std::to_string(payload.get_data_length()) + " bytes got " +
                           payload.get_response_string();
        if (payload.get_response_status() == tlm::TLM_BURST_ERROR_RESPONSE) {
            text += "; see dma.max_burst_bytes and dma.boundary_bytes";
        } else if (payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE) {
            text += "; no target has set a response status";
        }
        return text;
    }

    /// Returns whether the target took it.
    bool send(tlm::tlm_generic_payload& payload, const Burst& burst, sc_core::sc_time& delay) {
        prepare(payload, burst);
        // Only a read is harmless to every target: many take any other command for a write, and
        // ignore byte enables.
        if (burst.direction == Direction::timed_write) payload.set_read();
        port_->b_transport(payload, delay);
        return payload.is_response_ok();
    }

    /// Follows the hint in the response to a burst. Returns whether that gave a new grant.
    bool ask_for_grant(tlm::tlm_generic_payload& payload, const Burst& burst) {
        if (!allow_dmi_ || saw_false_grant_ || !payload.is_dmi_allowed()) return false;
        if (grant_at(burst.direction, burst.address) != nullptr) return false;
        prepare(payload, burst);
        tlm::tlm_dmi dmi;
        if (!port_->get_direct_mem_ptr(payload, dmi)) return false;
        if (!holds(dmi, burst)) {
            // Bytes such as zeros can match by chance, so no other grant is trusted either.
            saw_false_grant_ = true;
            grants_ = {};
            return false;
        }
        if (dmi.is_read_allowed()) keep(grants_for(Direction::read), dmi, dmi.get_read_latency());
        if (dmi.is_write_allowed())
            keep(grants_for(Direction::write), dmi, dmi.get_write_latency());
        return true;
    }

    /// Whether it has given up DMI. The owner then warns with `false_grant_warning`.
    bool saw_false_grant() const { return saw_false_grant_; }
    static constexpr const char* false_grant_warning =
        "DMI is now off, because a grant did not hold the bytes just transferred; its pointer must "
        "be that of its start address, and an interconnect must translate its range";

    /// Null if none holds the address.
    Grant* grant_at(Direction direction, std::uint64_t address) {
        Grants& grants = grants_for(direction);
        const auto found = grants.lower_bound(address);
        return found != grants.end() && found->second.first <= address ? &found->second : nullptr;
    }

private:
    /// By their last address. No two overlap.
    using Grants = std::map<std::uint64_t, Grant>;

    Grants& grants_for(Direction direction) {
        return grants_[direction == Direction::read ? 0 : 1];
    }

    /// An interconnect may have changed the address, and the target the status and the hint.
    static void prepare(tlm::tlm_generic_payload& payload, const Burst& burst) {
        payload.set_command(burst.direction == Direction::read ? tlm::TLM_READ_COMMAND
                                                               : tlm::TLM_WRITE_COMMAND);
        payload.set_address(burst.address);
        payload.set_data_ptr(burst.data);
        payload.set_data_length(static_cast<unsigned>(burst.size));
        payload.set_streaming_width(static_cast<unsigned>(burst.size));
        payload.set_dmi_allowed(false);
        payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    }

    /// Whether the grant shows the bytes of the burst that has just ended. One whose range was not
    /// translated would otherwise give the wrong memory in silence.
    static bool holds(const tlm::tlm_dmi& dmi, const Burst& burst) {
        const Grant grant{dmi.get_start_address(), dmi.get_end_address(), dmi.get_dmi_ptr(), 0};
        if (grant.memory == nullptr || burst.address < grant.first || burst.address > grant.last) {
            return false;
        }
        return !dmi.is_read_allowed() ||
               std::memcmp(grant.memory + (burst.address - grant.first), burst.data,
                           grant.room(burst.address, burst.size)) == 0;
    }

    static void keep(Grants& grants, const tlm::tlm_dmi& dmi, const sc_core::sc_time& latency) {
        constexpr std::size_t most_grants = std::size_t{1} << 18;  // A GiB in pages of 4 KiB.
        if (grants.size() == most_grants) grants.clear();
        const Grant grant{dmi.get_start_address(), dmi.get_end_address(), dmi.get_dmi_ptr(),
                          static_cast<double>(latency.value())};
        drop(grants, grant.first, grant.last);
        grants.emplace(grant.last, grant);
    }

    static void drop(Grants& grants, std::uint64_t first, std::uint64_t last) {
        auto each = grants.lower_bound(first);
        while (each != grants.end() && each->second.first <= last) each = grants.erase(each);
    }

    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
        for (Grants& grants : grants_) drop(grants, first, last);
    }

    // Only blocking calls leave the port, so nothing comes back.
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                       tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        return tlm::TLM_ACCEPTED;
    }

    Port& port_;
    bool allow_dmi_;
    tcgen05::detail::BurstRule rule_;
    tlm::tlm_generic_payload payload_;
    std::array<Grants, 2> grants_;
    bool saw_false_grant_ = false;
};

}  // namespace tcgen05::models::detail
