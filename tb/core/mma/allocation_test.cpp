// A program of its own, so that the other tests keep AddressSanitizer's `operator new`.
#include <gtest/gtest.h>

#include <tcgen05/named_datapaths.h>

#include "core/mma/small_product.h"
#include "support/heap.h"

namespace tcgen05::tb {
namespace {

TEST(Dot, AllocatesNothing) {
    for (const Target target : distinct_targets()) {
        for (const Operation& operation : operations(target)) {
            const std::size_t at_start = allocations();
            SmallProduct product(operation, 1, 1, 128);
            Request request = product.request();
            request.target = target;
            const std::size_t before = allocations();
            ASSERT_GT(before, at_start) << "the counter is not counting";

            const std::uint32_t word = dot(request);
            if (operation.d_type != Format::s32) {
                request.datapath = datapath(operation, target);
                ASSERT_EQ(dot(request), word);
            }
            ASSERT_EQ(allocations(), before) << name(operation) << " on " << name(target);
            ASSERT_EQ(decode(operation.d_type, word), product.expected[0]);
        }
    }
}

TEST(Mma, LeavesDAsItWasWhenMemoryRunsOut) {
    constexpr std::size_t size = 256;
    const Matrix ones = encode(Format::bf16, std::vector<double>(size * size, 1), size, size);
    for (const unsigned threads : {1U, 2U, 3U}) {  // Two share B, and three cut D up.
        int failures = 0;
        for (std::size_t allowed = 0; allowed < 80; ++allowed) {
            std::vector<float> d(size * size, 5);
            const Request request(parse_operation("bf16"), ones, ones, view(d, size, size),
                                  view(d, size, size));
            const HostOptions options{std::string(engines().front()), threads};
            float expected = 5 + size;
            try {
                const FailingHeap heap(allowed);
                mma(request, options);
            } catch (const std::bad_alloc&) {
                ++failures;
                expected = 5;
            }
            ASSERT_EQ(d, std::vector<float>(size * size, expected)) << threads << ", " << allowed;
            if (expected != 5 && options.engine == "reference") break;  // Which is slow.
        }
        if (engines().size() > 1) {
            EXPECT_GT(failures, 0);
        }
        EXPECT_LT(failures, 80) << "no run had all the memory that it needs";
    }
}

TEST(Dot, OfTwoVectorsAllocatesNothing) {
    const std::vector<std::uint32_t> ones(100, 0x3c00);
    const std::size_t before = allocations();
    EXPECT_EQ(dot(Operation{}, ones, ones), 0x42c80000U);
    EXPECT_EQ(allocations(), before);
}

}  // namespace
}  // namespace tcgen05::tb
