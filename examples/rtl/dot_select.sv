// The elements of B that A's stored elements multiply.
//
// A nibble's indices i0 and i1 each pick a quarter of its chunk: half a tf32, one 16-bit or 8-bit
// element, or a pair of 4-bit ones. So every kind is served by quarters of 16 bits or of 8.
module dot_select
  import dot_pkg::*;
(
    input  bug_e         bug,
    input  kind_e        kind,
    input  logic         sparse,
    input  logic [ 63:0] metadata,
    input  logic [511:0] b,
    output logic [255:0] picked
);
  // {i1, i0}
  function automatic logic [3:0] nibble(logic [3:0] stored);
    if (bug == SWAPPED_INDICES) return {stored[1:0], stored[3:2]};
    return stored;
  endfunction

  function automatic logic [31:0] pick_16(logic [3:0][15:0] chunk, logic [1:0][1:0] i);
    return {chunk[i[1]], chunk[i[0]]};
  endfunction

  function automatic logic [15:0] pick_8(logic [3:0][7:0] chunk, logic [1:0][1:0] i);
    return {chunk[i[1]], chunk[i[0]]};
  endfunction

  always_comb begin
    picked = b[255:0];
    if (sparse && (kind == KIND_TF32 || kind == KIND_F16)) begin
      for (int n = 0; n < 8; n++) picked[32*n+:32] = pick_16(b[64*n+:64], nibble(metadata[4*n+:4]));
    end else if (sparse) begin
      for (int n = 0; n < 16; n++) picked[16*n+:16] = pick_8(b[32*n+:32], nibble(metadata[4*n+:4]));
    end
  end
endmodule
