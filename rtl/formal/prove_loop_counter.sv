// A nest of two loops ends after exactly the product of their extents, which are from -4 to 3.
module prove_loop_counter (
    input logic clk,
    input logic wants_advance
);
  logic restart = 1'b1;
  logic signed [2:0] inner, outer;
  logic [3:0] begun, iterations;
  logic advance;
  synapse_pkg::step_t code;

  assign iterations = (inner < 1 ? 4'd1 : 4'(inner)) * (outer < 1 ? 4'd1 : 4'(outer));
  assign advance = wants_advance && code != synapse_pkg::StepIdle;

  synapse_loop_counter #(.Levels(2)) u_counter (
      .clk_i(clk), .restart_i(restart), .advance_i(advance),
      .extents_i({{29{outer[2]}}, outer, {29{inner[2]}}, inner}), .code_o(code)
  );

  always_ff @(posedge clk) begin
    restart <= 1'b0;
    {inner, outer} <= {inner, outer};
    begun <= restart ? 4'd1 : begun + 4'(advance);
  end

  always_comb begin
    if (!restart) assert ((code == synapse_pkg::StepIdle) == (begun == iterations));
  end
endmodule
