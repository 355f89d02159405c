// The arithmetic and the timing. The instruction-level front ends are in <tcgen05/isa/>.
#pragma once

#include <tcgen05/array.h>
#include <tcgen05/checker.h>
#include <tcgen05/config.h>
#include <tcgen05/coverage.h>
#include <tcgen05/datapath.h>
#include <tcgen05/error.h>
#include <tcgen05/executor.h>
#include <tcgen05/explain.h>
#include <tcgen05/format.h>
#include <tcgen05/gemm.h>
#include <tcgen05/gemm_timing.h>
#include <tcgen05/generate.h>
#include <tcgen05/matrix.h>
#include <tcgen05/mma.h>
#include <tcgen05/operation.h>
#include <tcgen05/quantise.h>
#include <tcgen05/request.h>
#include <tcgen05/scale_layout.h>
#include <tcgen05/sparse.h>
#include <tcgen05/statistics.h>
#include <tcgen05/target.h>
#include <tcgen05/timeline.h>
#include <tcgen05/timing.h>
#include <tcgen05/version.h>
#include <tcgen05/view.h>
