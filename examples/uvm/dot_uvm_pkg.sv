// A driver, a monitor and a test for dot_unit. The stimulus and the checking are tcgen05_uvm_pkg's.
`include "uvm_macros.svh"

package dot_uvm_pkg;
  import uvm_pkg::*;
  import tcgen05_pkg::*;
  import tcgen05_uvm_pkg::*;

  typedef string names_t[$];

  // In the order of their numbers on the unit's ports. Each kind has the width of its elements.
  names_t kinds = '{"tf32", "f16", "f8f6f4", "i8", "mxf8f6f4", "mxf4", "mxf4nvf4"};
  int widths[$] = '{32, 16, 8, 8, 8, 4, 4};
  names_t formats = '{
      "f32", "tf32", "bf16", "f16", "e5m2", "e4m3", "e3m2", "e2m3",
      "e2m1", "ue4m3", "ue8m0", "u8", "s8", "u4", "s4", "s32"
  };

  function automatic int number_of(string name, names_t names);
    foreach (names[i]) if (names[i] == name) return i;
    return -1;
  endfunction

  function automatic logic [511:0] to_bus(tcgen05_words_t words, int width);
    logic [511:0] bus = 0;
    foreach (words[i]) bus |= 512'(words[i]) << i * width;
    return bus;
  endfunction

  function automatic tcgen05_words_t from_bus(logic [511:0] bus, int width, int count);
    tcgen05_words_t words;
    for (int i = 0; i < count; i++) words.push_back(32'(bus >> i * width) & ~('1 << width));
    return words;
  endfunction

  function automatic virtual dot_if find_pins(uvm_component component);
    virtual dot_if pins;
    if (!uvm_config_db#(virtual dot_if)::get(component, "", "pins", pins))
      `uvm_fatal("dot", "The interface `pins` is not set")
    return pins;
  endfunction

  // It changes the inputs at falling edges. The unit and the monitor sample them at rising ones.
  class dot_driver extends uvm_driver #(tcgen05_uvm_item);
    `uvm_component_utils(dot_driver)
    virtual dot_if pins;

    function new(string name, uvm_component parent);
      super.new(name, parent);
    endfunction

    virtual task run_phase(uvm_phase phase);
      pins = find_pins(this);
      pins.in_valid = 0;
      pins.reset = 1;
      repeat (2) @(negedge pins.clk);
      pins.reset = 0;
      forever begin
        seq_item_port.get_next_item(req);
        drive(req);
        pins.in_valid = 1;
        @(negedge pins.clk);
        pins.in_valid = 0;
        seq_item_port.item_done();
      end
    endtask

    // The operation must have its full name, KIND.A.B.D[.SCALE.Nx][.sat][.sp].
    local function void drive(tcgen05_uvm_item request);
      names_t parts;
      int kind;
      uvm_string_split(request.operation, ".", parts);
      kind = number_of(parts[0], kinds);
      pins.in_kind = 3'(kind);
      pins.in_a_type = 4'(number_of(parts[1], formats));
      pins.in_b_type = 4'(number_of(parts[2], formats));
      pins.in_d_type = 4'(number_of(parts[3], formats));
      pins.in_scale_vec = 3'(request.mma.scale_a.size());
      pins.in_scale_type = pins.in_scale_vec == 0 ? 0 : 4'(number_of(parts[4], formats));
      pins.in_saturate = number_of("sat", parts) >= 0;
      pins.in_sparse = number_of("sp", parts) >= 0;
      pins.in_c_shift = 4'(request.c_shift);
      pins.in_a = 256'(to_bus(request.mma.a, widths[kind]));
      pins.in_b = to_bus(request.mma.b, widths[kind]);
      pins.in_metadata = 64'(to_bus(request.mma.metadata, 32));
      pins.in_scale_a = 32'(to_bus(request.mma.scale_a, 8));
      pins.in_scale_b = 32'(to_bus(request.mma.scale_b, 8));
      pins.in_c = 32'(to_bus(request.mma.c, 32));
    endfunction
  endclass

  // It knows only the pins, so it would also serve inside a larger design.
  class dot_monitor extends uvm_monitor;
    `uvm_component_utils(dot_monitor)
    uvm_analysis_port #(tcgen05_uvm_item) request_port, answer_port;
    virtual dot_if pins;

    function new(string name, uvm_component parent);
      super.new(name, parent);
      request_port = new("request_port", this);
      answer_port  = new("answer_port", this);
    endfunction

    virtual task run_phase(uvm_phase phase);
      pins = find_pins(this);
      fork
        forever @(posedge pins.clk) if (!pins.reset && pins.in_valid) request_port.write(request());
        forever @(negedge pins.clk) if (!pins.reset && pins.out_valid) answer_port.write(answer());
      join
    endtask

    local function tcgen05_uvm_item request();
      tcgen05_uvm_item item = tcgen05_uvm_item::type_id::create("request");
      int width = widths[pins.in_kind];
      item.operation = operation();
      item.c_shift = int'(pins.in_c_shift);
      item.mma.a = from_bus(512'(pins.in_a), width, 256 / width);
      item.mma.b = from_bus(pins.in_b, width, (pins.in_sparse ? 512 : 256) / width);
      item.mma.c.push_back(pins.in_c);
      item.mma.scale_a = from_bus(512'(pins.in_scale_a), 8, int'(pins.in_scale_vec));
      item.mma.scale_b = from_bus(512'(pins.in_scale_b), 8, int'(pins.in_scale_vec));
      if (pins.in_sparse)
        item.mma.metadata = from_bus(512'(pins.in_metadata), 32, width > 8 ? 1 : 2);
      return item;
    endfunction

    local function string operation();
      string name = {
        kinds[pins.in_kind], ".", formats[pins.in_a_type], ".",
        formats[pins.in_b_type], ".", formats[pins.in_d_type]
      };
      if (pins.in_scale_vec != 0)
        name = $sformatf("%s.%s.%0dx", name, formats[pins.in_scale_type], pins.in_scale_vec);
      if (pins.in_saturate) name = {name, ".sat"};
      if (pins.in_sparse) name = {name, ".sp"};
      return name;
    endfunction

    local function tcgen05_uvm_item answer();
      tcgen05_uvm_item item = tcgen05_uvm_item::type_id::create("answer");
      item.mma.d.push_back(pins.out_d);
      return item;
    endfunction
  endclass

  // Every kind, dense and sparse. +count=N sets the vectors of each operation.
  class dot_test extends uvm_test;
    `uvm_component_utils(dot_test)
    uvm_sequencer #(tcgen05_uvm_item) sequencer;
    dot_driver driver;
    dot_monitor monitor;
    tcgen05_uvm_scoreboard scoreboard;

    names_t dense = '{
        "tf32.tf32.tf32.f32",
        "f16.bf16.bf16.f32",
        "f16.f16.f16.f16",
        "f8f6f4.e4m3.e2m3.f32",
        "i8.s8.u8.s32.sat",
        "mxf8f6f4.e5m2.e2m1.f32.ue8m0.1x",
        "mxf4.e2m1.e2m1.f32.ue8m0.2x",
        "mxf4nvf4.e2m1.e2m1.f32.ue4m3.4x"
    };

    function new(string name, uvm_component parent);
      super.new(name, parent);
    endfunction

    virtual function void build_phase(uvm_phase phase);
      sequencer = new("sequencer", this);
      driver = dot_driver::type_id::create("driver", this);
      monitor = dot_monitor::type_id::create("monitor", this);
      scoreboard = tcgen05_uvm_scoreboard::type_id::create("scoreboard", this);
    endfunction

    virtual function void connect_phase(uvm_phase phase);
      driver.seq_item_port.connect(sequencer.seq_item_export);
      monitor.request_port.connect(scoreboard.request_export);
      monitor.answer_port.connect(scoreboard.answer_export);
    endfunction

    virtual task run_phase(uvm_phase phase);
      tcgen05_uvm_sequence stimulus = tcgen05_uvm_sequence::type_id::create("stimulus");
      virtual dot_if pins = find_pins(this);
      foreach (dense[i]) begin
        stimulus.operations.push_back(dense[i]);
        stimulus.operations.push_back({dense[i], ".sp"});
      end
      if ($value$plusargs("count=%d", stimulus.count) == 0) stimulus.count = 200;
      phase.raise_objection(this);
      stimulus.start(sequencer);
      repeat (20) @(posedge pins.clk);  // Well past the last answer.
      phase.drop_objection(this);
    endtask
  endclass
endpackage
