// Runs requests on a simulated dot-product unit, without SystemC. See docs/signoff.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include <tcgen05/executor.h>
#include <tcgen05/matrix.h>

namespace tcgen05 {

/// A unit's inputs in one cycle. A dot product is one step of one word of D, and its lists always
/// have the length of a whole step: a short one is filled with zeros, and with scales of 1.
struct UnitInputs {
    bool reset = false;
    bool valid = false;  ///< If not, the members below are stale or empty.
    Operation operation;
    int c_shift = 0;
    std::vector<std::uint32_t> a;        ///< The stored elements.
    std::vector<std::uint32_t> b;        ///< Twice as many if A is sparse.
    std::vector<std::uint32_t> nibbles;  ///< Of a sparse A's metadata.
    std::vector<std::uint32_t> scale_a;
    std::vector<std::uint32_t> scale_b;
    std::uint32_t c = 0;
};

struct UnitOutputs {
    bool valid = false;  ///< `d` answers the oldest dot product in the unit.
    std::uint32_t d = 0;
    bool took_input = true;  ///< If not, the same dot product is offered again.
};

/// Sets a unit's inputs, gives it one clock edge, and returns its outputs. It throws `Error` to
/// refuse what the unit lacks, such as an operation.
using UnitCycle = std::function<UnitOutputs(const UnitInputs&)>;

/// Sets a port to `words`, of `bits` each and the first lowest. The port is an integer or an array
/// of 32-bit words, as Verilator makes them. Throws if the words do not fit.
template <typename Port>
void pack(Port& port, const std::vector<std::uint32_t>& words, std::size_t bits) {
    if (bits == 0 || bits > 32 || words.size() * bits > 8 * sizeof port) {
        throw Error(ErrorCode::limit, std::to_string(words.size()) + " words of " +
                                          std::to_string(bits) + " bits cannot go on a port of " +
                                          std::to_string(8 * sizeof port));
    }
    constexpr std::size_t port_words = (sizeof port + 3) / 4;
    std::array<std::uint32_t, port_words + 1> packed{};
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (std::uint64_t{words[i]} >> bits != 0) {
            throw Error(ErrorCode::value, "word " + std::to_string(i) + " has more than " +
                                              std::to_string(bits) + " bits");
        }
        const std::uint64_t placed = std::uint64_t{words[i]} << (i * bits % 32);
        packed[i * bits / 32] |= static_cast<std::uint32_t>(placed);
        packed[i * bits / 32 + 1] |= static_cast<std::uint32_t>(placed >> 32);
    }
    if constexpr (std::is_integral_v<Port>) {
        port = static_cast<Port>(packed[0] | std::uint64_t{packed[1]} << 32);
    } else {
        for (std::size_t i = 0; i < port_words; ++i) port[i] = packed[i];
    }
}

/// Clocks a Verilated unit that has the ports of examples/rtl/dot_unit.sv. It must outlive the
/// function.
template <typename Unit>
UnitCycle dot_unit_ports(Unit& unit) {
    return [&unit](const UnitInputs& in) {
        const Operation& operation = in.operation;
        const std::size_t bits = 256 / stored_k(operation, instruction_k(operation));
        unit.reset = in.reset;
        unit.in_valid = in.valid;
        unit.in_kind = static_cast<std::uint8_t>(operation.kind);
        unit.in_a_type = static_cast<std::uint8_t>(operation.a_type);
        unit.in_b_type = static_cast<std::uint8_t>(operation.b_type);
        unit.in_d_type = static_cast<std::uint8_t>(operation.d_type);
        unit.in_scale_type = static_cast<std::uint8_t>(operation.scale_type.value_or(Format{}));
        unit.in_scale_vec = static_cast<std::uint8_t>(operation.scale_vec);
        unit.in_sparse = operation.sparse;
        unit.in_saturate = operation.saturate;
        unit.in_c_shift = static_cast<std::uint8_t>(in.c_shift);
        pack(unit.in_a, in.a, bits);
        pack(unit.in_b, in.b, bits);
        pack(unit.in_metadata, in.nibbles, 4);
        pack(unit.in_scale_a, in.scale_a, 8);
        pack(unit.in_scale_b, in.scale_b, 8);
        unit.in_c = in.c;
        unit.clk = 0;
        unit.eval();
        unit.clk = 1;
        unit.eval();
        return UnitOutputs{unit.out_valid != 0, unit.out_d};
    };
}

/// Splits a request into dot products, and gives each result back to the unit as the next step's C.
/// It does no arithmetic. The unit is reset before the first request, and after one that failed.
class RtlExecutor final : public Executor {
public:
    /// A request fails if the unit neither takes nor answers anything for so many cycles.
    static constexpr Cycles patience = 10'000;

    struct Run {
        std::vector<Matrix> d;  ///< One for each request.
        Cycles cycles = 0;      ///< From the first input to the last result.
        std::uint64_t dot_products = 0;

        /// Copies one of `d` to that request's D.
        void write(std::size_t index, const MutableView& to) const;
    };

    /// `config.datapath` describes the unit, if its arithmetic is not the B200's. A request that
    /// needs other arithmetic is refused. Throws `Error` for a configuration that cannot work.
    explicit RtlExecutor(UnitCycle unit, ModelConfig config = {});

    Cycles run(const Request& request) override;
    Request as_run(const Request& request) override;
    /// Runs independent requests, which take turns in the unit's pipeline. Each is checked as by
    /// `run`, but its D is returned and not written.
    Run simulate(const std::vector<Request>& requests);

private:
    UnitCycle unit_;
    ModelConfig config_;
    bool needs_reset_ = true;
};

}  // namespace tcgen05
