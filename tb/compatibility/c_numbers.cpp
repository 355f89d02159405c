// The numbers that a binary built against <tcgen05/c.h> of 0.1.0 holds.
#include <cstddef>
#include <cstdint>

#include <tcgen05/c.h>

static_assert(TCGEN05_OK == 0);
static_assert(TCGEN05_ERROR_OPERATION == 1);
static_assert(TCGEN05_ERROR_TARGET == 2);
static_assert(TCGEN05_ERROR_DATAPATH == 3);
static_assert(TCGEN05_ERROR_SHAPE == 4);
static_assert(TCGEN05_ERROR_BUFFER == 5);
static_assert(TCGEN05_ERROR_OVERLAP == 6);
static_assert(TCGEN05_ERROR_METADATA == 7);
static_assert(TCGEN05_ERROR_LIMIT == 8);
static_assert(TCGEN05_ERROR_VALUE == 9);
static_assert(TCGEN05_ERROR_FILE == 10);
static_assert(TCGEN05_ERROR_MEMORY == 64);
static_assert(TCGEN05_ERROR_INTERNAL == 65);
static_assert(TCGEN05_ERROR_X_OR_Z == 66);

static_assert(TCGEN05_F32 == 0);
static_assert(TCGEN05_TF32 == 1);
static_assert(TCGEN05_BF16 == 2);
static_assert(TCGEN05_F16 == 3);
static_assert(TCGEN05_E5M2 == 4);
static_assert(TCGEN05_E4M3 == 5);
static_assert(TCGEN05_E3M2 == 6);
static_assert(TCGEN05_E2M3 == 7);
static_assert(TCGEN05_E2M1 == 8);
static_assert(TCGEN05_UE4M3 == 9);
static_assert(TCGEN05_UE8M0 == 10);
static_assert(TCGEN05_U8 == 11);
static_assert(TCGEN05_S8 == 12);
static_assert(TCGEN05_U4 == 13);
static_assert(TCGEN05_S4 == 14);
static_assert(TCGEN05_S32 == 15);

static_assert(TCGEN05_KIND_TF32 == 0);
static_assert(TCGEN05_KIND_F16 == 1);
static_assert(TCGEN05_KIND_F8F6F4 == 2);
static_assert(TCGEN05_KIND_I8 == 3);
static_assert(TCGEN05_KIND_MXF8F6F4 == 4);
static_assert(TCGEN05_KIND_MXF4 == 5);
static_assert(TCGEN05_KIND_MXF4NVF4 == 6);
static_assert(TCGEN05_KIND_I4 == 7);

static_assert(TCGEN05_INSTRUCTION_TCGEN05 == 0);
static_assert(TCGEN05_INSTRUCTION_MMA == 1);
static_assert(TCGEN05_INSTRUCTION_WGMMA == 2);
static_assert(TCGEN05_INSTRUCTION_UNNAMED == 3);

static_assert(TCGEN05_ROUND_TOWARD_ZERO == 0);
static_assert(TCGEN05_ROUND_NEAREST_EVEN == 1);
static_assert(TCGEN05_ROUND_DOWN == 2);
static_assert(TCGEN05_ROUND_UP == 3);

static_assert(TCGEN05_SCHEDULE_CHAIN == 0);
static_assert(TCGEN05_SCHEDULE_SPLIT_THEN_ADD == 1);

static_assert(TCGEN05_CATEGORY_FINITE == 0);
static_assert(TCGEN05_CATEGORY_INFINITE == 1);
static_assert(TCGEN05_CATEGORY_NAN == 2);

static_assert(TCGEN05_SOURCE_PRODUCT == 0);
static_assert(TCGEN05_SOURCE_GROUP == 1);
static_assert(TCGEN05_SOURCE_C == 2);
static_assert(TCGEN05_SOURCE_CARRIED == 3);

static_assert(TCGEN05_ROLE_FUSED == 0);
static_assert(TCGEN05_ROLE_FINAL_ADDITION == 1);
static_assert(TCGEN05_ROLE_INTEGER == 2);

static_assert(TCGEN05_STIMULUS_CORNERS == 0);
static_assert(TCGEN05_STIMULUS_UNIFORM == 1);

// The layouts on a 64-bit host. A struct whose size is not here may grow at its end.
#if SIZE_MAX == UINT64_MAX

static_assert(sizeof(tcgen05_error) == 1024);
static_assert(offsetof(tcgen05_error, message) == 0);

static_assert(sizeof(tcgen05_operation) == 32);
static_assert(offsetof(tcgen05_operation, kind) == 0);
static_assert(offsetof(tcgen05_operation, a_type) == 4);
static_assert(offsetof(tcgen05_operation, b_type) == 8);
static_assert(offsetof(tcgen05_operation, d_type) == 12);
static_assert(offsetof(tcgen05_operation, scale_type) == 16);
static_assert(offsetof(tcgen05_operation, scale_vec) == 20);
static_assert(offsetof(tcgen05_operation, sparse) == 24);
static_assert(offsetof(tcgen05_operation, saturate) == 28);

static_assert(sizeof(tcgen05_target) == 8);
static_assert(offsetof(tcgen05_target, arch) == 0);
static_assert(offsetof(tcgen05_target, instruction) == 4);

static_assert(offsetof(tcgen05_datapath, size) == 0);
static_assert(offsetof(tcgen05_datapath, step_length) == 8);
static_assert(offsetof(tcgen05_datapath, fraction_bits) == 12);
static_assert(offsetof(tcgen05_datapath, has_min_exponent) == 16);
static_assert(offsetof(tcgen05_datapath, min_exponent) == 20);
static_assert(offsetof(tcgen05_datapath, group_size) == 24);
static_assert(offsetof(tcgen05_datapath, alignment) == 28);
static_assert(offsetof(tcgen05_datapath, rounding) == 32);
static_assert(offsetof(tcgen05_datapath, result_bits) == 36);
static_assert(offsetof(tcgen05_datapath, schedule) == 40);
static_assert(offsetof(tcgen05_datapath, reserved) == 44);

static_assert(sizeof(tcgen05_view) == 64);
static_assert(offsetof(tcgen05_view, data) == 0);
static_assert(offsetof(tcgen05_view, size_bytes) == 8);
static_assert(offsetof(tcgen05_view, container_bits) == 16);
static_assert(offsetof(tcgen05_view, rows) == 24);
static_assert(offsetof(tcgen05_view, columns) == 32);
static_assert(offsetof(tcgen05_view, row_stride) == 40);
static_assert(offsetof(tcgen05_view, column_stride) == 48);
static_assert(offsetof(tcgen05_view, offset) == 56);

static_assert(sizeof(tcgen05_mutable_view) == 64);
static_assert(offsetof(tcgen05_mutable_view, data) == 0);
static_assert(offsetof(tcgen05_mutable_view, size_bytes) == 8);
static_assert(offsetof(tcgen05_mutable_view, container_bits) == 16);
static_assert(offsetof(tcgen05_mutable_view, rows) == 24);
static_assert(offsetof(tcgen05_mutable_view, columns) == 32);
static_assert(offsetof(tcgen05_mutable_view, row_stride) == 40);
static_assert(offsetof(tcgen05_mutable_view, column_stride) == 48);
static_assert(offsetof(tcgen05_mutable_view, offset) == 56);

static_assert(offsetof(tcgen05_request, size) == 0);
static_assert(offsetof(tcgen05_request, operation) == 8);
static_assert(offsetof(tcgen05_request, a) == 40);
static_assert(offsetof(tcgen05_request, b) == 104);
static_assert(offsetof(tcgen05_request, c) == 168);
static_assert(offsetof(tcgen05_request, d) == 232);
static_assert(offsetof(tcgen05_request, scale_a) == 296);
static_assert(offsetof(tcgen05_request, scale_b) == 360);
static_assert(offsetof(tcgen05_request, metadata) == 424);
static_assert(offsetof(tcgen05_request, target) == 488);
static_assert(offsetof(tcgen05_request, datapath) == 496);
static_assert(offsetof(tcgen05_request, instruction_k) == 504);
static_assert(offsetof(tcgen05_request, c_shift) == 512);
static_assert(offsetof(tcgen05_request, threads) == 516);

static_assert(offsetof(tcgen05_sizes, size) == 0);
static_assert(offsetof(tcgen05_sizes, k) == 8);
static_assert(offsetof(tcgen05_sizes, stored_k) == 16);
static_assert(offsetof(tcgen05_sizes, scale_blocks) == 24);
static_assert(offsetof(tcgen05_sizes, metadata_words) == 32);

static_assert(sizeof(tcgen05_exact_value) == 24);
static_assert(offsetof(tcgen05_exact_value, category) == 0);
static_assert(offsetof(tcgen05_exact_value, negative) == 4);
static_assert(offsetof(tcgen05_exact_value, magnitude) == 8);
static_assert(offsetof(tcgen05_exact_value, unit) == 16);

static_assert(offsetof(tcgen05_term, source) == 0);
static_assert(offsetof(tcgen05_term, k) == 8);
static_assert(offsetof(tcgen05_term, last_k) == 16);
static_assert(offsetof(tcgen05_term, a) == 24);
static_assert(offsetof(tcgen05_term, b) == 28);
static_assert(offsetof(tcgen05_term, scale_a) == 32);
static_assert(offsetof(tcgen05_term, scale_b) == 36);
static_assert(offsetof(tcgen05_term, value) == 40);
static_assert(offsetof(tcgen05_term, exponent) == 64);
static_assert(offsetof(tcgen05_term, sets_e) == 68);
static_assert(offsetof(tcgen05_term, kept) == 72);
static_assert(offsetof(tcgen05_term, lost) == 96);
static_assert(offsetof(tcgen05_term, lost_bits) == 104);

static_assert(offsetof(tcgen05_step, role) == 0);
static_assert(offsetof(tcgen05_step, instruction) == 8);
static_assert(offsetof(tcgen05_step, term_count) == 16);
static_assert(offsetof(tcgen05_step, terms) == 24);
static_assert(offsetof(tcgen05_step, has_e) == 32);
static_assert(offsetof(tcgen05_step, e) == 36);
static_assert(offsetof(tcgen05_step, fraction_bits) == 40);
static_assert(offsetof(tcgen05_step, sum) == 48);
static_assert(offsetof(tcgen05_step, rounding) == 72);
static_assert(offsetof(tcgen05_step, result_bits) == 76);
static_assert(offsetof(tcgen05_step, word) == 80);
static_assert(offsetof(tcgen05_step, rounding_error) == 88);

static_assert(offsetof(tcgen05_dropped_bits, operand) == 0);
static_assert(offsetof(tcgen05_dropped_bits, k) == 8);
static_assert(offsetof(tcgen05_dropped_bits, word) == 16);
static_assert(offsetof(tcgen05_dropped_bits, used) == 20);

static_assert(offsetof(tcgen05_explanation, text) == 0);
static_assert(offsetof(tcgen05_explanation, datapath) == 8);
static_assert(offsetof(tcgen05_explanation, dropped_count) == 16);
static_assert(offsetof(tcgen05_explanation, dropped) == 24);
static_assert(offsetof(tcgen05_explanation, step_count) == 32);
static_assert(offsetof(tcgen05_explanation, steps) == 40);
static_assert(offsetof(tcgen05_explanation, word) == 48);
static_assert(offsetof(tcgen05_explanation, exact) == 56);
static_assert(offsetof(tcgen05_explanation, exact_word) == 64);
static_assert(offsetof(tcgen05_explanation, has_ulps) == 68);
static_assert(offsetof(tcgen05_explanation, ulps) == 72);

static_assert(offsetof(tcgen05_rule, description) == 0);
static_assert(offsetof(tcgen05_rule, target) == 8);
static_assert(offsetof(tcgen05_rule, datapath) == 16);

static_assert(offsetof(tcgen05_rules, text) == 0);
static_assert(offsetof(tcgen05_rules, count) == 8);
static_assert(offsetof(tcgen05_rules, rules) == 16);

static_assert(offsetof(tcgen05_generator_config, size) == 0);
static_assert(offsetof(tcgen05_generator_config, operation) == 8);
static_assert(offsetof(tcgen05_generator_config, target) == 40);
static_assert(offsetof(tcgen05_generator_config, datapath) == 48);
static_assert(offsetof(tcgen05_generator_config, seed) == 56);
static_assert(offsetof(tcgen05_generator_config, m) == 64);
static_assert(offsetof(tcgen05_generator_config, n) == 72);
static_assert(offsetof(tcgen05_generator_config, k) == 80);
static_assert(offsetof(tcgen05_generator_config, stimulus) == 88);
static_assert(offsetof(tcgen05_generator_config, reserved) == 92);

static_assert(offsetof(tcgen05_vector, request) == 0);
static_assert(offsetof(tcgen05_vector, d) == 8);

#endif
