#include "outputs.h"

#include <unistd.h>

#include <system_error>

#include "core/support/text.h"
#include "io/output_file.h"

namespace tcgen05::cli {

Paths given_paths(std::initializer_list<std::optional<std::string>> options) {
    Paths paths;
    for (const std::optional<std::string>& path : options) {
        if (path) paths.emplace_back(*path);
    }
    return paths;
}

bool is_one_file(const std::string& one, const std::string& other) {
    std::error_code ignored;  // They may not exist yet.
    const std::optional<int> descriptor = io::descriptor_of(one);
    return (descriptor && descriptor == io::descriptor_of(other)) ||
           io::destination_of(one) == io::destination_of(other) ||
           std::filesystem::equivalent(one, other, ignored);
}

std::string checked_output(const std::string& path, const Paths& inputs) {
    std::string output = path == "-" ? "/dev/stdout" : path;
    std::error_code ignored;
    for (const std::filesystem::path& input : inputs) {
        if (std::filesystem::equivalent(output, input, ignored)) {
            fail(ErrorCode::file, "cannot write ", output, ": it is also an input");
        }
    }
    // The reader of a named pipe would take a trial for the end.
    if (io::descriptor_of(output) || !std::filesystem::is_fifo(output, ignored)) {
        const io::OutputFile trial(output);
    }
    return output;
}

std::string keep_report_out_of(const std::string& output) {
    if (io::descriptor_of(output) != STDOUT_FILENO) return output;
    const int moved = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return concat("/dev/fd/", moved);
}

}  // namespace tcgen05::cli
