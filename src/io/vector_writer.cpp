#include <tcgen05/io/vectors.h>

#include <utility>

#include "core/arithmetic/rules.h"
#include "core/support/text.h"
#include "io/datapath_json.h"
#include "io/hex_words.h"
#include "io/json.h"
#include "io/output_file.h"
#include "io/vector_format.h"

namespace tcgen05::io {
namespace {

Json header_json(const VectorHeader& header) {
    // Version 1 serves wherever it means the same, so that older releases can read the file.
    const bool is_old = !header.foreign && (!header.datapath || fits_version_1(*header.datapath));
    const int version = is_old ? 1 : vector_format_version;
    Json json = Json::object(
        {{"format", vector_format_name}, {"version", version}, {"origin", name(header.origin)}});
    if (!header.device.empty()) json.set("device", header.device);
    if (header.foreign) {
        json.set("arch", foreign_arch);
    } else if (header.states_arch || header.target.arch != Target{}.arch ||
               (version > 1 && header.origin == Origin::hardware)) {
        json.set("arch", name(header.target.arch));
    }
    if (!header.foreign || header.target != Target{}) {
        json.set("instruction", name(header.target.instruction));
    }
    if (header.datapath) json.set("datapath", to_json(*header.datapath));
    if (!header.source.empty()) json.set("source", header.source);
    return json;
}

Json record_json(const Request& request, std::string_view label) {
    const Operation& operation = request.operation;
    Json json = Json::object();
    if (!label.empty()) json.set("name", label);
    json.set("kind", name(operation.kind));
    json.set("a_type", name(operation.a_type));
    json.set("b_type", name(operation.b_type));
    json.set("d_type", name(operation.d_type));
    if (operation.saturate) json.set("saturate", true);
    if (operation.scale_type) {
        json.set("scale_type", name(*operation.scale_type));
        json.set("scale_vec", operation.scale_vec);
    }
    if (request.instruction_k != 0) json.set("instruction_k", request.instruction_k);
    if (request.c_shift != 0) json.set("c_shift", request.c_shift);
    if (request.m() != 1 || request.n() != 1) {
        json.set("m", request.m());
        json.set("n", request.n());
    }

    const auto set_array = [&](std::string_view key, const View& words, Format format) {
        if (!words.empty()) json.set(key, format_words(words, info(format).bits));
    };
    set_array("a", request.a, operation.a_type);
    set_array("b", request.b.transposed(), operation.b_type);
    if (operation.scale_type) {
        set_array("scale_a", request.scale_a, *operation.scale_type);
        set_array("scale_b", request.scale_b, *operation.scale_type);
    }
    if (operation.sparse) json.set("metadata", format_words(request.metadata, metadata_bits));
    set_array("c", request.c, operation.d_type);
    set_array("d", request.d, operation.d_type);
    return json;
}

/// Whether a reader would give the request the datapath that it has now.
bool has_datapath_of(const VectorHeader& header, const Request& request) {
    if (needs_own_datapath(request.operation) && !header.datapath) return false;
    const std::optional<Datapath> read =
        complete(header.datapath.value_or(PartialDatapath{}), request.operation, header.target);
    return !read || *read == (request.datapath ? suited(*request.datapath, request.operation)
                                               : datapath(request.operation, header.target));
}

void require_writable(const VectorHeader& header, const Request& request) {
    const Verdict verdict = check(request);
    if (!verdict.legal()) throw Error(verdict.code, verdict.reason);
    require_record_size(request.m(), request.n());
    if (request.target != header.target) {
        fail(ErrorCode::target, "the request is for ", name(request.target),
             ", but the file's header says ", name(header.target));
    }
    if (!has_datapath_of(header, request)) {
        fail(ErrorCode::datapath, "the request's datapath differs from that of the file's header");
    }
    // Each word takes two bytes or more, and strides of 0 let a small buffer stand for very many.
    const std::uint64_t operand_words =
        std::uint64_t{request.m()} * request.a.columns + std::uint64_t{request.n()} * request.k();
    if (operand_words > max_record_bytes / 2) {
        fail(ErrorCode::limit, "A and B have ", operand_words,
             " words, which do not fit a line of ", max_record_bytes, " bytes");
    }
}

}  // namespace

struct VectorWriter::State {
    State(const std::filesystem::path& path, VectorHeader its_header)
        : header(std::move(its_header)), file(path) {}

    VectorHeader header;
    OutputFile file;
    bool has_records = false;
};

VectorWriter::VectorWriter(const std::filesystem::path& path, VectorHeader header)
    : state_(std::make_unique<State>(path, std::move(header))) {
    if (state_->header.foreign && state_->header.target.arch != Target{}.arch) {
        fail(ErrorCode::target, "a device that is not NVIDIA's cannot have the architecture ",
             name(state_->header.target.arch));
    }
    if (state_->header.datapath) require_in_bounds(*state_->header.datapath);
    state_->file.write(header_json(state_->header).one_line() + '\n');
}

VectorWriter::VectorWriter(VectorWriter&& other) noexcept = default;
VectorWriter& VectorWriter::operator=(VectorWriter&& other) noexcept = default;
VectorWriter::~VectorWriter() = default;

void VectorWriter::write(const Request& request, std::string_view name) {
    require_writable(state_->header, request);
    const std::string line = record_json(request, name).one_line();
    if (line.size() > max_record_bytes) {
        fail(ErrorCode::limit, "the record needs a line of ", line.size(),
             " bytes, but the limit is ", max_record_bytes);
    }
    state_->file.write(line);
    state_->file.write("\n");
    state_->has_records = true;
}

void VectorWriter::commit() {
    if (!state_->has_records) fail(ErrorCode::file, "a vector file needs at least one record");
    state_->file.commit();
}

}  // namespace tcgen05::io
