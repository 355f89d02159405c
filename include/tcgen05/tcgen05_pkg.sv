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
    TCGEN05_ERROR_FILE = 10,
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

  // The bins that a word of the last dot, MMA or generated vector reaches, such as "carry,tie".
  import "DPI-C" function int tcgen05_dpi_corner_bins(
    chandle model, int unsigned row, int unsigned column, output string names);

  // For the class tcgen05_coverage. `add` measures the model's last dot, MMA or generated vector.
  import "DPI-C" function chandle tcgen05_dpi_coverage_new(int unsigned words_per_tile);
  import "DPI-C" function void tcgen05_dpi_coverage_delete(chandle coverage);
  import "DPI-C" function string tcgen05_dpi_coverage_message(chandle coverage);
  import "DPI-C" function int tcgen05_dpi_coverage_add(chandle coverage, chandle model);
  import "DPI-C" function int tcgen05_dpi_coverage_merge(chandle coverage, chandle other);
  import "DPI-C" function int tcgen05_dpi_coverage_save(chandle coverage, string path);
  import "DPI-C" function int tcgen05_dpi_coverage_load(chandle coverage, string path);
  import "DPI-C" function int tcgen05_dpi_coverage_report(
    chandle coverage, string waive, string require, output string text, output int passed);
  // Of the vector that was added last: its operation and arithmetic, and its words in one bin.
  import "DPI-C" function string tcgen05_dpi_coverage_last_name(chandle coverage);
  import "DPI-C" function int tcgen05_dpi_coverage_last_bin(
    chandle coverage, int unsigned index, output int possible, output longint unsigned words);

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

    // The bins that one word of D reaches, such as "carry,tie".
    function bit corner_bins(tcgen05_vector item, output string names, input int unsigned row = 0,
                             input int unsigned column = 0);
      names = "";
      if (!compute(item)) return 0;
      return tcgen05_dpi_corner_bins(model, row, column, names) == TCGEN05_OK;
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

    // Puts `item` and its D into the model, for the imports.
    function bit compute(tcgen05_vector item);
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

  // The covergroup is there only on request, since some simulators cannot compile one.
`ifdef TCGEN05_COVERGROUP
  // The bins of one operation, target and datapath. `with` leaves out those that cannot occur. It
  // is ignored by Verilator 5.052, which therefore counts them as missed.
  /* verilator lint_off COVERIGN */
  /* verilator lint_off UNDRIVEN */
  /* verilator lint_off VARHIDDEN */
  class tcgen05_corners;
    localparam int unsigned BINS = 52;

    `define TCGEN05_BIN(name, index) bins name = {index} with (possible[item]);
    covergroup group(string label, bit [BINS-1:0] possible) with function sample(int unsigned bin);
      option.per_instance = 1;
      option.name = label;
      corner: coverpoint bin {
        `TCGEN05_BIN(edge_kept, 0) `TCGEN05_BIN(edge_lost, 1) `TCGEN05_BIN(partly_cut, 2)
        `TCGEN05_BIN(carry, 3) `TCGEN05_BIN(wide_sum, 4) `TCGEN05_BIN(cancelled, 5)
        `TCGEN05_BIN(nearly_cancelled, 6) `TCGEN05_BIN(tie, 7) `TCGEN05_BIN(floor, 8)
        `TCGEN05_BIN(subnormal_operand, 9) `TCGEN05_BIN(subnormal_result, 10)
        `TCGEN05_BIN(negative_underflow, 11) `TCGEN05_BIN(overflow, 12)
        `TCGEN05_BIN(minus_zero_product, 13) `TCGEN05_BIN(minus_zero_c, 14)
        `TCGEN05_BIN(no_terms, 15) `TCGEN05_BIN(nan_operand, 16) `TCGEN05_BIN(infinite_operand, 17)
        `TCGEN05_BIN(zero_times_infinity, 18) `TCGEN05_BIN(opposite_infinities, 19)
        `TCGEN05_BIN(nan_c, 20) `TCGEN05_BIN(infinite_c, 21) `TCGEN05_BIN(dropped_bits, 22)
        `TCGEN05_BIN(zero_group, 23) `TCGEN05_BIN(cancelled_group, 24)
        `TCGEN05_BIN(smallest_scale, 25) `TCGEN05_BIN(largest_scale, 26)
        `TCGEN05_BIN(subnormal_scale, 27) `TCGEN05_BIN(zero_scale, 28) `TCGEN05_BIN(nan_scale, 29)
        `TCGEN05_BIN(above_s32, 30) `TCGEN05_BIN(below_s32, 31) `TCGEN05_BIN(at_s32_limit, 32)
        `TCGEN05_BIN(back_in_s32, 33) `TCGEN05_BIN(unselected_nan, 34) `TCGEN05_BIN(nibble_0, 35)
        `TCGEN05_BIN(nibble_1, 36) `TCGEN05_BIN(nibble_2, 37) `TCGEN05_BIN(nibble_3, 38)
        `TCGEN05_BIN(nibble_4, 39) `TCGEN05_BIN(nibble_5, 40) `TCGEN05_BIN(nibble_6, 41)
        `TCGEN05_BIN(nibble_7, 42) `TCGEN05_BIN(nibble_8, 43) `TCGEN05_BIN(nibble_9, 44)
        `TCGEN05_BIN(nibble_a, 45) `TCGEN05_BIN(nibble_b, 46) `TCGEN05_BIN(nibble_c, 47)
        `TCGEN05_BIN(nibble_d, 48) `TCGEN05_BIN(nibble_e, 49) `TCGEN05_BIN(nibble_f, 50)
        `TCGEN05_BIN(full_depth, 51)
      }
    endgroup
    `undef TCGEN05_BIN

    // For the operation and arithmetic of the vector that was added last.
    function new(chandle coverage);
      bit [BINS-1:0] can_occur;
      int possible;
      longint unsigned words;
      for (int unsigned bin = 0; bin < BINS; bin++) begin
        void'(tcgen05_dpi_coverage_last_bin(coverage, bin, possible, words));
        can_occur[bin] = possible != 0;
      end
      group = new(tcgen05_dpi_coverage_last_name(coverage), can_occur);
    endfunction

    // Samples a bin once for each word of that vector that reached it.
    function void sample_last(chandle coverage);
      int possible;
      longint unsigned words;
      for (int unsigned bin = 0; bin < BINS; bin++) begin
        void'(tcgen05_dpi_coverage_last_bin(coverage, bin, possible, words));
        for (longint unsigned word = 0; word < words; word++) group.sample(bin);
      end
    endfunction
  endclass
  /* verilator lint_on VARHIDDEN */
  /* verilator lint_on UNDRIVEN */
  /* verilator lint_on COVERIGN */
`endif

  // Counts the corner bins of your own stimulus, apart for each operation, target and datapath.
  // Like the predictor, it prints nothing, and gives 1 for success or else a `message`.
  class tcgen05_coverage;
    chandle handle;
    local string reason;
`ifdef TCGEN05_COVERGROUP
    tcgen05_corners corners[string];  // By their names in the report. Only `sample` feeds them.
`endif

    // Of a larger D it measures a sample. With 0 it measures every word.
    function new(int unsigned words_per_tile = 128);
      handle = tcgen05_dpi_coverage_new(words_per_tile);
    endfunction

    function void close();
      tcgen05_dpi_coverage_delete(handle);
      handle = null;
    endfunction

    function string message();
      return reason;
    endfunction

    // The predictor says which operation, target and datapath `item` is for. `item.d` is not used.
    function bit sample(tcgen05_predictor predictor, tcgen05_vector item);
      if (!predictor.compute(item)) begin
        reason = predictor.message();
        return 0;
      end
      if (!succeeded(tcgen05_dpi_coverage_add(handle, predictor.model))) return 0;
`ifdef TCGEN05_COVERGROUP
      begin
        string label = tcgen05_dpi_coverage_last_name(handle);
        if (corners.exists(label) == 0) corners[label] = new(handle);
        corners[label].sample_last(handle);
      end
`endif
      return 1;
    endfunction

    function bit merge(tcgen05_coverage other);
      return succeeded(tcgen05_dpi_coverage_merge(handle, other.handle));
    endfunction

    function bit save(string path);
      return succeeded(tcgen05_dpi_coverage_save(handle, path));
    endfunction

    // Adds a saved run, or the vectors of a vector file.
    function bit load(string path);
      return succeeded(tcgen05_dpi_coverage_load(handle, path));
    endfunction

    // `waive` is bins that may be missed, such as "floor,tie". `require` is operations that each
    // target must have seen, or "all". For a wrong name in them, the report is the message.
    function string report(string waive = "", string require = "");
      string text;
      int verdict;
      if (succeeded(tcgen05_dpi_coverage_report(handle, waive, require, text, verdict))) return text;
      return reason;
    endfunction

    // Something was measured, no bin was missed, and no required operation is missing.
    function bit passed(string waive = "", string require = "");
      string text;
      int verdict;
      if (!succeeded(tcgen05_dpi_coverage_report(handle, waive, require, text, verdict))) return 0;
      return verdict != 0;
    endfunction

    local function bit succeeded(int status);
      reason = tcgen05_dpi_coverage_message(handle);
      return status == TCGEN05_OK;
    endfunction
  endclass

endpackage
/* verilator lint_on UNUSEDSIGNAL */
/* verilator lint_on DECLFILENAME */
