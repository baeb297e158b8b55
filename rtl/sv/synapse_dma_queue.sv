// A FIFO that is read twice: an entry is first offered, and later completed, which frees it.
// An entry that is pushed in one cycle can be offered in the next. `Depth` is a power of two.
module synapse_dma_queue #(
    parameter int Width = 1,
    parameter int Depth = 2
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             push_i,
    input  logic [Width-1:0] entry_i,
    output logic             full_o,
    output logic             can_offer_o,
    output logic [Width-1:0] offered_o,
    input  logic             offer_ends_i,
    output logic             empty_o,
    output logic [Width-1:0] oldest_o,
    input  logic             complete_i
);
  localparam int Bits = $clog2(Depth);

  logic [Width-1:0] entries_q[Depth];
  logic [Bits:0] pushed_q, offered_q, completed_q, next_offered, next_completed;

  assign full_o = pushed_q == {!completed_q[Bits], completed_q[Bits-1:0]};
  assign empty_o = completed_q == pushed_q;
  assign can_offer_o = offered_q != pushed_q;
  assign next_offered = offered_q + 1'b1;
  assign next_completed = completed_q + 1'b1;

  // Both outputs are registers, which take an entry as it is pushed if they have none before it.
  always_ff @(posedge clk_i) begin
    if (offer_ends_i && next_offered != pushed_q) offered_o <= entries_q[next_offered[Bits-1:0]];
    else if (offer_ends_i || !can_offer_o) offered_o <= entry_i;
    if (complete_i && next_completed != pushed_q) oldest_o <= entries_q[next_completed[Bits-1:0]];
    else if (complete_i || empty_o) oldest_o <= entry_i;
  end

  always_ff @(posedge clk_i) begin
    if (push_i) entries_q[pushed_q[Bits-1:0]] <= entry_i;
    if (!rst_ni) begin
      {pushed_q, offered_q, completed_q} <= '0;
    end else begin
      if (push_i) pushed_q <= pushed_q + 1'b1;
      if (offer_ends_i) offered_q <= next_offered;
      if (complete_i) completed_q <= next_completed;
    end
  end

`ifndef SYNTHESIS
  logic [Bits:0] held, in_flight;
  assign held = pushed_q - completed_q;
  assign in_flight = offered_q - completed_q;
  always @(posedge clk_i) begin
    if (rst_ni) begin
      NeverOverflows : assert (32'(held) <= Depth);
      OffersOnlyWhatItHolds : assert (in_flight <= held);
    end
  end
`endif
endmodule
