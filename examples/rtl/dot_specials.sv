// Step 1: whether special values decide the result.
module dot_specials
  import dot_pkg::*;
(
    input  number_t  terms[TERMS],
    output special_e special
);
  logic nan, plus_infinity, minus_infinity;

  always_comb begin
    {nan, plus_infinity, minus_infinity} = 0;
    for (int t = 0; t < TERMS; t++) begin
      nan |= terms[t].nan;
      plus_infinity |= terms[t].infinite && !terms[t].negative;
      minus_infinity |= terms[t].infinite && terms[t].negative;
    end

    if (nan || plus_infinity && minus_infinity) special = NAN;
    else if (plus_infinity) special = PLUS_INFINITY;
    else if (minus_infinity) special = MINUS_INFINITY;
    else special = FINITE;
  end
endmodule
