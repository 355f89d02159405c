// The model for SystemVerilog testbenches, over the shared library tcgen05_c. See docs/c.md.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSEDSIGNAL */
package tcgen05_pkg;

  // What every function that returns `int` gives. <tcgen05/c.h> describes the numbers.
  typedef enum int {
    TCGEN05_OK = 0,
    TCGEN05_ERROR_OPERATION = 1,
    TCGEN05_ERROR_TARGET = 2,
    TCGEN05_ERROR_DATAPATH = 3,
    TCGEN05_ERROR_SHAPE = 4,
    TCGEN05_ERROR_BUFFER = 5,
    TCGEN05_ERROR_OVERLAP = 6,
    TCGEN05_ERROR_METADATA = 7,
    TCGEN05_ERROR_LIMIT = 8,
    TCGEN05_ERROR_VALUE = 9,
    TCGEN05_ERROR_MEMORY = 64,
    TCGEN05_ERROR_INTERNAL = 65,
    TCGEN05_ERROR_X_OR_Z = 66
  } tcgen05_status_e;

  // Each is a row-major matrix with one element in the low bits of each word.
  typedef enum int {
    TCGEN05_A = 0,        // M x stored K
    TCGEN05_B = 1,        // K x N
    TCGEN05_C = 2,        // M x N, or empty for zero
    TCGEN05_D = 3,        // M x N
    TCGEN05_SCALE_A = 4,  // M x blocks
    TCGEN05_SCALE_B = 5,  // N x blocks
    TCGEN05_METADATA = 6  // M x words of eight nibbles
  } tcgen05_operand_e;

  typedef enum int {
    TCGEN05_ROUND_TOWARD_ZERO = 0,
    TCGEN05_ROUND_NEAREST_EVEN = 1,
    TCGEN05_ROUND_DOWN = 2,
    TCGEN05_ROUND_UP = 3,
    TCGEN05_ROUND_ODD = 4,
    TCGEN05_ROUND_NEAREST_AWAY = 5
  } tcgen05_rounding_e;

  typedef enum int {
    TCGEN05_SCHEDULE_CHAIN = 0,
    TCGEN05_SCHEDULE_SPLIT_THEN_ADD = 1
  } tcgen05_schedule_e;

  typedef enum int {
    TCGEN05_STIMULUS_CORNERS = 0,
    TCGEN05_STIMULUS_UNIFORM = 1
  } tcgen05_stimulus_e;

  // <tcgen05/datapath_fields.h> gives each member's meaning and bounds. set_datapath_field reaches
  // every field of that table by its name.
  typedef struct packed {
    int step_length;
    int fraction_bits;
    int has_min_exponent;
    int min_exponent;
    int group_size;
    tcgen05_rounding_e alignment;
    tcgen05_rounding_e rounding;
    int result_bits;
    tcgen05_schedule_e schedule;
  } tcgen05_datapath_t;

  typedef logic [31:0] tcgen05_word_t;
  typedef tcgen05_word_t tcgen05_words_t[$];

  // ---- The imports. A model holds a configuration, the operands, and its last call's message.

  import "DPI-C" function chandle tcgen05_dpi_new();
  import "DPI-C" function void tcgen05_dpi_delete(chandle model);
  import "DPI-C" function string tcgen05_dpi_message(chandle model);

  // Starts afresh. If it fails, every other call fails and leaves its message in place.
  import "DPI-C" function int tcgen05_dpi_configure(
    chandle model, string operation, string arch, string instruction);
  import "DPI-C" function int tcgen05_dpi_set_instruction_k(
    chandle model, int unsigned instruction_k);
  import "DPI-C" function int tcgen05_dpi_set_c_shift(chandle model, int c_shift);
  import "DPI-C" function int tcgen05_dpi_get_datapath(
    chandle model, output tcgen05_datapath_t datapath);
  import "DPI-C" function int tcgen05_dpi_set_datapath(chandle model, tcgen05_datapath_t datapath);
  import "DPI-C" function int tcgen05_dpi_set_named_datapath(chandle model, string name);
  // Values are as in a configuration: "24", "tree", "true", "null" or "7fc00000".
  import "DPI-C" function int tcgen05_dpi_get_datapath_field(
    chandle model, string name, output string value);
  import "DPI-C" function int tcgen05_dpi_set_datapath_field(
    chandle model, string name, string value);

  // One word of D, with the scales and metadata that are loaded. Open arrays are read from their
  // lowest index up. The four-state form refuses X and Z, and gives X whenever it fails.
  import "DPI-C" function int tcgen05_dpi_dot(
    chandle model, int unsigned a[], int unsigned b[], int unsigned c, output int unsigned d);
  import "DPI-C" function int tcgen05_dpi_dot_4state(
    chandle model, logic [31:0] a[], logic [31:0] b[], logic [31:0] c, output logic [31:0] d);

  // A whole MMA: load the operands, whole or word by word, compute, and read D.
  import "DPI-C" function int tcgen05_dpi_load(chandle model, int operand, int unsigned words[]);
  import "DPI-C" function int tcgen05_dpi_load_4state(
    chandle model, int operand, logic [31:0] words[]);
  import "DPI-C" function int tcgen05_dpi_clear(chandle model, int operand);
  import "DPI-C" function int tcgen05_dpi_append(chandle model, int operand, logic [31:0] word);
  import "DPI-C" function int tcgen05_dpi_mma(chandle model, int unsigned m, int unsigned n);
  import "DPI-C" function int tcgen05_dpi_read(
    chandle model, int operand, output int unsigned words[]);
  import "DPI-C" function int unsigned tcgen05_dpi_count(chandle model, int operand);
  import "DPI-C" function int tcgen05_dpi_word(
    chandle model, int operand, int unsigned index, output int unsigned word);

  // About one word of the last dot, MMA or generated vector: how it arises, and the nearby rules
  // under which it would be `got`.
  import "DPI-C" function int tcgen05_dpi_explain(
    chandle model, int unsigned row, int unsigned column, output string text);
  import "DPI-C" function int tcgen05_dpi_rules_giving(
    chandle model, logic [31:0] got, int unsigned row, int unsigned column, output string text);

  // Checking a design: observe each of its words, row by row, and then check them against the
  // model's D. `report` is empty if none is a mismatch. `waive` is like "subnormal_c,overflow".
  import "DPI-C" function int tcgen05_dpi_set_policy(
    chandle model, int any_nan, int either_zero, int unsigned ulps, string waive);
  import "DPI-C" function int tcgen05_dpi_observe(chandle model, logic [31:0] word);
  import "DPI-C" function int tcgen05_dpi_check(chandle model, output string report);
  // Over all checks so far. The summary has the same counts, and the causes of the mismatches.
  import "DPI-C" function int tcgen05_dpi_counts(
    chandle model, output longint unsigned words, output longint unsigned mismatches,
    output longint unsigned let_through);
  import "DPI-C" function string tcgen05_dpi_summary(chandle model);

  // A `k` of 0 is the depth of one instruction. Each vector replaces the model's operands, with the
  // expected result as D.
  import "DPI-C" function int tcgen05_dpi_start_generator(
    chandle model, longint unsigned seed, int unsigned m, int unsigned n, int unsigned k,
    int stimulus);
  import "DPI-C" function int tcgen05_dpi_next_vector(
    chandle model, output int unsigned m, output int unsigned n);

  // ---- The classes. They take queues, which reach the model word by word.

  // One MMA. K follows from the length of `b`.
  class tcgen05_vector;
    int unsigned m = 1;
    int unsigned n = 1;
    tcgen05_words_t a, b, c, d, scale_a, scale_b, metadata;
  endclass

  // Functions that return a bit give 1 for success; otherwise `message` says what was wrong.
  // Nothing here prints or ends the simulation.
  class tcgen05_predictor;
    chandle model;  // Also for the imports.

    function new(string operation, string arch = "", string instruction = "");
      model = tcgen05_dpi_new();
      void'(tcgen05_dpi_configure(model, operation, arch, instruction));
    endfunction

    // Frees the model, which SystemVerilog's garbage collector cannot.
    function void close();
      tcgen05_dpi_delete(model);
      model = null;
    endfunction

    function string message();
      return tcgen05_dpi_message(model);
    endfunction

    function bit get_datapath(output tcgen05_datapath_t datapath);
      return tcgen05_dpi_get_datapath(model, datapath) == TCGEN05_OK;
    endfunction

    function bit set_datapath(tcgen05_datapath_t datapath);
      return tcgen05_dpi_set_datapath(model, datapath) == TCGEN05_OK;
    endfunction

    function bit set_named_datapath(string name);
      return tcgen05_dpi_set_named_datapath(model, name) == TCGEN05_OK;
    endfunction

    function bit get_datapath_field(string name, output string value);
      return tcgen05_dpi_get_datapath_field(model, name, value) == TCGEN05_OK;
    endfunction

    function bit set_datapath_field(string name, string value);
      return tcgen05_dpi_set_datapath_field(model, name, value) == TCGEN05_OK;
    endfunction

    function bit set_instruction_k(int unsigned instruction_k);
      return tcgen05_dpi_set_instruction_k(model, instruction_k) == TCGEN05_OK;
    endfunction

    function bit set_c_shift(int c_shift);
      return tcgen05_dpi_set_c_shift(model, c_shift) == TCGEN05_OK;
    endfunction

    // One word of a dense operation without scales. It is X if the call fails.
    function bit dot(tcgen05_words_t a, tcgen05_words_t b, tcgen05_word_t c,
                     output tcgen05_word_t d);
      tcgen05_vector item = new();
      item.a = a;
      item.b = b;
      item.c.push_back(c);
      d = 'x;
      if (!predict(item)) return 0;
      d = item.d[0];
      return 1;
    endfunction

    // Fills `item.d`.
    function bit predict(tcgen05_vector item);
      item.d.delete();
      if (!compute(item)) return 0;
      item.d = words_of(TCGEN05_D);
      return 1;
    endfunction

    // Which differences `check` lets through. By default there is none.
    function bit set_policy(bit any_nan = 0, bit either_zero = 0, int unsigned ulps = 0,
                            string waive = "");
      return tcgen05_dpi_set_policy(model, int'(any_nan), int'(either_zero), ulps, waive) ==
          TCGEN05_OK;
    endfunction

    // Whether `got` is the D of `item`, under the policy. If not, `report` explains the first wrong
    // word and names the rules that would give it, or says why there is no prediction.
    function bit check(tcgen05_vector item, tcgen05_words_t got, output string report);
      if (compute(item)) begin
        for (int i = 0; i < got.size(); i++) void'(tcgen05_dpi_observe(model, got[i]));
        if (tcgen05_dpi_check(model, report) == TCGEN05_OK) return report == "";
      end
      report = message();
      return 0;
    endfunction

    // The words that `check` has compared, what the policy let through, and the mismatches' causes.
    function string summary();
      return tcgen05_dpi_summary(model);
    endfunction

    // How one word of D arises, or else why that cannot be said.
    function string explain(tcgen05_vector item, int unsigned row = 0, int unsigned column = 0);
      string text;
      if (!compute(item)) return message();
      if (tcgen05_dpi_explain(model, row, column, text) != TCGEN05_OK) return message();
      return text;
    endfunction

    function bit start_generator(longint unsigned seed, int unsigned m = 1, int unsigned n = 1,
                                 int unsigned k = 0,
                                 tcgen05_stimulus_e stimulus = TCGEN05_STIMULUS_CORNERS);
      return tcgen05_dpi_start_generator(model, seed, m, n, k, stimulus) == TCGEN05_OK;
    endfunction

    // Fills `item`, with the expected result as `item.d`.
    function bit next_vector(tcgen05_vector item);
      int unsigned m, n;
      if (tcgen05_dpi_next_vector(model, m, n) != TCGEN05_OK) return 0;
      item.m = m;
      item.n = n;
      item.a = words_of(TCGEN05_A);
      item.b = words_of(TCGEN05_B);
      item.c = words_of(TCGEN05_C);
      item.d = words_of(TCGEN05_D);
      item.scale_a = words_of(TCGEN05_SCALE_A);
      item.scale_b = words_of(TCGEN05_SCALE_B);
      item.metadata = words_of(TCGEN05_METADATA);
      return 1;
    endfunction

    local function bit compute(tcgen05_vector item);
      if (!load(TCGEN05_A, item.a)) return 0;
      if (!load(TCGEN05_B, item.b)) return 0;
      if (!load(TCGEN05_C, item.c)) return 0;
      if (!load(TCGEN05_SCALE_A, item.scale_a)) return 0;
      if (!load(TCGEN05_SCALE_B, item.scale_b)) return 0;
      if (!load(TCGEN05_METADATA, item.metadata)) return 0;
      return tcgen05_dpi_mma(model, item.m, item.n) == TCGEN05_OK;
    endfunction

    local function bit load(tcgen05_operand_e operand, tcgen05_words_t words);
      if (tcgen05_dpi_clear(model, operand) != TCGEN05_OK) return 0;
      for (int i = 0; i < words.size(); i++) begin
        if (tcgen05_dpi_append(model, operand, words[i]) != TCGEN05_OK) return 0;
      end
      return 1;
    endfunction

    local function tcgen05_words_t words_of(tcgen05_operand_e operand);
      tcgen05_words_t words;
      int unsigned count = tcgen05_dpi_count(model, operand);
      int unsigned word;
      for (int unsigned i = 0; i < count; i++) begin
        void'(tcgen05_dpi_word(model, operand, i, word));
        words.push_back(word);
      end
      return words;
    endfunction
  endclass

endpackage
/* verilator lint_on UNUSEDSIGNAL */
/* verilator lint_on DECLFILENAME */
