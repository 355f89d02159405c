// Compiled kernels. Their arguments arrive as bytes, and their buffers as addresses.
#include <array>
#include <chrono>
#include <deque>
#include <exception>

#include <nanobind/stl/array.h>
#include <nanobind/stl/unique_ptr.h>

#include <tcgen05/gpu/launch.h>
#include <tcgen05/io/config.h>
#include <tcgen05/io/statistics.h>
#include <tcgen05/io/streams.h>

#include "conversions.h"
#include "gpu/kernel/stream_recorder.h"

namespace tcgen05::python {
namespace {

using Triple = std::array<std::uint32_t, 3>;

gpu::Dim3 to_dim3(const Triple& sizes) { return {sizes[0], sizes[1], sizes[2]}; }

nb::object to_tuple(const std::optional<gpu::Dim3>& place) {
    if (!place) return nb::none();
    return nb::make_tuple(place->x, place->y, place->z);
}

/// A kernel's output and its file names need not be UTF-8.
nb::object lenient_text(std::string_view text) {
    return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

void* host_pointer(std::uint64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has an array's address only as a number.
    return reinterpret_cast<void*>(static_cast<std::uintptr_t>(address));
}

/// Keeps a run's first slices, so that its trace can be asked for afterwards.
class Recording final : public Timeline {
public:
    static constexpr std::size_t most_slices = 1'000'000;

    void add(const Slice& slice) noexcept override {
        if (dropped_ == 0 && slices_.size() < most_slices && try_to_keep(slice)) return;
        ++dropped_;
    }

    /// Returns how many slices it wrote, and how many the run had.
    std::pair<std::size_t, std::size_t> write(const std::string& path) const {
        std::vector<std::string_view> texts(numbers_.size());
        for (const auto& [text, number] : numbers_) texts[number] = text;
        io::TraceFile file(path);
        auto letter = names_.begin();
        for (const Kept& each : slices_) {
            const std::string name(letter, letter + each.name_size);
            letter += each.name_size;
            file.add({texts[each.module], texts[each.unit], name, each.index, clock_hz_, each.start,
                      each.end});
        }
        file.commit();
        return {slices_.size(), slices_.size() + dropped_};
    }

private:
    struct Kept {
        std::uint32_t module;
        std::uint32_t unit;
        std::uint32_t name_size;
        std::uint64_t index;
        Cycles start;
        Cycles end;
    };

    bool try_to_keep(const Slice& slice) noexcept {
        try {
            names_.insert(names_.end(), slice.name.begin(), slice.name.end());
            slices_.push_back({number_of(slice.module), number_of(slice.unit),
                               static_cast<std::uint32_t>(slice.name.size()), slice.index,
                               slice.start, slice.end});
        } catch (const std::exception&) {
            return false;
        }
        clock_hz_ = slice.clock_hz;
        return true;
    }

    std::uint32_t number_of(std::string_view text) {
        const auto found = numbers_.find(text);
        if (found != numbers_.end()) return found->second;
        return numbers_.emplace(text, static_cast<std::uint32_t>(numbers_.size())).first->second;
    }

    std::map<std::string, std::uint32_t, std::less<>> numbers_;  ///< Of modules and units.
    std::deque<char> names_;  ///< End to end, since each CTA has its own.
    std::deque<Kept> slices_;
    std::uint64_t clock_hz_ = 0;
    std::size_t dropped_ = 0;
};

/// The arguments' buffers. A Triton kernel may also load a `data_ptr()` from a table and follow it,
/// so `find`, if given, is asked for the start and size of the tensor around any other address.
class KernelMemory final : public gpu::GlobalMemory {
public:
    explicit KernelMemory(std::optional<nb::callable> find) : find_(std::move(find)) {}

    std::uint64_t add(std::uint64_t host, std::size_t bytes, bool writable) {
        void* const data = host_pointer(host);
        return writable ? buffers_.add(data, bytes)
                        : buffers_.add(static_cast<const void*>(data), bytes);
    }
    void read(std::uint64_t address, void* data, std::size_t bytes) override {
        access(address, [&](std::uint64_t at) { buffers_.read(at, data, bytes); });
    }
    void write(std::uint64_t address, const void* data, std::size_t bytes) override {
        access(address, [&](std::uint64_t at) { buffers_.write(at, data, bytes); });
    }

private:
    struct Found {
        std::size_t bytes;
        std::uint64_t device_address;
    };

    template <typename Action>
    void access(std::uint64_t address, Action action) {
        const std::uint64_t known = translate(address);
        try {
            action(known);
        } catch (const Error&) {
            if (known != address || !look_up(address)) throw;
            action(translate(address));
        }
    }

    std::uint64_t translate(std::uint64_t address) const {
        const auto below = found_.lower_bound(address);
        if (below == found_.end() || address - below->first >= below->second.bytes) return address;
        return below->second.device_address + (address - below->first);
    }

    bool look_up(std::uint64_t address) {
        if (!find_) return false;
        const nb::gil_scoped_acquire acquire;
        const nb::object tensor = (*find_)(address);
        if (tensor.is_none()) return false;
        const auto [start, bytes] = nb::cast<std::pair<std::uint64_t, std::size_t>>(tensor);
        found_[start] = {bytes, add(start, bytes, true)};
        return true;
    }

    gpu::HostMemory buffers_;
    std::optional<nb::callable> find_;
    std::map<std::uint64_t, Found, std::greater<>> found_;  ///< By host address.
};

nb::bytes encode_tensor_map(int type, std::uint64_t address, std::vector<std::uint64_t> shape,
                            std::vector<std::uint64_t> strides, std::vector<std::uint32_t> box,
                            int swizzle, bool fill_nan) {
    const gpu::TensorMapBytes bytes = gpu::encode({static_cast<gpu::TensorMap::Type>(type),
                                                   address,
                                                   std::move(shape),
                                                   std::move(strides),
                                                   std::move(box),
                                                   {},
                                                   static_cast<gpu::TensorMap::Swizzle>(swizzle),
                                                   fill_nan});
    return nb::bytes(bytes.data(), bytes.size());
}

/// The kernel's name, and each parameter's name, type and size, and whether it is a pointer.
auto describe_kernel(const gpu::Program& program, Name entry) {
    const gpu::Kernel& kernel = program.kernel(entry);
    std::vector<std::tuple<std::string, std::string, std::size_t, bool>> rows;
    rows.reserve(kernel.parameters.size());
    for (const gpu::Parameter& each : kernel.parameters)
        rows.emplace_back(each.name, each.type, each.bytes, each.is_pointer);
    return std::pair(kernel.name, rows);
}

auto report_fields(const gpu::Report& report) {
    std::vector<std::tuple<std::string, double, std::vector<std::uint64_t>>> sms;
    sms.reserve(report.sms.size());
    for (const Statistics& sm : report.sms) {
        sms.emplace_back(sm.module, sm.utilisation(),
                         std::vector{sm.instructions, sm.macs, sm.busy, sm.smem_stall,
                                     sm.issue_stall, sm.copy_stall, sm.latency_stall, sm.idle});
    }
    return std::tuple(report.kernel, report.cycles, report.seconds(), report.ctas,
                      report.instructions, sms, report.approximate, report.warnings,
                      format_report(report));
}

/// Lets Python in seldom, because waiting for the GIL can take milliseconds.
gpu::RunOptions run_options(Timeline& timeline, nb::handle on_progress, nb::handle on_print) {
    using Clock = std::chrono::steady_clock;
    gpu::RunOptions options;
    options.timeline = &timeline;
    options.on_progress = [on_progress, last = Clock::now()](const gpu::Progress& now) mutable {
        if (Clock::now() - last < std::chrono::milliseconds(100)) return;
        const nb::gil_scoped_acquire acquire;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        on_progress(now.ctas_done, now.ctas, now.cycle);
        last = Clock::now();
    };
    options.on_print = [on_print](std::string_view text) {
        const nb::gil_scoped_acquire acquire;
        on_print(lenient_text(text));
    };
    return options;
}

auto launch_kernel(const gpu::Program& program, const std::string& entry,
                   const std::tuple<Triple, Triple, std::optional<Triple>, std::size_t>& sizes,
                   const std::vector<nb::bytes>& arguments, KernelMemory& memory, Name config,
                   const nb::callable& on_progress, const nb::callable& on_print,
                   const std::optional<std::pair<std::string, Triple>>& stream) {
    const auto& [grid, block, cluster, shared_bytes] = sizes;
    gpu::Launch launch{entry, to_dim3(grid), to_dim3(block), {}, shared_bytes, {}};
    if (cluster) launch.cluster = to_dim3(*cluster);
    for (const nb::bytes& each : arguments)
        launch.arguments.emplace_back(each.c_str(), each.c_str() + each.size());
    auto recording = std::make_unique<Recording>();
    gpu::RunOptions options = run_options(*recording, on_progress, on_print);
    std::optional<io::StreamWriter> file;
    if (stream) {
        options.stream_cta = to_dim3(stream->second);
        options.stream =
            &file.emplace(stream->first, io::Origin::model,
                          gpu::stream_source(program.kernel(entry).name, options.stream_cta));
    }
    const gpu::Report report = without_gil(
        [&] { return gpu::launch(program, launch, memory, io::parse_config(config), options); });
    if (file) file->commit();
    return std::pair(report_fields(report), std::move(recording));
}

void translate_kernel_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const gpu::KernelError& error) {
        const gpu::Site& site = error.site();
        const nb::object type = nb::module_::import_("tcgen05").attr("KernelError");
        const nb::object raised = type(lenient_text(error.what()), name(error.fault()), site.line,
                                       site.source.empty() ? nb::none() : lenient_text(site.source),
                                       to_tuple(site.cta), to_tuple(site.thread));
        PyErr_SetObject(type.ptr(), raised.ptr());
    }
}

}  // namespace

void bind_launch(nb::module_& module) {
    using nb::literals::operator""_a;
    nb::register_exception_translator(translate_kernel_error);
    nb::class_<gpu::Program>(module, "Program")
        .def(nb::init<std::string_view, std::string>(), nb::call_guard<nb::gil_scoped_release>())
        .def("kernel", describe_kernel);
    nb::class_<KernelMemory>(module, "KernelMemory")
        .def(nb::init<std::optional<nb::callable>>(), "find"_a.none())
        .def("add", &KernelMemory::add);
    nb::class_<Recording>(module, "Recording")
        .def("write", &Recording::write, nb::call_guard<nb::gil_scoped_release>());
    module.def("encode_tensor_map", encode_tensor_map);
    module.def("launch", launch_kernel);
}

}  // namespace tcgen05::python
