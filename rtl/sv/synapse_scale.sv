// The `scale` unit: a product of 64 bits, rounded and shifted right, in `Depth` steps, from 0 to 3.
module synapse_scale #(
    parameter int Depth = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic [31:0] a_i, b_i,
    // Whether it saturates, whether it rounds twice, and the shift.
    input  logic [7:0]  how_i,
    output logic [31:0] value_o
);
  logic [31:0] a, b;
  logic [7:0] how;

  synapse_stage #(.Width(72), .Depth(32'(Depth >= 1))) u_operands (
      .clk_i, .enable_i(step_i), .data_i({a_i, b_i, how_i}), .data_o({a, b, how})
  );

  // Multiplies by halves. Meanwhile it writes out the half, plus or minus 2^30, with no adder.
  logic signed [31:0] high, left, right;
  logic [31:0] low;
  logic [63:0] half, next_rounding;

  assign high = $signed(a[31:16]) * $signed(b[31:16]);
  assign left = $signed(a[31:16]) * $signed({1'b0, b[15:0]});
  assign right = $signed({1'b0, a[15:0]}) * $signed(b[31:16]);
  assign low = a[15:0] * b[15:0];
  assign half = 64'd1 << how[5:0] >> 1;
  assign next_rounding = !(how[6] && how[5]) ? half
      : a[31] ? ~({64{1'b1}} << how[5:0]) >> 31 << 30 : half | 64'd1 << 30;

  logic [63:0] outer, rounding, next_sum, sum;
  logic [31:0] inner_left, inner_right;
  logic [5:0] product_shift, sum_shift;
  logic product_saturates, sum_saturates;

  synapse_stage #(.Width(199), .Depth(32'(Depth >= 2))) u_products (
      .clk_i, .enable_i(step_i), .data_i({high, low, left, right, next_rounding, how[7], how[5:0]}),
      .data_o({outer, inner_left, inner_right, rounding, product_saturates, product_shift})
  );

  assign next_sum = outer + rounding + {{16{inner_left[31]}}, inner_left, 16'd0}
      + {{16{inner_right[31]}}, inner_right, 16'd0};

  synapse_stage #(.Width(71), .Depth(32'(Depth >= 3))) u_sum (
      .clk_i, .enable_i(step_i), .data_i({next_sum, product_saturates, product_shift}),
      .data_o({sum, sum_saturates, sum_shift})
  );

  logic [31:0] shifted;
  logic overflows;

  assign shifted = 32'($signed(sum) >>> sum_shift);
  assign overflows = (sum[63:31] ^ {33{sum[63]}}) >> sum_shift != '0;
  assign value_o = sum_saturates && overflows ? {sum[63], {31{!sum[63]}}} : shifted;
endmodule
