/* The fields of a datapath, for C and C++. docs/arithmetic.md gives their meanings.
 *
 * The C++ and C structs, the bounds, JSON, `--set`, Python and SystemVerilog's access by name all
 * follow from this table. New rows go at the end, with a default that keeps today's results. */
#ifndef TCGEN05_DETAIL_DATAPATH_FIELDS_H
#define TCGEN05_DETAIL_DATAPATH_FIELDS_H

/* NOLINTBEGIN(cppcoreguidelines-macro-usage) */
/* clang-format off */
#define TCGEN05_DATAPATH_FIELDS(ROW)                                                              \
    /*  type         name                default                lowest  highest */                \
    /* L: the products in one step. */                                                            \
    ROW(int,         step_length,        16,                    1,      128)                      \
    /* F: the bits that a term keeps below the largest exponent. */                               \
    ROW(int,         fraction_bits,      25,                    1,      48)                       \
    /* Emin: a floor under that exponent, or none. */                                             \
    ROW(OptionalInt, min_exponent,       -133,                  -512,   512)                      \
    /* Products that are added exactly into one term. More than 1 only for mxf4 and mxf4nvf4, */  \
    /* where it must divide L and the stored length of a scale block. */                          \
    ROW(int,         group_size,         1,                     1,      64)                       \
    /* How a term loses its low bits. */                                                          \
    ROW(Rounding,    alignment,          Rounding::toward_zero, 0,      5)                        \
    /* How a sum becomes a word. */                                                               \
    ROW(Rounding,    rounding,           Rounding::toward_zero, 0,      5)                        \
    /* The fraction bits that a word keeps, at most those of D. */                                \
    ROW(int,         result_bits,        23,                    1,      23)                       \
    ROW(Schedule,    schedule,           Schedule::chain,       0,      1)                        \
    /* A step ends with NVIDIA's instruction, even if L is longer. */                             \
    ROW(bool,        within_instruction, false,                 0,      1)                        \
    ROW(Summation,   summation,          Summation::window,     0,      3)                        \
    ROW(Order,       order,              Order::ascending,      0,      3)                        \
    ROW(Products,    products,           Products::exact,       0,      2)                        \
    /* So many neighbours in that order first become one term, in a window of their own. */       \
    ROW(int,         pre_add,            1,                     1,      64)                       \
    ROW(int,         pre_add_bits,       24,                    1,      48)                       \
    ROW(CEntry,      c_entry,            CEntry::with_products, 0,      2)                        \
    /* For CEntry::own_window: the F of the products' sum, that of C, and how both are cut. */    \
    ROW(int,         late_sum_bits,      32,                    1,      48)                       \
    ROW(int,         late_c_bits,        24,                    1,      48)                       \
    ROW(Rounding,    late_alignment,     Rounding::down,        0,      5)                        \
    /* The bits past a word's last that its rounding sees, or none for all of them. */            \
    ROW(OptionalInt, guard_bits,         std::nullopt,          0,      24)                       \
    ROW(Normalise,   normalise,          Normalise::none,       0,      2)                        \
    /* A zero product has a say in E. */                                                          \
    ROW(bool,        zero_terms,         false,                 0,      1)                        \
    /* How a tf32 operand loses its low 13 bits. */                                               \
    ROW(Rounding,    tf32_rounding,      Rounding::toward_zero, 0,      5)                        \
    /* If the window cut anything, of either sign, the sum's magnitude counts as a bit larger. */ \
    ROW(bool,        sticky,             false,                 0,      1)                        \
    /* The window's sum wraps in two's complement at this width, counted from 2^(E-F). */         \
    ROW(OptionalInt, accumulator_bits,   std::nullopt,          2,      62)                       \
    ROW(Flush,       flush_operands,     Flush::none,           0,      2)                        \
    ROW(Flush,       flush_c,            Flush::none,           0,      2)                        \
    ROW(Underflow,   underflow,          Underflow::gradual,    0,      3)                        \
    ROW(OnOverflow,  overflow,           OnOverflow::infinity,  0,      2)                        \
    ROW(ZeroSign,    zero_sign,          ZeroSign::positive,    0,      2)                        \
    /* As an f32. A narrower D keeps its sign and the top of its fraction. */                     \
    ROW(Word,        nan_word,           0x7fffffffU,           INT32_MIN, INT32_MAX)
/* clang-format on */
/* NOLINTEND(cppcoreguidelines-macro-usage) */

#endif
