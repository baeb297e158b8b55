// Keeps the words of the DMA's writes until their burst is known, and sends them with its strobes.
module synapse_axi_writes #(
    parameter int Lanes = 8,
    parameter int BusWords = 8,
    parameter int RingWords = 256
) (
    input  logic                         clk_i,
    input  logic                         clear_i,
    input  logic [Lanes-1:0]             lanes_i,
    input  logic [$clog2(RingWords)-1:0] position_i,
    input  logic [Lanes*4-1:0]           strobes_i,
    input  logic [Lanes*32-1:0]          data_i,
    // The ring's words before this one have been sent.
    output logic [$clog2(RingWords):0]   sent_o,

    input  logic                         burst_i,
    input  logic [7:0]                   first_word_i,
    input  logic [7:0]                   last_word_i,
    output logic                         has_room_o,

    output logic                         valid_o,
    input  logic                         ready_i,
    output logic [BusWords*32-1:0]       data_o,
    output logic [BusWords*4-1:0]        strobes_o,
    output logic                         last_o
);
  localparam logic [7:0] InRow = 8'(BusWords - 1);

  logic [7:0] first_word, last_word, row, next_row_q;
  // Each word has its strobes above it.
  logic [Lanes*36-1:0] taken;
  logic [BusWords*36-1:0] words;
  logic [BusWords*4-1:0] strobes;
  logic [BusWords-1:0] from_first, up_to_last;
  logic has_burst, is_first_q, is_last, sends, unused_more;

  assign row = is_first_q ? first_word & ~InRow : next_row_q;
  assign is_last = row == (last_word & ~InRow);
  assign sends = has_burst && (!valid_o || ready_i);
  assign from_first = {BusWords{1'b1}} << (is_first_q ? first_word & InRow : '0);
  assign up_to_last = {BusWords{1'b1}} >> (is_last ? ~last_word & InRow : '0);

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lane
    assign taken[lane*36+:36] = {strobes_i[lane*4+:4], data_i[lane*32+:32]};
  end
  for (genvar word = 0; word < BusWords; word++) begin : gen_word
    assign strobes[word*4+:4] = from_first[word] && up_to_last[word] ? words[word*36+32+:4] : '0;
  end

  synapse_fifo #(.Width(16), .Depth(4)) u_bursts (
      .clk_i, .clear_i, .push_i(burst_i), .entry_i({first_word_i, last_word_i}), .has_room_o,
      .valid_o(has_burst), .head_o({first_word, last_word}), .has_more_o(unused_more),
      .pop_i(sends && is_last)
  );
  synapse_word_ring #(
      .Width(36), .Words(RingWords), .WriteWords(Lanes), .ReadWords(BusWords),
      .ReadAlignment(BusWords)
  ) u_ring (
      .clk_i, .write_i(lanes_i), .write_position_i(position_i), .write_data_i(taken),
      .read_position_i(sent_o[$clog2(RingWords)-1:0]), .read_data_o(words)
  );

  always_ff @(posedge clk_i) begin
    if (sends) begin
      next_row_q <= row + 8'(BusWords);
      last_o <= is_last;
      strobes_o <= strobes;
      for (int at = 0; at < BusWords * 4; at++) begin
        data_o[at*8+:8] <= strobes[at] ? words[at/4*36+at%4*8+:8] : '0;
      end
    end
    if (clear_i) begin
      {valid_o, sent_o} <= '0;
      is_first_q <= 1'b1;
    end else begin
      valid_o <= sends || valid_o && !ready_i;
      if (sends) sent_o <= sent_o + ($clog2(RingWords) + 1)'(BusWords);
      if (sends) is_first_q <= is_last;
    end
  end
endmodule
