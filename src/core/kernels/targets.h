// The instruction sets that SIMD code is compiled for. It comes before Highway's headers.
#pragma once

// The kernels need vectors of a fixed width, doubles, and instructions that round to an integer.
#define TCGEN05_KERNEL_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | (HWY_ARCH_ARM_A64 ? HWY_NEON : 0))
#define HWY_DISABLED_TARGETS (~(TCGEN05_KERNEL_TARGETS | HWY_EMU128 | HWY_SCALAR))
