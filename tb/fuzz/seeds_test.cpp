// Keeps the fuzz targets alive in the ordinary build.
#include <gtest/gtest.h>

#include <tcgen05/error.h>

#include "fuzz/targets.h"

namespace tcgen05::fuzz {
namespace {

// A seed that stops early would leave the fuzzer to guess the rest. Those named bad-* must be
// refused; most of them once crashed.
TEST(FuzzTargets, RunTheirSeedsToTheEnd) {
    const std::filesystem::path seeds = TCGEN05_SOURCE_DIR "/tb/fuzz/seeds";
    const tb::Scratch scratch;
    prepare(scratch);
    for (const FuzzTarget& target : fuzz_targets()) {
        for (const auto& seed : std::filesystem::directory_iterator(seeds / target.name)) {
            SCOPED_TRACE(seed.path());
            const bool is_bad = seed.path().filename().string().rfind("bad-", 0) == 0;
            try {
                EXPECT_NE(target.run(tb::read_file(seed), scratch), is_bad);
            } catch (const Error& error) {
                EXPECT_TRUE(is_bad) << error.what();
            }
        }
    }
}

}  // namespace
}  // namespace tcgen05::fuzz
