// What every exported function does on its way in and out.
#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <new>
#include <vector>

#include <tcgen05/c.h>
#include <tcgen05/test_vector.h>

#include "core/support/text.h"

namespace tcgen05::c_api {

tcgen05_status report(tcgen05_error* error, tcgen05_status status, const char* message) noexcept;

/// Runs `body`, and turns what it throws into a status and a message.
template <typename Body>
tcgen05_status guarded(tcgen05_error* error, const Body& body) noexcept {
    try {
        body();
        return report(error, TCGEN05_OK, "");
    } catch (const Error& failure) {
        return report(error, static_cast<tcgen05_status>(failure.code()), failure.what());
    } catch (const std::bad_alloc&) {
        return report(error, TCGEN05_ERROR_MEMORY, "out of memory");
    } catch (const std::exception& failure) {
        return report(error, TCGEN05_ERROR_INTERNAL, failure.what());
    } catch (...) {
        return report(error, TCGEN05_ERROR_INTERNAL, "an unknown exception");
    }
}

template <typename Value>
Value& required(Value* pointer, std::string_view what) {
    if (pointer == nullptr) fail(ErrorCode::buffer, what, " is null");
    return *pointer;
}

/// A struct with a size field, which must be of this release.
template <typename Struct>
Struct& sized(Struct* pointer, std::string_view what) {
    Struct& value = required(pointer, what);
    if (value.size != sizeof value) {
        fail(ErrorCode::value, what, "->size is ", value.size,
             ", but must be the struct's sizeof, which is ", sizeof value, " in this library");
    }
    return value;
}

inline std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }

void require(const Verdict& verdict);

/// Release 0.1.0's `tcgen05_datapath` ended before `others`.
inline constexpr std::size_t short_datapath_size = offsetof(tcgen05_datapath, others);
/// The size that a caller's datapath states, which may be the short one. Callers copy those that we
/// make, so ours state the same; without one of theirs, only the short size is safe.
std::size_t datapath_size(const tcgen05_datapath* datapath);

/// A datapath's fields as C and SystemVerilog hold them: an optional one has a flag before it.
std::vector<std::int32_t> datapath_words(const Datapath& datapath);
/// `datapath` with its first fields taken from such words.
Datapath with_words(Datapath datapath, const std::int32_t* words, std::size_t count);

Operation from_c(const tcgen05_operation& operation);
Target from_c(tcgen05_target target);
Datapath from_c(const tcgen05_datapath* datapath);
Request from_c(const tcgen05_request* request);

tcgen05_operation to_c(const Operation& operation);
tcgen05_target to_c(Target target);
tcgen05_datapath to_c(const Datapath& datapath, std::size_t size);

using Words = std::vector<std::uint32_t>;
/// A, B, C, D, the scales of A and of B, and the metadata, each row-major.
std::array<Words, 7> operand_words(const TestVector& vector);

template <typename To, typename From>
To view_as(const From& view) {
    return {view.data,    view.size_bytes, view.container_bits, view.rows,
            view.columns, view.row_stride, view.column_stride,  view.offset};
}

}  // namespace tcgen05::c_api
