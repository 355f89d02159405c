// With TCGEN05_SIMD off, the reference does everything.
#include "core/convert/loops.h"
#include "core/kernels/kernels.h"

namespace tcgen05::kernels {

const std::vector<Engine>& engines() {
    static const std::vector<Engine> none;
    return none;
}

}  // namespace tcgen05::kernels

const tcgen05::simd::Loops* tcgen05::simd::loops() { return nullptr; }
