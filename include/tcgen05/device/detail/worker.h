// What the accelerator does with one job, from the fetch of its descriptor to its completion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tcgen05/config.h>
#include <tcgen05/device/detail/bursts.h>
#include <tcgen05/device/detail/register_file.h>
#include <tcgen05/request.h>
#include <tcgen05/statistics.h>

namespace tcgen05::detail {

struct TileResult {
    Cycles done = 0;  ///< When D is complete.
    bool own_datapath = false;
};

/// The memory, the tensor cores and the clock, as a job sees them.
class DevicePorts {
public:
    virtual ~DevicePorts() = default;

    /// Starts one or more bursts from the start of a run, and returns their bytes: 0 once a burst
    /// has failed. A read may fill `data` at any time until `finish_moves`.
    virtual std::size_t move(Direction direction, std::uint64_t address, std::uint8_t* data,
                             std::size_t size) = 0;
    /// Advances `now` to the end of all bursts, and returns the first that has failed since the
    /// last call. A port without bursts in flight has nothing to add to what `move` returned.
    virtual std::optional<BusError> finish_moves() { return std::nullopt; }
    /// Issues the request at `now` and writes D at once.
    virtual TileResult compute(const Request& request, std::size_t core) = 0;
    /// For a timeline.
    virtual void ran_epilogue(std::size_t /*core*/, Cycles /*start*/, Cycles /*end*/) {}
    /// For a timeline: one transfer has had the port.
    virtual void transferred(const char* /*what*/, Cycles /*start*/, Cycles /*end*/) {}
    /// The job's own time, when its next burst could start. It can be ahead of the simulation's.
    virtual Cycles now() = 0;
    virtual void advance_to(Cycles cycle) = 0;
    /// Lets the rest of the simulation catch up with `now`.
    virtual void catch_up() = 0;
    virtual Stop stop() const = 0;
};

/// The host's memory for the tiles' operands. It is kept from job to job.
using TileBuffers = std::vector<std::vector<std::uint8_t>>;

/// Returns at the modelled end of the job. Whatever goes wrong with it is in the result.
JobResult run_job(const QueuedJob& queued, const ModelConfig& config, TileBuffers& buffers,
                  DevicePorts& ports);

/// Adds a job that has just ended to the device's statistics. `core` covers all of the cores' work.
void count_job(Statistics& device, const QueuedJob& queued, const JobResult& result,
               const Statistics& core);

}  // namespace tcgen05::detail
