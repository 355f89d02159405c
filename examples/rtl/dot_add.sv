// Step 4: add exactly. Nothing overflows here.
module dot_add
  import dot_pkg::*;
#(
    parameter int ALIGNED_BITS = 46,
    parameter int SUM_BITS = 49
) (
    input  bug_e                       bug,
    input  format_e                    d_type,
    input  logic [ALIGNED_BITS-1:0]    aligned[TERMS],
    input  logic [TERMS-1:0]           negative,
    output logic signed [SUM_BITS-1:0] sum
);
  always_comb begin
    sum = 0;
    // -x is ~x + 1. Written so, the whole sum becomes one tree of carry-save adders.
    for (int t = 0; t < TERMS; t++) begin
      sum += (SUM_BITS'(aligned[t]) ^ {SUM_BITS{negative[t]}}) + SUM_BITS'(negative[t]);
    end
    if (bug == NARROW_ADDER && d_type != S32) sum = SUM_BITS'($signed(sum[28:0]));
  end
endmodule
