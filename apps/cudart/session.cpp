// Runs kernels, and tells the user and the command what happened.
#include "session.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include <tcgen05/io/config.h>
#include <tcgen05/io/streams.h>

#include "gpu/kernel/stream_recorder.h"

namespace tcgen05::cudart {
namespace {

std::string environment(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
}

[[noreturn]] void exit_with(const std::string& message) {
    static_cast<void>(std::fflush(stdout));
    fmt::print(stderr, "error: {}\n", message);
    _exit(2);
}

/// One `write`, so that the lines of several processes do not mix.
void append_to_log(const std::string& lines) {
    const int log = open(environment(log_variable).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log < 0) exit_with("`tcgen05 run` has ended, so the model stops");
    if (write(log, lines.data(), lines.size()) != static_cast<ssize_t>(lines.size())) {
        exit_with("cannot write the temporary file of `tcgen05 run`");
    }
    close(log);
}

template <typename... Fields>
std::string log_line(Entry entry, const Fields&... fields) {
    return (std::string(1, static_cast<char>(entry)) + ... + concat(' ', fields)) + '\n';
}

class LoggedSlices final : public Timeline {
public:
    void add(const Slice& slice) noexcept override {
        lines_ += log_line(Entry::slice, std::quoted(slice.module), std::quoted(slice.unit),
                           std::quoted(slice.name), slice.index, slice.start, slice.end);
    }
    /// Also ends the process if the command has gone, even if the program catches Ctrl-C.
    void flush() { append_to_log(std::exchange(lines_, {})); }

private:
    std::string lines_;
};

Status status_of(gpu::Fault fault) {
    switch (fault) {
    case gpu::Fault::not_modelled:
    case gpu::Fault::illegal:
        return Status::illegal_instruction;
    case gpu::Fault::out_of_bounds:
        return Status::illegal_address;
    case gpu::Fault::misaligned:
        return Status::misaligned_address;
    case gpu::Fault::deadlock:
    case gpu::Fault::endless:
        return Status::launch_timeout;
    case gpu::Fault::leak:
        return Status::tensor_memory_leak;
    default:
        return Status::launch_failure;
    }
}

/// A stream that cannot be saved ends the process: it is not the program's mistake.
gpu::Report launch_and_save(const gpu::Program& program, const gpu::Launch& launch,
                            const ModelConfig& config, gpu::RunOptions options) {
    try {
        io::StreamWriter file(environment(stream_variable), io::Origin::model,
                              gpu::stream_source(readable_name(launch.entry), options.stream_cta));
        options.stream = &file;
        gpu::Report report = gpu::launch(program, launch, global_memory(), config, options);
        file.commit();
        append_to_log(log_line(Entry::stream));
        return report;
    } catch (const gpu::KernelError&) {
        throw;
    } catch (const Error& error) {
        stop(error.what());
    }
}

}  // namespace

std::string readable_name(const std::string& symbol) {
    constexpr std::size_t longest = 100;
    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    // The demangler would take a C name such as `f` for a type.
    const std::string name = text && symbol.rfind("_Z", 0) == 0 ? text.get() : symbol;
    return name.size() <= longest ? name : name.substr(0, longest) + "...";
}

Session::Session() {
    try {
        config = io::parse_config(environment(config_variable));
        sm = std::stoi(environment(sm_variable));
        threads_ = static_cast<unsigned>(std::stoul(environment(threads_variable)));
    } catch (const std::exception&) {
        exit_with("this CUDA runtime is a stand-in, which needs the environment of `tcgen05 run`");
    }
    if (environment(stream_variable).empty()) return;
    std::istringstream(environment(stream_place_variable)) >> launches_before_stream_.emplace() >>
        stream_cta_.x >> stream_cta_.y >> stream_cta_.z;
}

bool Session::is_streamed(const gpu::Program& program, const gpu::Launch& launch) {
    if (!launches_before_stream_ || !gpu::has_tcgen05(program, launch.entry)) return false;
    if ((*launches_before_stream_)-- != 0) return false;
    launches_before_stream_.reset();
    return true;
}

void Session::run(const gpu::Program& program, const gpu::Launch& launch) {
    const std::string name = readable_name(launch.entry);
    LoggedSlices slices;
    const auto run_with_progress = [&] {
        cli::Console console;
        gpu::RunOptions options;
        options.host.threads = threads_;
        options.timeline = environment(trace_variable).empty() ? nullptr : &slices;
        options.first_cycle = now;
        options.on_progress = [&](const gpu::Progress& progress) {
            slices.flush();
            console.progress(
                static_cast<double>(progress.ctas_done) / static_cast<double>(progress.ctas),
                concat("cycle ", progress.cycle, " of ", name));
        };
        if (!is_streamed(program, launch))
            return gpu::launch(program, launch, global_memory(), config, options);
        options.stream_cta = stream_cta_;
        return launch_and_save(program, launch, config, options);
    };
    try {
        const gpu::Report report = run_with_progress();
        now += report.cycles;
        append_to_log(
            log_line(Entry::launch, std::quoted(report.kernel), std::quoted(name), report.cycles));
        show(report);
    } catch (const gpu::KernelError& error) {
        fault = status_of(error.fault());
        append_to_log(log_line(Entry::fault));
        fmt::print(stderr, "error: {}\n", error.what());
    }
    slices.flush();
}

void Session::show(gpu::Report report) {
    constexpr std::uint64_t always_shown = 10;
    const std::size_t known = shown_.size();
    shown_.insert(report.kernel);
    shown_.insert(report.approximate.begin(), report.approximate.end());
    shown_.insert(report.warnings.begin(), report.warnings.end());
    if (++launches_ > always_shown && shown_.size() == known) return;
    report.kernel = readable_name(report.kernel);
    fmt::print(stderr, "{}", gpu::format_report(report));
}

Status& last_error() {
    thread_local Status status = Status::success;
    return status;
}

Status call(const char* function, const std::function<void()>& work) {
    auto& session = the<Session>();
    const std::lock_guard lock(session.mutex);
    if (session.fault != Status::success) return session.fault;
    const auto refused = [&](Status status, const std::string& reason) {
        session.warnings.warn(concat(function, " fails: ", reason));
        return last_error() = status;
    };
    try {
        work();
        return Status::success;
    } catch (const Refusal& refusal) {
        return refused(refusal.status, refusal.reason);
    } catch (const Error& error) {
        return refused(Status::invalid_value, error.what());
    } catch (const std::exception& error) {
        stop(concat(function, ": ", error.what()));
    }
}

Status call_launch(const std::function<void()>& work) {
    const Status status = call("a launch", work);
    if (status != Status::success) append_to_log(log_line(Entry::fault));
    return status;
}

void stop(const std::string& message) {
    append_to_log(log_line(Entry::stopped));
    exit_with(message);
}

}  // namespace tcgen05::cudart
