// The words of faults and reports.
#include <array>
#include <cmath>
#include <iomanip>

#include "gpu/kernel/cluster.h"

namespace tcgen05::gpu {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 9> fault_names{"not_modelled", "illegal", "out_of_bounds",
                                                      "misaligned",   "race",    "deadlock",
                                                      "endless",      "leak",    "trap"};

std::string file_and_line(const ptx::Module& module, std::size_t file, std::size_t line) {
    return line != 0 && file < module.files.size() ? concat(module.files[file], ':', line) : "";
}

/// With the caller, since kernels wrap each `asm` statement in a function that they call all over.
std::string source_in_brackets(const ptx::Module& module, const ptx::Statement& statement) {
    const ptx::SourceLine& source = statement.source;
    const std::string own = file_and_line(module, source.file, source.line);
    const std::string caller = file_and_line(module, source.caller_file, source.caller_line);
    return own.empty() ? "" : concat(" (", own, caller.empty() ? "" : ", from ", caller, ')');
}

const Op& waiting_op(const Code& code, const Group& group) {
    const bool is_past_it = group.wait == Wait::warp_sync || group.wait == Wait::barrier ||
                            group.wait == Wait::mbarrier;
    return code.ops[group.pc - (is_past_it ? 1 : 0)];
}

std::string awaited_by(const Warp& warp, const Group& group) {
    const Cta& cta = warp.cta;
    switch (group.wait) {
    case Wait::barrier: {
        const NamedBarrier& barrier = cta.barriers[group.awaited];
        return concat("barrier ", group.awaited, ", which has ", barrier.arrived, " of ",
                      cta.threads_meant_by(barrier.expected), " threads");
    }
    case Wait::mbarrier: {
        const Mbarrier& barrier = cta.mbarriers.at(group.awaited);
        const std::int64_t bytes = barrier.pending_bytes;
        return concat("the mbarrier at shared address ", group.awaited, ", whose phase ",
                      barrier.phase, " lacks ", barrier.pending, " of ", barrier.expected,
                      " arrivals and ",
                      bytes >= 0 ? concat(bytes, " bytes")
                                 : concat("has got ", -bytes, " bytes more than expect_tx gave"));
    }
    case Wait::cluster_barrier:
        return "the cluster barrier";
    case Wait::tensor_memory:
        return "free columns of tensor memory, or the same allocation in the other CTA of its pair";
    default:
        return concat("lanes ", hex(group.awaited), " of its warp");
    }
}

/// What the SMs share, and which of it is the limit, if any.
std::string describe_chip(const Report& report) {
    constexpr double limiting_share = 0.75;
    const auto percent = [](double share) { return concat(std::lround(100 * share), '%'); };
    std::string text = "  chip: ";
    if (report.launch_cycles != 0)
        text += concat("launch ", report.launch_cycles, " cycles, then ");
    text += concat("L2 busy ", percent(report.l2_share), ", DRAM ", percent(report.dram_share));
    if (report.power_share >= 0.01) text += ", at the power limit " + percent(report.power_share);
    const auto [share, limit] =
        std::max({std::pair<double, std::string_view>{report.l2_share, "L2"},
                  {report.dram_share, "DRAM"},
                  {report.power_share, "power, which is inferred"}});
    if (share >= limiting_share) text += concat("; the limit is ", limit);
    return text + '\n';
}

}  // namespace

std::string_view name(Fault fault) { return row_of(fault_names, fault, ErrorCode::value, "fault"); }

Site site_of(const ptx::Module& module, const ptx::Statement& statement) {
    Site site;
    site.line = statement.line;
    site.source = file_and_line(module, statement.source.file, statement.source.line);
    return site;
}

KernelError fault_at(Fault fault, const ptx::Module& module, const ptx::Statement& statement,
                     const Site& site, const std::string& reason) {
    std::string label(name(fault));
    std::replace(label.begin(), label.end(), '_', ' ');
    const std::string thread =
        site.cta ? concat(" in CTA ", to_text(*site.cta), ", thread ", to_text(*site.thread)) : "";
    return KernelError(fault, site,
                       concat(module.name, ':', site.line, source_in_brackets(module, statement),
                              ": ", label, thread, ": ", ptx::name(statement), ": ", reason));
}

KernelError fault_at(Fault fault, const Origin& origin, const std::string& reason) {
    const Warp& warp = *origin.warp;
    const Grid& grid = warp.cta.cluster.grid;
    Site site = site_of(*grid.code.module, *origin.op->statement);
    site.cta = warp.cta.id;
    site.thread = position_in(grid.launch.block, warp_size * warp.index + origin.lane);
    return fault_at(fault, *grid.code.module, *origin.op->statement, site, reason);
}

std::string describe(const Warp& warp) {
    return concat("warp ", warp.index, " of CTA ", to_text(warp.cta.id));
}

std::string describe(const Code& code, const Op& op) {
    return concat(ptx::name(*op.statement), " at line ", op.statement->line,
                  source_in_brackets(*code.module, *op.statement));
}

std::string describe_waits(Cluster& cluster) {
    const Code& code = cluster.grid.code;
    std::string text;
    // Warps that wait for the same thing share a line.
    for (const Cta& cta : cluster.ctas) {
        std::vector<std::pair<std::string, std::string>> lines;
        for (const Warp& warp : cta.warps) {
            for (const Group& group : warp.groups) {
                const Op& op = waiting_op(code, group);
                const bool is_first = text.empty() && lines.empty();
                if (is_first) cluster.origin = {&op, &warp, first_lane(group.lanes)};
                const std::string what =
                    concat(describe(code, op), " waits for ", awaited_by(warp, group));
                const std::string who = concat(
                    warp.index, group.lanes == warp.live ? "" : " lanes " + hex(group.lanes));
                const auto same = std::find_if(lines.begin(), lines.end(), [&](const auto& line) {
                    return line.second == what;
                });
                if (same == lines.end()) {
                    lines.emplace_back(who, what);
                } else {
                    same->first += ", " + who;
                }
            }
        }
        for (const auto& [who, what] : lines) {
            text += concat("\n  CTA ", to_text(cta.id), ", warp ", who, ": ", what);
        }
    }
    return text;
}

std::string format_report(const Report& report) {
    Statistics all;
    for (const Statistics& sm : report.sms) {
        for (const auto member :
             {&Statistics::operations, &Statistics::busy, &Statistics::smem_stall,
              &Statistics::issue_stall, &Statistics::copy_stall, &Statistics::latency_stall,
              &Statistics::idle}) {
            all.*member += sm.*member;
        }
        all.own_datapath_operations += sm.own_datapath_operations;
        all.b200_timing = sm.b200_timing;
        all.timing = sm.timing;
    }
    const auto share = [&](Cycles cycles) {
        return concat(std::fixed, std::setprecision(0),
                      100 * static_cast<double>(cycles) /
                          static_cast<double>(std::max<Cycles>(all.cycles(), 1)),
                      '%');
    };
    std::string text =
        concat(report.kernel, ": ", report.cycles, " modelled cycles, ", std::setprecision(3),
               report.seconds() * 1e6, " us", all.b200_timing ? "" : concat(" [", all.timing, "]"),
               ", for ", report.ctas, report.ctas == 1 ? " CTA" : " CTAs", " on ",
               report.sms.size(), report.sms.size() == 1 ? " SM\n" : " SMs\n");
    if (all.operations != 0) {
        text += concat("  tensor cores: ", all.operations, " MMAs; busy ", share(all.busy),
                       ", shared memory ", share(all.smem_stall), ", issue ",
                       share(all.issue_stall), ", copies ", share(all.copy_stall), ", latency ",
                       share(all.latency_stall), ", idle ", share(all.idle), '\n');
    }
    text += describe_chip(report);
    if (all.own_datapath_operations != 0) text += concat("  ", detail::own_datapath_label, '\n');
    for (const std::string& each : report.approximate) text += "  approximate: " + each + '\n';
    for (const std::string& each : report.warnings) text += "  warning: " + each + '\n';
    return text;
}

}  // namespace tcgen05::gpu
