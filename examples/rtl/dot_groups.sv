// The terms of mxf4 and mxf4nvf4: the exact sum of each 16 products, times both scales. A group has
// the exponent of its scales alone.
module dot_groups
  import dot_pkg::*;
(
    input  bug_e              bug,
    input  logic [63:0][3:0]  a,
    input  logic [63:0][3:0]  b,
    input  number_t           scales[GROUPS],
    output number_t           groups[GROUPS],
    output logic [GROUPS-1:0] counts  // Which are not left out
);
  localparam int GROUP_SIZE = 16;

  // The magnitude of an e2m1 as a multiple of 1/2: 0, 1, 2, 3, 4, 6, 8 or 12.
  function automatic logic [3:0] halves(logic [1:0] field, logic fraction);
    if (bug == FLUSHED_OPERANDS && field == 0) return 0;
    return field == 0 ? 4'(fraction) : {3'b1, fraction} << (field - 2'd1);
  endfunction

  always_comb begin
    for (int g = 0; g < GROUPS; g++) begin
      logic signed [12:0] quarters;  // The sum, as a multiple of 1/4
      logic [19:0] scaled;  // Its magnitude times the scales, which have six fraction bits
      logic has_product;

      quarters = 0;
      has_product = 0;
      for (int i = 0; i < GROUP_SIZE; i++) begin
        logic [3:0] x, y;
        logic [7:0] product;
        {x, y} = {a[GROUP_SIZE*g+i], b[GROUP_SIZE*g+i]};
        product = halves(x[2:1], x[0]) * halves(y[2:1], y[0]);
        quarters += x[3] ^ y[3] ? -13'(product) : 13'(product);
        has_product |= product != 0;
      end
      scaled = 12'(quarters < 0 ? -quarters : quarters) * scales[g].magnitude[POINT+1-:8];

      groups[g] = scales[g];
      groups[g].negative = quarters < 0;
      groups[g].magnitude = magnitude_t'(scaled) << (POINT - 8);
      // A group whose products cancel is still a term, and can raise E.
      counts[g] = has_product && scales[g].magnitude != 0;
      if (bug == CANCELLED_GROUP && quarters == 0) counts[g] = 0;
    end
  end
endmodule
