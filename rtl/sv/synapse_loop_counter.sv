// The counters of a loop nest. `code_o` is the step code of the next iteration: 1 + the level that
// advances, or `StepIdle` after the last. An extent below 1 counts as 1.
module synapse_loop_counter #(
    parameter int Levels = 1
) (
    input  logic                 clk_i,
    input  logic                 restart_i,
    input  logic                 advance_i,
    input  logic [Levels*32-1:0] extents_i,
    output synapse_pkg::step_t   code_o
);
  // How many iterations each level has begun, which is one more than its counter.
  logic [Levels*32-1:0] begun_q;

  always_comb begin
    code_o = synapse_pkg::StepIdle;
    for (int level = Levels - 1; level >= 0; level--) begin
      if ($signed(begun_q[level*32+:32]) < $signed(extents_i[level*32+:32])) begin
        code_o = synapse_pkg::StepBits'(level + 1);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (restart_i) begin
      begun_q <= {Levels{32'd1}};
    end else if (advance_i) begin
      for (int level = 0; level < Levels; level++) begin
        if (level + 1 < 32'(code_o)) begun_q[level*32+:32] <= 32'd1;
        else if (level + 1 == 32'(code_o)) begun_q[level*32+:32] <= begun_q[level*32+:32] + 32'd1;
      end
    end
  end
endmodule
