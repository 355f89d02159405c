// Steps 5 and 6: the word for sum x 2^unit, unless a special value decides.
module dot_round
  import dot_pkg::*;
#(
    parameter int SUM_BITS = 49
) (
    input  bug_e                       bug,
    input  format_e                    d_type,
    input  logic                       saturate,
    input  special_e                   special,
    input  logic signed [SUM_BITS-1:0] sum,
    input  exponent_t                  unit,
    output logic [31:0]                d
);
  localparam format_t SINGLE = info(F32), HALF = info(F16);
  localparam int LONGEST = int'(SINGLE.fraction_bits);

  logic [4:0] fraction_bits;
  logic [31:0] sign_bit, infinity;
  exponent_t min_exponent;

  assign fraction_bits = d_type == F16 ? HALF.fraction_bits : SINGLE.fraction_bits;
  assign min_exponent = 1 - (d_type == F16 ? exponent_t'(HALF.bias) : exponent_t'(SINGLE.bias));
  assign sign_bit = d_type == F16 ? 32'h8000 : 32'h8000_0000;
  assign infinity = sign_bit - (1 << fraction_bits);

  // Step 5: round the magnitude, toward zero for an f32 and to nearest even for an f16.
  logic [31:0] rounded;

  always_comb begin
    logic [SUM_BITS-1:0] magnitude;
    logic [SUM_BITS+LONGEST:0] padded;  // So that a short sum needs no shift to the left
    exponent_t top_bit, exponent;
    logic [$bits(exponent_t)-1:0] places;
    logic [LONGEST:0] significand;
    logic half, below_half, to_nearest;

    magnitude = sum < 0 ? -sum : sum;
    top_bit = 0;
    for (int i = 0; i < SUM_BITS; i++) if (magnitude[i]) top_bit = exponent_t'(i);
    exponent = unit + top_bit > min_exponent ? unit + top_bit : min_exponent;

    padded = {magnitude, (LONGEST + 1)'(0)};
    places = exponent - exponent_t'(fraction_bits) - unit + exponent_t'(LONGEST);
    {significand, half} = (LONGEST + 2)'(padded >> places);
    below_half = (padded & ~('1 << places)) != 0;

    to_nearest = d_type == F16;
    if (bug == F32_TO_NEAREST) to_nearest = 1;
    // The leading bit adds 1 to the exponent field. That serves subnormals and carries alike.
    rounded = (32'($unsigned(exponent - min_exponent)) << fraction_bits) + 32'(significand)
            + 32'(to_nearest && half && (below_half || significand[0]));
  end

  // Step 6: zero is always +0, and a result too large is infinity, even when rounding toward zero.
  logic [31:0] float_word;

  always_comb begin
    case (special)
      NAN: float_word = sign_bit - 1;
      PLUS_INFINITY: float_word = infinity;
      MINUS_INFINITY: float_word = sign_bit | infinity;
      FINITE: begin
        if (sum == 0 || rounded == 0) float_word = 0;
        else float_word = (sum < 0 ? sign_bit : 0) | (rounded < infinity ? rounded : infinity);
      end
    endcase
    if (bug == OTHER_NAN && special == NAN) float_word = infinity | 1 << (fraction_bits - 1);
  end

  // An integer sum wraps to 32 bits, or saturates.
  logic [31:0] integer_word;

  always_comb begin
    integer_word = sum[31:0];
    if (saturate && sum != SUM_BITS'($signed(sum[31:0]))) begin
      integer_word = sum < 0 ? 32'h8000_0000 : 32'h7fff_ffff;
    end
    if (bug == NO_LOWER_LIMIT && sum < 0) integer_word = sum[31:0];
  end

  assign d = d_type == S32 ? integer_word : float_word;
endmodule
