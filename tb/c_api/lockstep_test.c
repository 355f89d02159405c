/* <tcgen05/c_lockstep.h> from C99. Descriptors are written out from the PTX ISA's tables, and the
 * cycles follow the formula in docs/timing.md. It writes two files in the working folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tcgen05/c_lockstep.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) require((condition) != 0, #condition, __LINE__)
#define MUST(call) REQUIRE((call) == TCGEN05_OK)
#define FAILS(call, status, text) REQUIRE((call) == (status) && strstr(error.message, text))
#define INSTRUCTION(op, fields) \
    { sizeof(tcgen05_sm_instruction), op, fields, COUNT(fields), NULL, 0 }

static tcgen05_error error;

static void require(int condition, const char* text, int line) {
    if (condition) return;
    fprintf(stderr, "line %d: %s\nThe last message: %s\n", line, text, error.message);
    exit(1);
}

/* D is f32 (bit 4), A and B are bf16 (bits 7 and 10), N / 8 is at bit 17 and M / 16 at bit 24. */
#define BF16_128_X_8 0x08020490
#define BF16_256_X_16 0x10040490
/* The start / 16, an LBO of 128 at bit 16, an SBO of 256 at bit 32, and version 1 at bit 46. */
#define AT_0 0x0000401000080000
#define AT_8192 0x0000401000080200

static const tcgen05_field product[] = {{"kind", TCGEN05_KIND_F16, NULL},
                                        {"idesc", BF16_128_X_8, NULL},
                                        {"a_desc", AT_0, NULL},
                                        {"b_desc", AT_8192, NULL},
                                        {"d", 32, NULL}};

static tcgen05_lockstep* new_lockstep(uint32_t sms, const char* config) {
    tcgen05_lockstep* lockstep;
    MUST(tcgen05_new_lockstep(sms, config, &lockstep, &error));
    return lockstep;
}

static const tcgen05_outcome* step(tcgen05_lockstep* lockstep, uint32_t sm,
                                   tcgen05_sm_instruction instruction) {
    const tcgen05_outcome* outcome;
    MUST(tcgen05_step_instruction(lockstep, sm, &instruction, &outcome, &error));
    return outcome;
}
#define STEP(lockstep, sm, op, fields) \
    step(lockstep, sm, (tcgen05_sm_instruction)INSTRUCTION(op, fields))

/* Element k of a row of a bf16 matrix with the descriptors above. */
static void put(tcgen05_lockstep* lockstep, uint32_t sm, size_t start, size_t row, size_t k,
                uint16_t word) {
    const uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8)};
    const size_t address = start + 256 * (row / 8) + 16 * (row % 8) + 128 * (k / 8) + 2 * (k % 8);
    MUST(tcgen05_load_smem(lockstep, sm, address, bytes, 2, &error));
}

static uint32_t word_at(const tcgen05_lockstep* lockstep, uint32_t sm, uint32_t lane,
                        uint32_t column) {
    tcgen05_cell cell = {sm, lane, column, 0xdead};
    MUST(tcgen05_read_tmem(lockstep, &cell, 1, &error));
    return cell.word;
}

static void write_file(const char* path, const char* text) {
    FILE* file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* A(37, 9) x B(9, 3) + C = 2 x 3 + 1. */
static const tcgen05_outcome* step_product(tcgen05_lockstep* lockstep) {
    const tcgen05_cell c = {0, 37, 35, 0x3f800000};
    put(lockstep, 0, 0, 37, 9, 0x4000);
    put(lockstep, 0, 8192, 3, 9, 0x4040);
    MUST(tcgen05_load_tmem(lockstep, &c, 1, &error));
    return STEP(lockstep, 0, "mma", product);
}

static void an_mma_gives_its_writes_and_cycles(void) {
    tcgen05_lockstep* lockstep = new_lockstep(1, NULL);
    const tcgen05_outcome* outcome = step_product(lockstep);
    uint8_t bytes[2];
    MUST(tcgen05_read_smem(lockstep, 0, 8192 + 48 + 128 + 2, bytes, 2, &error));
    REQUIRE(bytes[0] == 0x40 && bytes[1] == 0x40 && word_at(lockstep, 0, 37, 35) == 0x40e00000);
    tcgen05_free_lockstep(lockstep); /* The outcome outlives it. */

    REQUIRE(outcome->legal && !*outcome->reason && outcome->d_type == TCGEN05_F32);
    REQUIRE(strstr(outcome->description, "idesc=0x08020490") && outcome->write_count == 128 * 8);
    for (size_t i = 0; i < outcome->write_count; ++i) {
        const tcgen05_cell cell = outcome->writes[i];
        REQUIRE(cell.sm == 0 && cell.lane == i / 8 && cell.column == 32 + i % 8);
        REQUIRE(cell.word == (i == 37 * 8 + 3 ? 0x40e00000 : 0));
    }
    /* 32 cycles to read A, 2 to read B and 4 to multiply. */
    REQUIRE(outcome->interval == 32 + 2 && outcome->latency == 104 + 32 + 4);
    tcgen05_free_outcome(outcome);
}

static void a_pair_shares_b_and_a_commit(void) {
    const tcgen05_field fields[] = {{"cta_group", 2, NULL},
                                    {"idesc", BF16_256_X_16, NULL},
                                    {"a_desc", AT_0, NULL},
                                    {"b_desc", AT_8192, NULL}};
    const tcgen05_field commit[] = {{"barrier", 0x8000, NULL}, {"multicast", 0, "true"}};
    tcgen05_lockstep* lockstep = new_lockstep(2, "");
    put(lockstep, 1, 0, 5, 0, 0x4000);    /* A(133, 0) = 2 */
    put(lockstep, 0, 8192, 1, 0, 0x4040); /* B(0, 1) = 3 */
    put(lockstep, 1, 8192, 1, 0, 0x4080); /* B(0, 9) = 4 */
    const tcgen05_outcome* outcome = STEP(lockstep, 0, "mma", fields);
    REQUIRE(outcome->write_count == 256 * 16 && outcome->writes[133 * 16 + 9].sm == 1);
    REQUIRE(outcome->writes[133 * 16 + 9].word == 0x41000000);
    REQUIRE(word_at(lockstep, 1, 5, 1) == 0x40c00000 && word_at(lockstep, 0, 5, 1) == 0);
    tcgen05_free_outcome(outcome);

    uint64_t arrivals;
    tcgen05_free_outcome(STEP(lockstep, 0, "commit", commit));
    MUST(tcgen05_arrivals(lockstep, 1, 0x8000, &arrivals, &error));
    REQUIRE(arrivals == 1);
    tcgen05_free_lockstep(lockstep);
}

static void transfers_move_words(void) {
    const tcgen05_field cp[] = {{"shape", 0, "128x256b"}, {"smem_desc", AT_0, NULL}};
    const tcgen05_field shift[] = {{"address", 0, NULL}};
    const tcgen05_field access[] = {{"warp", 1, NULL}, {"address", 32 << 16 | 4, NULL}};
    tcgen05_lockstep* lockstep = new_lockstep(1, NULL);
    put(lockstep, 0, 0, 37, 9, 0x1234); /* The high half of the row's word 4. */
    tcgen05_free_outcome(STEP(lockstep, 0, "cp", cp));
    REQUIRE(word_at(lockstep, 0, 37, 4) == 0x12340000);

    const tcgen05_outcome* outcome = STEP(lockstep, 0, "shift", shift);
    REQUIRE(outcome->legal && strchr(outcome->warnings, '\n') && outcome->d_type == -1);
    tcgen05_free_outcome(outcome);
    outcome = STEP(lockstep, 0, "ld", access);
    REQUIRE(outcome->write_count == 0 && outcome->register_count == 32);
    REQUIRE(outcome->registers[4] == 0x12340000 && outcome->registers[5] == 0);
    tcgen05_free_outcome(outcome);

    const uint32_t registers[32] = {[31] = 77};
    outcome = step(lockstep, 0,
                   (tcgen05_sm_instruction){sizeof(tcgen05_sm_instruction), "st", access,
                                            COUNT(access), registers, 32});
    REQUIRE(outcome->write_count == 32 && word_at(lockstep, 0, 63, 4) == 77);
    tcgen05_free_outcome(outcome);
    tcgen05_free_lockstep(lockstep);
}

static tcgen05_differences compared(const tcgen05_outcome* expected, tcgen05_observed observed) {
    const tcgen05_differences* found;
    observed.size = sizeof observed;
    MUST(tcgen05_compare_outcome(expected, &observed, &found, &error));
    const tcgen05_differences counts = *found;
    REQUIRE(counts.any == (*found->text != '\0'));
    tcgen05_free_differences(found);
    return counts;
}

static void a_design_is_compared(void) {
    const tcgen05_field odd_m[] = {{"idesc", 0x07020490, NULL}}; /* M = 112 */
    tcgen05_lockstep* lockstep = new_lockstep(1, NULL);
    const tcgen05_outcome* outcome = step_product(lockstep);
    tcgen05_cell writes[1024]; /* Column by column. */
    for (uint32_t i = 0; i < 1024; ++i) writes[i] = (tcgen05_cell){0, i % 128, 32 + i / 128, 0};
    tcgen05_observed design = {.writes = writes, .write_count = 1024};
    REQUIRE(compared(outcome, design).wrong == 1);
    writes[3 * 128 + 37].word = 0x40e00000;
    REQUIRE(!compared(outcome, design).any);
    design.interval = 34;
    design.latency = 140;
    REQUIRE(!compared(outcome, design).any);
    design.latency = 141;
    REQUIRE(compared(outcome, design).cycles);
    writes[0].column = 31;
    design.write_count = 1023;
    REQUIRE(compared(outcome, design).missing == 2 && compared(outcome, design).extra == 1);
    design.registers = &writes[0].word;
    design.register_count = 1;
    REQUIRE(compared(outcome, design).registers == 1);
    REQUIRE(compared(outcome, (tcgen05_observed){0}).missing == 1024);
    REQUIRE(compared(outcome, (tcgen05_observed){.refused = 1}).verdict);
    tcgen05_free_outcome(outcome);

    outcome = STEP(lockstep, 0, "mma", odd_m);
    REQUIRE(!outcome->legal && strstr(outcome->reason, "112") && outcome->write_count == 0);
    REQUIRE(compared(outcome, (tcgen05_observed){0}).verdict);
    REQUIRE(!compared(outcome, (tcgen05_observed){.refused = 1}).any);
    tcgen05_free_outcome(outcome);
    tcgen05_free_lockstep(lockstep);
}

static void bad_fields_are_errors(void) {
    const struct {
        tcgen05_field field;
        const char* message;
    } cases[] = {{{"idsec", 1, NULL}, "idsec"},      {{"idesc", 1ULL << 32, NULL}, "at most"},
                 {{"ws", 2, NULL}, "at most"},       {{"kind", 0, "f17"}, "f17"},
                 {{"kind", 1, "i8"}, "given twice"}, {{"D", 4, NULL}, "given twice"}};
    tcgen05_lockstep* lockstep = new_lockstep(1, NULL);
    const tcgen05_outcome* outcome = NULL;
    for (size_t i = 0; i < COUNT(cases); ++i) {
        const tcgen05_field fields[] = {{"d", 0, NULL}, cases[i].field};
        const tcgen05_sm_instruction mma = INSTRUCTION("mma", fields);
        FAILS(tcgen05_step_instruction(lockstep, 0, &mma, &outcome, &error), TCGEN05_ERROR_VALUE,
              cases[i].message);
    }
    tcgen05_sm_instruction mma = INSTRUCTION("mma", product);
    uint64_t value;
    MUST(tcgen05_get_field(&mma, "enable_input_d", &value, &error));
    REQUIRE(value == 1);
    FAILS(tcgen05_get_field(&mma, "warp", &value, &error), TCGEN05_ERROR_VALUE, "warp");
    FAILS(tcgen05_step_instruction(lockstep, 1, &mma, &outcome, &error), TCGEN05_ERROR_VALUE, "sm");
    mma.register_count = 1;
    FAILS(tcgen05_get_field(&mma, "d", &value, &error), TCGEN05_ERROR_BUFFER, "registers is null");
    mma.registers = (const uint32_t[]){0};
    FAILS(tcgen05_get_field(&mma, "d", &value, &error), TCGEN05_ERROR_VALUE, "only st");
    mma.op = NULL;
    FAILS(tcgen05_get_field(&mma, "d", &value, &error), TCGEN05_ERROR_BUFFER, "op is null");
    mma.size = 0;
    FAILS(tcgen05_get_field(&mma, "d", &value, &error), TCGEN05_ERROR_VALUE, "size");
    REQUIRE(outcome == NULL);
    tcgen05_free_lockstep(lockstep);
}

static void a_failure_changes_nothing(void) {
    tcgen05_lockstep* lockstep = NULL;
    FAILS(tcgen05_new_lockstep(3, NULL, &lockstep, &error), TCGEN05_ERROR_VALUE, "sms is 3");
    FAILS(tcgen05_new_lockstep(1, "none.json", &lockstep, &error), TCGEN05_ERROR_FILE, "none.json");
    REQUIRE(lockstep == NULL && tcgen05_new_lockstep(1, NULL, NULL, NULL) == TCGEN05_ERROR_BUFFER);
    FAILS(tcgen05_load_tmem(NULL, NULL, 0, &error), TCGEN05_ERROR_BUFFER, "lockstep is null");

    lockstep = new_lockstep(1, NULL);
    tcgen05_cell cells[] = {{0, 1, 2, 5}, {0, 128, 0, 6}};
    uint8_t bytes[2] = {7, 7};
    REQUIRE(tcgen05_load_tmem(lockstep, cells, 2, NULL) != TCGEN05_OK);
    REQUIRE(tcgen05_read_tmem(lockstep, cells, 2, NULL) != TCGEN05_OK);
    REQUIRE(word_at(lockstep, 0, 1, 2) == 0 && cells[0].word == 5);
    REQUIRE(tcgen05_load_smem(lockstep, 0, 228 * 1024 - 1, bytes, 2, NULL) != TCGEN05_OK);
    REQUIRE(tcgen05_read_smem(lockstep, 0, SIZE_MAX, bytes, 2, NULL) != TCGEN05_OK);
    FAILS(tcgen05_load_smem(lockstep, 0, 0, NULL, 1, &error), TCGEN05_ERROR_BUFFER, "null");
    FAILS(tcgen05_read_smem(lockstep, 0, 0, NULL, 1, &error), TCGEN05_ERROR_BUFFER, "null");
    MUST(tcgen05_read_smem(lockstep, 0, 228 * 1024 - 1, bytes, 1, &error));
    REQUIRE(bytes[0] == 0 && bytes[1] == 7);

    const tcgen05_record* record;
    const tcgen05_stream_generator_config no_count = {.size = sizeof no_count};
    FAILS(tcgen05_open_stream(lockstep, "none.jsonl", &error), TCGEN05_ERROR_FILE, "none.jsonl");
    FAILS(tcgen05_start_stream_generator(lockstep, &no_count, &error), TCGEN05_ERROR_VALUE,
          "count");
    FAILS(tcgen05_next_record(lockstep, &record, &error), TCGEN05_ERROR_VALUE, "no stream");
    tcgen05_free_lockstep(lockstep);
    tcgen05_free_lockstep(NULL);
    tcgen05_free_outcome(NULL);
    tcgen05_free_differences(NULL);
    tcgen05_free_record(NULL);
}

static void a_file_is_played_until_it_breaks(void) {
    write_file("lockstep_c.jsonl",
               "{\"format\":\"tcgen05-stream\",\"version\":1,\"origin\":\"model\",\"sms\":2}\n"
               "{\"op\":\"load_smem\",\"sm\":1,\"address\":16,\"bytes\":\"01ff\"}\n"
               "{\"op\":\"load_tmem\",\"cells\":\"@00850020 3f800000\"}\n"
               "{\"op\":\"ld\",\"sm\":1,\"address\":\"0x20\",\"legal\":false}\n");
    tcgen05_lockstep* lockstep = new_lockstep(1, NULL);
    const tcgen05_record* records[3];
    MUST(tcgen05_open_stream(lockstep, "lockstep_c.jsonl", &error));
    for (int i = 0; i < 3; ++i) MUST(tcgen05_next_record(lockstep, &records[i], &error));
    REQUIRE(word_at(lockstep, 1, 5, 32) == 0x3f800000);
    /* The file has no end record. */
    for (int i = 0; i < 2; ++i) {
        FAILS(tcgen05_next_record(lockstep, records, &error), TCGEN05_ERROR_FILE, "lockstep_c");
    }
    tcgen05_free_lockstep(lockstep);

    REQUIRE(!strcmp(records[0]->op, "load_smem") && records[0]->sm == 1 && !records[0]->outcome);
    REQUIRE(records[0]->address == 16 && records[0]->byte_count == 2 &&
            records[0]->bytes[1] == 255);
    REQUIRE(!strcmp(records[1]->op, "load_tmem") && records[1]->cell_count == 1);
    REQUIRE(records[1]->cells->sm == 1 && records[1]->cells->lane == 5 &&
            !*records[1]->differences);
    REQUIRE(!strcmp(records[2]->op, "ld") && records[2]->outcome->registers[5] == 0x3f800000);
    REQUIRE(strstr(records[2]->differences, "refused"));
    for (int i = 0; i < 3; ++i) tcgen05_free_record(records[i]);
}

/* A second lockstep plays the design. Returns the instructions on which it differs. */
static int drive(const char* design_config, const char* operation) {
    const tcgen05_stream_generator_config generator = {sizeof generator, 5, 40, operation, 25, 0};
    tcgen05_lockstep* model = new_lockstep(2, NULL);
    tcgen05_lockstep* design = new_lockstep(2, design_config);
    const tcgen05_record* record;
    int steps = 0, refused = 0, mismatches = 0;
    MUST(tcgen05_start_stream_generator(model, &generator, &error));
    for (;; tcgen05_free_record(record)) {
        MUST(tcgen05_next_record(model, &record, &error));
        if (record == NULL) break;
        REQUIRE(!*record->differences);
        MUST(tcgen05_load_smem(design, record->sm, record->address, record->bytes,
                               record->byte_count, &error));
        MUST(tcgen05_load_tmem(design, record->cells, record->cell_count, &error));
        if (record->instruction == NULL) continue;
        const tcgen05_outcome* got = step(design, record->sm, *record->instruction);
        const tcgen05_observed seen = {0,
                                       !got->legal,
                                       0,
                                       got->writes,
                                       got->write_count,
                                       got->registers,
                                       got->register_count,
                                       got->interval,
                                       got->latency};
        ++steps;
        refused += !got->legal;
        mismatches += compared(record->outcome, seen).any;
        tcgen05_free_outcome(got);
    }
    REQUIRE(steps == 40 && refused > 0 && refused < 20);
    tcgen05_free_lockstep(model);
    tcgen05_free_lockstep(design);
    return mismatches;
}

int main(void) {
    an_mma_gives_its_writes_and_cycles();
    a_pair_shares_b_and_a_commit();
    transfers_move_words();
    a_design_is_compared();
    bad_fields_are_errors();
    a_failure_changes_nothing();
    a_file_is_played_until_it_breaks();
    REQUIRE(drive(NULL, NULL) == 0);
    write_file("lockstep_c.json", "{\"datapath\": {\"fraction_bits\": 24}}");
    REQUIRE(drive("lockstep_c.json", "bf16") > 0);
    return 0;
}
