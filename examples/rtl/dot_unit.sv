// One word of D for one tcgen05.mma instruction, in any of its 182 operations: a row of A times a
// column of B, plus C. It takes a word in every cycle, in any mix of operations, and answers six
// cycles later. It follows docs/arithmetic.md, and says nothing about how NVIDIA's circuit is built.
//
// Element k of A or B is bits W k + W - 1 to W k of its port:
//
//   Kind                   W   Elements of A, and of a dense B   Of a sparse B   Nibbles
//   tf32                   32   8                                 16              8
//   f16                    16  16                                 32              8
//   f8f6f4, mxf8f6f4, i8    8  32                                 64             16
//   mxf4, mxf4nvf4          4  64                                128             16
//
// Where W is 8, an fp6 or fp4 word is in the low bits. Bits that an operation has no use for are
// ignored. For a shorter K, fill A and B with zeros, and give them finite scales. For a longer one,
// pass each instruction's D to the next as its C. An operation that does not exist, or an illegal
// nibble, gives a meaningless word.
module dot_unit
  import dot_pkg::*;
#(
    parameter int F = 25,  // The window's fraction bits, for products
    parameter int GROUP_F = 35,  // The same for the groups of mxf4 and mxf4nvf4
    parameter bit PLANT_BUGS = 0  // Without this, `bug` is ignored and costs no gates
) (
    input  logic         clk,
    input  logic         reset,          // Synchronous. It drops the words in flight
    input  logic [  3:0] bug,            // A bug_e, or 0. Change it only while nothing is in flight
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
    input  logic [  3:0] in_c_shift,     // scale-input-d
    input  logic [255:0] in_a,           // The stored elements
    input  logic [511:0] in_b,           // A dense B is the low half
    input  logic [ 63:0] in_metadata,    // Nibble i is bits 4i + 3 to 4i
    input  logic [ 31:0] in_scale_a,     // Scale i is byte i
    input  logic [ 31:0] in_scale_b,
    input  logic [ 31:0] in_c,           // An f16 is the low half
    output logic         out_valid,
    output logic [ 31:0] out_d           // Above an f16 are zeros
);
  logic [4:0] valid;
  always_ff @(posedge clk) {out_valid, valid} <= reset ? '0 : {valid, in_valid};
endmodule
