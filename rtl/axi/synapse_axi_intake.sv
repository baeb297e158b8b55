// Takes the DMA's beats, checks them against the window, and joins neighbours into spans.
//
// A span is up to 16 beats of one run, and ends with one that ends inside a word. Its words have
// their place in the read or the write ring at the offset that they have on the bus, and it starts
// a new row of the bus's width there.
// Nothing here stalls: a beat leaves two cycles after it was taken, and its span one cycle later.
module synapse_axi_intake #(
    parameter int Lanes = 8,
    parameter int BusWords = 8,
    parameter int SpanWords = 128,
    // Of an address in words, of a position in a ring, and of a span's `reach_o`.
    parameter int AddressBits = 30,
    parameter int PositionBits = 9,
    parameter int ReachBits = 9
) (
    input  logic                    clk_i,
    input  logic                    clear_i,
    // Nothing more goes to the bus.
    input  logic                    stop_i,
    input  logic [AddressBits-1:0]  base_i,
    input  logic [31:0]             limit_i,
    output logic                    outside_o,
    // Every earlier span of writes has been answered.
    input  logic                    writes_done_i,

    input  logic                    take_i,
    input  logic                    write_i,
    input  logic [31:0]             address_i,
    input  logic [15:0]             words_i,
    input  logic [Lanes*4-1:0]      strobes_i,
    input  logic                    run_ends_i,
    input  logic [Lanes*32-1:0]     data_i,

    // A beat that does not read is one of a `store` or a `fill`.
    output logic                    beat_o,
    output logic                    beat_reads_o,
    output logic [PositionBits-1:0] beat_start_o,
    output logic [PositionBits-1:0] beat_end_o,
    output logic [Lanes-1:0]        write_lanes_o,
    output logic [Lanes*4-1:0]      write_strobes_o,
    output logic [Lanes*32-1:0]     write_data_o,
    output logic [PositionBits-1:0] write_ring_end_o,

    output logic                    span_o,
    output logic                    span_writes_o,
    // It reads the window's last row, of which a part lies outside.
    output logic                    span_is_narrow_o,
    // It may read what an unanswered write holds.
    output logic                    span_waits_o,
    output logic [AddressBits-1:0]  span_address_o,
    // Its last word, counted from the start of its first page.
    output logic [ReachBits-1:0]    span_reach_o
);
  localparam int CountBits = $clog2(Lanes) + 1;
  localparam int PageBits = synapse_axi_pkg::PageBits;
  localparam logic [PositionBits-1:0] InRow = PositionBits'(BusWords - 1);

  logic taken_q, write_q, run_ends_q;
  logic [31:0] address_q;
  logic [CountBits-1:0] count_q;
  logic [Lanes*4-1:0] strobes_q;
  logic [Lanes*32-1:0] data_q;
  logic unused_words;

  assign unused_words = ^words_i;

  always_ff @(posedge clk_i) begin
    taken_q <= take_i && !clear_i;
    {write_q, run_ends_q, address_q} <= {write_i, run_ends_i, address_i};
    count_q <= words_i[CountBits-1:0];
    strobes_q <= strobes_i;
    if (write_i) data_q <= data_i;
  end

  // The beat's place in its span and in its ring.
  logic [3:0] beats_q;
  logic [ReachBits-1:0] words_q, words_d;
  logic [PositionBits-1:0] read_ring_end_q, start, finish, next;
  logic [AddressBits-1:0] bus_address;
  logic moves, opens, ends_in_word, closes;

  assign moves = taken_q && count_q != '0;
  assign opens = beats_q == '0;
  assign words_d = (opens ? '0 : words_q) + ReachBits'(count_q);
  assign ends_in_word = (strobes_q & ~(strobes_q >> 1) & {Lanes{4'b0111}}) != '0;
  assign closes = run_ends_q || ends_in_word || beats_q == '1 || 32'(words_d) > SpanWords - Lanes;
  assign bus_address = base_i + AddressBits'(address_q);
  assign start = (write_q ? write_ring_end_o : read_ring_end_q)
      | (opens ? PositionBits'(bus_address) & InRow : '0);
  assign finish = start + PositionBits'(count_q);
  assign next = closes ? (finish + InRow) & ~InRow : finish;

  logic opens_q, closes_q, beat_writes_q;
  logic [32:0] first_q, end_q;
  logic [AddressBits-1:0] span_address_q;

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      {beats_q, read_ring_end_q, write_ring_end_o} <= '0;
    end else if (moves) begin
      beats_q <= closes ? '0 : beats_q + 1'b1;
      if (write_q) write_ring_end_o <= next;
      else read_ring_end_q <= next;
    end
    beat_o <= taken_q && !clear_i;
    beat_reads_o <= moves && !write_q && !clear_i;
    beat_writes_q <= moves && write_q && !clear_i;
    write_lanes_o <= moves && write_q ? ~({Lanes{1'b1}} << count_q) : '0;
    if (moves) begin
      {opens_q, closes_q, words_q} <= {opens, closes, words_d};
      {beat_start_o, beat_end_o} <= {start, finish};
      first_q <= 33'(address_q);
      end_q <= 33'(address_q) + 33'(count_q);
      if (opens) span_address_q <= bus_address;
    end
    if (write_q) {write_strobes_o, write_data_o} <= {strobes_q, data_q};
  end

  // The checks. AXI keeps no order between reads and writes, so this remembers the range that the
  // unanswered writes lie in.
  logic [32:0] written_first_q, written_end_q, whole_rows_end_q;
  logic [31:0] last_row_words;
  logic checks, is_outside, forgets;

  assign checks = beat_reads_o || beat_writes_q;
  assign is_outside = end_q > 33'(limit_i);
  assign last_row_words = (32'(base_i) + limit_i) & 32'(BusWords - 1);
  assign forgets = opens_q && writes_done_i && !span_o;

  always_ff @(posedge clk_i) begin
    whole_rows_end_q <= 33'(limit_i) - 33'(last_row_words);
    outside_o <= !clear_i && (outside_o || checks && is_outside);
    span_o <= checks && closes_q && !is_outside && !outside_o && !stop_i && !clear_i;
    if (checks) begin
      span_writes_o <= beat_writes_q;
      span_is_narrow_o <= beat_reads_o && (whole_rows_end_q[32] || end_q > whole_rows_end_q);
      span_waits_o <= beat_reads_o
          && (!opens_q && span_waits_o || first_q < written_end_q && end_q > written_first_q);
      span_address_o <= span_address_q;
      span_reach_o <= ReachBits'(span_address_q[PageBits-1:0]) + words_q - 1'b1;
    end
    if (clear_i) begin
      {written_first_q, written_end_q} <= '0;
    end else if (beat_writes_q) begin
      if (forgets || first_q < written_first_q) written_first_q <= first_q;
      if (forgets || end_q > written_end_q) written_end_q <= end_q;
    end
  end
endmodule
