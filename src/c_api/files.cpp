#include "c_api/files.h"

#include <tcgen05/io/config.h>
#include <tcgen05/io/streams.h>

#include "core/support/text.h"

namespace tcgen05::c_api {

#ifdef TCGEN05_HAS_IO

std::optional<ModelConfig> read_optional_config(std::string_view path) {
    if (path.empty()) return std::nullopt;
    return io::read_config(path);
}

void open_stream_file(LockstepDriver& driver, std::string_view path) {
    driver.open_stream(std::make_shared<io::StreamReader>(path));
}

#else

constexpr std::string_view no_io = ": this library was built without tcgen05::io";

std::optional<ModelConfig> read_optional_config(std::string_view path) {
    if (!path.empty()) fail(ErrorCode::file, "cannot read ", path, no_io);
    return std::nullopt;
}

void open_stream_file(LockstepDriver& /*driver*/, std::string_view path) {
    fail(ErrorCode::file, "cannot read ", path, no_io);
}

#endif

}  // namespace tcgen05::c_api
