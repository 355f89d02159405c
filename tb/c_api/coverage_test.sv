// The class tcgen05_coverage, and with TCGEN05_COVERGROUP its covergroup. An unsigned sum has three
// bins: it meets the limit of s32, it passes it, and K is 32.
module coverage_test;
  import tcgen05_pkg::*;

  function automatic void require(bit condition, string what);
    if (!condition) $fatal(1, "failed: %s", what);
  endfunction

  // 1 x 1 + c in both words of a 1 x 2 tile, with zeros up to a depth of k.
  function automatic tcgen05_vector plus_one(tcgen05_word_t c, int k);
    tcgen05_vector item = new();
    item.n = 2;
    for (int i = 0; i < k; i++) item.a.push_back(i == 0 ? 1 : 0);
    for (int i = 0; i < 2 * k; i++) item.b.push_back(1);
    item.c = '{c, c};
    return item;
  endfunction

  initial begin
    tcgen05_predictor u8, wrong;
    tcgen05_coverage shallow, deep;
    string names;
    u8 = new("u8");
    wrong = new("u9");
    shallow = new();
    deep = new();

    require(u8.corner_bins(plus_one('h7ffffffe, 32), names, 0, 1), "corner_bins");
    require(names == "at_s32_limit,full_depth", names);
    require(!u8.corner_bins(plus_one(0, 1), names, 1, 0), "a word outside D");

    require(!shallow.sample(wrong, plus_one(0, 1)), "a wrong predictor");
    require(shallow.message() == wrong.message(), "its message");
    require(!shallow.passed(), "nothing measured");
    require(shallow.report() == "Failed: nothing was measured\n", shallow.report());

    require(shallow.sample(u8, plus_one('h7fffffff, 1)), "sample");
`ifdef TCGEN05_COVERGROUP
    require(shallow.corners.exists("i8.u8.u8.s32 on sm_100 tcgen05") != 0, "the covergroup's name");
`endif
    require(shallow.sample(u8, plus_one('h7ffffffe, 1)), "sample");
    require(!shallow.passed(), "only a shallow K");
    require(shallow.passed("full_depth"), "a waiver");
    require(!shallow.passed("full_depth", "s8"), "a required operation");
    require(!shallow.passed("full_depth,tye"), "a wrong name");
    require(shallow.save("shallow.json"), "save");

    require(deep.sample(u8, plus_one(0, 32)), "sample");
    require(!deep.load("absent.json"), "an absent file");
    require(!deep.passed(), "only a full depth");
    require(deep.load("shallow.json"), "load");
    require(deep.passed(), deep.report());
    require(shallow.merge(deep), "merge");
    require(shallow.passed(), shallow.report());
`ifdef TCGEN05_COVERGROUP
    begin  // Its own samples reached two of the three bins, and the merge adds none.
      real percent;
      percent = shallow.corners["i8.u8.u8.s32 on sm_100 tcgen05"].group.get_inst_coverage();
      require(percent > 0 && percent < 67, "the covergroup's figure");
    end
`endif

    shallow.close();
    require(!shallow.passed(), "a closed coverage");
    require(shallow.message() == "the coverage is closed", shallow.message());
    deep.close();
    u8.close();
    wrong.close();
  end
endmodule
