// The `dot_bf16` unit. The tile's own multiplier and adder take the high halves of `dot2bf`. This
// adds the product of the low halves to their sum, which comes `FirstSteps` steps after issue, in
// `Depth` more steps, from 0 to 3. The sum is undefined unless enabled.
module synapse_second_sum #(
    parameter int FirstSteps = 0,
    parameter int Depth = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic        enable_i,
    input  logic [15:0] b_i, c_i,
    input  logic [31:0] first_sum_i,
    output logic [31:0] sum_o
);
  localparam int Between = Depth > 0 ? 1 : 0;
  localparam int Start = FirstSteps + Between;
  localparam int After = Start > 0 ? 1 : 0;
  localparam int Inside = Start > 3 ? 2 : Start > 2 ? 1 : 0;

  logic [15:0] b, c;
  logic [31:0] first_sum, product, addend;
  logic multiplies, adds;

  synapse_stage #(.Width(33), .Depth(Start - After - Inside)) u_factors (
      .clk_i, .enable_i(step_i), .data_i({enable_i, b_i, c_i}), .data_o({multiplies, b, c})
  );
  synapse_fmul #(.Depth(Inside)) u_fmul (
      .clk_i, .step_i, .enable_i(multiplies), .a_i({b, 16'd0}), .b_i({c, 16'd0}),
      .product_o(product)
  );
  synapse_stage #(.Depth(Inside + After)) u_turn (
      .clk_i, .enable_i(step_i), .data_i(multiplies), .data_o(adds)
  );
  synapse_stage #(.Width(32), .Depth(After)) u_product (
      .clk_i, .enable_i(step_i), .data_i(product), .data_o(addend)
  );
  synapse_stage #(.Width(32), .Depth(Between)) u_first_sum (
      .clk_i, .enable_i(step_i), .data_i(first_sum_i), .data_o(first_sum)
  );
  synapse_fadd #(.Depth(Depth - Between)) u_fadd (
      .clk_i, .step_i, .enable_i(adds), .a_i(first_sum), .b_i(addend), .sum_o
  );
endmodule
