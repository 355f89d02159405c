// UVM components on top of tcgen05_pkg. Compile it after that and uvm_pkg. See docs/signoff.md.
`include "uvm_macros.svh"

package tcgen05_uvm_pkg;
  import uvm_pkg::*;
  import tcgen05_pkg::*;

  // A request, or a design's answer to one. Of an answer, only `tag`, `refused` and `mma.d` count.
  class tcgen05_uvm_item extends uvm_sequence_item;
    `uvm_object_utils(tcgen05_uvm_item)

    string operation;
    int c_shift;
    tcgen05_vector mma;
    logic [63:0] tag = 0;
    bit refused;
    string reason;  // For the refusal.

    function new(string name = "item");
      super.new(name);
      mma = new();
    endfunction

    virtual function void do_copy(uvm_object rhs);
      tcgen05_uvm_item other;
      if (!$cast(other, rhs)) `uvm_fatal("tcgen05/item", "Only an item can be copied to an item")
      super.do_copy(rhs);
      operation = other.operation;
      c_shift = other.c_shift;
      mma = new other.mma;
      tag = other.tag;
      refused = other.refused;
      reason = other.reason;
    endfunction

    // The text has every member but `reason`, with any X or Z.
    virtual function bit do_compare(uvm_object rhs, uvm_comparer comparer);
      tcgen05_uvm_item other;
      if (!$cast(other, rhs)) return 0;
      return convert2string() == other.convert2string();
    endfunction

    virtual function string convert2string();
      return {
        $sformatf("%s %0d x %0d, c_shift %0d, tag %0h", operation, mma.m, mma.n, c_shift, tag),
        $sformatf(", refused %0d", refused),
        line("a", mma.a),
        line("b", mma.b),
        line("c", mma.c),
        line("scale_a", mma.scale_a),
        line("scale_b", mma.scale_b),
        line("metadata", mma.metadata),
        line("d", mma.d)
      };
    endfunction

    local function string line(string name, tcgen05_words_t words);
      string text = {"\n", name, ":"};
      if (words.size() == 0) return "";
      foreach (words[i]) text = {text, $sformatf(" %0h", words[i])};
      return text;
    endfunction
  endclass

  // Components look for one in uvm_config_db under "tcgen05". Without it they take these defaults:
  // a B200, bit for bit.
  class tcgen05_uvm_config extends uvm_object;
    `uvm_object_utils(tcgen05_uvm_config)

    string arch, instruction;
    string named_datapath;
    string datapath[string];  // Fields by name, such as datapath["fraction_bits"] = "24".

    // The comparison policy.
    bit any_nan, either_zero;
    int unsigned ulps;
    string waive;

    int unsigned max_reports = 10;  // So many failures get a message. Later ones are only counted.
    bit allow_refusals;  // The test sends illegal requests on purpose.
    bit allow_flushes;  // The test drops waiting requests on purpose.

    string coverage_file;  // Where to save the run's coverage, if anywhere.
    // Operations, or "all". If it is set, a bin that is missed and not waived fails the run.
    string require_coverage;
    string waive_coverage;

    function new(string name = "config");
      super.new(name);
    endfunction

    static function tcgen05_uvm_config of(uvm_component component);
      tcgen05_uvm_config found;
      if (!uvm_config_db#(tcgen05_uvm_config)::get(component, "", "tcgen05", found)) found = new();
      return found;
    endfunction

    // The caller closes it. The model of an illegal operation refuses every request.
    virtual function tcgen05_predictor make_model(string operation);
      tcgen05_predictor model = new(operation, arch, instruction);
      if (model.set_c_shift(0)) begin
        if (named_datapath != "") require(model, model.set_named_datapath(named_datapath));
        foreach (datapath[field]) require(model, model.set_datapath_field(field, datapath[field]));
        require(model, model.set_policy(any_nan, either_zero, ulps, waive));
      end
      return model;
    endfunction

    local function void require(tcgen05_predictor model, bit accepted);
      if (!accepted) `uvm_fatal("tcgen05/config", model.message())
    endfunction
  endclass

  // `count` generated requests of each operation, which take turns. They carry no D.
  class tcgen05_uvm_sequence extends uvm_sequence #(tcgen05_uvm_item);
    `uvm_object_utils(tcgen05_uvm_sequence)

    string operations[$];
    int unsigned count = 2000;
    longint unsigned seed;  // By default it follows the simulator's.
    int unsigned m = 1, n = 1, k = 0;  // A `k` of 0 is the depth of one instruction.
    tcgen05_stimulus_e stimulus = TCGEN05_STIMULUS_CORNERS;

    function new(string name = "sequence");
      super.new(name);
      seed = 64'($urandom());
    endfunction

    virtual task body();
      tcgen05_uvm_config settings = tcgen05_uvm_config::of(get_sequencer());
      tcgen05_predictor generators[$];
      if (operations.size() == 0) `uvm_fatal("tcgen05/sequence", "`operations` is empty")
      `uvm_info("tcgen05/sequence", $sformatf("The stimulus has seed %0d", seed), UVM_LOW)
      foreach (operations[i]) begin
        tcgen05_predictor generator = settings.make_model(operations[i]);
        if (!generator.start_generator(seed, m, n, k, stimulus))
          `uvm_fatal("tcgen05/sequence", generator.message())
        generators.push_back(generator);
      end
      repeat (count) foreach (generators[i]) send(operations[i], generators[i]);
      foreach (generators[i]) generators[i].close();
    endtask

    local task send(string operation, tcgen05_predictor generator);
      tcgen05_uvm_item item = tcgen05_uvm_item::type_id::create("request");
      start_item(item);
      item.operation = operation;
      if (!generator.next_vector(item.mma)) `uvm_fatal("tcgen05/sequence", generator.message())
      item.mma.d.delete();  // A driver that reused the item for its answer would always be right.
      finish_item(item);
    endtask
  endclass

  // For each request on `analysis_export`, it writes a copy with the model's answer to
  // `expected_port`.
  class tcgen05_uvm_predictor extends uvm_subscriber #(tcgen05_uvm_item);
    `uvm_component_utils(tcgen05_uvm_predictor)

    uvm_analysis_port #(tcgen05_uvm_item) expected_port;
    tcgen05_uvm_config settings;
    tcgen05_predictor models[string];  // By operation.

    function new(string name, uvm_component parent);
      super.new(name, parent);
      expected_port = new("expected_port", this);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      super.build_phase(phase);
      if (settings == null) settings = tcgen05_uvm_config::of(this);
    endfunction

    // The model that is set up for this request.
    function tcgen05_predictor model_for(tcgen05_uvm_item request);
      tcgen05_predictor model;
      if (models.exists(request.operation) == 0)
        models[request.operation] = settings.make_model(request.operation);
      model = models[request.operation];
      void'(model.set_c_shift(request.c_shift));
      return model;
    endfunction

    virtual function void write(tcgen05_uvm_item t);
      tcgen05_predictor model = model_for(t);
      tcgen05_uvm_item expected;
      void'($cast(expected, t.clone()));
      expected.refused = !model.predict(expected.mma);
      expected.reason  = "";
      if (expected.refused) expected.reason = model.message();
      expected_port.write(expected);
    endfunction
  endclass

  `uvm_analysis_imp_decl(_tcgen05_expected)
  `uvm_analysis_imp_decl(_tcgen05_answer)

  // An answer belongs to the oldest waiting request with its tag. The check phase gives an error if
  // no word was checked, or an answer was wrong or is missing.
  class tcgen05_uvm_scoreboard extends uvm_scoreboard;
    `uvm_component_utils(tcgen05_uvm_scoreboard)

    uvm_analysis_export #(tcgen05_uvm_item) request_export;
    uvm_analysis_imp_tcgen05_answer #(tcgen05_uvm_item, tcgen05_uvm_scoreboard) answer_export;

    tcgen05_uvm_config settings;
    tcgen05_uvm_predictor predictor;
    tcgen05_coverage coverage;  // Of the requests whose results have been checked.
    longint unsigned failures, refusals, flushed;

    local uvm_analysis_imp_tcgen05_expected #(tcgen05_uvm_item, tcgen05_uvm_scoreboard) expected_in;
    local tcgen05_uvm_item waiting[$];
    local string first_refusal;

    function new(string name, uvm_component parent);
      super.new(name, parent);
      request_export = new("request_export", this);
      answer_export = new("answer_export", this);
      expected_in = new("expected_in", this);
      coverage = new();
    endfunction

    virtual function void build_phase(uvm_phase phase);
      super.build_phase(phase);
      if (settings == null) settings = tcgen05_uvm_config::of(this);
      predictor = tcgen05_uvm_predictor::type_id::create("predictor", this);
      predictor.settings = settings;
    endfunction

    virtual function void connect_phase(uvm_phase phase);
      request_export.connect(predictor.analysis_export);
      predictor.expected_port.connect(expected_in);
    endfunction

    function void write_tcgen05_expected(tcgen05_uvm_item expected);
      waiting.push_back(expected);
    endfunction

    function void write_tcgen05_answer(tcgen05_uvm_item answer);
      tcgen05_uvm_item expected = take(answer.tag);
      if (expected == null) fail($sformatf("No request with tag %0h is waiting", answer.tag));
      else if (expected.refused && answer.refused) begin
        if (refusals == 0) first_refusal = expected.reason;
        refusals++;
      end else if (expected.refused)
        fail({"The design gave a result, but the model refuses: ", expected.reason}, expected);
      else if (answer.refused)
        fail({"It is legal, but the design refused: ", answer.reason}, expected);
      else check_result(expected, answer);
    endfunction

    function int unanswered();
      return waiting.size();
    endfunction

    // Forgets the waiting requests, for a reset that drops the design's work.
    function void flush();
      flushed += 64'(waiting.size());
      waiting.delete();
    endfunction

    function void counts(output longint unsigned words, mismatches, let_through);
      words = 0;
      mismatches = 0;
      let_through = 0;
      foreach (predictor.models[operation]) begin
        tcgen05_predictor model = predictor.models[operation];
        longint unsigned its_words, its_mismatches, its_let_through;
        if (tcgen05_dpi_counts(model.model, its_words, its_mismatches, its_let_through) ==
            TCGEN05_OK) begin
          words += its_words;
          mismatches += its_mismatches;
          let_through += its_let_through;
        end
      end
    endfunction

    function bit passed();
      return faults() == "";
    endfunction

    // One line, which says why if it has not passed. The causes of any mismatches follow it.
    function string summary();
      longint unsigned words, mismatches, let_through;
      string text = "FAILED: ";
      if (passed()) text = "passed: ";
      counts(words, mismatches, let_through);
      text = {text, $sformatf("%0d words checked, %0d mismatches", words, mismatches)};
      if (let_through > 0) text = {text, $sformatf(", %0d let through", let_through)};
      if (refusals > 0) text = {text, $sformatf("; refused requests: %0d", refusals)};
      if (flushed > 0) text = {text, $sformatf("; flushed requests: %0d", flushed)};
      text = {text, faults()};
      foreach (predictor.models[operation]) begin
        tcgen05_predictor model = predictor.models[operation];
        if (tcgen05_dpi_counts(model.model, words, mismatches, let_through) == TCGEN05_OK)
          if (mismatches > 0) text = {text, "\n", operation, ": ", model.summary()};
      end
      return text;
    endfunction

    virtual function void check_phase(uvm_phase phase);
      // The report ends with a verdict of its own, which counts only if coverage is required.
      if (settings.require_coverage != "")
        `uvm_info("tcgen05/coverage",
                  coverage.report(settings.waive_coverage, settings.require_coverage), UVM_LOW)
      if (settings.coverage_file != "")
        if (!coverage.save(settings.coverage_file))
          `uvm_error("tcgen05/coverage", coverage.message())
      if (passed()) `uvm_info("tcgen05/verdict", summary(), UVM_NONE)
      else `uvm_error("tcgen05/verdict", summary())
    endfunction

    // A tag with X or Z bits matches none.
    local function tcgen05_uvm_item take(logic [63:0] tag);
      foreach (waiting[i]) begin
        tcgen05_uvm_item request = waiting[i];
        if (request.tag == tag) begin
          waiting.delete(i);
          return request;
        end
      end
      return null;
    endfunction

    local function void check_result(tcgen05_uvm_item expected, tcgen05_uvm_item answer);
      tcgen05_predictor model = predictor.model_for(expected);
      string report;
      if (!model.check(expected.mma, answer.mma.d, report)) fail(report, expected);
      if (answer.mma.d.size() == expected.mma.d.size())
        if (!coverage.sample(model, expected.mma))
          `uvm_error("tcgen05/coverage", coverage.message())
    endfunction

    local function void fail(string report, tcgen05_uvm_item expected = null);
      string text = report;
      failures++;
      if (failures > 64'(settings.max_reports)) return;
      if (expected != null) text = {text, "\nExpected: ", expected.convert2string()};
      if (failures == 64'(settings.max_reports))
        text = {text, "\nLater failures are only counted."};
      `uvm_error("tcgen05/mismatch", text)
    endfunction

    // Why the run has not passed, each reason after a semicolon.
    local function string faults();
      longint unsigned words, mismatches, let_through;
      string text;
      counts(words, mismatches, let_through);
      if (words == 0) text = {text, "; nothing was checked"};
      if (failures > 0) text = {text, $sformatf("; failed answers: %0d", failures)};
      if (unanswered() > 0) text = {text, $sformatf("; unanswered requests: %0d", unanswered())};
      if (refusals > 0 && !settings.allow_refusals)
        text = {text, "; set allow_refusals if they are intended (", first_refusal, ")"};
      if (flushed > 0 && !settings.allow_flushes)
        text = {text, "; set allow_flushes if they are intended"};
      if (settings.require_coverage != "")
        if (!coverage.passed(settings.waive_coverage, settings.require_coverage))
          text = {text, "; the required coverage is not reached"};
      return text;
    endfunction
  endclass

endpackage
