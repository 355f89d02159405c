// tcgen05 run: a CUDA program, with the stand-in of cudart/ in place of NVIDIA's runtime.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <map>

#include <fmt/format.h>

#include <tcgen05/gpu/launch.h>
#include <tcgen05/io/statistics.h>

#include "console.h"
#include "core/support/text.h"
#include "cudart/protocol.h"
#include "io/config_json.h"
#include "io/output_file.h"
#include "options.h"
#include "outputs.h"

namespace tcgen05::cli {
namespace {

Arch parse_device(const std::string& text) {
    const Arch arch = parse_target(text, "").arch;
    if (arch != Arch::sm_100 && arch != Arch::sm_120) {
        fail(ErrorCode::target, "it is ", name(arch), ", but must be sm_100 or sm_120");
    }
    return arch;
}

gpu::Dim3 parse_cta(std::string_view text) {
    std::array<std::uint32_t, 3> parts{};
    for (std::uint32_t& part : parts) {
        const std::size_t comma = text.find(',');
        part = parse_number<std::uint32_t>(text.substr(0, comma));
        if (comma == std::string_view::npos) return {parts[0], parts[1], parts[2]};
        text.remove_prefix(comma + 1);
    }
    fail(ErrorCode::value, "it has more than the three parts X,Y,Z");
}

struct RunArguments {
    ConfigOptions config;
    Text trace;
    Text stream;
    gpu::Dim3 stream_cta{0, 0, 0};
    std::uint64_t stream_launch = 0;
    Arch arch = Arch::sm_100;
    unsigned threads = 0;
    std::vector<std::string> program;

    void bind(CLI::App& app) {
        config.bind(app);
        option(app, "--arch", arch, parse_device, "ARCH",
               "sm_100, or sm_120 for a program with that GPU's mma.sync");
        option(app, "--trace", trace, "FILE.json", "Write what each SM did, for Perfetto");
        CLI::Option* saves = option(app, "--stream", stream, "FILE.jsonl",
                                    "Save one CTA's tcgen05 instructions, for `validate`");
        option(app, "--stream-cta", stream_cta, parse_cta, "X[,Y[,Z]]", "That CTA; 0 by default")
            ->needs(saves);
        option(app, "--stream-launch", stream_launch, parse_number<std::uint64_t>, "N",
               "Its launch, among those of kernels with tcgen05; 0, the first, by default")
            ->needs(saves);
        option(app, "--threads", threads, parse_number<unsigned>, "N",
               "0, the default, is one per core. It never changes a bit");
        option(app, "program", program, "PROGRAM [ARGUMENT]",
               concat("After --. Build it with: ", cudart::nvcc_command(100)))
            ->required()
            ->expected(1 << 20, -1)  // Room for all, since CLI11 splits an "extra" one like [a,b].
            ->allow_extra_args(false);
        app.positionals_at_end();
    }
};

void append_to_variable(const char* variable, const std::string& items) {
    const char* old = std::getenv(variable);
    setenv(variable, (old == nullptr || *old == 0 ? items : concat(old, ':', items)).c_str(), 1);
}

/// By their bare names, since `LD_PRELOAD` cannot hold a path with a space.
void preload_stand_in() {
    std::error_code error;
    const std::filesystem::path folder =
        std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
        "lib/tcgen05";
    for (const char* name :
         {"libtcgen05_cudart13.so", "libtcgen05_cudart12.so", "libtcgen05_cuda.so"}) {
        if (!exists(folder / name)) {
            fail(ErrorCode::file, (folder / name).string(),
                 " is missing. It is built only for Linux, without sanitizers");
        }
        append_to_variable("LD_PRELOAD", name);
    }
    append_to_variable("LD_LIBRARY_PATH", folder.string());
}

/// Returns the status as `waitpid` gives it.
int run_to_end(std::vector<std::string> words) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_t child = 0;
    int status = 0;
    int error = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ);
    if (error == 0 && waitpid(child, &status, 0) < 0) error = errno;
    if (error != 0) fail(ErrorCode::file, "cannot run ", words[0], ": ", std::strerror(error));
    return status;
}

/// What the program's processes have logged.
struct RunLog {
    struct Total {
        std::string name;
        std::uint64_t launches = 0;
        Cycles cycles = 0;
    };
    std::map<std::string, Total> kernels;  ///< By symbol.
    std::uint64_t launches = 0;
    bool has_stream = false;
    Status status = Status::success;

    RunLog(const std::string& path, std::uint64_t clock_hz, Timeline* timeline) {
        std::ifstream log(path);
        std::string symbol;
        std::string module;
        std::string unit;
        std::string name;
        Slice slice;
        for (char letter = 0; log >> letter;) {
            const cudart::Entry entry{letter};
            if (entry == cudart::Entry::launch &&
                log >> std::quoted(symbol) >> std::quoted(name) >> slice.end) {
                ++launches;
                Total& total = kernels[symbol];
                total = {name, total.launches + 1, total.cycles + slice.end};
            } else if (entry == cudart::Entry::slice &&
                       log >> std::quoted(module) >> std::quoted(unit) >> std::quoted(name) >>
                           slice.index >> slice.start >> slice.end) {
                if (timeline != nullptr)
                    timeline->add(
                        {module, unit, name, slice.index, clock_hz, slice.start, slice.end});
            } else if (entry == cudart::Entry::stream) {
                has_stream = true;
            } else {
                status = std::max(
                    status, entry == cudart::Entry::fault ? Status::negative : Status::unusable);
            }
        }
    }

    void print_totals(std::uint64_t clock_hz) const {
        fmt::print(stderr, "{:>8}{:>14}{:>14}  kernel\n", "launches", "cycles", "microseconds");
        for (const auto& [symbol, total] : kernels) {
            fmt::print(stderr, "{:8}{:14}{:14.2f}  {}\n", total.launches, total.cycles,
                       1e6 * static_cast<double>(total.cycles) / static_cast<double>(clock_hz),
                       total.name);
        }
    }
};

/// The program writes it, from whatever folder it is in by then.
std::string stream_path(const RunArguments& arguments) {
    if (!arguments.stream) return "";
    const std::string path = checked_output(
        *arguments.stream, given_paths({arguments.config.file, arguments.program[0]}));
    if (io::descriptor_of(path)) {
        fail(ErrorCode::file, "--stream needs a file of its own, since the program writes it");
    }
    if (arguments.trace && is_one_file(*arguments.trace, path)) {
        fail(ErrorCode::value, "--stream and --trace name the same file");
    }
    return std::filesystem::absolute(path);
}

Status run_program(const RunArguments& arguments) {
    const ModelConfig config = arguments.config.launching();
    const int sm = static_cast<int>(arguments.arch);
    const std::string stream = stream_path(arguments);
    Text trace_path;
    if (arguments.trace) {
        trace_path = checked_output(*arguments.trace,
                                    given_paths({arguments.config.file, arguments.program[0]}));
        trace_path = keep_report_out_of(*trace_path);
    }
    // The file has no name, so nothing is left if a signal ends this process.
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
    if (!file) fail(ErrorCode::file, "cannot make a temporary file: ", std::strerror(errno));
    fcntl(fileno(file.get()), F_SETFD, FD_CLOEXEC);
    const std::string log_path = concat("/proc/", getpid(), "/fd/", fileno(file.get()));
    preload_stand_in();
    setenv(cudart::log_variable, log_path.c_str(), 1);
    setenv(cudart::config_variable, io::format_config(config).c_str(), 1);
    setenv(cudart::sm_variable, concat(sm).c_str(), 1);
    setenv(cudart::threads_variable, concat(arguments.threads).c_str(), 1);
    setenv(cudart::trace_variable, trace_path ? "1" : "", 1);
    setenv(cudart::stream_variable, stream.c_str(), 1);
    const auto [x, y, z] = arguments.stream_cta;
    setenv(cudart::stream_place_variable,
           concat(arguments.stream_launch, ' ', x, ' ', y, ' ', z).c_str(), 1);

    const int ending = run_to_end(arguments.program);
    if (WIFSIGNALED(ending)) {
        fmt::print(stderr, "error: {} was ended by a signal: {}\n", arguments.program[0],
                   strsignal(WTERMSIG(ending)));
        return Status{128 + WTERMSIG(ending)};
    }
    std::optional<io::TraceFile> trace;
    if (trace_path) trace.emplace(*trace_path);
    const RunLog log(log_path, gpu::kernel_clock_hz(config), trace ? &*trace : nullptr);
    if (trace && log.status != Status::unusable) trace->commit();
    if (log.launches > 1) log.print_totals(gpu::kernel_clock_hz(config));

    constexpr int not_linked = 127;  // The dynamic linker's status.
    if (WEXITSTATUS(ending) == not_linked) {
        Console().warn("if an undefined symbol is named above, the model lacks that CUDA function");
    } else if (log.launches == 0 && log.status == Status::success) {
        Console().warn(
            concat("no kernel ran on the model. A program needs: ", cudart::nvcc_command(sm)));
    }
    if (arguments.stream && !log.has_stream) {
        const bool ran_well = WEXITSTATUS(ending) == 0 && log.status == Status::success;
        if (ran_well) {
            fail(ErrorCode::value, "no stream was saved: the program has no launch number ",
                 arguments.stream_launch, " of a kernel with tcgen05 instructions");
        }
        Console().warn("no stream was saved");
    }
    return WEXITSTATUS(ending) != 0 ? Status{WEXITSTATUS(ending)} : log.status;
}

}  // namespace

Command run_command() { return {"run", "Run a CUDA program's kernels on the model", run_program}; }

}  // namespace tcgen05::cli
