// tcgen05_pkg under a simulator. Expected words are worked out in the comments.
module package_test;
  import tcgen05_pkg::*;

  // The examples of docs/c.md, which check themselves.
  open_arrays docs_open_arrays ();
  scoreboard docs_scoreboard ();
  coverage_test of_coverage ();
  // That of docs/verification.md, which ends the simulation once every initial block has run.
  tb docs_files ();

  function automatic void require(bit condition, string what);
    if (!condition) $fatal(1, "failed: %s", what);
  endfunction

  function automatic void require_text(string text, string part);
    for (int at = 0; at + part.len() <= text.len(); at++) begin
      if (text.substr(at, at + part.len() - 1) == part) return;
    end
    $fatal(1, "'%s' is not in: %s", part, text);
  endfunction

  function automatic bit same(tcgen05_words_t left, tcgen05_words_t right);
    for (int i = 0; i < left.size(); i++) if (left[i] != right[i]) return 0;
    return left.size() == right.size();
  endfunction

  // In bf16, 1 x 1 - 1 x 1 + 2^-25 x 1. F = 25 keeps the last product, and F = 24 does not.
  function automatic tcgen05_vector at_the_edge();
    tcgen05_vector item = new();
    item.a = '{'h3f80, 'hbf80, 'h3300};
    item.b = '{'h3f80, 'h3f80, 'h3f80};
    return item;
  endfunction

  initial begin : imports
    chandle model;
    int unsigned up[3], down[6:4], tile[4], squared[4], d;
    logic [31:0] four_state[1:3], four_state_d;
    string text;
    up = '{'h3f80, 'h4000, 'h4040};          // 1, 2, 3
    down = '{'h4080, 'h0000, 'h3f80};        // From the lowest index: 1, 0, 4
    four_state = '{'h3f80, 'h4000, 'h4040};  // 1, 2, 3
    tile = '{'h3f80, 'h4000, 'h4040, 'h4080};

    model = tcgen05_dpi_new();
    require(tcgen05_dpi_configure(model, "bf16", "", "") == TCGEN05_OK, "configure");
    require(tcgen05_dpi_dot(model, up, down, 'h3f800000, d) == TCGEN05_OK, "dot");
    require(d == 'h41600000, "1 + 12 + 1 = 14");
    require(tcgen05_dpi_dot_4state(model, four_state, four_state, 'h3f800000, four_state_d) ==
            TCGEN05_OK, "four-state dot");
    require(four_state_d === 'h41700000, "1 + 4 + 9 + 1 = 15");
    require(tcgen05_dpi_explain(model, 0, 0, text) == TCGEN05_OK, "explain");
    require_text(text, "41700000");
    require(tcgen05_dpi_dot(model, up, tile, 0, d) == TCGEN05_ERROR_SHAPE, "unequal lengths");
    require_text(tcgen05_dpi_message(model), "a has 3 words, but must be 1 x 4");

    require(tcgen05_dpi_load(model, TCGEN05_A, tile) == TCGEN05_OK, "load A");
    require(tcgen05_dpi_load(model, TCGEN05_B, tile) == TCGEN05_OK, "load B");
    require(tcgen05_dpi_clear(model, TCGEN05_C) == TCGEN05_OK, "clear C");
    require(tcgen05_dpi_mma(model, 2, 2) == TCGEN05_OK, "mma");
    require(tcgen05_dpi_read(model, TCGEN05_D, up) == TCGEN05_ERROR_BUFFER, "a short array");
    require(tcgen05_dpi_read(model, TCGEN05_D, squared) == TCGEN05_OK, "read D");
    require({squared[0], squared[1], squared[2], squared[3]} ==
            128'h40e00000_41200000_41700000_41b00000, "7, 10, 15, 22");
    tcgen05_dpi_delete(model);
  end

  initial begin : policy
    tcgen05_predictor predictor;
    tcgen05_vector item;
    tcgen05_words_t got;
    string report;
    longint unsigned words, mismatches, let_through;
    predictor = new("bf16");
    item = at_the_edge();
    got.push_back('h33000002);
    require(!predictor.check(item, got, report), "two ulps, bit for bit");
    require(!predictor.set_policy(.waive("tiny")), "an unknown cause");
    require(predictor.set_policy(.ulps(2)), "set_policy");
    require(predictor.check(item, got, report), "two ulps, under the policy");
    require_text(predictor.summary(), "2 words checked, 1 mismatches, 1 let through");
    require_text(predictor.summary(), "(other), within 2 ulps");
    void'(tcgen05_dpi_counts(predictor.model, words, mismatches, let_through));
    require(words == 2 && mismatches == 1 && let_through == 1, "counts");
    predictor.close();
  end

  initial begin : named_datapath
    tcgen05_predictor predictor;
    tcgen05_datapath_t path;
    tcgen05_words_t infinity, zero;
    tcgen05_word_t word;
    string value;
    predictor = new("bf16");
    infinity.push_back('h7f80);
    zero.push_back(0);
    require(!predictor.set_named_datapath("z80"), "an unknown name");
    require_text(predictor.message(), "cdna3");
    require(predictor.set_named_datapath("x86"), "set_named_datapath");
    require(predictor.get_datapath(path), "get_datapath");
    require(predictor.set_datapath(path), "the struct leaves the other fields alone");
    require(predictor.get_datapath_field("summation", value), "get_datapath_field");
    require_text(value, "serial");
    require(predictor.dot(infinity, zero, 0, word), "dot");
    require(word == 'hffc00000, "x86's default NaN");
    require(predictor.set_datapath_field("nan_word", "7fc00001"), "set_datapath_field");
    require(predictor.dot(infinity, zero, 0, word), "dot");
    require(word == 'h7fc00001, "a NaN of our own");
    predictor.close();
  end

  initial begin : own_datapath
    tcgen05_predictor predictor;
    tcgen05_vector item;
    tcgen05_datapath_t path;
    tcgen05_words_t got;
    string report;
    predictor = new("bf16");
    item = at_the_edge();
    require(predictor.predict(item), "predict");
    require(item.d[0] == 'h33000000, "the B200 keeps 2^-25");
    require_text(predictor.explain(item), "33000000");
    require_text(predictor.explain(item, 1, 0), "row");

    got.push_back(0);
    require(!predictor.check(item, got, report), "a wrong word");
    require_text(report, "D[0][0] is 00000000, but expected 33000000");
    require_text(report, "fraction_bits 1 to 24");

    require(predictor.get_datapath(path), "get_datapath");
    require(path == {32'd16, 32'd25, 32'd1, -32'd133, 32'd1, 32'd0, 32'd0, 32'd23, 32'd0}, "B200");
    path.fraction_bits = 99;
    require(!predictor.set_datapath(path), "F beyond the bounds");
    require_text(predictor.message(), "fraction_bits is 99");
    path.fraction_bits = 24;
    require(predictor.set_datapath(path), "set_datapath");
    require(predictor.check(item, got, report), "F = 24 gives zero");
    require(predictor.set_datapath_field("fraction_bits", "25"), "set_datapath_field");
    require(predictor.check(item, item.d, report), "F = 25 keeps 2^-25 again");
    require(!predictor.set_datapath_field("fraction", "25"), "an unknown field");
    require_text(predictor.message(), "fraction_bits");
    path.alignment = TCGEN05_ROUND_UP;
    require(predictor.set_datapath(path), "set_datapath");
    require(predictor.dot(item.a, item.b, 0, got[0]), "dot");
    require(got[0] == 'h33800000, "aligning upward gives 2^-24");
    got.push_back(0);
    require(!predictor.check(item, got, report), "a word too many");
    require_text(report, "got 2 words");
    require(predictor.set_instruction_k(3), "set_instruction_k");
    require(!predictor.predict(item), "no instruction has K = 3");
    require(predictor.set_instruction_k(0) && predictor.set_c_shift(1), "set_c_shift");
    require(predictor.dot(item.b, item.b, 'h40000000, got[0]), "dot");
    require(got[0] == 'h40800000, "3 + 2 / 2 = 4");
    predictor.close();
    require(!predictor.predict(item), "a closed predictor");
  end

  initial begin : scales_and_metadata
    tcgen05_predictor predictor;
    tcgen05_vector item;
    predictor = new("mxfp8.sp");
    item = new();
    item.a = '{'h38, 'h40};              // 1, 2
    item.b = '{'h38, 'h40, 'h44, 'h48};  // 1, 2, 3, 4
    item.metadata.push_back('hd);        // Positions 1 and 3
    item.scale_a.push_back(128);         // 2
    item.scale_b.push_back(129);         // 4
    require(predictor.predict(item), "a sparse, scaled dot");
    require(item.d[0] == 'h42a00000, "(1 x 2 + 2 x 4) x 2 x 4 = 80");
    predictor.close();

    predictor = new("nvfp4", "sm_90");
    require(!predictor.predict(item), "an operation that the target lacks");
    require_text(predictor.message(), "sm_90");
    predictor.close();
  end

  initial begin : generator
    tcgen05_predictor predictor;
    tcgen05_vector item;
    tcgen05_words_t first;
    string report;
    predictor = new("nvfp4.sp");
    item = new();
    require(!predictor.start_generator(7, 0), "no rows");
    require(predictor.start_generator(7, 2, 3), "start_generator");
    for (int i = 0; i < 20; i++) begin
      require(predictor.next_vector(item), "next_vector");
      require(item.a.size() == 2 * 64 && item.b.size() == 128 * 3 && item.d.size() == 6, "shapes");
      require(predictor.check(item, item.d, report), "a generated result");
      if (i == 0) first = item.b;
    end
    require(!same(item.b, first), "vectors differ");
    item.d[5] = item.d[5] ^ 1;
    require(!predictor.check(item, item.d, report), "one wrong bit");
    require_text(report, "D[1][2] is");
    require(predictor.start_generator(7, 2, 3), "restart");
    require(predictor.next_vector(item), "next_vector");
    require(same(item.b, first), "the same seed");
    predictor.close();
  end

  // The rest is for the promise of docs/compatibility.md: with the blocks above, it uses every
  // public name of the package. Arguments may be bound by name, so theirs count too.

  initial begin : numbers
    tcgen05_status_e status[14];
    tcgen05_operand_e operand[7];
    tcgen05_rounding_e rounding[6];
    tcgen05_schedule_e schedule[2];
    tcgen05_stimulus_e stimulus[2];
    status = '{TCGEN05_OK, TCGEN05_ERROR_OPERATION, TCGEN05_ERROR_TARGET, TCGEN05_ERROR_DATAPATH,
               TCGEN05_ERROR_SHAPE, TCGEN05_ERROR_BUFFER, TCGEN05_ERROR_OVERLAP,
               TCGEN05_ERROR_METADATA, TCGEN05_ERROR_LIMIT, TCGEN05_ERROR_VALUE,
               TCGEN05_ERROR_FILE, TCGEN05_ERROR_MEMORY, TCGEN05_ERROR_INTERNAL,
               TCGEN05_ERROR_X_OR_Z};
    operand = '{TCGEN05_A, TCGEN05_B, TCGEN05_C, TCGEN05_D, TCGEN05_SCALE_A, TCGEN05_SCALE_B,
                TCGEN05_METADATA};
    rounding = '{TCGEN05_ROUND_TOWARD_ZERO, TCGEN05_ROUND_NEAREST_EVEN, TCGEN05_ROUND_DOWN,
                 TCGEN05_ROUND_UP, TCGEN05_ROUND_ODD, TCGEN05_ROUND_NEAREST_AWAY};
    schedule = '{TCGEN05_SCHEDULE_CHAIN, TCGEN05_SCHEDULE_SPLIT_THEN_ADD};
    stimulus = '{TCGEN05_STIMULUS_CORNERS, TCGEN05_STIMULUS_UNIFORM};
    foreach (status[i]) require(status[i] == (i < 11 ? i : i + 53), "statuses: 0 to 10, 64 to 66");
    foreach (operand[i]) require(operand[i] == i, "operands");
    foreach (rounding[i]) require(rounding[i] == i, "roundings");
    foreach (schedule[i]) require(schedule[i] == i && stimulus[i] == i, "schedules and stimuli");
  end

  initial begin : imports_beside_a_predictor
    tcgen05_predictor predictor;
    tcgen05_datapath_t path;
    tcgen05_word_t ones[2];
    chandle model;
    int unsigned m, n, word;
    string text;
    predictor = new(.operation("bf16"), .arch("sm_100"), .instruction("tcgen05"));
    model = predictor.model;
    require(tcgen05_dpi_get_datapath(model, path) == TCGEN05_OK, "get_datapath");
    require(path.step_length == 16 && path.group_size == 1 && path.result_bits == 23, "sizes");
    require(path.has_min_exponent == 1 && path.min_exponent == -133, "Emin");
    require(path.schedule == TCGEN05_SCHEDULE_CHAIN, "schedule");
    path.rounding = TCGEN05_ROUND_NEAREST_EVEN;
    require(tcgen05_dpi_set_datapath(model, path) == TCGEN05_OK, "set_datapath");
    require(tcgen05_dpi_set_instruction_k(model, 16) == TCGEN05_OK, "set_instruction_k");
    require(tcgen05_dpi_set_c_shift(model, 1) == TCGEN05_OK, "set_c_shift");

    ones = '{'h3f80, 'h3f80};
    require(tcgen05_dpi_load_4state(model, TCGEN05_A, ones) == TCGEN05_OK, "load A");
    require(tcgen05_dpi_load_4state(model, TCGEN05_B, ones) == TCGEN05_OK, "load B");
    require(tcgen05_dpi_append(model, TCGEN05_C, 'h40000000) == TCGEN05_OK, "append C");
    require(tcgen05_dpi_mma(model, 1, 1) == TCGEN05_OK, "mma");
    require(tcgen05_dpi_word(model, TCGEN05_D, 0, word) == TCGEN05_OK, "word");
    require(word == 'h40400000, "1 + 1 + 2 / 2 = 3");
    require(tcgen05_dpi_rules_giving(model, 0, 0, 0, text) == TCGEN05_OK, "rules_giving");

    require(tcgen05_dpi_start_generator(model, 7, 2, 3, 0, TCGEN05_STIMULUS_UNIFORM) == TCGEN05_OK,
            "start_generator");
    require(tcgen05_dpi_next_vector(model, m, n) == TCGEN05_OK, "next_vector");
    require(m == 2 && n == 3 && tcgen05_dpi_count(model, TCGEN05_D) == 6, "the vector's shape");
    predictor.close();
  end

  initial begin : named_arguments
    tcgen05_predictor predictor;
    tcgen05_vector item;
    tcgen05_word_t d;
    string report;
    predictor = new("s8");
    item = new();
    require(predictor.start_generator(.seed(7), .m(2), .n(3), .k(32),
                                      .stimulus(TCGEN05_STIMULUS_UNIFORM)), "start_generator");
    require(predictor.next_vector(.item(item)), "next_vector");
    require(item.m == 2 && item.n == 3 && item.c.size() == 6, "the vector's shape");
    require(predictor.check(.item(item), .got(item.d), .report(report)), "check");
    require(predictor.explain(.item(item), .row(1), .column(2)) != "", "explain");
    item.a = '{2, 3};
    require(predictor.dot(.a(item.a), .b(item.a), .c(1), .d(d)), "dot");
    require(d == 14, "4 + 9 + 1");
    predictor.close();
  end

  final $display("All checks passed");
endmodule
