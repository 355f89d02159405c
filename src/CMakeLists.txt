add_library(tcgen05_core STATIC
    core/arithmetic/datapath.cpp
    core/arithmetic/exact_sum.cpp
    core/arithmetic/format.cpp
    core/arithmetic/named_datapaths.cpp
    core/arithmetic/operation.cpp
    core/arithmetic/operation_name.cpp
    core/arithmetic/reference.cpp
    core/arithmetic/target.cpp
    core/mma/check.cpp
    core/mma/matrix.cpp
    core/mma/mma.cpp
    core/mma/parts.cpp
    core/mma/sparse.cpp
    core/mma/view_rules.cpp
    core/support/threads.cpp
    machine/calibration.cpp
    machine/clock.cpp
    machine/config.cpp
    machine/gemm_bound.cpp
    machine/gemm_fit.cpp
    machine/gemm_forecast.cpp
    machine/gemm_problem.cpp
    machine/gemm_timing.cpp
    machine/instructions.cpp
    machine/least_squares.cpp
    machine/parameters.cpp
    machine/pipeline.cpp
    machine/presets.cpp
    machine/tensor_pipe.cpp
    machine/timing_text.cpp
    gemm/compare.cpp
    gemm/convert.cpp
    gemm/epilogue.cpp
    gemm/error.cpp
    gemm/f32_scales.cpp
    gemm/gemm.cpp
    gemm/grid.cpp
    gemm/infer.cpp
    gemm/integers.cpp
    gemm/losses.cpp
    gemm/operands.cpp
    gemm/overflow.cpp
    gemm/prune.cpp
    gemm/quantise.cpp
    gemm/quantised.cpp
    gemm/recipe.cpp
    gemm/restarts.cpp
    gemm/scale_layout.cpp
    gemm/tasks.cpp
    gpu/kernel/allocate.cpp
    gpu/kernel/allocation.cpp
    gpu/kernel/barriers.cpp
    gpu/kernel/bulk_copies.cpp
    gpu/kernel/chip.cpp
    gpu/kernel/cluster.cpp
    gpu/kernel/compile.cpp
    gpu/kernel/control.cpp
    gpu/kernel/cp_async.cpp
    gpu/kernel/decoder.cpp
    gpu/kernel/grid.cpp
    gpu/kernel/launch.cpp
    gpu/kernel/launch_control.cpp
    gpu/kernel/loads.cpp
    gpu/kernel/mbarriers.cpp
    gpu/kernel/messages.cpp
    gpu/kernel/print.cpp
    gpu/kernel/program.cpp
    gpu/kernel/shadow.cpp
    gpu/kernel/special_registers.cpp
    gpu/kernel/step.cpp
    gpu/kernel/stream_recorder.cpp
    gpu/kernel/tensor_core.cpp
    gpu/kernel/tensor_maps.cpp
    gpu/kernel/traffic.cpp
    gpu/lockstep/fields.cpp
    gpu/lockstep/lockstep.cpp
    gpu/lockstep/outcomes.cpp
    gpu/ptx/constants.cpp
    gpu/ptx/legality.cpp
    gpu/ptx/listing.cpp
    gpu/ptx/module.cpp
    gpu/ptx/operands.cpp
    gpu/ptx/qualifiers.cpp
    gpu/ptx/statements.cpp
    gpu/ptx/targets.cpp
    gpu/ptx/tcgen05_others.cpp
    gpu/ptx/tensor_statement.cpp
    gpu/ptx/text.cpp
    gpu/ptx/tokens.cpp
    gpu/ptx/variables.cpp
    gpu/scalar/bits.cpp
    gpu/scalar/combine.cpp
    gpu/scalar/compare.cpp
    gpu/scalar/convert.cpp
    gpu/scalar/decode.cpp
    gpu/scalar/exchange.cpp
    gpu/scalar/float.cpp
    gpu/scalar/float_type.cpp
    gpu/scalar/integer.cpp
    gpu/scalar/warp_mma.cpp
    gpu/tcgen05/descriptors.cpp
    gpu/tcgen05/execute.cpp
    gpu/tcgen05/footprint.cpp
    gpu/tcgen05/idesc_rules.cpp
    gpu/tcgen05/lay_out.cpp
    gpu/tcgen05/memories.cpp
    gpu/tcgen05/plan.cpp
    gpu/tcgen05/prepare.cpp
    gpu/tcgen05/races.cpp
    gpu/tcgen05/scheduler.cpp
    gpu/tcgen05/smem_matrix.cpp
    gpu/tcgen05/stream_loads.cpp
    gpu/tcgen05/tmem_layout.cpp
    gpu/tcgen05/transfers.cpp
    gpu/tcgen05/zero_columns.cpp
    gpu/tma/box_copy.cpp
    gpu/tma/host_memory.cpp
    gpu/tma/tensor_map.cpp
    gpu/warp/fragments.cpp
    gpu/warp/layout.cpp
    device/bursts.cpp
    device/job.cpp
    device/job_epilogue.cpp
    device/job_memory.cpp
    device/page_table.cpp
    device/register_file.cpp
    device/tile_run.cpp
    device/tiles.cpp
    device/worker.cpp
    verify/causes.cpp
    verify/checker.cpp
    verify/judge.cpp
    verify/rtl_executor.cpp
    verify/lockstep_driver.cpp
    verify/coverage/bins.cpp
    verify/coverage/corner_coverage.cpp
    verify/coverage/coverage.cpp
    verify/coverage/possible_bins.cpp
    verify/coverage/reached_bins.cpp
    verify/coverage/report.cpp
    verify/explain/differences.cpp
    verify/diagnose/diagnose.cpp
    verify/diagnose/groups.cpp
    verify/diagnose/scorer.cpp
    verify/diagnose/search.cpp
    verify/diagnose/space.cpp
    verify/diagnose/text.cpp
    verify/diagnose/undecided.cpp
    verify/diagnose/words.cpp
    verify/explain/explain.cpp
    verify/explain/findings.cpp
    verify/explain/nearby_rules.cpp
    verify/explain/operands.cpp
    verify/explain/other_rules.cpp
    verify/explain/text.cpp
    verify/generate/broken_rules.cpp
    verify/generate/floats.cpp
    verify/generate/generator.cpp
    verify/generate/instructions.cpp
    verify/generate/mma_data.cpp
    verify/generate/stream_cases.cpp
    verify/generate/stream_coverage.cpp
    verify/generate/stream_generator.cpp
    verify/generate/test_case.cpp
    frontends/lowering/elements.cpp
    frontends/lowering/limbs.cpp
    frontends/lowering/multiply.cpp
    frontends/lowering/plan.cpp
    frontends/pto/execute.cpp
    frontends/pto/legality.cpp
    frontends/pto/post_processing.cpp
    frontends/pto/rounding.cpp
    frontends/pto/tiles.cpp
    frontends/pto/types.cpp
    frontends/tosa/check.cpp
    frontends/tosa/execute.cpp
    frontends/tosa/operands.cpp
    frontends/tosa/shapes.cpp
    frontends/tosa/types.cpp)
add_library(tcgen05::core ALIAS tcgen05_core)
tcgen05_own_target(tcgen05_core)
set_target_properties(tcgen05_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tcgen05_core
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
find_package(Threads REQUIRED)
target_link_libraries(tcgen05_core PRIVATE Threads::Threads)

if(TCGEN05_SIMD)
    tcgen05_require(hwy TCGEN05_SIMD)
    target_sources(tcgen05_core PRIVATE core/convert/loops.cpp core/kernels/kernels.cpp)
    if(TARGET hwy AND TCGEN05_FETCH AND TCGEN05_INSTALL)
        # Users of the package will not have this Highway, so the library carries it.
        target_sources(tcgen05_core PRIVATE $<TARGET_OBJECTS:hwy>)
        target_link_libraries(tcgen05_core PRIVATE $<BUILD_INTERFACE:hwy::hwy>)
        install(FILES $<TARGET_PROPERTY:hwy,SOURCE_DIR>/LICENSE-BSD3
                DESTINATION share/tcgen05 RENAME LICENSE-highway)
    else()
        target_link_libraries(tcgen05_core PRIVATE hwy::hwy)
    endif()
    tcgen05_summary("SIMD kernels" "on")
else()
    target_sources(tcgen05_core PRIVATE core/kernels/no_kernels.cpp)
    tcgen05_summary("SIMD kernels" "off (TCGEN05_SIMD), so the slow reference does everything")
endif()

# The bits must not depend on the flags of a project that builds this one.
target_compile_options(tcgen05_core PRIVATE -fno-fast-math -ffp-contract=off)
set_source_files_properties(core/convert/loops.cpp core/kernels/kernels.cpp
    PROPERTIES COMPILE_OPTIONS "-frounding-math;$<$<NOT:$<CONFIG:Debug>>:-O3>")
