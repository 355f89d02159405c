// The reference unit under UVM. +bug=N plants one of dot_pkg's bugs.
module dot_uvm_top;
  import uvm_pkg::*;
  import dot_uvm_pkg::*;

  logic clk = 0;
  logic [3:0] bug;
  always #1 clk = !clk;

  dot_if pins (clk);
  dot_unit #(
      .PLANT_BUGS(1)
  ) unit (
      .clk,
      .bug,
      .reset(pins.reset),
      .in_valid(pins.in_valid),
      .in_kind(pins.in_kind),
      .in_a_type(pins.in_a_type),
      .in_b_type(pins.in_b_type),
      .in_d_type(pins.in_d_type),
      .in_scale_type(pins.in_scale_type),
      .in_scale_vec(pins.in_scale_vec),
      .in_sparse(pins.in_sparse),
      .in_saturate(pins.in_saturate),
      .in_c_shift(pins.in_c_shift),
      .in_a(pins.in_a),
      .in_b(pins.in_b),
      .in_metadata(pins.in_metadata),
      .in_scale_a(pins.in_scale_a),
      .in_scale_b(pins.in_scale_b),
      .in_c(pins.in_c),
      .out_valid(pins.out_valid),
      .out_d(pins.out_d)
  );

  initial begin
    if ($value$plusargs("bug=%d", bug) == 0) bug = 0;
    uvm_config_db#(virtual dot_if)::set(null, "*", "pins", pins);
    run_test("dot_test");
  end

  // UVM's errors do not reach the exit status by themselves.
  final begin
    automatic uvm_report_server server = uvm_report_server::get_server();
    if (server.get_severity_count(UVM_ERROR) + server.get_severity_count(UVM_FATAL) > 0)
      $fatal(1, "The test has failed");
  end
endmodule
