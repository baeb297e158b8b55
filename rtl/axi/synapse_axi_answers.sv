// Answers the DMA's beats in their order, with the words that the reads bring.
//
// Only the newest beat waits for the writes' responses. If reads waited behind them, a memory that
// finishes a read before it turns to a write would never finish.
module synapse_axi_answers #(
    parameter int Lanes = 8,
    parameter int BusWords = 8,
    parameter int RingWords = 32,
    parameter int BeatsInFlight = 128,
    // The beats that may still come after `has_room_o` falls.
    parameter int Reserve = 1
) (
    input  logic                       clk_i,
    input  logic                       clear_i,
    // It drops what the reads bring, and answers no more.
    input  logic                       stop_i,
    input  logic                       beat_i,
    input  logic                       beat_reads_i,
    input  logic [$clog2(RingWords):0] beat_start_i,
    input  logic [$clog2(RingWords):0] beat_end_i,
    output logic                       has_room_o,
    input  logic                       writes_done_i,

    input  logic                       starts_narrow_i,
    input  logic [7:0]                 first_word_i,
    input  logic                       is_narrow_i,
    input  logic                       valid_i,
    output logic                       ready_o,
    input  logic [BusWords*32-1:0]     data_i,
    input  logic                       last_i,

    output logic                       answer_o,
    output logic [Lanes*32-1:0]        data_o
);
  localparam int Bits = $clog2(RingWords);
  localparam logic [Bits:0] InRow = (Bits + 1)'(BusWords - 1);

  logic [Bits:0] start, finish, arrived_q, answered_q, used, surplus;
  logic [Lanes*32-1:0] words;
  logic has_beat, has_more, reads, answers, arrives, unused_bits;

  assign used = (arrived_q | InRow) - answered_q;
  assign ready_o = stop_i || !used[Bits];
  assign arrives = valid_i && !used[Bits];
  assign surplus = arrived_q - finish;
  assign answers = has_beat && !stop_i && (reads ? !surplus[Bits] : has_more || writes_done_i);
  assign unused_bits = ^{start, surplus, used, first_word_i};

  synapse_fifo #(.Width(2 * Bits + 3), .Depth(BeatsInFlight), .Reserve(Reserve)) u_beats (
      .clk_i, .clear_i, .push_i(beat_i), .entry_i({beat_reads_i, beat_start_i, beat_end_i}),
      .has_room_o, .valid_o(has_beat), .head_o({reads, start, finish}), .has_more_o(has_more),
      .pop_i(answers)
  );
  // A narrow beat also writes the words after its own, which the next ones then overwrite.
  synapse_word_ring #(
      .Words(RingWords), .WriteWords(BusWords), .ReadWords(Lanes), .WriteAlignment(BusWords)
  ) u_ring (
      .clk_i, .write_i({BusWords{arrives}} << (arrived_q & InRow)),
      .write_position_i(arrived_q[Bits-1:0]), .write_data_i(data_i),
      .read_position_i(start[Bits-1:0]), .read_data_o(words)
  );

  always_ff @(posedge clk_i) begin
    if (has_beat && reads) data_o <= words;
    answer_o <= answers && !clear_i;
    if (clear_i) begin
      {arrived_q, answered_q} <= '0;
    end else begin
      if (answers && reads) answered_q <= finish;
      if (starts_narrow_i) arrived_q <= arrived_q | (Bits + 1)'(first_word_i) & InRow;
      else if (arrives) arrived_q <= (is_narrow_i && !last_i ? arrived_q : arrived_q | InRow) + 1'b1;
    end
  end
endmodule
