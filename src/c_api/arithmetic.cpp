// The C functions for names, sizes and results.
#include <algorithm>
#include <cstring>

#include <tcgen05/c.h>
#include <tcgen05/judge.h>
#include <tcgen05/mma.h>
#include <tcgen05/named_datapaths.h>

#include "c_api/boundary.h"
#include "core/arithmetic/datapath_field.h"
#include "core/arithmetic/rules.h"

namespace tcgen05::c_api {
namespace {

Operation existing(const tcgen05_operation* operation) {
    const Operation result = from_c(required(operation, "operation"));
    require_legal(result);
    return result;
}

void require_capacity(std::size_t capacity, std::size_t needed) {
    if (capacity >= needed) return;
    fail(ErrorCode::buffer, "capacity is ", capacity, ", but must be at least ", needed);
}

void copy_text(const std::string& text, char& buffer, std::size_t capacity) {
    require_capacity(capacity, text.size() + 1);
    std::copy_n(text.c_str(), text.size() + 1, &buffer);
}

ComparisonPolicy policy_of(const tcgen05_policy* policy) {
    if (policy == nullptr) return {};
    const tcgen05_policy& given = sized(policy, "policy");
    if (given.reserved != 0) {
        fail(ErrorCode::value, "policy->reserved is ", given.reserved, ", but must be 0");
    }
    return {given.any_nan != 0, given.either_zero != 0, given.ulps,
            parse_causes(text_or_empty(given.waive))};
}

}  // namespace

extern "C" {

const char* tcgen05_version() { return TCGEN05_VERSION; }

tcgen05_status tcgen05_parse_operation(const char* name, tcgen05_operation* operation,
                                       tcgen05_error* error) {
    return guarded(error, [&] {
        required(operation, "operation") = to_c(parse_operation(&required(name, "name")));
    });
}

tcgen05_status tcgen05_operation_name(const tcgen05_operation* operation, char* name,
                                      size_t capacity, tcgen05_error* error) {
    return guarded(error, [&] {
        copy_text(tcgen05::name(existing(operation)), required(name, "name"), capacity);
    });
}

tcgen05_status tcgen05_parse_target(const char* arch, const char* instruction,
                                    tcgen05_target* target, tcgen05_error* error) {
    return guarded(error, [&] {
        required(target, "target") =
            to_c(parse_target(text_or_empty(arch), text_or_empty(instruction)));
    });
}

tcgen05_status tcgen05_operations(tcgen05_target target, tcgen05_operation* operations,
                                  size_t capacity, size_t* count, tcgen05_error* error) {
    return guarded(error, [&] {
        std::size_t& total = required(count, "count");
        const std::vector<Operation> all = tcgen05::operations(from_c(target));
        if (operations != nullptr || capacity != 0) {
            require_capacity(capacity, all.size());
            std::transform(all.begin(), all.end(), &required(operations, "operations"),
                           [](const Operation& each) { return to_c(each); });
        }
        total = all.size();
    });
}

tcgen05_status tcgen05_get_sizes(const tcgen05_operation* operation, size_t k, tcgen05_sizes* sizes,
                                 tcgen05_error* error) {
    return guarded(error, [&] {
        const Operation known = existing(operation);
        if (k > max_dimension) fail(ErrorCode::limit, "k is ", k, ", above ", max_dimension);
        const std::size_t depth = k != 0 ? k : instruction_k(known);
        sized(sizes, "sizes") = {sizeof *sizes, depth, stored_k(known, depth),
                                 scale_blocks(known, depth), metadata_words(known, depth)};
    });
}

tcgen05_status tcgen05_get_datapath(const tcgen05_operation* operation, tcgen05_target target,
                                    tcgen05_datapath* datapath, tcgen05_error* error) {
    return guarded(error, [&] {
        const std::size_t size = datapath_size(&required(datapath, "datapath"));
        const tcgen05_datapath path =
            to_c(tcgen05::datapath(existing(operation), from_c(target)), size);
        std::memcpy(datapath, &path, size);
    });
}

tcgen05_status tcgen05_get_named_datapath(const tcgen05_operation* operation, const char* name,
                                          tcgen05_datapath* datapath, tcgen05_error* error) {
    return guarded(error, [&] {
        const Datapath path = named_datapath(&required(name, "name"), existing(operation));
        sized(datapath, "datapath") = to_c(path, sizeof *datapath);
    });
}

tcgen05_status tcgen05_set_datapath_field(tcgen05_datapath* datapath, const char* name,
                                          const char* value, tcgen05_error* error) {
    return guarded(error, [&] {
        Datapath path = from_c(&sized(datapath, "datapath"));
        const DatapathField& field = datapath_field(&required(name, "name"));
        field.set(path, field.from_text(&required(value, "value")));
        *datapath = to_c(path, sizeof *datapath);
    });
}

tcgen05_status tcgen05_get_datapath_field(const tcgen05_datapath* datapath, const char* name,
                                          char* value, size_t capacity, tcgen05_error* error) {
    return guarded(error, [&] {
        const DatapathField& field = datapath_field(&required(name, "name"));
        copy_text(field.text(field.get(from_c(datapath))), required(value, "value"), capacity);
    });
}

tcgen05_status tcgen05_encode(int32_t format, double value, uint32_t* word, tcgen05_error* error) {
    return guarded(error,
                   [&] { required(word, "word") = encode(static_cast<Format>(format), value); });
}

tcgen05_status tcgen05_decode(int32_t format, uint32_t word, double* value, tcgen05_error* error) {
    return guarded(error,
                   [&] { required(value, "value") = decode(static_cast<Format>(format), word); });
}

tcgen05_status tcgen05_check(const tcgen05_request* request, tcgen05_error* error) {
    std::string warnings;
    const tcgen05_status status = guarded(error, [&] {
        const Verdict verdict = check(from_c(request));
        require(verdict);
        for (const std::string& warning : verdict.warnings) warnings += warning + '\n';
    });
    return status == TCGEN05_OK ? report(error, status, warnings.c_str()) : status;
}

tcgen05_status tcgen05_mma(const tcgen05_request* request, tcgen05_error* error) {
    return guarded(error, [&] {
        const Request converted = from_c(request);
        mma(converted, {"", std::max(request->threads, 1U)});
    });
}

tcgen05_status tcgen05_dot(const tcgen05_request* request, size_t row, size_t column,
                           uint32_t* word, tcgen05_error* error) {
    return guarded(error, [&] { required(word, "word") = dot(from_c(request), row, column); });
}

tcgen05_status tcgen05_compare(const tcgen05_request* request, const tcgen05_view* actual,
                               const tcgen05_policy* policy, tcgen05_counts* counts,
                               tcgen05_error* error) {
    return guarded(error, [&] {
        tcgen05_counts& total = sized(counts, "counts");
        Judge judge(policy_of(policy));
        judge.check(from_c(request), view_as<View>(required(actual, "actual")));
        total.words += judge.words();
        total.mismatches += judge.mismatches();
        total.any_nan += judge.let_through().any_nan;
        total.either_zero += judge.let_through().either_zero;
        total.ulps += judge.let_through().ulps;
        total.waived += judge.let_through().waived;
    });
}

}  // extern "C"
}  // namespace tcgen05::c_api
