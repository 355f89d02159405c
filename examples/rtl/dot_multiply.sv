// The exact products of A and B. Those beyond the kind's K are zero, and so are all of them in mxf4
// and mxf4nvf4, which dot_groups serves.
module dot_multiply
  import dot_pkg::*;
(
    input  bug_e         bug,
    input  kind_e        kind,
    input  format_e      a_type,
    input  format_e      b_type,
    input  logic [255:0] a,
    input  logic [255:0] b,
    output number_t      products[PRODUCTS]
);
  format_t a_format, b_format;

  assign a_format = info(a_type);
  assign b_format = info(b_type);

  function automatic number_t operand(format_t format, logic [31:0] word);
    number_t number = unpack(format, word, OPERAND_BITS);
    if (bug == FLUSHED_OPERANDS && kind != KIND_I8 && !number.magnitude[POINT])
      number.magnitude = 0;
    return number;
  endfunction

  always_comb begin
    for (int k = 0; k < PRODUCTS; k++) begin
      logic [31:0] a_word, b_word;
      {a_word, b_word} = 0;
      case (kind)
        KIND_TF32: if (k < 8) {a_word, b_word} = {a[k%8*32+:32], b[k%8*32+:32]};
        KIND_F16: if (k < 16) {a_word, b_word} = {32'(a[k%16*16+:16]), 32'(b[k%16*16+:16])};
        KIND_F8F6F4, KIND_MXF8F6F4, KIND_I8: {a_word, b_word} = {32'(a[8*k+:8]), 32'(b[8*k+:8])};
        default: ;
      endcase
      products[k] = multiply(operand(a_format, a_word), operand(b_format, b_word));
    end
  end
endmodule
