// One word of D for one tcgen05.mma instruction, in any of its 182 operations: a row of A times a
// column of B, plus C. It takes a word in every cycle, in any mix of operations, and answers six
// cycles later. It follows docs/arithmetic.md, and says nothing about NVIDIA's circuit.
//
// Element k of A or B is bits W k + W - 1 to W k of its port:
//
//   Kind                   W   Elements of A, and of a dense B   Of a sparse B   Nibbles
//   tf32                   32   8                                 16              8
//   f16                    16  16                                 32              8
//   f8f6f4, mxf8f6f4, i8    8  32                                 64             16
//   mxf4, mxf4nvf4          4  64                                128             16
//
// Where W is 8, an fp6 or fp4 word is in the low bits. Data bits that an operation has no use for
// are ignored. For a shorter K, fill A and B with zeros, and give them finite scales. For a longer
// one, pass each instruction's D to the next as its C. An operation that does not exist, or an
// illegal nibble, gives a meaningless word.
module dot_unit
  import dot_pkg::*;
#(
    parameter int F = 25,  // The window's fraction bits for products, 1 to 48
    parameter int GROUP_F = 35,  // The same for the groups of mxf4 and mxf4nvf4
    parameter bit PLANT_BUGS = 0  // Without this, `bug` is ignored and costs no gates
) (
    input  logic         clk,
    input  logic         reset,          // Synchronous. It drops the words in flight
    input  logic [  3:0] bug,            // A bug_e for this word, or 0
    input  logic         in_valid,
    // The members of tcgen05::Operation, with the numbers of tcgen05::Kind and tcgen05::Format.
    input  logic [  2:0] in_kind,
    input  logic [  3:0] in_a_type,
    input  logic [  3:0] in_b_type,
    input  logic [  3:0] in_d_type,
    input  logic [  3:0] in_scale_type,
    input  logic [  2:0] in_scale_vec,   // 1, 2 or 4 scales, or 0
    input  logic         in_sparse,
    input  logic         in_saturate,
    input  logic [  3:0] in_c_shift,     // scale-input-d, or 0
    input  logic [255:0] in_a,           // The stored elements
    input  logic [511:0] in_b,           // A dense B is the low half
    input  logic [ 63:0] in_metadata,    // Nibble i is bits 4i + 3 to 4i
    input  logic [ 31:0] in_scale_a,     // Scale i is byte i
    input  logic [ 31:0] in_scale_b,
    input  logic [ 31:0] in_c,           // An f16 is the low half
    output logic         out_valid,
    output logic [ 31:0] out_d           // Above an f16 are zeros
);
  // The fraction bits that the shifters and the adder hold: enough for either window, and for s32.
  localparam int WIDEST_F = F > GROUP_F ? F : GROUP_F;
  localparam int WINDOW = WIDEST_F > POINT ? WIDEST_F : POINT;
  localparam int ALIGNED_BITS = WHOLE + WINDOW;
  localparam int SUM_BITS = ALIGNED_BITS + 3;  // Four groups and C, and a sign

  // The submodules have no registers. A name's digit is the stage whose register it is.

  typedef struct packed {
    bug_e    bug;
    format_e d_type;
    logic    saturate;
  } control_t;

  control_t control1, control2, control3, control4, control5;
  logic [5:1] valid;

  always_ff @(posedge clk) begin
    control1 <= '{PLANT_BUGS ? bug_e'(bug) : NO_BUG, format_e'(in_d_type), in_saturate};
    {control5, control4, control3, control2} <= {control4, control3, control2, control1};
    {out_valid, valid} <= reset ? '0 : {valid, in_valid};
  end

  // ---- Stage 1, "Sparsity": pick the elements of B.

  logic [255:0] b, a1, b1;
  logic [31:0] scale_a1, scale_b1, c1;
  kind_e kind1;
  format_e a_type1, b_type1, scale_type1;
  logic [2:0] scale_vec1;
  logic [3:0] c_shift1;

  dot_select select (
      .bug(PLANT_BUGS ? bug_e'(bug) : NO_BUG), .kind(kind_e'(in_kind)), .sparse(in_sparse),
      .metadata(in_metadata), .b(in_b), .picked(b)
  );

  always_ff @(posedge clk) begin
    {a1, b1, c1, c_shift1} <= {in_a, b, in_c, in_c_shift};
    {scale_a1, scale_b1, scale_vec1} <= {in_scale_a, in_scale_b, in_scale_vec};
    kind1 <= kind_e'(in_kind);
    a_type1 <= format_e'(in_a_type);
    b_type1 <= format_e'(in_b_type);
    scale_type1 <= format_e'(in_scale_type);
  end

  // ---- Stage 2, "Terms": products or groups, times their scales, and C.

  number_t scales[GROUPS], groups[GROUPS], products[PRODUCTS], terms[TERMS], terms2[TERMS];
  logic [GROUPS-1:0] group_counts;
  logic [TERMS-1:0] counts, counts2;  // Which terms are not left out
  logic grouped, grouped2;

  assign grouped = kind1 == KIND_MXF4 || kind1 == KIND_MXF4NVF4;

  dot_scales scale (
      .bug(control1.bug), .scale_type(scale_type1), .scale_vec(scale_vec1),
      .scale_a(scale_a1), .scale_b(scale_b1), .scales
  );
  dot_multiply multiplier (
      .bug(control1.bug), .kind(kind1), .a_type(a_type1), .b_type(b_type1),
      .a(a1), .b(b1), .products
  );
  dot_groups group (.bug(control1.bug), .a(a1), .b(b1), .scales, .groups, .counts(group_counts));
  dot_terms gather (
      .bug(control1.bug), .grouped, .products, .groups, .group_counts, .scales,
      .d_type(control1.d_type), .c(c1), .c_shift(c_shift1), .terms, .counts
  );

  always_ff @(posedge clk) begin
    terms2 <= terms;
    {counts2, grouped2} <= {counts, grouped};
  end

  // ---- Stage 3, steps 1 and 2 of "The fused sum": special values, and E.

  special_e special, special3, special4, special5;
  exponent_t unit, unit3, unit4, unit5;  // E - F, the exponent of the window's last bit
  number_t terms3[TERMS];

  dot_specials specials (.terms(terms2), .special);
  dot_exponent #(.F(F), .GROUP_F(GROUP_F)) find_e (
      .bug(control2.bug), .grouped(grouped2), .d_type(control2.d_type),
      .terms(terms2), .counts(counts2), .unit
  );

  always_ff @(posedge clk) begin
    terms3 <= terms2;
    {special3, unit3} <= {special, unit};
  end

  // ---- Stage 4, step 3: align.

  logic [ALIGNED_BITS-1:0] aligned[TERMS], aligned4[TERMS];
  logic [TERMS-1:0] negative, negative4;

  dot_align #(.WINDOW(WINDOW)) align (
      .bug(control3.bug), .d_type(control3.d_type), .terms(terms3), .unit(unit3),
      .aligned, .negative
  );

  always_ff @(posedge clk) begin
    aligned4 <= aligned;
    {special4, unit4, negative4} <= {special3, unit3, negative};
  end

  // ---- Stage 5, step 4: add.

  logic signed [SUM_BITS-1:0] sum, sum5;

  dot_add #(.ALIGNED_BITS(ALIGNED_BITS), .SUM_BITS(SUM_BITS)) add (
      .bug(control4.bug), .d_type(control4.d_type), .aligned(aligned4), .negative(negative4), .sum
  );

  always_ff @(posedge clk) {special5, unit5, sum5} <= {special4, unit4, sum};

  // ---- Stage 6, steps 5 and 6: round, and settle zero and overflow.

  logic [31:0] d;

  dot_round #(.SUM_BITS(SUM_BITS)) round (
      .bug(control5.bug), .d_type(control5.d_type), .saturate(control5.saturate),
      .special(special5), .sum(sum5), .unit(unit5), .d
  );

  always_ff @(posedge clk) out_d <= d;
endmodule
