// A FIFO whose head is a register, two cycles behind the push. `Depth` is a power of two.
module synapse_fifo #(
    parameter int Width = 1,
    parameter int Depth = 2,
    // How many entries `has_room_o` promises.
    parameter int Reserve = 1
) (
    input  logic             clk_i,
    input  logic             clear_i,
    input  logic             push_i,
    input  logic [Width-1:0] entry_i,
    output logic             has_room_o,
    output logic             valid_o,
    output logic [Width-1:0] head_o,
    // It holds an entry that is not yet the head.
    output logic             has_more_o,
    input  logic             pop_i
);
  localparam int Bits = $clog2(Depth);

  logic [Width-1:0] entries_q[Depth];
  logic [Bits:0] pushed_q, fetched_q, held;
  logic fetches;

  assign held = pushed_q - fetched_q;
  assign has_room_o = 32'(held) <= Depth - Reserve;
  assign has_more_o = pushed_q != fetched_q;
  assign fetches = has_more_o && (!valid_o || pop_i);

  always_ff @(posedge clk_i) begin
    if (push_i) entries_q[pushed_q[Bits-1:0]] <= entry_i;
    if (fetches) head_o <= entries_q[fetched_q[Bits-1:0]];
    if (clear_i) begin
      {pushed_q, fetched_q, valid_o} <= '0;
    end else begin
      if (push_i) pushed_q <= pushed_q + 1'b1;
      if (fetches) fetched_q <= fetched_q + 1'b1;
      valid_o <= fetches || valid_o && !pop_i;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (!clear_i) begin
      PushFindsRoom : assert (!push_i || 32'(held) < Depth);
      PopFindsHead : assert (!pop_i || valid_o);
    end
  end
`endif
endmodule
