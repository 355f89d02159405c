// The C side of tcgen05_pkg.sv, which describes each function.
#pragma once

#include <array>
#include <cstdint>

namespace tcgen05::c_api {

struct DpiModel;

/// `svOpenArrayHandle` and `svLogicVecVal`. IEEE 1800, annex I, fixes their binary form, so no
/// simulator's svdpi.h is needed.
using OpenArray = void*;
struct LogicWord {
    std::uint32_t value;
    std::uint32_t unknown;  ///< A bit is set for X and for Z.
};

enum DpiOperand {
    dpi_a,
    dpi_b,
    dpi_c,
    dpi_d,
    dpi_scale_a,
    dpi_scale_b,
    dpi_metadata,
    dpi_operands
};

/// `tcgen05_datapath_t`: the first of `datapath_words`, backwards, since a packed struct starts
/// with its last member.
using PackedDatapath = std::array<std::int32_t, 9>;

extern "C" {

DpiModel* tcgen05_dpi_new();
void tcgen05_dpi_delete(DpiModel* model);
const char* tcgen05_dpi_message(DpiModel* model);

int tcgen05_dpi_configure(DpiModel* model, const char* operation, const char* arch,
                          const char* instruction);
int tcgen05_dpi_set_instruction_k(DpiModel* model, unsigned instruction_k);
int tcgen05_dpi_set_c_shift(DpiModel* model, int c_shift);
int tcgen05_dpi_get_datapath(DpiModel* model, PackedDatapath* datapath);
int tcgen05_dpi_set_datapath(DpiModel* model, const PackedDatapath* datapath);
int tcgen05_dpi_set_named_datapath(DpiModel* model, const char* name);
int tcgen05_dpi_get_datapath_field(DpiModel* model, const char* name, const char** value);
int tcgen05_dpi_set_datapath_field(DpiModel* model, const char* name, const char* value);

int tcgen05_dpi_dot(DpiModel* model, OpenArray a, OpenArray b, unsigned c, unsigned* d);
int tcgen05_dpi_dot_4state(DpiModel* model, OpenArray a, OpenArray b, const LogicWord* c,
                           LogicWord* d);

int tcgen05_dpi_load(DpiModel* model, int operand, OpenArray words);
int tcgen05_dpi_load_4state(DpiModel* model, int operand, OpenArray words);
int tcgen05_dpi_clear(DpiModel* model, int operand);
int tcgen05_dpi_append(DpiModel* model, int operand, const LogicWord* word);
int tcgen05_dpi_mma(DpiModel* model, unsigned m, unsigned n);
int tcgen05_dpi_read(DpiModel* model, int operand, OpenArray words);
unsigned tcgen05_dpi_count(DpiModel* model, int operand);
int tcgen05_dpi_word(DpiModel* model, int operand, unsigned index, unsigned* word);

int tcgen05_dpi_explain(DpiModel* model, unsigned row, unsigned column, const char** text);
int tcgen05_dpi_rules_giving(DpiModel* model, const LogicWord* got, unsigned row, unsigned column,
                             const char** text);

int tcgen05_dpi_set_policy(DpiModel* model, int any_nan, int either_zero, unsigned ulps,
                           const char* waive);
int tcgen05_dpi_observe(DpiModel* model, const LogicWord* word);
int tcgen05_dpi_check(DpiModel* model, const char** report);
int tcgen05_dpi_counts(DpiModel* model, std::uint64_t* words, std::uint64_t* mismatches,
                       std::uint64_t* let_through);
const char* tcgen05_dpi_summary(DpiModel* model);

int tcgen05_dpi_start_generator(DpiModel* model, std::uint64_t seed, unsigned m, unsigned n,
                                unsigned k, int stimulus);
int tcgen05_dpi_next_vector(DpiModel* model, unsigned* m, unsigned* n);

}  // extern "C"
}  // namespace tcgen05::c_api
