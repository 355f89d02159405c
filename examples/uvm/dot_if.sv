// The ports of dot_unit.
interface dot_if (
    input logic clk
);
  logic reset, in_valid, in_sparse, in_saturate, out_valid;
  logic [2:0] in_kind, in_scale_vec;
  logic [3:0] in_a_type, in_b_type, in_d_type, in_scale_type, in_c_shift;
  logic [255:0] in_a;
  logic [511:0] in_b;
  logic [63:0] in_metadata;
  logic [31:0] in_scale_a, in_scale_b, in_c, out_d;
endinterface
