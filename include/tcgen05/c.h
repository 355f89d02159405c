/* The C99 interface, in the shared library tcgen05_c. See docs/c.md.
 *
 * Every call is reentrant, and one that fails writes nothing but `error`, which may be null.
 * A struct's `size` is its `sizeof`, by which a later library knows the fields that you have.
 * In a struct that the library makes it is never above yours, so you may copy that struct.
 * The operation, the target, the views and the error have none, and never change. */
#ifndef TCGEN05_DETAIL_C_H
#define TCGEN05_DETAIL_C_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,cppcoreguidelines-*): this is C. */
#include <stddef.h>
#include <stdint.h>

#include <tcgen05/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers of all enums are fixed. Fields hold them as int32_t. */

typedef enum tcgen05_status {
    TCGEN05_OK = 0,
    TCGEN05_ERROR_OPERATION = 1, /* An illegal mix of kind, types, scaling or options. */
    TCGEN05_ERROR_TARGET = 2,    /* An unknown target, or one that lacks the operation. */
    TCGEN05_ERROR_DATAPATH = 3,  /* Your datapath is outside the bounds. */
    TCGEN05_ERROR_SHAPE = 4,     /* The operands' shapes do not fit each other. */
    TCGEN05_ERROR_BUFFER = 5,    /* A null pointer, or a buffer that is too narrow or short. */
    TCGEN05_ERROR_OVERLAP = 6,   /* D overlaps an input or itself. */
    TCGEN05_ERROR_METADATA = 7,  /* An illegal sparsity nibble or pattern. */
    TCGEN05_ERROR_LIMIT = 8,     /* A size beyond a stated limit. */
    TCGEN05_ERROR_VALUE = 9,     /* A name, number or struct size that cannot be used. */
    TCGEN05_ERROR_FILE = 10,     /* A file that cannot be read, understood or written. */
    TCGEN05_ERROR_MEMORY = 64,   /* The host has too little. */
    TCGEN05_ERROR_INTERNAL = 65, /* Any other failure. */
    TCGEN05_ERROR_X_OR_Z = 66    /* SystemVerilog only: a word has an X or a Z bit. */
} tcgen05_status;

enum tcgen05_format {
    TCGEN05_F32 = 0,
    TCGEN05_TF32 = 1,
    TCGEN05_BF16 = 2,
    TCGEN05_F16 = 3,
    TCGEN05_E5M2 = 4,
    TCGEN05_E4M3 = 5,
    TCGEN05_E3M2 = 6,
    TCGEN05_E2M3 = 7,
    TCGEN05_E2M1 = 8,
    TCGEN05_UE4M3 = 9,
    TCGEN05_UE8M0 = 10,
    TCGEN05_U8 = 11,
    TCGEN05_S8 = 12,
    TCGEN05_U4 = 13,
    TCGEN05_S4 = 14,
    TCGEN05_S32 = 15
};

enum tcgen05_kind {
    TCGEN05_KIND_TF32 = 0,
    TCGEN05_KIND_F16 = 1,
    TCGEN05_KIND_F8F6F4 = 2,
    TCGEN05_KIND_I8 = 3,
    TCGEN05_KIND_MXF8F6F4 = 4,
    TCGEN05_KIND_MXF4 = 5,
    TCGEN05_KIND_MXF4NVF4 = 6,
    TCGEN05_KIND_I4 = 7
};

enum tcgen05_instruction {
    TCGEN05_INSTRUCTION_TCGEN05 = 0,
    TCGEN05_INSTRUCTION_MMA = 1,
    TCGEN05_INSTRUCTION_WGMMA = 2,
    TCGEN05_INSTRUCTION_UNNAMED = 3 /* For sm_90: as MMA, but fp8 is refused. */
};

enum tcgen05_rounding {
    TCGEN05_ROUND_TOWARD_ZERO = 0,
    TCGEN05_ROUND_NEAREST_EVEN = 1,
    TCGEN05_ROUND_DOWN = 2,
    TCGEN05_ROUND_UP = 3,
    TCGEN05_ROUND_ODD = 4,
    TCGEN05_ROUND_NEAREST_AWAY = 5
};

enum tcgen05_schedule { TCGEN05_SCHEDULE_CHAIN = 0, TCGEN05_SCHEDULE_SPLIT_THEN_ADD = 1 };

/* Why a call failed. Each caller has its own, so there is no state to share. */
typedef struct tcgen05_error {
    char message[1024];
} tcgen05_error;

/* ---- What to compute */

typedef struct tcgen05_operation {
    int32_t kind;
    int32_t a_type;
    int32_t b_type;
    int32_t d_type;     /* Also the type of C. */
    int32_t scale_type; /* 0 without scales. */
    int32_t scale_vec;  /* Scales per row and instruction; 0 without scales. */
    int32_t sparse;
    int32_t saturate;
} tcgen05_operation;

/* All zeros is the B200's tcgen05.mma. */
typedef struct tcgen05_target {
    int32_t arch; /* 90 for sm_90, and so on; 0 is sm_100. */
    int32_t instruction;
} tcgen05_target;

/* <tcgen05/datapath_fields.h> has each field's meaning and bounds. */
typedef struct tcgen05_datapath {
    size_t size;
    int32_t step_length;
    int32_t fraction_bits;
    int32_t has_min_exponent;
    int32_t min_exponent;
    int32_t group_size;
    int32_t alignment;
    int32_t rounding;
    int32_t result_bits;
    int32_t schedule;
    int32_t reserved; /* 0. */
    /* The other fields, for tcgen05_set_datapath_field alone. Zeros are their defaults, except that
     * within_instruction is true, as in release 0.1.0. */
    int32_t others[48];
} tcgen05_datapath;

/* Element (row, column) is container `offset + row * row_stride + column * column_stride`, with the
 * value in its low bits. 4-bit containers lie two to a byte, low nibble first. An operand that is
 * left out is all zeros. */
typedef struct tcgen05_view {
    const void* data;
    size_t size_bytes;
    int32_t container_bits; /* 4, 8, 16 or 32. TCGEN05_VIEW notes the items' type above bit 7. */
    size_t rows;
    size_t columns;
    size_t row_stride;
    size_t column_stride;
    size_t offset;
} tcgen05_view;

typedef struct tcgen05_mutable_view {
    void* data;
    size_t size_bytes;
    int32_t container_bits;
    size_t rows;
    size_t columns;
    size_t row_stride;
    size_t column_stride;
    size_t offset;
} tcgen05_mutable_view;

/* A row-major view of a flat array (not a pointer) of 8-, 16- or 32-bit words. `float` is refused
 * for any format but f32 and tf32: tcgen05_encode makes the others. `int32_t` items must be in the
 * range of an integer format. */
#define TCGEN05_VIEW(array, rows, columns) \
    { (array), sizeof(array), TCGEN05_DETAIL_CONTAINER(array), (rows), (columns), (columns), 1, 0 }
/* The minus does not compile for an array of arrays, whose rows would pass for containers. */
#define TCGEN05_DETAIL_CONTAINER(array) \
    (8 * sizeof *(array) + (sizeof *(array) == 4) * TCGEN05_DETAIL_ITEM(__typeof__(-*(array))))
#define TCGEN05_DETAIL_ITEM(type) \
    ((type)0.5 > 0 ? TCGEN05_DETAIL_FLOAT : (type)(-1) < 1 ? TCGEN05_DETAIL_SIGNED : 0)
#define TCGEN05_DETAIL_FLOAT 0x100
#define TCGEN05_DETAIL_SIGNED 0x200

/* D = A x B + C, of any size. Start from `{sizeof request}`: zero is every field's default. */
typedef struct tcgen05_request {
    size_t size;
    tcgen05_operation operation;
    tcgen05_view a;         /* M x stored_k. */
    tcgen05_view b;         /* K x N. */
    tcgen05_view c;         /* M x N, or left out for zero. */
    tcgen05_mutable_view d; /* M x N. Only tcgen05_mma and tcgen05_check use it. */
    tcgen05_view scale_a;   /* M x scale_blocks. */
    tcgen05_view scale_b;   /* N x scale_blocks. */
    tcgen05_view metadata;  /* M x metadata_words, in 32-bit containers. */
    tcgen05_target target;
    const tcgen05_datapath* datapath; /* Your own, in place of the target's. */
    size_t instruction_k;             /* The depth of one instruction; 0 for the largest. */
    int32_t c_shift;                  /* PTX's scale-input-d. */
    uint32_t threads;                 /* At most this many for tcgen05_mma; 0 is one. */
} tcgen05_request;

/* The lengths of a row that follow from an operation and a depth. */
typedef struct tcgen05_sizes {
    size_t size;
    size_t k;
    size_t stored_k;
    size_t scale_blocks;
    size_t metadata_words;
} tcgen05_sizes;

/* Such as "0.2.0". */
const char* tcgen05_version(void);

/* Takes the names of `tcgen05 list`, or short ones such as "bf16" and "nvfp4.sp". */
tcgen05_status tcgen05_parse_operation(const char* name, tcgen05_operation* operation,
                                       tcgen05_error* error);
/* 64 bytes hold any name. */
tcgen05_status tcgen05_operation_name(const tcgen05_operation* operation, char* name,
                                      size_t capacity, tcgen05_error* error);
/* Such as "sm_90" and "wgmma". Null or "" is sm_100, and the architecture's usual instruction.
 * fp8 on sm_90 has no usual one, and is refused unless you name it. */
tcgen05_status tcgen05_parse_target(const char* arch, const char* instruction,
                                    tcgen05_target* target, tcgen05_error* error);
/* The target's operations. With `operations` null and `capacity` 0, only their count. */
tcgen05_status tcgen05_operations(tcgen05_target target, tcgen05_operation* operations,
                                  size_t capacity, size_t* count, tcgen05_error* error);
/* `k` is the logical depth, or 0 for that of the largest instruction. */
tcgen05_status tcgen05_get_sizes(const tcgen05_operation* operation, size_t k, tcgen05_sizes* sizes,
                                 tcgen05_error* error);
/* The target's datapath, as a start for your own. */
tcgen05_status tcgen05_get_datapath(const tcgen05_operation* operation, tcgen05_target target,
                                    tcgen05_datapath* datapath, tcgen05_error* error);
/* That of another matrix unit, such as "cdna3". */
tcgen05_status tcgen05_get_named_datapath(const tcgen05_operation* operation, const char* name,
                                          tcgen05_datapath* datapath, tcgen05_error* error);
/* Any field by its name, with a value such as "24", "tree", "true", "null" or "7fc00000". 64 bytes
 * hold any value. */
tcgen05_status tcgen05_set_datapath_field(tcgen05_datapath* datapath, const char* name,
                                          const char* value, tcgen05_error* error);
tcgen05_status tcgen05_get_datapath_field(const tcgen05_datapath* datapath, const char* name,
                                          char* value, size_t capacity, tcgen05_error* error);

/* The word nearest to `value`, ties to even, and the exact value of a word. */
tcgen05_status tcgen05_encode(int32_t format, double value, uint32_t* word, tcgen05_error* error);
tcgen05_status tcgen05_decode(int32_t format, uint32_t word, double* value, tcgen05_error* error);

/* ---- The arithmetic */

/* Whether tcgen05_mma would accept the request. If so, the message lists the rules in use that no
 * device has confirmed, one to a line. */
tcgen05_status tcgen05_check(const tcgen05_request* request, tcgen05_error* error);
/* Writes D. */
tcgen05_status tcgen05_mma(const tcgen05_request* request, tcgen05_error* error);
/* One word of D. */
tcgen05_status tcgen05_dot(const tcgen05_request* request, size_t row, size_t column,
                           uint32_t* word, tcgen05_error* error);

/* ---- How one word arises. <tcgen05/explain.h> describes the fields.
 *
 * From here on the library allocates the results, and you free them; null may be freed. Lists hold
 * pointers, so that these structs can grow at their ends. */

enum tcgen05_category {
    TCGEN05_CATEGORY_FINITE = 0,
    TCGEN05_CATEGORY_INFINITE = 1,
    TCGEN05_CATEGORY_NAN = 2
};

enum tcgen05_source {
    TCGEN05_SOURCE_PRODUCT = 0,
    TCGEN05_SOURCE_GROUP = 1,
    TCGEN05_SOURCE_C = 2,
    TCGEN05_SOURCE_CARRIED = 3
};

enum tcgen05_role {
    TCGEN05_ROLE_FUSED = 0,
    TCGEN05_ROLE_FINAL_ADDITION = 1,
    TCGEN05_ROLE_INTEGER = 2
};

/* magnitude x 2^unit. Other structs hold it by value, so it never changes. */
typedef struct tcgen05_exact_value {
    int32_t category;
    int32_t negative;
    uint64_t magnitude;
    int32_t unit;
} tcgen05_exact_value;

typedef struct tcgen05_term {
    int32_t source;
    size_t k;
    size_t last_k;
    uint32_t a;
    uint32_t b;
    uint32_t scale_a;
    uint32_t scale_b;
    tcgen05_exact_value value;
    int32_t exponent;
    int32_t sets_e;
    tcgen05_exact_value kept;
    double lost;
    int32_t lost_bits;
} tcgen05_term;

typedef struct tcgen05_step {
    int32_t role;
    size_t instruction;
    size_t term_count;
    const tcgen05_term* const* terms;
    int32_t has_e;
    int32_t e;
    int32_t fraction_bits;
    tcgen05_exact_value sum;
    int32_t rounding;
    int32_t result_bits;
    uint32_t word;
    double rounding_error;
} tcgen05_step;

typedef struct tcgen05_dropped_bits {
    char operand;
    size_t k;
    uint32_t word;
    uint32_t used;
} tcgen05_dropped_bits;

typedef struct tcgen05_explanation {
    const char* text;                 /* For people, with the terms as columns of bits. */
    const tcgen05_datapath* datapath; /* The one in use; null for integers. */
    size_t dropped_count;
    const tcgen05_dropped_bits* const* dropped;
    size_t step_count;
    const tcgen05_step* const* steps;
    uint32_t word;
    double exact;
    uint32_t exact_word;
    int32_t has_ulps;
    int64_t ulps;
} tcgen05_explanation;

typedef struct tcgen05_rule {
    const char* description;
    /* What to put into the request to get the word. Either or both may be null. A datapath that
     * needs `others` is given only if the request has a datapath, whose size shows the room. */
    const tcgen05_target* target;
    const tcgen05_datapath* datapath;
} tcgen05_rule;

typedef struct tcgen05_rules {
    const char* text; /* For people. */
    size_t count;
    const tcgen05_rule* const* rules;
} tcgen05_rules;

tcgen05_status tcgen05_explain(const tcgen05_request* request, size_t row, size_t column,
                               const tcgen05_explanation** explanation, tcgen05_error* error);
void tcgen05_free_explanation(const tcgen05_explanation* explanation);

/* The nearby rules under which this word of D would be `got`. */
tcgen05_status tcgen05_rules_giving(uint32_t got, const tcgen05_request* request, size_t row,
                                    size_t column, const tcgen05_rules** rules,
                                    tcgen05_error* error);
void tcgen05_free_rules(const tcgen05_rules* rules);

/* ---- Checking a design */

/* Which differences are let through. With all fields zero, none is. */
typedef struct tcgen05_policy {
    size_t size;
    const char* waive; /* Null, or causes such as "subnormal_c,overflow". */
    int32_t any_nan;
    int32_t either_zero;
    uint32_t ulps;
    int32_t reserved; /* 0. */
} tcgen05_policy;

typedef struct tcgen05_counts {
    size_t size;
    uint64_t words;
    uint64_t mismatches;
    /* Words that differed and were let through, by each part of the policy. */
    uint64_t any_nan;
    uint64_t either_zero;
    uint64_t ulps;
    uint64_t waived;
} tcgen05_counts;

/* Compares a design's M x N words with the request's result, and adds to `counts`. A mismatch is
 * not an error. `request->d` is not used, and a null policy is bit for bit. */
tcgen05_status tcgen05_compare(const tcgen05_request* request, const tcgen05_view* actual,
                               const tcgen05_policy* policy, tcgen05_counts* counts,
                               tcgen05_error* error);

/* ---- Stimulus */

enum tcgen05_stimulus { TCGEN05_STIMULUS_CORNERS = 0, TCGEN05_STIMULUS_UNIFORM = 1 };

typedef struct tcgen05_generator_config {
    size_t size;
    tcgen05_operation operation;
    tcgen05_target target;
    const tcgen05_datapath* datapath; /* Your own, or null. The corners move with it. */
    uint64_t seed;                    /* Elsewhere the default is 1. */
    size_t m;                         /* 0 is 1, as for n. */
    size_t n;
    size_t k; /* 0 for the depth of one instruction. */
    int32_t stimulus;
    int32_t reserved; /* 0. */
} tcgen05_generator_config;

/* Every matrix is row-major uint32_t. */
typedef struct tcgen05_vector {
    const tcgen05_request* request; /* Without D. */
    const uint32_t* d;              /* The expected result, M x N. */
} tcgen05_vector;

/* Vector number `index`, which depends on the arguments alone. */
tcgen05_status tcgen05_generate(const tcgen05_generator_config* generator, uint64_t index,
                                const tcgen05_vector** vector, tcgen05_error* error);
void tcgen05_free_vector(const tcgen05_vector* vector);

/* ---- Coverage of your own stimulus. `request->d` is not used. */

/* The bins that one word of D reaches, such as "carry,tie". 1024 bytes hold any list. */
tcgen05_status tcgen05_corner_bins(const tcgen05_request* request, size_t row, size_t column,
                                   char* names, size_t capacity, tcgen05_error* error);

/* Counts bins, apart for each operation, target and datapath. Use it in one thread at a time. */
typedef struct tcgen05_coverage tcgen05_coverage;

typedef struct tcgen05_bin {
    const char* operation;
    const char* arithmetic; /* The target, and where an own datapath differs from the target's. */
    const char* name;
    uint64_t words;
} tcgen05_bin;

typedef struct tcgen05_coverage_report {
    const char* text; /* For people. */
    int32_t passed; /* Something was measured, no bin missed, and no required operation missing. */
    size_t bin_count;
    const tcgen05_bin* const* bins; /* Those that can occur, of each operation that was seen. */
} tcgen05_coverage_report;

/* It measures up to `words_per_tile` words of each D (elsewhere 128 by default), or all for 0. */
tcgen05_status tcgen05_new_coverage(size_t words_per_tile, tcgen05_coverage** coverage,
                                    tcgen05_error* error);
void tcgen05_free_coverage(tcgen05_coverage* coverage);
tcgen05_status tcgen05_add_coverage(tcgen05_coverage* coverage, const tcgen05_request* request,
                                    tcgen05_error* error);
tcgen05_status tcgen05_merge_coverage(tcgen05_coverage* coverage, const tcgen05_coverage* other,
                                      tcgen05_error* error);
tcgen05_status tcgen05_save_coverage(const tcgen05_coverage* coverage, const char* path,
                                     tcgen05_error* error);
/* Adds a saved run, or the vectors of a vector file. */
tcgen05_status tcgen05_load_coverage(tcgen05_coverage* coverage, const char* path,
                                     tcgen05_error* error);
/* `waive` is null or bins that may be missed, such as "floor,tie". `require` is null, or operations
 * that each target must have seen, or "all". */
tcgen05_status tcgen05_report_coverage(const tcgen05_coverage* coverage, const char* waive,
                                       const char* require, const tcgen05_coverage_report** report,
                                       tcgen05_error* error);
void tcgen05_free_coverage_report(const tcgen05_coverage_report* report);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,cppcoreguidelines-*) */

#endif
