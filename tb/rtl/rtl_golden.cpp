// `make rtl-golden`: compares the reference RTL with every sm_100 tcgen05 word of the golden set.
// Usage: rtl_golden [FILE_OR_FOLDER]
#include <exception>
#include <iostream>

#include "rtl/reference_unit.h"
#include "support/golden.h"

namespace tcgen05::tb {
namespace {

bool rtl_matches(const std::filesystem::path& file_or_folder) {
    RtlExecutor unit(reference_unit());
    Replayed total;
    std::size_t measured = 0;
    for (const std::filesystem::path& file : io::vector_files(file_or_folder)) {
        const io::VectorHeader header = io::VectorReader(file).header();
        if (header.target != Target{} || header.is_design()) continue;
        const Replayed replayed = replay_all(file, unit);
        std::cout << replayed.report << file.filename().string() << " (" << name(header.origin)
                  << "): " << replayed.words << " words, " << replayed.mismatches << " differ\n";
        total.words += replayed.words;
        total.mismatches += replayed.mismatches;
        if (header.origin == io::Origin::hardware) measured += replayed.words;
    }
    std::cout << measured << " words were measured on a B200, and " << total.words - measured
              << " computed by a model\n"
              << total.words << " words checked, " << total.mismatches << " mismatches\n";
    return total.words > 0 && total.mismatches == 0;
}

}  // namespace
}  // namespace tcgen05::tb

int main(int argc, char** argv) {
    try {
        return tcgen05::tb::rtl_matches(argc > 1 ? argv[1] : tcgen05::tb::golden_folder()) ? 0 : 1;
    } catch (const std::exception& error) {
        std::cerr << "rtl_golden: " << error.what() << '\n';
        return 2;
    }
}
