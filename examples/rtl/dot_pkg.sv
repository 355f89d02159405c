// What the stages of dot_unit share. Compile this file first.
package dot_pkg;
  // ---- Operations, with the numbers of tcgen05::Kind and tcgen05::Format

  typedef enum logic [2:0] {
    KIND_TF32, KIND_F16, KIND_F8F6F4, KIND_I8, KIND_MXF8F6F4, KIND_MXF4, KIND_MXF4NVF4
  } kind_e;

  typedef enum logic [3:0] {
    F32, TF32, BF16, F16, E5M2, E4M3, E3M2, E2M3, E2M1, UE4M3, UE8M0, U8, S8, S32 = 15
  } format_e;

  localparam int PRODUCTS = 32;  // The most that an instruction adds one by one
  localparam int GROUPS = 4;  // mxf4 and mxf4nvf4 add these in their place
  localparam int TERMS = PRODUCTS + 1;  // C is the last

  // ---- Formats

  typedef enum logic [1:0] {
    ALL_FINITE,
    IEEE,  // The largest exponent field holds the infinities and the NaNs
    NAN_ONLY  // Exponent and fraction all ones is NaN
  } specials_e;

  // An integer has no exponent, and its bits beside the sign count as its fraction.
  typedef struct packed {
    logic       is_signed;
    logic [3:0] exponent_bits;
    logic [4:0] fraction_bits;
    logic [3:0] dropped_bits;
    logic [6:0] bias;
    specials_e  specials;
  } format_t;

  function automatic format_t info(format_e format);
    case (format)
      //                Sign Exponent Fraction Dropped Bias
      F32:     return '{1,   8,       23,      0,      127, IEEE};
      TF32:    return '{1,   8,       10,      13,     127, IEEE};
      BF16:    return '{1,   8,       7,       0,      127, IEEE};
      F16:     return '{1,   5,       10,      0,      15,  IEEE};
      E5M2:    return '{1,   5,       2,       0,      15,  IEEE};
      E4M3:    return '{1,   4,       3,       0,      7,   NAN_ONLY};
      E3M2:    return '{1,   3,       2,       0,      3,   ALL_FINITE};
      E2M3:    return '{1,   2,       3,       0,      1,   ALL_FINITE};
      E2M1:    return '{1,   2,       1,       0,      1,   ALL_FINITE};
      UE4M3:   return '{0,   4,       3,       0,      7,   NAN_ONLY};
      UE8M0:   return '{0,   8,       0,       0,      127, NAN_ONLY};
      U8:      return '{0,   0,       8,       0,      0,   ALL_FINITE};
      S8:      return '{1,   0,       7,       0,      0,   ALL_FINITE};
      default: return '{1,   0,       31,      0,      0,   ALL_FINITE};  // S32
    endcase
  endfunction

  // ---- Numbers

  localparam int POINT = 31;  // The bits below a magnitude's point: enough for an s32
  localparam int WHOLE = 11;  // Those above it: a scaled group is at most 16 x 6^2 x 1.875^2 = 2025

  typedef logic signed [9:0] exponent_t;
  typedef logic [WHOLE+POINT-1:0] magnitude_t;

  // An operand or a term: magnitude x 2^(exponent - POINT). Nothing is normalised.
  typedef struct packed {
    logic       nan;
    logic       infinite;  // It means nothing beside `nan`
    logic       negative;
    exponent_t  exponent;
    magnitude_t magnitude;  // Zero only for a zero
  } number_t;

  typedef enum logic [1:0] {FINITE, PLUS_INFINITY, MINUS_INFINITY, NAN} special_e;

  // The caller's formats have at most `longest` fraction bits. That constant spares gates.
  function automatic number_t unpack(format_t format, logic [31:0] word, int longest);
    /*verilator no_inline_task*/
    logic [31:0] bits = word >> format.dropped_bits;
    logic [7:0] largest_field = ~(8'hff << format.exponent_bits);
    logic [7:0] field = 8'(bits >> format.fraction_bits) & largest_field;
    logic [4:0] to_point = 5'(POINT) - format.fraction_bits;
    logic [POINT-1:0] ones = ('1 << to_point) & ('1 << (POINT - longest));
    logic [POINT-1:0] fraction = POINT'(bits << to_point) & ones;
    // Without a fraction, a format has no subnormals and no zero.
    logic subnormal = field == 0 && format.fraction_bits != 0;
    number_t number;

    number.negative = format.is_signed && bits[5'(format.exponent_bits)+format.fraction_bits];
    number.infinite = format.specials == IEEE && field == largest_field;
    number.nan = number.infinite && fraction != 0
              || format.specials == NAN_ONLY && field == largest_field && fraction == ones;
    if (format.exponent_bits == 0) begin
      number.exponent  = exponent_t'(format.fraction_bits);
      number.magnitude = magnitude_t'(fraction);
      if (number.negative) number.magnitude = (1 << POINT) - number.magnitude;
    end else begin
      number.exponent  = (subnormal ? 1 : exponent_t'(field)) - exponent_t'(format.bias);
      number.magnitude = magnitude_t'({!subnormal, fraction});
    end
    return number;
  endfunction

  localparam int OPERAND_BITS = 10;  // The longest fraction in A or B

  // The exact product of two operands or two scales.
  function automatic number_t multiply(number_t a, number_t b);
    /*verilator no_inline_task*/
    logic [OPERAND_BITS:0] a_significand = a.magnitude[POINT-:OPERAND_BITS+1];
    logic [OPERAND_BITS:0] b_significand = b.magnitude[POINT-:OPERAND_BITS+1];
    logic [2*OPERAND_BITS+1:0] significand = a_significand * b_significand;
    number_t product;

    product.nan = a.nan || b.nan
               || a.infinite && b.magnitude == 0 || b.infinite && a.magnitude == 0;
    product.infinite = a.infinite || b.infinite;
    product.negative = a.negative ^ b.negative;
    product.exponent = a.exponent + b.exponent;
    product.magnitude = magnitude_t'(significand) << (POINT - 2 * OPERAND_BITS);
    return product;
  endfunction

  // ---- The planted bugs

  // Each is one statement in its stage, which begins `if (bug ==` and which a reader can skip. In
  // brackets is the `Datapath` field that describes it, if one does.
  typedef enum logic [3:0] {
    NO_BUG           = 0,
    SWAPPED_INDICES  = 1,   // Select: i0 and i1 change places
    FLUSHED_OPERANDS = 2,   // Multiply: subnormal operands are zero (flush_operands=keep_sign)
    ZERO_SCALE       = 3,   // Multiply: the ue8m0 scale 00 is zero
    CANCELLED_GROUP  = 4,   // Multiply: a group whose products cancel is left out
    IGNORED_C_SHIFT  = 5,   // Multiply: C keeps its exponent
    HIGH_EMIN        = 6,   // Exponent: Emin is D's smallest exponent (min_exponent=-126 or -14)
    NARROW_WINDOW    = 7,   // Align: the window is a bit short (fraction_bits=F-1)
    STUCK_BIT        = 8,   // Align: term 3 loses the lowest of its aligned bits
    NARROW_ADDER     = 9,   // Add: a floating-point sum wraps (accumulator_bits=29)
    F32_TO_NEAREST   = 10,  // Round: an f32 D is rounded as an f16 is (rounding=nearest_even)
    OTHER_NAN        = 11,  // Round: NaN has one fraction bit (nan_word=7fc00000)
    NO_LOWER_LIMIT   = 12   // Round: a saturating integer sum wraps below -2^31
  } bug_e;
endpackage
