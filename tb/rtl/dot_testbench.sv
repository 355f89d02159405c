// Checks dot_unit against the model through DPI, and ends with $fatal unless all is well.
//   +count=N   N generated words, shared among all the operations
//   +planted   Switch on a planted bug: a window that is one bit short
module dot_testbench #(
    parameter int F = 25,
    parameter int GROUP_F = 35,
    parameter bit PLANT_BUGS = 1
);
  import tcgen05_pkg::*;
  import dot_pkg::*;

  localparam int MAX_REPORTS = 3;
  localparam longint SEED = 2;

  logic clk = 0, reset = 1, in_valid = 0, in_sparse, in_saturate, out_valid;
  logic [2:0] in_kind, in_scale_vec;
  logic [3:0] bug, in_a_type, in_b_type, in_d_type, in_scale_type, in_c_shift = 0;
  logic [255:0] in_a;
  logic [511:0] in_b;
  logic [63:0] in_metadata;
  logic [31:0] in_scale_a, in_scale_b, in_c, out_d;

  dot_unit #(.F(F), .GROUP_F(GROUP_F), .PLANT_BUGS(PLANT_BUGS)) dut (.*);
  initial forever #1 clk = !clk;

  // ---- The operations, each with its pins and a predictor.

  typedef struct packed {
    logic [2:0] kind;
    logic [3:0] a_type, b_type, d_type, scale_type;
    logic [2:0] scale_vec;
    logic       sparse, saturate;
  } operation_t;

  localparam string KINDS[7] = '{"tf32", "f16", "f8f6f4", "i8", "mxf8f6f4", "mxf4", "mxf4nvf4"};
  localparam int ELEMENT_BITS[7] = '{32, 16, 8, 8, 8, 4, 4};
  localparam string FORMATS[16] = '{"f32", "tf32", "bf16", "f16", "e5m2", "e4m3", "e3m2", "e2m3",
                                    "e2m1", "ue4m3", "ue8m0", "u8", "s8", "u4", "s4", "s32"};

  operation_t operations[$];
  tcgen05_predictor predictors[$];

  // Adds an operation, and then its sparse form.
  function automatic void add(kind_e kind, logic [3:0] a, logic [3:0] b, format_e d,
                              format_e scale = F32, logic [2:0] scale_vec = 0, logic saturate = 0);
    string name = {KINDS[kind], ".", FORMATS[a], ".", FORMATS[b], ".", FORMATS[d]};
    string window = $sformatf("%0d", kind >= KIND_MXF4 ? GROUP_F : F);
    tcgen05_predictor predictor;
    if (scale_vec != 0) name = $sformatf("%s.%s.%0dx", name, FORMATS[scale], scale_vec);
    if (saturate) name = {name, ".sat"};
    for (int sparse = 0; sparse < 2; sparse++) begin
      predictor = new(name);
      if (kind != KIND_I8) void'(predictor.set_datapath_field("fraction_bits", window));
      if (!predictor.start_generator(SEED)) $fatal(1, "%s", predictor.message());
      predictors.push_back(predictor);
      operations.push_back({kind, a, b, d, scale, scale_vec, sparse[0], saturate});
      name = {name, ".sp"};
    end
  endfunction

  function automatic void add_all();
    add(KIND_TF32, TF32, TF32, F32);
    add(KIND_F16, BF16, BF16, F32);
    add(KIND_F16, F16, F16, F32);
    add(KIND_F16, F16, F16, F16);
    for (logic [3:0] a = E5M2; a <= E2M1; a++) begin
      for (logic [3:0] b = E5M2; b <= E2M1; b++) begin
        add(KIND_F8F6F4, a, b, F32);
        add(KIND_F8F6F4, a, b, F16);
        add(KIND_MXF8F6F4, a, b, F32, UE8M0, 1);
      end
    end
    for (int i = 0; i < 8; i++) add(KIND_I8, i[0] ? S8 : U8, i[1] ? S8 : U8, S32, F32, 0, i[2]);
    add(KIND_MXF4, E2M1, E2M1, F32, UE8M0, 2);
    add(KIND_MXF4NVF4, E2M1, E2M1, F32, UE8M0, 2);
    add(KIND_MXF4NVF4, E2M1, E2M1, F32, UE8M0, 4);
    add(KIND_MXF4NVF4, E2M1, E2M1, F32, UE4M3, 4);
  endfunction

  // ---- The checker. Results come in the order of the inputs.

  tcgen05_vector waiting[$];
  tcgen05_predictor waiting_predictors[$];
  int checked = 0, mismatches = 0;

  function automatic void compare();
    tcgen05_vector item;
    tcgen05_predictor predictor;
    tcgen05_words_t got;
    string report = "";
    if (waiting.size() == 0) $fatal(1, "a result without a request");
    item = waiting.pop_front();
    predictor = waiting_predictors.pop_front();
    got = '{out_d};
    if (!predictor.check(item, got, report)) begin
      if (mismatches < MAX_REPORTS) $display("word %0d: %s", checked, report);
      mismatches++;
    end
    checked++;
  endfunction

  initial forever @(posedge clk) if (!reset && out_valid !== 0) compare();

  // ---- The stimulus changes on falling edges. Bits that an operation does not use are random.

  function automatic logic [511:0] port(tcgen05_words_t words, int bits);
    logic [511:0] value = 0;
    repeat (16) value = {value[479:0], $urandom()};
    for (int i = words.size() - 1; i >= 0; i--) value = value << bits | 512'(words[i]);
    return value;
  endfunction

  task automatic drive(int index);
    tcgen05_predictor predictor = predictors[index];
    tcgen05_vector item = new();
    if (!predictor.next_vector(item)) $fatal(1, "%s", predictor.message());
    {in_kind, in_a_type, in_b_type, in_d_type, in_scale_type, in_scale_vec, in_sparse,
     in_saturate} = operations[index];
    in_a = 256'(port(item.a, ELEMENT_BITS[in_kind]));
    in_b = port(item.b, ELEMENT_BITS[in_kind]);
    in_metadata = 64'(port(item.metadata, 32));
    in_scale_a = 32'(port(item.scale_a, 8));
    in_scale_b = 32'(port(item.scale_b, 8));
    in_c = 32'(port(item.c, in_d_type == F16 ? 16 : 32));
    in_valid = 1;
    waiting.push_back(item);
    waiting_predictors.push_back(predictor);
    @(negedge clk) in_valid = 0;
  endtask

  initial begin
    int count;
    bug = $test$plusargs("planted") != 0 ? NARROW_WINDOW : NO_BUG;
    if ($value$plusargs("count=%d", count) == 0) count = 0;
    add_all();
    repeat (2) @(negedge clk);
    reset = 0;
    // The operation changes in every cycle, and now and then a cycle is idle.
    for (int i = 0; i < count; i++) begin
      drive(i % operations.size());
      if (i % 64 == 0) @(negedge clk);
    end
    repeat (100) @(negedge clk);
    if (waiting.size() != 0) $fatal(1, "%0d requests are unanswered", waiting.size());
    $display("%0d operations, %0d words checked, %0d mismatches", operations.size(), checked,
             mismatches);
    if (checked == 0 || mismatches != 0) $fatal(1, "FAILED");
    $finish;
  end
endmodule
