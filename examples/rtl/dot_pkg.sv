// What the stages of dot_unit share. Compile this file first.
package dot_pkg;
  // The planted bugs. In brackets is the `Datapath` field that describes one, where there is any.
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
    NARROW_ADDER     = 9,   // Add: the sum wraps (accumulator_bits=F+4)
    F32_TO_NEAREST   = 10,  // Round: an f32 D is rounded as an f16 is (rounding=nearest_even)
    OTHER_NAN        = 11,  // Round: NaN has one fraction bit (nan_word=7fc00000)
    NO_LOWER_LIMIT   = 12   // Round: a saturating integer sum wraps below -2^31
  } bug_e;
endpackage
