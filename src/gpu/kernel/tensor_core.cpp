// The `tcgen05` instructions that go to an SM's scheduler, and those that wait for them.
#include "gpu/kernel/step.h"
#include "gpu/kernel/stream_recorder.h"
#include "gpu/ptx/tensor_statement.h"

namespace tcgen05::gpu {
namespace {

using isa::detail::Scheduler;
using OperandKind = ptx::Operand::Kind;

/// The scheduler counts in ticks, so one tick is made one cycle.
const isa::detail::Clock& cycle_clock() {
    static const isa::detail::Clock clock(1, 0);
    return clock;
}

void require_accepted(const isa::Receipt& receipt) {
    if (!receipt.verdict.legal()) throw Error(receipt.verdict.code, receipt.verdict.reason);
}

bool is_recorded(const Step& step) {
    return step.grid.recorder != nullptr && step.grid.recorder->follows(step.cta);
}

/// Events of one cycle keep their order, so these can come before and after a completion.
void record_at_completion(const Step& step, const isa::AnyInstruction& instruction,
                          const isa::Ticket& ticket, decltype(&StreamRecorder::note_inputs) note) {
    if (!is_recorded(step)) return;
    step.cluster.at(ticket->cycles.done,
                    [recorder = step.grid.recorder, note, &cta = step.cta, instruction, ticket] {
                        (recorder->*note)(cta, instruction, ticket);
                    });
}

/// Gives the instruction to the SM, and checks the bytes that it will use. `then` gets its receipt
/// when it is complete.
isa::Ticket issue(const Step& step, const isa::detail::AnyInstruction& instruction,
                  Access::Kind kind, Stream& stream, int cta_group,
                  std::function<void(const isa::Receipt&)> then = {}) {
    Cluster& cluster = step.cluster;
    Sm& sm = step.cta.sm;
    if (cta_group == 2 && cluster.ctas.size() % 2 != 0) {
        stop(Fault::illegal, "cta_group::2 needs pairs of CTAs, but the cluster has ",
             cluster.ctas.size());
    }
    isa::Ticket ticket = sm.scheduler.issue(instruction, cluster.now, 0, cycle_clock());
    require_accepted(*ticket);
    Access access = step.access(kind, false, cluster.add_work(stream, ticket->cycles.done));
    for (std::size_t side = 0; side < static_cast<std::size_t>(cta_group); ++side) {
        Cta& cta = cluster.ctas[step.cta.rank ^ side];
        const isa::Footprint& footprint = Scheduler::footprint(ticket, side);
        access.writes = false;
        step.claim(access, cta, footprint.reads);
        access.writes = true;
        step.claim(access, cta, footprint.writes);
        const bool on_pipe = kind == Access::Kind::tensor_core;
        step.grid.record(cta.sm, on_pipe ? "tensor core" : concat("quarter ", step.warp.index % 4),
                         ticket->name, ticket->index, ticket->cycles.start, ticket->cycles.free);
    }
    record_at_completion(step, instruction, ticket, &StreamRecorder::note_inputs);
    cluster.at(ticket->cycles.done, [&cluster, &sm, ticket, then = std::move(then)] {
        while (!ticket->complete) sm.scheduler.advance(cluster.now);
        require_accepted(*ticket);
        cluster.grid.warnings.insert(ticket->verdict.warnings.begin(),
                                     ticket->verdict.warnings.end());
        if (then) then(*ticket);
    });
    record_at_completion(step, instruction, ticket, &StreamRecorder::note_outcome);
    step.sleep_until(ticket->queued);
    return ticket;
}

isa::Ticket issue_to_pipe(const Step& step, const isa::detail::AnyInstruction& instruction,
                          int cta_group) {
    return issue(step, instruction, Access::Kind::tensor_core, step.warp.tensor_core, cta_group);
}

/// An MMA keeps its own cycles. The rate of issue holds up its warp, and the power limit the commit
/// that follows, as if the array ran slower.
void pace_mma(const Step& step, const isa::MmaInstruction& mma, tcgen05::Slot slot) {
    Sm& sm = step.cta.sm;
    const Cycles accepted = std::max(sm.mma_issue_free, step.cluster.now);
    sm.mma_issue_free = accepted + step.grid.config.gpu.mma_issue_cycles;
    step.sleep_until(accepted);

    // As in the forecast, 32 bytes of K take about the energy of 16 products of 16-bit values.
    const isa::InstructionDescriptor shape = isa::decode_idesc(mma.kind, mma.idesc);
    const double flops = static_cast<double>(2 * shape.m * shape.n * 16) / mma.cta_group;
    const bool is_narrow = info(shape.a_type).bits <= 8;
    const double energy = is_narrow ? step.grid.config.timing.gemm.narrow_energy : 1;
    const Cycles paid = step.grid.chip.pay_for_mma(sm.power, energy * flops, slot);
    Cycles& done = step.warp.tensor_core.done;
    done = std::max(done, paid + slot.done - slot.free);
}

std::uint32_t tmem_operand(const Step& step, const Address& address, unsigned lane) {
    return static_cast<std::uint32_t>(step.address(address, lane));
}

/// The operands of `tcgen05.mma`, of which each form has some.
struct MmaOperands {
    std::vector<std::pair<Address, std::uint32_t isa::MmaInstruction::*>> addresses;
    std::vector<std::pair<std::size_t, std::uint64_t isa::MmaInstruction::*>> descriptors;
    std::size_t idesc = 0;
    Operands disabled_lanes;
    std::size_t enable_input_d = 0;
    bool is_negated = false;
};

Action decode_mma(Decoder& decoder) {
    using Mma = isa::MmaInstruction;
    const ptx::Tcgen05Form form =
        ptx::tcgen05_form(ptx::instruction_of(*decoder.op().statement, decoder.function()));
    decoder.take_all_qualifiers();
    Mma fixed{form.kind, form.cta_group, form.sparse, form.ws, form.scale_vec, form.ashift};
    MmaOperands operands;
    const auto address = [&](std::uint32_t Mma::*member) {
        operands.addresses.emplace_back(decoder.address(Space::generic), member);
    };
    const auto descriptor = [&](std::uint64_t Mma::*member) {
        operands.descriptors.emplace_back(decoder.source(), member);
    };
    address(&Mma::d);
    fixed.a_from = decoder.next_is(OperandKind::address) ? ASource::tmem : ASource::smem;
    fixed.a_from == ASource::tmem ? address(&Mma::a_tmem) : descriptor(&Mma::a_desc);
    descriptor(&Mma::b_desc);
    if (form.sparse) address(&Mma::metadata);
    operands.idesc = decoder.source("b32");
    if (form.scale_vec != 0) {
        address(&Mma::scale_a);
        address(&Mma::scale_b);
    }
    if (decoder.next_is(OperandKind::vector)) {
        operands.disabled_lanes =
            decoder.sources(decoder.next(), "b32", 4 * static_cast<std::size_t>(form.cta_group));
    }
    const ptx::Operand& enable = decoder.next();
    operands.enable_input_d = decoder.sources(enable, "pred", 1).first;
    operands.is_negated = enable.negated;
    if (decoder.has_operand() && form.ws) descriptor(&Mma::zero_column_desc);
    if (decoder.has_operand()) fixed.scale_input_d = static_cast<int>(decoder.immediate());
    return [=](Step& step) {
        step.for_each_lane([&](unsigned lane) {
            Mma mma = fixed;
            for (const auto& [operand, member] : operands.addresses)
                mma.*member = tmem_operand(step, operand, lane);
            for (const auto& [source, member] : operands.descriptors)
                mma.*member = step.source(source)[lane];
            mma.idesc = step.word(operands.idesc, lane);
            for (std::size_t i = 0; i < operands.disabled_lanes.count; ++i) {
                mma.disable_output_lane[i] = step.word(operands.disabled_lanes.first + i, lane);
            }
            mma.enable_input_d =
                (step.word(operands.enable_input_d, lane) != 0) != operands.is_negated;
            pace_mma(step, mma, issue_to_pipe(step, mma, mma.cta_group)->cycles);
        });
    };
}

/// The shape whose name's words are all among the qualifiers.
template <typename Shape>
Shape take_shape(Decoder& decoder, Shape last) {
    const std::vector<std::string>& words = decoder.op().statement->words;
    for (int number = 0; number <= static_cast<int>(last); ++number) {
        const std::string_view spelling = isa::name(static_cast<Shape>(number));
        const std::string_view size = spelling.substr(0, spelling.find('.'));
        const std::string_view rest = spelling.substr(spelling.rfind('.') + 1);
        if (std::count(words.begin(), words.end(), size) == 0 || !decoder.take(rest)) continue;
        decoder.take(size);
        return static_cast<Shape>(number);
    }
    fail(ErrorCode::operation, "it has no shape that PTX knows");
}

Action decode_cp(Decoder& decoder) {
    isa::CopyInstruction fixed{take_shape(decoder, isa::CopyShape::s32x128b_warpx4)};
    fixed.cta_group = take_cta_group(decoder);
    if (decoder.take("b8x16")) {
        const bool has_six_bits = decoder.require({"b6x16_p32", "b4x16_p64"}) == "b6x16_p32";
        fixed.decompress = has_six_bits ? isa::Decompress::b6x16_p32 : isa::Decompress::b4x16_p64;
    }
    const Address address = decoder.address(Space::generic);
    const std::size_t descriptor = decoder.source();
    return [=](Step& step) {
        step.for_each_lane([&](unsigned lane) {
            isa::CopyInstruction copy = fixed;
            copy.address = tmem_operand(step, address, lane);
            copy.smem_desc = step.source(descriptor)[lane];
            issue_to_pipe(step, copy, copy.cta_group);
        });
    };
}

Action decode_shift(Decoder& decoder) {
    decoder.require({"down"});
    const int cta_group = take_cta_group(decoder);
    const Address address = decoder.address(Space::generic);
    return [=](Step& step) {
        step.for_each_lane([&](unsigned lane) {
            issue_to_pipe(step, isa::ShiftInstruction{tmem_operand(step, address, lane), cta_group},
                          cta_group);
        });
    };
}

/// What `ld` and `st` share.
struct WarpAccess {
    isa::TmemAccess fixed;
    Address address;

    void take_qualifiers(Decoder& decoder, std::string_view packing) {
        take_sync_aligned(decoder);
        decoder.require({"b32"});
        fixed.shape = take_shape(decoder, isa::AccessShape::s16x32bx2);
        fixed.repeat = static_cast<unsigned>(decoder.take_number("x#").value_or(0));
        fixed.packed = decoder.take(packing);
    }
    void take_address(Decoder& decoder) {
        address = decoder.address(Space::generic);
        if (fixed.shape != isa::AccessShape::s16x32bx2) return;
        fixed.half_split_offset = static_cast<std::uint32_t>(decoder.immediate());
    }
    std::size_t registers() const { return isa::inspect(fixed).bytes / (4 * warp_size); }

    isa::TmemAccess of(const Step& step) const {
        isa::TmemAccess access = fixed;
        access.warp = step.warp.index;
        access.address = tmem_operand(step, address, first_lane(step.active));
        step.for_each_lane([&](unsigned lane) {
            if (tmem_operand(step, address, lane) == access.address) return;
            stop(Fault::illegal, "all lanes must give one address, but lane ",
                 first_lane(step.active), " gives ", hex(access.address), " and this one ",
                 hex(tmem_operand(step, address, lane)));
        });
        return access;
    }
};

/// The warp stalls until the registers are there. PTX orders their use even without a wait, but not
/// what others do to the cells.
Action decode_ld(Decoder& decoder) {
    WarpAccess access;
    access.take_qualifiers(decoder, "pack::16b");
    const ptx::Operand& registers = decoder.next();
    access.take_address(decoder);
    decoder.results(registers, access.registers());
    return [=](Step& step) {
        const auto fill = [step](const isa::Receipt& receipt) {
            const std::size_t count = step.op.results.size();
            for (std::size_t index = 0; index < count; ++index) {
                Lanes& result = step.result(index);
                for_each_lane(step.active, [&](unsigned lane) {
                    result[lane] = receipt.registers[count * lane + index];
                });
            }
        };
        step.sleep_until(
            issue(step, access.of(step), Access::Kind::tmem_load, step.warp.tmem_loads, 1, fill)
                ->cycles.done);
    };
}

Action decode_st(Decoder& decoder) {
    WarpAccess access;
    access.take_qualifiers(decoder, "unpack::16b");
    access.take_address(decoder);
    const Operands values = decoder.sources(decoder.next(), "b32", access.registers());
    return [=](Step& step) {
        isa::detail::Store store{access.of(step), isa::Registers(warp_size * values.count)};
        for (std::size_t index = 0; index < values.count; ++index) {
            const Lanes& value = step.source(values.first + index);
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                store.registers[values.count * lane + index] =
                    static_cast<std::uint32_t>(value[lane]);
            }
        }
        issue(step, std::move(store), Access::Kind::tmem_store, step.warp.tmem_stores, 1);
    };
}

template <Stream Warp::*Work>
Action decode_tmem_wait(Decoder& decoder) {
    decoder.require({"sync"});
    decoder.require({"aligned"});
    return [](Step& step) { step.wait_for(step.warp.*Work); };
}

/// It covers only its own warp's work, so it is timed here and not by the scheduler.
Action decode_commit(Decoder& decoder) {
    take_cta_group(decoder);
    decoder.require({"mbarrier::arrive::one"});
    decoder.require({"b64"});
    // Without a space the address is generic, whose low half is the shared address. Compilers give
    // either.
    decoder.take_space();
    const Address address = decoder.address(Space::shared_cluster);
    std::optional<std::size_t> mask;
    if (decoder.take("multicast::cluster")) mask = decoder.source("b16");
    return [=](Step& step) {
        // The arrival is work too, which must be complete before the mbarrier is invalidated.
        const Access commit = step.access(Access::Kind::tensor_core, true,
                                          step.cluster.add_work(step.warp.tensor_core, 0));
        Knowledge known;
        step.warp.release_to(known);
        known.done.add(commit.done);
        step.for_each_lane([&](unsigned lane) {
            const MbarrierRef named = find_mbarrier(step, address, lane);
            const std::vector<Cta*> ctas =
                mask ? ctas_in(step, step.word(*mask, lane)) : std::vector{named.cta};
            if (is_recorded(step)) {
                step.cluster.at(step.warp.tensor_core.done,
                                [recorder = step.grid.recorder, ctas, named] {
                                    recorder->note_commit(ctas, named.address);
                                });
            }
            for (Cta* cta : ctas) {
                const MbarrierRef barrier = find_mbarrier(step, *cta, named.address);
                barrier.get().commit = commit;
                if (cta != &step.cta) note_arrival(*cta, commit);
                step.cluster.at(step.warp.tensor_core.done, [known, barrier] {
                    barrier.get().arriving.join(known);
                    barrier.arrive(1, 0);
                });
            }
        });
    };
}

}  // namespace

InstructionTable tensor_core_instructions() {
    return {
        {"tcgen05.mma", decode_mma, true},
        {"tcgen05.cp", decode_cp, true},
        {"tcgen05.shift", decode_shift, true},
        {"tcgen05.ld", decode_ld, true},
        {"tcgen05.st", decode_st, true},
        {"tcgen05.wait::ld", decode_tmem_wait<&Warp::tmem_loads>, false},
        {"tcgen05.wait::st", decode_tmem_wait<&Warp::tmem_stores>, false},
        {"tcgen05.commit", decode_commit, true},
        // Triton and CUTLASS leave these out, so nothing can depend on them.
        {"tcgen05.fence::before_thread_sync", decode_hint, false},
        {"tcgen05.fence::after_thread_sync", decode_hint, false},
    };
}

}  // namespace tcgen05::gpu
