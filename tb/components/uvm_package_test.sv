// Tests of tcgen05_uvm_pkg that need no design. Compiling UVM takes minutes, so they share the
// example's program, in which +UVM_TESTNAME picks them.
`include "uvm_macros.svh"

package uvm_package_test_pkg;
  import uvm_pkg::*;
  import tcgen05_pkg::*;
  import tcgen05_uvm_pkg::*;

  localparam tcgen05_word_t Four = 'h40800000, Eleven = 'h41300000;

  // It keeps what the predictor writes.
  class recorder extends uvm_subscriber #(tcgen05_uvm_item);
    tcgen05_uvm_item last;

    function new(string name, uvm_component parent);
      super.new(name, parent);
    endfunction

    virtual function void write(tcgen05_uvm_item t);
      last = t;
    endfunction
  endclass

  // +case=NAME says what happens. CMakeLists.txt has the verdict that each case must get.
  class scoreboard_test extends uvm_test;
    `uvm_component_utils(scoreboard_test)
    tcgen05_uvm_scoreboard scoreboard;
    recorder predictions;
    string name;

    function new(string name, uvm_component parent);
      super.new(name, parent);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      tcgen05_uvm_config settings = new();
      void'($value$plusargs("case=%s", name));
      settings.allow_refusals = name == "allowed";
      settings.allow_flushes = name == "allowed";
      if (name == "policy") settings.ulps = 1;
      if (name == "datapath") settings.datapath["fraction_bits"] = "10";
      if (name == "bad_config") settings.waive = "everything";
      if (name == "coverage") settings.require_coverage = "f16";
      uvm_config_db#(tcgen05_uvm_config)::set(this, "scoreboard", "tcgen05", settings);
      scoreboard  = new("scoreboard", this);
      predictions = new("predictions", this);
    endfunction

    virtual function void connect_phase(uvm_phase phase);
      scoreboard.predictor.expected_port.connect(predictions.analysis_export);
    endfunction

    function tcgen05_uvm_item request(tcgen05_words_t a, tcgen05_words_t b, int tag = 0);
      tcgen05_uvm_item item = new();
      item.operation = "f16";
      item.mma.a = a;
      item.mma.b = b;
      item.tag = 64'(tag);
      scoreboard.request_export.write(item);
      return item;
    endfunction

    function void answer(tcgen05_word_t d, int tag = 0, bit refused = 0);
      tcgen05_uvm_item item = new();
      item.mma.d.push_back(d);
      item.tag = 64'(tag);
      item.refused = refused;
      scoreboard.answer_export.write(item);
    endfunction

    // 1 x 3 + 2 x 4
    function tcgen05_uvm_item eleven(int tag = 0);
      return request('{'h3c00, 'h4000}, '{'h4200, 'h4400}, tag);
    endfunction

    function void illegal();
      void'(request('{'h3c00, 'h4000}, '{'h3c00}));
    endfunction

    function void one_right_word();
      tcgen05_uvm_item item = eleven();
      tcgen05_uvm_item twin = new();
      twin.copy(item);
      if (!twin.compare(item)) `uvm_error("test", "A copy differs")
      item.mma.a[0] = 0;  // Neither the copy nor the scoreboard may notice.
      if (twin.compare(item)) `uvm_error("test", "A change goes unnoticed")
      if (predictions.last.mma.d[0] !== Eleven) `uvm_error("test", "The prediction is wrong")
      answer(Eleven);
    endfunction

    virtual task run_phase(uvm_phase phase);
      if (name != "nothing") one_right_word();
      if (name == "missing" || name == "policy" || name == "refused_legal") void'(eleven());
      if (name == "policy" || name == "extra") answer(Eleven + 1);
      if (name == "refusal" || name == "allowed" || name == "answered_illegal") illegal();
      if (name == "refusal" || name == "allowed" || name == "refused_legal") answer(0, 0, 1);
      if (name == "answered_illegal") answer(0);
      if (name == "flush" || name == "allowed") begin
        void'(eleven());
        scoreboard.flush();
      end
      if (name == "tags" || name == "order") begin
        int tag = name == "tags" ? 7 : 0;
        void'(eleven());
        void'(request('{'h4000}, '{'h4000}, tag));
        answer(Four, tag);
        answer(Eleven);
      end
      if (name == "datapath") begin  // 1 + 2^-12 loses its second term in a window of 10 bits.
        void'(request('{'h3c00, 'h0c00}, '{'h3c00, 'h3c00}));
        answer('h3f800000);
      end
    endtask
  endclass
endpackage

module uvm_package_test;
  import uvm_package_test_pkg::*;
  dot_uvm_top example ();
endmodule
