// tcgen05_lockstep_pkg under a simulator. Descriptors are written out from the PTX ISA's tables.
module lockstep_test;
  import tcgen05_pkg::*;
  import tcgen05_lockstep_pkg::*;

  // The start / 16, an LBO of 128 at bit 16, an SBO of 256 at bit 32, and version 1 at bit 46. Byte
  // x of a row is then at start + 256 (row / 8) + 16 (row % 8) + 128 (x / 16) + x % 16.
  localparam logic [63:0] At0 = 64'h0000_4010_0008_0000;
  localparam logic [63:0] At8192 = 64'h0000_4010_0008_0200;

  function automatic void require(bit condition, string what);
    if (!condition) $fatal(1, "failed: %s", what);
  endfunction

  function automatic void require_text(string text, string part);
    for (int at = 0; at + part.len() <= text.len(); at++) begin
      if (text.substr(at, at + part.len() - 1) == part) return;
    end
    $fatal(1, "'%s' is not in: %s", part, text);
  endfunction

  function automatic void put(tcgen05_lockstep model, int sm, int address, logic [7:0] value);
    tcgen05_bytes_t bytes;
    bytes.push_back(value);
    require(model.load_smem(address, bytes, sm), "load_smem");
  endfunction

  function automatic tcgen05_word_t word_at(tcgen05_lockstep model, int sm, int lane, int column);
    tcgen05_word_t word;
    require(model.read_tmem(lane, column, word, sm), "read_tmem");
    return word;
  endfunction

  initial begin : a_pair_multiplies
    tcgen05_lockstep model;
    tcgen05_instruction mma, commit;
    tcgen05_outcome outcome, got;
    tcgen05_cell_t one;
    tcgen05_cells_t cells;
    tcgen05_bytes_t bytes;
    longint unsigned number;
    string report;
    model = new(2);
    outcome = new();
    got = new();
    put(model, 1, 16 * 5 + 128, 2);         // A(133, 16) = 2
    put(model, 1, 8192 + 16 + 128, 'hfd);   // B(16, 17) = -3
    one = '{1, 5, 49, 100};                 // C(133, 17) = 100
    cells.push_back(one);
    require(model.load_tmem(cells), "load_tmem");
    require(model.read_smem(8192 + 16 + 127, 3, bytes, 1), "read_smem");
    require(bytes.size() == 3 && bytes[0] == 0 && bytes[1] == 'hfd, "the bytes");

    // D is s32 (bit 5), A and B are s8 (bits 7 and 10), N / 8 is at bit 17 and M / 16 at bit 24.
    mma = new("mma");
    mma.choices["kind"] = "i8";
    mma.fields["cta_group"] = 2;
    mma.fields["idesc"] = 64'h100804a0;
    mma.fields["a_desc"] = At0;
    mma.fields["b_desc"] = At8192;
    mma.fields["d"] = 32;
    require(model.get_field(mma, "kind", number), "get_field");
    require(number == 3, "i8 is kind 3");
    require(model.step(mma, outcome), "step");
    require(outcome.legal && outcome.writes.size() == 256 * 32, "256 x 32 writes");
    require(word_at(model, 1, 5, 32 + 17) == 94, "100 - 2 x 3");
    require(outcome.interval > 0 && outcome.latency > outcome.interval, "the cycles");

    commit = new("commit");
    commit.fields["barrier"] = 64'h8000;
    commit.fields["multicast"] = 1;
    require(model.step(commit, got), "commit");
    require(model.arrivals('h8000, number, 1), "arrivals");
    require(number == 1, "one arrival");

    // The MMA is checked after a later step, and against writes in another order.
    got = new();
    require(!model.check(outcome, got, report), "a design that writes nothing");
    require_text(report, "missing");
    for (int column = 32; column < 64; column++) begin
      for (int row = 0; row < 256; row++) begin
        one = '{row / 128, row % 128, column, 0};
        if (row == 133 && column == 32 + 17) one.word = 94;
        got.writes.push_back(one);
      end
    end
    require(model.check(outcome, got, report), "the same writes");
    require(!model.check(got, outcome, report), "swapped arguments");
    got.latency = outcome.latency + 1;
    one = '{0, 7, 33, 1};
    got.writes.push_back(one);
    require(!model.check(outcome, got, report), "a wrong word, too late");
    require_text(report, "lane 7, column 33");
    require_text(report, "latency");

    mma.fields["idesc"] = 64'h100a04a0;  // N = 40
    require(model.step(mma, outcome), "an illegal step");
    require(!outcome.legal && outcome.writes.size() == 0, "it is refused");
    require_text(outcome.reason, "40");
    got = new();
    require(!model.check(outcome, got, report), "a design that accepts it");
    got.legal = 0;
    require(model.check(outcome, got, report), "a design that refuses it");

    mma.fields["idesc"] = 64'h1_100804a0;
    require(!model.step(mma, outcome), "a value that is too wide");
    mma.fields["idesc"] = 64'h100804a0;
    mma.fields["idsec"] = 1;
    require(!model.step(mma, outcome), "a misspelt field");
    require_text(model.message(), "idsec");
    model.close();
    require(!model.step(commit, outcome), "a step after close");
    model = new(3);
    require(!model.load_tmem(cells), "three SMs");
    require_text(model.message(), "sms is 3");
    model.close();
  end

  initial begin : transfers_move_words
    tcgen05_lockstep model;
    tcgen05_instruction instruction;
    tcgen05_outcome outcome;
    model = new();
    outcome = new();
    put(model, 0, 16 * 5 + 128, 'h77);  // The low byte of row 5's word 4
    instruction = new("cp");
    instruction.choices["shape"] = "128x256b";
    instruction.fields["smem_desc"] = At0;
    require(model.step(instruction, outcome), "cp");
    require(word_at(model, 0, 5, 4) == 'h77, "the copied word");
    instruction = new("shift");
    require(model.step(instruction, outcome), "shift");
    require(outcome.warnings != "", "a shift warns");
    instruction = new("ld");
    instruction.fields["address"] = 4;
    require(model.step(instruction, outcome), "ld");
    require(outcome.registers.size() == 32 && outcome.registers[4] == 'h77, "the shifted word");
    instruction = new("st");
    instruction.registers = outcome.registers;
    require(model.step(instruction, outcome), "st");
    require(word_at(model, 0, 4, 0) == 'h77, "the stored word");
    model.close();
  end

  initial begin : a_file_is_played
    tcgen05_lockstep model;
    tcgen05_record record;
    int file;
    file = $fopen("lockstep_sv.jsonl", "w");
    $fdisplay(file, "{\"format\":\"tcgen05-stream\",\"version\":1,\"origin\":\"model\"}");
    $fdisplay(file, "{\"op\":\"load_tmem\",\"cells\":\"@00050020 3f800000\"}");
    $fdisplay(file, "{\"op\":\"ld\",\"address\":\"0x20\",\"legal\":false}");
    $fclose(file);
    model = new();
    record = new();
    require(model.open_stream("lockstep_sv.jsonl"), "open_stream");
    require(model.next_record(record), "the load");
    require(record.op == "load_tmem" && record.cells.size() == 1, "one cell");
    require(model.next_record(record), "the ld");
    require(record.instruction.fields["address"] == 32, "its address");
    require(record.outcome.registers[5] == 'h3f800000, "its register");
    require_text(record.differences, "refused");
    require(!model.next_record(record), "a file without an end");
    require(record.op != "end", "it does not seem to end");
    model.close();
  end

  initial begin : a_generated_stream_drives_a_design
    tcgen05_lockstep model, unit;
    tcgen05_record record;
    tcgen05_outcome got;
    string report;
    int steps, refused;
    model = new(2);
    unit = new(2);
    record = new();
    got = new();
    steps = 0;
    refused = 0;
    require(model.start_generator(.seed(5), .count(12), .illegal_percent(25)), "start_generator");
    while (record.op != "end") begin
      require(model.next_record(record), "next_record");
      require(unit.load_smem(record.address, record.bytes, record.sm), "load_smem");
      require(unit.load_tmem(record.cells), "load_tmem");
      if (record.instruction != null) begin
        require(unit.step(record.instruction, got, record.sm), "step");
        if (!model.check(record.outcome, got, report)) $fatal(1, "%s", report);
        steps++;
        if (!got.legal) refused++;
      end
    end
    require(steps == 12 && refused > 0 && refused < 12, "legal and illegal steps");
    model.close();
    unit.close();
  end
endmodule
