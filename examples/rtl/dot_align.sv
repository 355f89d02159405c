// Step 3: each term loses its bits below 2^(E - F), toward zero. There is no sticky bit.
module dot_align
  import dot_pkg::*;
#(
    parameter int WINDOW = 35  // At least F and POINT, so that no term needs a shift to the left
) (
    input  bug_e                    bug,
    input  format_e                 d_type,
    input  number_t                 terms[TERMS],
    input  exponent_t               unit,
    output logic [WHOLE+WINDOW-1:0] aligned[TERMS],  // Magnitudes, as multiples of 2^unit
    output logic [TERMS-1:0]        negative
);
  always_comb begin
    for (int t = 0; t < TERMS; t++) begin
      logic [WHOLE+WINDOW-1:0] widened;  // A multiple of 2^(exponent - WINDOW)
      logic [$bits(exponent_t)-1:0] places;

      widened = (WHOLE + WINDOW)'(terms[t].magnitude) << (WINDOW - POINT);
      places = unit + exponent_t'(WINDOW) - terms[t].exponent;
      aligned[t] = widened >> places;
      negative[t] = terms[t].negative;
      if (bug == NARROW_WINDOW && d_type != S32) aligned[t][0] = 0;
    end
    if (bug == STUCK_BIT) aligned[3][0] = 0;
  end
endmodule
