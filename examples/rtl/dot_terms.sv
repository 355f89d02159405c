// The terms of the fused sum: the scaled products or the groups, and C last.
module dot_terms
  import dot_pkg::*;
(
    input  bug_e              bug,
    input  logic              grouped,
    input  number_t           products[PRODUCTS],
    input  number_t           scales[GROUPS],
    input  number_t           groups[GROUPS],
    input  logic [GROUPS-1:0] group_counts,
    input  format_e           d_type,
    input  logic [31:0]       c,
    input  logic [3:0]        c_shift,
    output number_t           terms[TERMS],
    output logic [TERMS-1:0]  counts  // Which are not left out
);
  localparam int C = TERMS - 1;

  always_comb begin
    // All the products share one scale, which is a power of two.
    for (int k = 0; k < PRODUCTS; k++) begin
      terms[k] = products[k];
      terms[k].nan |= scales[0].nan;
      terms[k].exponent += scales[0].exponent;
      if (bug == ZERO_SCALE && scales[0].magnitude == 0) terms[k].magnitude = 0;
    end

    terms[C] = unpack(info(d_type), c, POINT);
    terms[C].exponent -= exponent_t'(c_shift);
    if (bug == IGNORED_C_SHIFT) terms[C].exponent += exponent_t'(c_shift);

    counts = 0;
    for (int t = 0; t < TERMS; t++) counts[t] = terms[t].magnitude != 0;

    if (grouped) begin
      for (int g = 0; g < GROUPS; g++) terms[g] = groups[g];
      counts[GROUPS-1:0] = group_counts;
    end
  end
endmodule
