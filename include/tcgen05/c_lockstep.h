/* Instruction lockstep and streams for C99, in the shared library tcgen05_c. See docs/signoff.md.
 *
 * The conventions are those of <tcgen05/c.h>. A lockstep serves one thread at a time. What the
 * library allocates refers neither to your buffers nor to the lockstep, and null may be freed. */
#ifndef TCGEN05_DETAIL_C_LOCKSTEP_H
#define TCGEN05_DETAIL_C_LOCKSTEP_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,cppcoreguidelines-*): this is C. */
#include <tcgen05/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- One SM or a pair, and its memories, which start as zeros. `sm` is 0, or 1 for the odd SM. */

typedef struct tcgen05_lockstep tcgen05_lockstep;

/* A cell of tensor memory and its word. Arrays hold it by value, so it never changes. */
typedef struct tcgen05_cell {
    uint32_t sm;
    uint32_t lane;
    uint32_t column;
    uint32_t word;
} tcgen05_cell;

/* `sms` is 1 or 2. `config` is the path of a configuration file, or null or "" for a B200. */
tcgen05_status tcgen05_new_lockstep(uint32_t sms, const char* config, tcgen05_lockstep** lockstep,
                                    tcgen05_error* error);
void tcgen05_free_lockstep(tcgen05_lockstep* lockstep);

tcgen05_status tcgen05_load_smem(tcgen05_lockstep* lockstep, uint32_t sm, size_t address,
                                 const void* bytes, size_t count, tcgen05_error* error);
tcgen05_status tcgen05_read_smem(const tcgen05_lockstep* lockstep, uint32_t sm, size_t address,
                                 void* bytes, size_t count, tcgen05_error* error);
tcgen05_status tcgen05_load_tmem(tcgen05_lockstep* lockstep, const tcgen05_cell* cells,
                                 size_t count, tcgen05_error* error);
/* Fills in the `word` of each cell. */
tcgen05_status tcgen05_read_tmem(const tcgen05_lockstep* lockstep, tcgen05_cell* cells,
                                 size_t count, tcgen05_error* error);
/* How many commits have arrived at this address. */
tcgen05_status tcgen05_arrivals(const tcgen05_lockstep* lockstep, uint32_t sm, uint32_t barrier,
                                uint64_t* count, tcgen05_error* error);

/* ---- One instruction */

/* A field of <tcgen05/isa/instruction.h>, such as {"idesc", 0x04020490, NULL}. Text, such as
 * {"shape", 0, "16x64b"}, stands in place of the value. Like a cell, it never changes. */
typedef struct tcgen05_field {
    const char* name;
    uint64_t value;
    const char* text;
} tcgen05_field;

typedef struct tcgen05_sm_instruction {
    size_t size;
    const char* op;              /* "mma", "cp", "shift", "ld", "st" or "commit". */
    const tcgen05_field* fields; /* Each at most once. The others have their defaults. */
    size_t field_count;
    const uint32_t* registers; /* Of an st. With R for each thread, thread t's start at R * t. */
    size_t register_count;
} tcgen05_sm_instruction;

/* What an instruction did. A refused one has no writes, no registers and no cycles. */
typedef struct tcgen05_outcome {
    const char* name;        /* Such as "cp.32x128b.warpx4". */
    const char* description; /* The instruction with its fields, for people. */
    int32_t legal;
    const char* reason;         /* Why it is not. */
    const char* warnings;       /* The rules in use that no device has confirmed, one to a line. */
    const tcgen05_cell* writes; /* Changed or not, in the order of SM, lane and column. */
    size_t write_count;
    const uint32_t* registers; /* What an ld read. */
    size_t register_count;
    int32_t d_type; /* The format of an mma's writes, or else -1. */
    int32_t timing_measured;
    uint64_t interval; /* In cycles, on an idle SM. */
    uint64_t latency;
} tcgen05_outcome;

/* Any field as a number, given or not. */
tcgen05_status tcgen05_get_field(const tcgen05_sm_instruction* instruction, const char* name,
                                 uint64_t* value, tcgen05_error* error);
/* Runs the instruction to completion. A refusal is not an error: see `legal`. */
tcgen05_status tcgen05_step_instruction(tcgen05_lockstep* lockstep, uint32_t sm,
                                        const tcgen05_sm_instruction* instruction,
                                        const tcgen05_outcome** outcome, tcgen05_error* error);
void tcgen05_free_outcome(const tcgen05_outcome* outcome);

/* ---- Checking a design */

/* What the design did. Zeros say that it accepted the instruction, and wrote and read nothing. */
typedef struct tcgen05_observed {
    size_t size;
    int32_t refused;
    int32_t reserved;           /* 0. */
    const tcgen05_cell* writes; /* In any order. Of several to one cell, the last counts. */
    size_t write_count;
    const uint32_t* registers;
    size_t register_count;
    uint64_t interval; /* 0 is not compared, as for the latency. */
    uint64_t latency;
} tcgen05_observed;

typedef struct tcgen05_differences {
    int32_t any;
    const char* text; /* A line for each kind of difference, with its first cases. */
    int32_t verdict;  /* Only one side refuses the instruction. Nothing else is then compared. */
    int32_t cycles;
    size_t missing; /* Cells that only the model writes. */
    size_t extra;   /* Cells that only the design writes. */
    size_t wrong;   /* Cells with another word. */
    size_t registers;
} tcgen05_differences;

/* Compares bit for bit. A difference is not an error: see `any`. */
tcgen05_status tcgen05_compare_outcome(const tcgen05_outcome* expected,
                                       const tcgen05_observed* observed,
                                       const tcgen05_differences** differences,
                                       tcgen05_error* error);
void tcgen05_free_differences(const tcgen05_differences* differences);

/* ---- Stimulus. Starting a stream sets the memories and the arrivals to zero. */

/* The lockstep takes the file's number of SMs, and its configuration unless you gave one. */
tcgen05_status tcgen05_open_stream(tcgen05_lockstep* lockstep, const char* path,
                                   tcgen05_error* error);

typedef struct tcgen05_stream_generator_config {
    size_t size;
    uint64_t seed;         /* Elsewhere the default is 1. */
    uint64_t count;        /* Of instructions: at least 1. */
    const char* operation; /* The name of every MMA's. With null or "", all take turns. */
    uint32_t illegal_percent;
    int32_t reserved; /* 0. */
} tcgen05_stream_generator_config;

tcgen05_status tcgen05_start_stream_generator(tcgen05_lockstep* lockstep,
                                              const tcgen05_stream_generator_config* generator,
                                              tcgen05_error* error);

/* A load of either memory, or an instruction. What it is not has null pointers and zeros. */
typedef struct tcgen05_record {
    const char* op; /* "load_smem", "load_tmem", or the instruction's. */
    uint32_t sm;    /* Of the bytes, or the issuer. */
    uint32_t address;
    const uint8_t* bytes;
    size_t byte_count;
    const tcgen05_cell* cells;
    size_t cell_count;
    const tcgen05_sm_instruction* instruction; /* With every field, as a number. */
    const tcgen05_outcome* outcome;            /* The model's. It is freed with the record. */
    const char* differences; /* Where the stream states another outcome. Otherwise empty. */
} tcgen05_record;

/* Runs the next record on the lockstep, and gives it to you for the design. At the end of the
 * stream it gives null. After a failure, every later call fails too. */
tcgen05_status tcgen05_next_record(tcgen05_lockstep* lockstep, const tcgen05_record** record,
                                   tcgen05_error* error);
void tcgen05_free_record(const tcgen05_record* record);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,cppcoreguidelines-*) */

#endif
