// Whatever the stalls, the rounds get the steps' requests in order, with none lost or repeated, and
// the tiles see each stall three cycles after it.
module prove_skid (
    input logic clk,
    input logic wants_stall
);
  logic busy = 1'b0;
  logic stall, will_step, step, valid, sends;
  logic [2:0] sent, received, expected, stalls;

  assign stall = wants_stall && valid;

  synapse_skid #(.Width(3)) u_skid (
      .clk_i(clk), .busy_i(busy), .valid_i(sends), .data_i(sent), .valid_o(valid),
      .data_o(received), .stall_i(stall), .will_step_o(will_step), .step_o(step)
  );

  always_ff @(posedge clk) begin
    busy <= 1'b1;
    stalls <= {stalls[1:0], stall};
    if (step) {sends, sent} <= {1'b1, sent + 3'd1};
    if (valid && !stall) expected <= expected + 3'd1;
    if (!busy) {sends, sent, stalls, expected} <= 10'd1;
  end

  always_comb begin
    if (busy) begin
      assert (!valid || received == expected);
      assert ({step, will_step} == ~stalls[2:1]);
    end
  end
endmodule
