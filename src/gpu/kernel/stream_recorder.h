// Saves what one CTA or pair gives its tensor core as an instruction stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <tcgen05/gpu/launch.h>
#include <tcgen05/isa/stream.h>

namespace tcgen05::gpu {

struct Cta;
struct Grid;

/// Whether the kernel, or a function that it calls, has a `tcgen05` instruction.
bool has_tcgen05(const Program& program, const std::string& entry);
/// Says where a stream came from, for its header.
std::string stream_source(const std::string& kernel, Dim3 cta);

/// Instructions are recorded in the order in which they complete. Unless the kernel has a race,
/// running them one at a time in that order gives the same words.
class StreamRecorder {
public:
    /// Begins `grid.options.stream`. Throws if the launch cannot give that stream.
    explicit StreamRecorder(const Grid& grid);

    bool follows(const Cta& cta) const;
    /// Call it just before an instruction of `issuer` completes,
    void note_inputs(const Cta& issuer, const isa::AnyInstruction& instruction,
                     const isa::Ticket& ticket);
    /// and this just after.
    void note_outcome(const Cta& issuer, const isa::AnyInstruction& instruction,
                      const isa::Ticket& ticket);
    /// A commit arrives at this address in these CTAs.
    void note_commit(const std::vector<Cta*>& ctas, std::size_t barrier);

    /// Passes the records on. A cluster must not call it, or would take an error for a fault.
    void flush();
    /// Throws if nothing was recorded.
    void finish();

private:
    unsigned sm_of(const Cta& cta) const;
    isa::StatedOutcome& add_step(const isa::AnyInstruction& instruction, unsigned sm);

    isa::StreamSink* sink_;
    Dim3 cta_;
    /// What the records so far have put in the memories of the CTA, or of each in the pair.
    std::vector<isa::Memories> known_;
    std::vector<isa::StreamRecord> records_;
    bool has_instruction_ = false;
};

}  // namespace tcgen05::gpu
