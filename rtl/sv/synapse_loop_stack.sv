// The sequencer's open loops: where each body starts, and how many passes it has left.
module synapse_loop_stack #(
    parameter int Depth = synapse_pkg::SequencerLoops
) (
    input  logic        clk_i,
    input  logic        clear_i,
    input  logic        open_i,
    input  logic [31:0] passes_i,
    input  logic [31:0] body_i,
    input  logic        end_pass_i,
    // This pass is the last, however many are left.
    input  logic        leaves_i,
    output logic        full_o,
    output logic        empty_o,
    output logic        repeats_o,
    output logic [31:0] body_o
);
  localparam int Bits = $clog2(Depth);

  logic [31:0] bodies_q[Depth], passes_q[Depth];
  logic [Bits:0] open_q;
  logic [Bits-1:0] top, free;

  assign free = open_q[Bits-1:0];
  assign top = free - 1'b1;
  assign full_o = 32'(open_q) == Depth;
  assign empty_o = open_q == '0;
  assign repeats_o = passes_q[top] != 32'd1 && !leaves_i;
  assign body_o = bodies_q[top];

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      open_q <= '0;
    end else if (open_i) begin
      bodies_q[free] <= body_i;
      passes_q[free] <= passes_i;
      open_q <= open_q + 1'b1;
    end else if (end_pass_i) begin
      if (repeats_o) passes_q[top] <= passes_q[top] - 32'd1;
      else open_q <= open_q - 1'b1;
    end
  end
endmodule
