// The flags follow the number of open loops, and any one loop makes as many passes as it was opened
// with, unless it is left, over the same body, whatever the loops inside it do.
module prove_loop_stack #(
    parameter int Depth = 4
) (
    input logic       clk,
    input logic       wants_open, wants_end, wants_to_follow, leaves,
    input logic [2:0] passes,
    input logic [1:0] body
);
  logic clear = 1'b1;
  logic opens, ends, full, empty, repeats;
  logic [31:0] top_body;
  logic [4:0] open_loops, place;
  logic [2:0] passes_left;
  logic [1:0] followed_body;

  assign opens = wants_open && !full && passes != '0;
  assign ends = wants_end && !empty && !opens;

  synapse_loop_stack #(.Depth(Depth)) u_stack (
      .clk_i(clk), .clear_i(clear), .open_i(opens), .passes_i(32'(passes)), .body_i(32'(body)),
      .end_pass_i(ends), .leaves_i(leaves), .full_o(full), .empty_o(empty), .repeats_o(repeats),
      .body_o(top_body)
  );

  always_ff @(posedge clk) begin
    clear <= 1'b0;
    open_loops <= open_loops + 5'(opens) - 5'(ends && !repeats);
    if (place == '0 && opens && wants_to_follow) begin
      {place, passes_left, followed_body} <= {open_loops + 5'd1, passes, body};
    end else if (place == open_loops && ends) begin
      passes_left <= passes_left - 3'd1;
      if (!repeats) place <= '0;
    end
    if (clear) {open_loops, place} <= '0;
  end

  always_comb begin
    if (!clear) begin
      assert (full == (open_loops == Depth));
      assert (empty == (open_loops == '0));
      if (place != '0 && place == open_loops) begin
        assert (top_body == 32'(followed_body));
        assert (repeats == (passes_left != 3'd1 && !leaves));
      end
    end
  end
endmodule
