// Checks a launch, deals its clusters to the SMs, and sums up.
#include <cmath>
#include <queue>

#include "core/support/float_mode.h"
#include "gpu/kernel/addresses.h"
#include "gpu/kernel/cluster.h"
#include "gpu/kernel/stream_recorder.h"
#include "machine/parameters.h"

namespace tcgen05::gpu {
namespace {

// A B200's limits.
constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};
constexpr Dim3 max_block{1024, 1024, 64};
constexpr std::uint64_t max_threads = 1024;
constexpr std::uint32_t max_cluster_ctas = 16;

/// How far a cluster runs ahead of the others, so that its memories stay in the host's caches.
/// Clusters meet only in global memory and in cluster launch control.
constexpr Cycles quantum = 4096;
/// The same while they compete for L2 or DRAM, where one that ran far ahead would starve the rest.
constexpr Cycles contended_quantum = 128;

void require_extent(std::string_view what, Dim3 extent, Dim3 most, std::uint64_t most_in_all) {
    if (extent.x > most.x || extent.y > most.y || extent.z > most.z || volume(extent) == 0) {
        fail(ErrorCode::value, "the ", what, " is ", to_text(extent),
             ", but must be from (1, 1, 1) to ", to_text(most));
    }
    if (volume(extent) > most_in_all) {
        fail(ErrorCode::value, "the ", what, " is ", to_text(extent), ", but may hold at most ",
             most_in_all, " in all");
    }
}

void require_as_declared(const Kernel& kernel, std::string_view what, Dim3 given,
                         const std::optional<Dim3>& declared) {
    if (!declared || to_text(*declared) == to_text(given)) return;
    fail(ErrorCode::value, "the ", what, " is ", to_text(given), ", but ", kernel.name,
         " requires ", to_text(*declared));
}

/// Returns the cluster's extent.
Dim3 checked_shape(const Kernel& kernel, const Code& code, const Launch& launch,
                   const TimingConfig& machine) {
    const Dim3 cluster = launch.cluster.value_or(kernel.cluster.value_or(Dim3{}));
    require_extent("grid", launch.grid, max_grid, no_time);
    std::uint64_t threads = max_threads;
    if (const auto& most = code.entry->maxntid)
        threads = std::min(threads, volume({(*most)[0], (*most)[1], (*most)[2]}));
    require_extent("block", launch.block, max_block, threads);
    require_extent("cluster", cluster, {max_cluster_ctas, max_cluster_ctas, max_cluster_ctas},
                   std::min<std::uint64_t>(max_cluster_ctas, machine.sm_count));
    require_as_declared(kernel, "block", launch.block, kernel.block);
    require_as_declared(kernel, "cluster", cluster, kernel.cluster);
    if (code.entry->blocksareclusters) fail(ErrorCode::value, ".blocksareclusters is not modelled");
    if (launch.grid.x % cluster.x != 0 || launch.grid.y % cluster.y != 0 ||
        launch.grid.z % cluster.z != 0) {
        fail(ErrorCode::value, "the grid is ", to_text(launch.grid),
             " CTAs, which is not a multiple of the cluster, ", to_text(cluster));
    }
    if (launch.shared_bytes > machine.smem_bytes ||
        code.dynamic_shared_address + launch.shared_bytes > machine.smem_bytes) {
        fail(ErrorCode::limit, kernel.name, " has ", kernel.static_shared_bytes,
             " bytes of static and ", launch.shared_bytes,
             " of dynamic shared memory, but an SM has ", machine.smem_bytes,
             ", of which it keeps ", first_shared_address);
    }
    return cluster;
}

std::vector<std::uint8_t> packed_arguments(const Kernel& kernel, const Code& code,
                                           const Launch& launch) {
    if (launch.arguments.size() != kernel.parameters.size()) {
        fail(ErrorCode::value, kernel.name, " takes ", kernel.parameters.size(),
             " arguments, but got ", launch.arguments.size());
    }
    std::vector<std::uint8_t> bytes(code.parameter_bytes);
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        const Argument& given = launch.arguments[index];
        const Parameter& parameter = kernel.parameters[index];
        if (given.size() != parameter.bytes) {
            fail(ErrorCode::value, "argument ", index, " has ", given.size(), " bytes, but ",
                 parameter.name, " takes ", parameter.bytes);
        }
        std::copy(given.begin(), given.end(), bytes.data() + code.parameter_offsets[index]);
    }
    return bytes;
}

/// The SMs that run one cluster at a time.
struct Seat {
    std::vector<Sm*> sms;
    std::unique_ptr<Cluster> cluster;
};

std::uint64_t sms_in_use(const Launch& launch, Dim3 cluster, const ModelConfig& config) {
    return std::min(volume(launch.grid),
                    config.timing.sm_count / volume(cluster) * volume(cluster));
}

std::vector<Seat> make_seats(const Grid& grid, std::deque<Sm>& sms) {
    const std::uint64_t size = volume(grid.cluster);
    std::vector<Seat> seats(sms_in_use(grid.launch, grid.cluster, grid.config) / size);
    for (Seat& seat : seats) {
        for (std::size_t rank = 0; rank < size; ++rank) {
            seat.sms.push_back(&sms.emplace_back(sms.size(), grid.config, grid.options.host));
            if (rank % 2 == 1)
                isa::detail::Scheduler::pair(seat.sms[rank - 1]->scheduler,
                                             seat.sms[rank]->scheduler);
        }
    }
    return seats;
}

/// Returns when the last cluster has ended.
Cycles run_clusters(Grid& grid, std::vector<Seat>& seats) {
    using Due = std::pair<Cycles, std::size_t>;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
    // Every seat is taken before any runs, or the first would cancel the others' clusters.
    for (std::size_t index = 0; index < seats.size(); ++index) {
        seats[index].cluster =
            std::make_unique<Cluster>(grid, *grid.take_cluster(), seats[index].sms, 0);
        due.emplace(0, index);
    }
    Cycles now = 0;
    while (!due.empty()) {
        const std::size_t index = due.top().second;
        now = due.top().first;
        due.pop();
        if (grid.options.on_progress) {
            grid.options.on_progress(
                {grid.ctas_done, volume(grid.launch.grid), grid.instructions, now});
        }
        Seat& seat = seats[index];
        if (!seat.cluster) {
            const std::optional<Dim3> position = grid.take_cluster();
            if (!position) continue;
            seat.cluster = std::make_unique<Cluster>(grid, *position, seat.sms, now);
        }
        grid.chip.advance(now);
        const bool is_contended =
            seats.size() > 1 && grid.chip.is_contended(static_cast<double>(now));
        const Cycles next =
            seat.cluster->run_until(now + (is_contended ? contended_quantum : quantum));
        if (grid.recorder != nullptr) grid.recorder->flush();
        due.emplace(next != no_time ? next : seat.cluster->now + 1, index);
        if (next == no_time) seat.cluster.reset();
    }
    return now;
}

Statistics statistics_of(const Sm& sm, Cycles cycles, const ModelConfig& config) {
    Statistics statistics = sm.scheduler.statistics(sm.name.c_str());
    statistics.idle += cycles - statistics.cycles();
    // Each `mma.sync` takes a quarter of the tensor core.
    const Cycles busy = std::min(statistics.idle, sm.warp_mmas * config.gpu.warp_mma_cycles / 4);
    statistics.busy += busy;
    statistics.idle -= busy;
    statistics.operations += sm.warp_mmas;
    statistics.own_datapath_operations += config.datapath ? sm.warp_mmas : 0;
    statistics.macs += sm.warp_macs;
    return statistics;
}

void add_times(Report& report, const Grid& grid, const std::deque<Sm>& sms, Cycles end) {
    end = std::max(end, static_cast<Cycles>(std::ceil(grid.chip.writes_done)));
    double power_cycles = 0;
    for (const Sm& sm : sms) {
        end = std::max(end, sm.transfers_done);
        power_cycles = std::max(power_cycles, sm.power.limited_cycles);
    }
    report.clock_hz = grid.clock_hz;
    if (!grid.options.in_module) {
        report.launch_cycles = static_cast<Cycles>(std::llround(
            grid.config.timing.gemm.launch_seconds * static_cast<double>(grid.clock_hz)));
    }
    report.cycles = report.launch_cycles + end;
    const auto cycles = static_cast<double>(end);
    report.l2_share = grid.chip.l2.busy_cycles() / cycles;
    report.dram_share = grid.chip.dram.busy_cycles() / cycles;
    report.power_share = power_cycles / cycles;
}

Report report_on(Grid& grid, const std::deque<Sm>& sms, Cycles end) {
    Report report;
    report.kernel = grid.code.entry->name;
    report.ctas = volume(grid.launch.grid);
    report.instructions = grid.instructions;
    add_times(report, grid, sms, end);
    for (const Sm& sm : sms) report.sms.push_back(statistics_of(sm, report.cycles, grid.config));
    for (const Statistics& sm : report.sms) {
        if (!sm.timing_only || sm.operations == 0) continue;
        grid.warnings.insert("timing_only is set: no MMA was computed, so the results are wrong");
    }
    std::set<std::string> approximate;
    for (std::size_t place = 0; place < grid.code.ops.size(); ++place) {
        const Op& op = grid.code.ops[place];
        if (grid.has_run[place] == 0) continue;
        if (op.is_approximate) approximate.insert(ptx::name(*op.statement));
        grid.warnings.insert(op.warnings.begin(), op.warnings.end());
    }
    report.approximate.assign(approximate.begin(), approximate.end());
    report.warnings.assign(grid.warnings.begin(), grid.warnings.end());
    return report;
}

}  // namespace

std::uint64_t kernel_clock_hz(const ModelConfig& config) {
    const double hz = static_cast<double>(config.timing.clock_hz) * config.timing.gemm.clock_boost;
    return static_cast<std::uint64_t>(std::max(std::round(hz), 1.0));
}

Report launch(const Program& program, const Launch& launch, GlobalMemory& memory,
              const ModelConfig& config, const RunOptions& options) {
    require_legal(config);
    const DefaultFloatMode mode;
    const Kernel& kernel = program.kernel(launch.entry);
    const Code& code = code_of(program.loaded(), kernel.name);
    const Dim3 cluster = checked_shape(kernel, code, launch, config.timing);
    const Dim3 clusters{launch.grid.x / cluster.x, launch.grid.y / cluster.y,
                        launch.grid.z / cluster.z};
    const std::uint64_t clock_hz =
        options.in_module ? config.timing.clock_hz : kernel_clock_hz(config);
    Grid grid{code,
              launch,
              config,
              options,
              {memory, program.loaded(), packed_arguments(kernel, code, launch)},
              cluster,
              clusters,
              clock_hz,
              {config, clock_hz, sms_in_use(launch, cluster, config)}};
    grid.has_run.resize(code.ops.size());
    std::optional<StreamRecorder> recorder;
    if (options.stream != nullptr) grid.recorder = &recorder.emplace(grid);
    std::deque<Sm> sms;
    std::vector<Seat> seats = make_seats(grid, sms);
    const Cycles end = run_clusters(grid, seats);
    if (recorder) recorder->finish();
    return report_on(grid, sms, end);
}

}  // namespace tcgen05::gpu
