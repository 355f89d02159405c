// A's scale times B's, for each quarter of the stored elements. It is 1 for a kind without scales.
module dot_scales
  import dot_pkg::*;
(
    input  bug_e            bug,
    input  format_e         scale_type,
    input  logic [2:0]      scale_vec,
    input  logic [3:0][7:0] scale_a,
    input  logic [3:0][7:0] scale_b,
    output number_t         scales[GROUPS]
);
  localparam int SCALE_BITS = 3;  // The longest fraction in a scale

  function automatic number_t scale(logic [7:0] word);
    number_t number = unpack(info(scale_type), 32'(word), SCALE_BITS);
    if (bug == ZERO_SCALE && scale_type == UE8M0 && word == 0) number.magnitude = 0;
    return number;
  endfunction

  always_comb begin
    for (int g = 0; g < GROUPS; g++) begin
      logic [1:0] block;
      block = scale_vec == 4 ? 2'(g) : scale_vec == 2 ? 2'(g / 2) : 0;
      scales[g] = multiply(scale(scale_a[block]), scale(scale_b[block]));
      if (scale_vec == 0) scales[g] = '{magnitude: 1 << POINT, default: 0};
    end
  end
endmodule
