// The C side of tcgen05_lockstep_pkg.sv, which describes each function.
#pragma once

#include <cstdint>

#include "c_api/dpi.h"

namespace tcgen05::c_api {

struct DpiLockstep;

/// `tcgen05_list_e`. A cell takes four words: its SM, lane, column and word.
enum DpiList {
    dpi_bytes,
    dpi_cells,
    dpi_registers,
    dpi_writes,
    dpi_loaded,
    dpi_got_writes,
    dpi_got_loaded,
    dpi_lists
};

extern "C" {

DpiLockstep* tcgen05_dpi_sm_new(unsigned sms, const char* config);
void tcgen05_dpi_sm_delete(DpiLockstep* model);
const char* tcgen05_dpi_sm_message(DpiLockstep* model);

int tcgen05_dpi_sm_clear(DpiLockstep* model);
int tcgen05_dpi_sm_append(DpiLockstep* model, int list, const LogicWord* word);
unsigned tcgen05_dpi_sm_count(DpiLockstep* model, int list);
unsigned tcgen05_dpi_sm_word(DpiLockstep* model, int list, unsigned index);

int tcgen05_dpi_sm_load_smem(DpiLockstep* model, const LogicWord* sm, const LogicWord* address);
int tcgen05_dpi_sm_read_smem(DpiLockstep* model, const LogicWord* sm, const LogicWord* address,
                             unsigned count);
int tcgen05_dpi_sm_load_tmem(DpiLockstep* model);
int tcgen05_dpi_sm_read_tmem(DpiLockstep* model, const LogicWord* sm, const LogicWord* lane,
                             const LogicWord* column, LogicWord* word);
int tcgen05_dpi_sm_arrivals(DpiLockstep* model, const LogicWord* sm, const LogicWord* barrier,
                            std::uint64_t* count);

// 64 bits of logic are two words, the low one first.
int tcgen05_dpi_sm_set_op(DpiLockstep* model, const char* op);
int tcgen05_dpi_sm_set_field(DpiLockstep* model, const char* name, const LogicWord* value);
int tcgen05_dpi_sm_set_choice(DpiLockstep* model, const char* name, const char* text);
int tcgen05_dpi_sm_get_field(DpiLockstep* model, const char* name, std::uint64_t* value);
const char* tcgen05_dpi_sm_field_name(DpiLockstep* model, unsigned index);
int tcgen05_dpi_sm_step(DpiLockstep* model, const LogicWord* sm);
void tcgen05_dpi_sm_outcome(DpiLockstep* model, const char** name, const char** description,
                            int* legal, const char** reason, const char** warnings, int* d_type,
                            int* timing_measured, unsigned* interval, unsigned* latency);

int tcgen05_dpi_sm_expect(DpiLockstep* model, const char* name, const LogicWord* legal,
                          const char* reason, int d_type, int timing_measured,
                          const LogicWord* interval, const LogicWord* latency);
int tcgen05_dpi_sm_check(DpiLockstep* model, const LogicWord* legal, const LogicWord* interval,
                         const LogicWord* latency, const char** report);

int tcgen05_dpi_sm_open_stream(DpiLockstep* model, const char* path);
int tcgen05_dpi_sm_start_generator(DpiLockstep* model, std::uint64_t seed, std::uint64_t count,
                                   unsigned illegal_percent, const char* operation);
int tcgen05_dpi_sm_next_record(DpiLockstep* model, const char** op, unsigned* sm, unsigned* address,
                               const char** differences);

}  // extern "C"
}  // namespace tcgen05::c_api
