// Step 2: find E, the largest exponent among the terms but at least Emin, and so place the window.
module dot_exponent
  import dot_pkg::*;
#(
    parameter int F = 25,
    parameter int GROUP_F = 35
) (
    input  bug_e             bug,
    input  logic             grouped,
    input  format_e          d_type,
    input  number_t          terms[TERMS],
    input  logic [TERMS-1:0] counts,
    output exponent_t        unit  // E - F, the exponent of the window's last bit
);
  function automatic exponent_t larger(exponent_t x, exponent_t y);
    return x > y ? x : y;
  endfunction

  always_comb begin
    exponent_t e_min, e, largest[TERMS];

    e_min = grouped ? -139 : d_type == F16 ? -21 : -133;
    if (bug == HIGH_EMIN) e_min = d_type == F16 ? -14 : -126;

    for (int t = 0; t < TERMS; t++) largest[t] = counts[t] ? terms[t].exponent : e_min;
    // A tree of comparisons: each level halves the products that remain.
    for (int half = PRODUCTS / 2; half > 0; half /= 2) begin
      for (int t = 0; t < half; t++) largest[t] = larger(largest[t], largest[t+half]);
    end
    e = larger(largest[0], larger(largest[TERMS-1], e_min));

    // Integers are added exactly, in a window that ends at 2^0.
    unit = d_type == S32 ? 0 : e - exponent_t'(grouped ? GROUP_F : F);
  end
endmodule
