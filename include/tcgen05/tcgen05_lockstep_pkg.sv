// Instruction lockstep and streams for SystemVerilog testbenches, over the shared library
// tcgen05_c. Compile it after tcgen05_pkg.sv. See docs/signoff.md.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSEDSIGNAL */
package tcgen05_lockstep_pkg;
  import tcgen05_pkg::*;

  // A cell of tensor memory and its word. `sm` is 0, or 1 for the odd SM of a pair.
  typedef struct packed {
    tcgen05_word_t sm;
    tcgen05_word_t lane;
    tcgen05_word_t column;
    tcgen05_word_t word;
  } tcgen05_cell_t;

  typedef tcgen05_cell_t tcgen05_cells_t[$];
  typedef logic [7:0] tcgen05_bytes_t[$];

  // ---- The imports, which are only for the class. Queues cross word by word, through these lists.

  typedef enum int {
    TCGEN05_LIST_BYTES = 0,
    TCGEN05_LIST_CELLS = 1,
    TCGEN05_LIST_REGISTERS = 2,  // Of an st
    TCGEN05_LIST_WRITES = 3,
    TCGEN05_LIST_LOADED = 4,  // The registers of an ld
    TCGEN05_LIST_GOT_WRITES = 5,
    TCGEN05_LIST_GOT_LOADED = 6
  } tcgen05_list_e;

  import "DPI-C" function chandle tcgen05_dpi_sm_new(int unsigned sms, string config_file);
  import "DPI-C" function void tcgen05_dpi_sm_delete(chandle model);
  import "DPI-C" function string tcgen05_dpi_sm_message(chandle model);

  // X and Z are found by the call that uses the list. `clear` empties every list.
  import "DPI-C" function int tcgen05_dpi_sm_clear(chandle model);
  import "DPI-C" function int tcgen05_dpi_sm_append(chandle model, int which, logic [31:0] word);
  import "DPI-C" function int unsigned tcgen05_dpi_sm_count(chandle model, int which);
  import "DPI-C" function int unsigned tcgen05_dpi_sm_word(
    chandle model, int which, int unsigned index);

  import "DPI-C" function int tcgen05_dpi_sm_load_smem(
    chandle model, logic [31:0] sm, logic [31:0] address);
  import "DPI-C" function int tcgen05_dpi_sm_read_smem(
    chandle model, logic [31:0] sm, logic [31:0] address, int unsigned count);
  import "DPI-C" function int tcgen05_dpi_sm_load_tmem(chandle model);
  import "DPI-C" function int tcgen05_dpi_sm_read_tmem(
    chandle model, logic [31:0] sm, logic [31:0] lane, logic [31:0] column,
    output logic [31:0] word);
  import "DPI-C" function int tcgen05_dpi_sm_arrivals(
    chandle model, logic [31:0] sm, logic [31:0] barrier, output longint unsigned count);

  // The model holds one instruction and one outcome. Past the last field, the name is empty.
  import "DPI-C" function int tcgen05_dpi_sm_set_op(chandle model, string op);
  import "DPI-C" function int tcgen05_dpi_sm_set_field(
    chandle model, string name, logic [63:0] value);
  import "DPI-C" function int tcgen05_dpi_sm_set_choice(chandle model, string name, string text);
  import "DPI-C" function int tcgen05_dpi_sm_get_field(
    chandle model, string name, output longint unsigned value);
  import "DPI-C" function string tcgen05_dpi_sm_field_name(chandle model, int unsigned index);
  import "DPI-C" function int tcgen05_dpi_sm_step(chandle model, logic [31:0] sm);
  import "DPI-C" function void tcgen05_dpi_sm_outcome(
    chandle model, output string name, output string description, output int legal,
    output string reason, output string warnings, output int d_type, output int timing_measured,
    output int unsigned interval, output int unsigned latency);

  // `expect` gives the model an earlier outcome back, and `check` compares a design's with it.
  import "DPI-C" function int tcgen05_dpi_sm_expect(
    chandle model, string name, logic [31:0] legal, string reason, int d_type, int timing_measured,
    logic [31:0] interval, logic [31:0] latency);
  import "DPI-C" function int tcgen05_dpi_sm_check(
    chandle model, logic [31:0] legal, logic [31:0] interval, logic [31:0] latency,
    output string report);

  import "DPI-C" function int tcgen05_dpi_sm_open_stream(chandle model, string path);
  import "DPI-C" function int tcgen05_dpi_sm_start_generator(
    chandle model, longint unsigned seed, longint unsigned count, int unsigned illegal_percent,
    string operation);
  import "DPI-C" function int tcgen05_dpi_sm_next_record(
    chandle model, output string op, output int unsigned sm, output int unsigned address,
    output string differences);

  // ---- The classes

  // The fields are those of <tcgen05/isa/instruction.h>. One that is left out has its default.
  class tcgen05_instruction;
    string op;                    // "mma", "cp", "shift", "ld", "st" or "commit"
    logic [63:0] fields[string];  // fields["idesc"] = 'h04020490
    string choices[string];       // choices["shape"] = "16x64b", which outranks a number
    tcgen05_words_t registers;    // Of an st. With R for each thread, thread t's start at R * t.

    function new(string opcode);
      op = opcode;
    endfunction
  endclass

  // What an instruction did. For a design, fill in the first group.
  class tcgen05_outcome;
    logic legal = 1;
    tcgen05_cells_t writes;      // A design's may come in any order, and its last to a cell counts.
    tcgen05_words_t registers;   // What an ld read
    tcgen05_word_t interval = 0;  // In cycles, on an idle SM. A design's 0 is not compared.
    tcgen05_word_t latency = 0;

    string name;         // Such as "cp.32x128b.warpx4"
    string description;  // The instruction with its fields, for people
    string reason;       // Why it is not legal
    string warnings;     // The rules in use that no device has confirmed, one to a line
    int d_type = -1;     // The format of an mma's writes, as numbered in <tcgen05/c.h>
    bit timing_measured;
  endclass

  // A record of a stream. Each has a new instruction and outcome, so a scoreboard may keep them.
  class tcgen05_record;
    string op;                        // "load_smem", "load_tmem", the instruction's, or "end"
    int unsigned sm;                  // Of the bytes, or the issuer
    int unsigned address;             // Of the bytes
    tcgen05_bytes_t bytes;            // For load_smem
    tcgen05_cells_t cells;            // For load_tmem
    tcgen05_instruction instruction;  // With every field as a number, or null
    tcgen05_outcome outcome;          // The model's, or null
    string differences;               // Where the stream states another outcome
  endclass

  // One SM or a pair, with memories that start as zeros. Functions that return a bit give 1 for
  // success; otherwise `message` says what was wrong, and nothing has changed. An input with X or Z
  // is refused. Nothing here prints or ends the simulation.
  class tcgen05_lockstep;
    local chandle model;

    // Without a configuration file it is a B200. If this fails, so does every call.
    function new(int unsigned sms = 1, string config_file = "");
      model = tcgen05_dpi_sm_new(sms, config_file);
    endfunction

    // Frees the model, which SystemVerilog's garbage collector cannot.
    function void close();
      tcgen05_dpi_sm_delete(model);
      model = null;
    endfunction

    function string message();
      return tcgen05_dpi_sm_message(model);
    endfunction

    function bit load_smem(tcgen05_word_t address, tcgen05_bytes_t bytes, tcgen05_word_t sm = 0);
      if (tcgen05_dpi_sm_clear(model) != TCGEN05_OK) return 0;
      for (int i = 0; i < bytes.size(); i++) begin
        if (!put_word(TCGEN05_LIST_BYTES, 32'(bytes[i]))) return 0;
      end
      return tcgen05_dpi_sm_load_smem(model, sm, address) == TCGEN05_OK;
    endfunction

    function bit read_smem(tcgen05_word_t address, int unsigned count, output tcgen05_bytes_t bytes,
                           input tcgen05_word_t sm = 0);
      bytes.delete();
      if (tcgen05_dpi_sm_read_smem(model, sm, address, count) != TCGEN05_OK) return 0;
      bytes = bytes_of_list();
      return 1;
    endfunction

    function bit load_tmem(tcgen05_cells_t cells);
      if (tcgen05_dpi_sm_clear(model) != TCGEN05_OK) return 0;
      if (!put_cells(TCGEN05_LIST_CELLS, cells)) return 0;
      return tcgen05_dpi_sm_load_tmem(model) == TCGEN05_OK;
    endfunction

    // The word is X if the call fails.
    function bit read_tmem(tcgen05_word_t lane, tcgen05_word_t column, output tcgen05_word_t word,
                           input tcgen05_word_t sm = 0);
      return tcgen05_dpi_sm_read_tmem(model, sm, lane, column, word) == TCGEN05_OK;
    endfunction

    // How many commits have arrived at this address.
    function bit arrivals(tcgen05_word_t barrier, output longint unsigned count,
                          input tcgen05_word_t sm = 0);
      return tcgen05_dpi_sm_arrivals(model, sm, barrier, count) == TCGEN05_OK;
    endfunction

    // Any field as a number, given or not. Unlike `instruction.fields`, it refuses a wrong name.
    function bit get_field(tcgen05_instruction instruction, string name,
                           output longint unsigned value);
      value = 0;
      if (!put_instruction(instruction)) return 0;
      return tcgen05_dpi_sm_get_field(model, name, value) == TCGEN05_OK;
    endfunction

    // Runs the instruction to completion, and fills `outcome`. A refusal is a success: see `legal`.
    function bit step(tcgen05_instruction instruction, tcgen05_outcome outcome,
                      tcgen05_word_t sm = 0);
      if (!put_instruction(instruction)) return 0;
      if (tcgen05_dpi_sm_step(model, sm) != TCGEN05_OK) return 0;
      get_outcome(outcome);
      return 1;
    endfunction

    // Whether a design did what the model did, at this step or an earlier one. If not, `report` has
    // the differences, among which X and Z count, or says why there is no comparison.
    function bit check(tcgen05_outcome expected, tcgen05_outcome got, output string report);
      if (put_outcomes(expected, got)) begin
        if (tcgen05_dpi_sm_check(model, 32'(got.legal), got.interval, got.latency, report) ==
            TCGEN05_OK) return report == "";
      end
      report = message();
      return 0;
    endfunction

    // Starting a stream sets the memories and the arrivals to zero. The model takes a file's number
    // of SMs, and its configuration unless `new` was given one.
    function bit open_stream(string path);
      return tcgen05_dpi_sm_open_stream(model, path) == TCGEN05_OK;
    endfunction

    // `count` instructions, with their loads. Without an operation, all take turns.
    function bit start_generator(longint unsigned seed, longint unsigned count,
                                 int unsigned illegal_percent = 0, string operation = "");
      return tcgen05_dpi_sm_start_generator(model, seed, count, illegal_percent, operation) ==
          TCGEN05_OK;
    endfunction

    // Runs the next record on the model, and fills `record` for the design. The end of the stream
    // is a success, with the op "end". After a failure, every later call fails too.
    function bit next_record(tcgen05_record record);
      string op, differences;
      int unsigned sm, address;
      int status = tcgen05_dpi_sm_next_record(model, op, sm, address, differences);
      record.op = op;
      if (status != TCGEN05_OK) return 0;
      record.sm = sm;
      record.address = address;
      record.differences = differences;
      record.bytes = bytes_of_list();
      record.cells = cells_of(TCGEN05_LIST_CELLS);
      record.instruction = null;
      record.outcome = null;
      if (op == "load_smem" || op == "load_tmem" || op == "end") return 1;
      record.instruction = get_instruction(op);
      record.outcome = new();
      get_outcome(record.outcome);
      return 1;
    endfunction

    local function bit put_word(tcgen05_list_e which, tcgen05_word_t word);
      return tcgen05_dpi_sm_append(model, which, word) == TCGEN05_OK;
    endfunction

    local function bit put_words(tcgen05_list_e which, tcgen05_words_t words);
      for (int i = 0; i < words.size(); i++) if (!put_word(which, words[i])) return 0;
      return 1;
    endfunction

    local function bit put_cells(tcgen05_list_e which, tcgen05_cells_t cells);
      tcgen05_cell_t each;
      for (int i = 0; i < cells.size(); i++) begin
        each = cells[i];
        if (!put_word(which, each.sm)) return 0;
        if (!put_word(which, each.lane)) return 0;
        if (!put_word(which, each.column)) return 0;
        if (!put_word(which, each.word)) return 0;
      end
      return 1;
    endfunction

    local function bit put_instruction(tcgen05_instruction instruction);
      logic [63:0] fields[string] = instruction.fields;
      string choices[string] = instruction.choices;
      if (tcgen05_dpi_sm_clear(model) != TCGEN05_OK) return 0;
      if (tcgen05_dpi_sm_set_op(model, instruction.op) != TCGEN05_OK) return 0;
      foreach (fields[name]) begin
        if (tcgen05_dpi_sm_set_field(model, name, fields[name]) != TCGEN05_OK) return 0;
      end
      foreach (choices[name]) begin
        if (tcgen05_dpi_sm_set_choice(model, name, choices[name]) != TCGEN05_OK) return 0;
      end
      return put_words(TCGEN05_LIST_REGISTERS, instruction.registers);
    endfunction

    local function bit put_outcomes(tcgen05_outcome expected, tcgen05_outcome got);
      if (tcgen05_dpi_sm_clear(model) != TCGEN05_OK) return 0;
      if (!put_cells(TCGEN05_LIST_WRITES, expected.writes)) return 0;
      if (!put_words(TCGEN05_LIST_LOADED, expected.registers)) return 0;
      if (!put_cells(TCGEN05_LIST_GOT_WRITES, got.writes)) return 0;
      if (!put_words(TCGEN05_LIST_GOT_LOADED, got.registers)) return 0;
      return tcgen05_dpi_sm_expect(model, expected.name, 32'(expected.legal), expected.reason,
                                   expected.d_type, int'(expected.timing_measured),
                                   expected.interval, expected.latency) == TCGEN05_OK;
    endfunction

    local function tcgen05_words_t words_of(tcgen05_list_e which);
      tcgen05_words_t words;
      int unsigned count = tcgen05_dpi_sm_count(model, which);
      for (int unsigned i = 0; i < count; i++) words.push_back(tcgen05_dpi_sm_word(model, which, i));
      return words;
    endfunction

    local function tcgen05_bytes_t bytes_of_list();
      tcgen05_words_t words = words_of(TCGEN05_LIST_BYTES);
      tcgen05_bytes_t bytes;
      for (int i = 0; i < words.size(); i++) bytes.push_back(8'(words[i]));
      return bytes;
    endfunction

    local function tcgen05_cells_t cells_of(tcgen05_list_e which);
      tcgen05_words_t words = words_of(which);
      tcgen05_cells_t cells;
      tcgen05_cell_t each;
      for (int i = 0; i < words.size(); i += 4) begin
        each = '{words[i], words[i+1], words[i+2], words[i+3]};
        cells.push_back(each);
      end
      return cells;
    endfunction

    local function tcgen05_instruction get_instruction(string op);
      tcgen05_instruction instruction = new(op);
      string name = tcgen05_dpi_sm_field_name(model, 0);
      longint unsigned value;
      for (int unsigned i = 1; name != ""; i++) begin
        void'(tcgen05_dpi_sm_get_field(model, name, value));
        instruction.fields[name] = value;
        name = tcgen05_dpi_sm_field_name(model, i);
      end
      instruction.registers = words_of(TCGEN05_LIST_REGISTERS);
      return instruction;
    endfunction

    local function void get_outcome(tcgen05_outcome outcome);
      string name, description, reason, warnings;
      int legal, d_type, timing_measured;
      int unsigned interval, latency;
      tcgen05_dpi_sm_outcome(model, name, description, legal, reason, warnings, d_type,
                             timing_measured, interval, latency);
      outcome.legal = legal != 0;
      outcome.writes = cells_of(TCGEN05_LIST_WRITES);
      outcome.registers = words_of(TCGEN05_LIST_LOADED);
      outcome.interval = interval;
      outcome.latency = latency;
      outcome.name = name;
      outcome.description = description;
      outcome.reason = reason;
      outcome.warnings = warnings;
      outcome.d_type = d_type;
      outcome.timing_measured = timing_measured != 0;
    endfunction
  endclass

endpackage
/* verilator lint_on UNUSEDSIGNAL */
/* verilator lint_on DECLFILENAME */
