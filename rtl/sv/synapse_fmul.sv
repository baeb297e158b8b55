// f32 multiplication, which takes `Depth` steps, from 0 to 2. The product is undefined unless
// enabled.
module synapse_fmul #(
    parameter int Depth = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic        enable_i,
    input  logic [31:0] a_i, b_i,
    output logic [31:0] product_o
);
  // Normalizes one operand. That is enough, as the product of two subnormals rounds to zero.
  logic a_subnormal, b_subnormal, a_special, b_special, a_whole, b_whole, nan;
  logic [4:0] a_zeros, b_zeros, zeros;
  logic [23:0] normal;
  logic [8:0] exponents;

  assign a_subnormal = a_i[30:23] == '0;
  assign b_subnormal = b_i[30:23] == '0;
  assign a_special = a_i[30:23] == '1;
  assign b_special = b_i[30:23] == '1;
  assign a_whole = a_i[22:0] == '0;
  assign b_whole = b_i[22:0] == '0;
  assign nan = (a_special && (!a_whole || (b_subnormal && b_whole)))
      || (b_special && (!b_whole || (a_subnormal && a_whole)));
  assign exponents = 9'({a_i[30:24], a_i[23] || a_subnormal})
      + 9'({b_i[30:24], b_i[23] || b_subnormal});

  synapse_leading_zeros #(.Width(24)) u_a_zeros (
      .enable_i, .value_i({1'b0, a_i[22:0]}), .count_o(a_zeros)
  );
  synapse_leading_zeros #(.Width(24)) u_b_zeros (
      .enable_i, .value_i({1'b0, b_i[22:0]}), .count_o(b_zeros)
  );

  always_comb begin
    zeros = a_subnormal ? a_zeros : b_subnormal ? b_zeros : '0;
    normal = a_subnormal ? {1'b0, a_i[22:0]} : {!b_subnormal, b_i[22:0]};
    // The count's high digits are known first.
    for (int digit = 4; digit >= 0; digit--) if (zeros[digit]) normal = normal << (1 << digit);
  end

  logic ready, ready_negative, ready_special, ready_nan;
  logic [8:0] ready_exponents;
  logic [4:0] ready_zeros;
  logic [23:0] significand;
  logic [22:0] fraction;

  synapse_stage #(.Width(65), .Depth(Depth / 2)) u_ready (
      .clk_i, .enable_i(step_i),
      .data_i({enable_i, a_i[31] ^ b_i[31], a_special || b_special, nan, exponents, zeros, normal,
               a_subnormal ? b_i[22:0] : a_i[22:0]}),
      .data_o({ready, ready_negative, ready_special, ready_nan, ready_exponents, ready_zeros,
               significand, fraction})
  );

  // Multiplies. An exponent of 256 or more rounds to infinity.
  logic [26:0] product;
  logic [9:0] exponent;

  synapse_significand_product u_product (
      .enable_i(ready), .significand_i(significand), .fraction_i(fraction), .product_o(product)
  );

  assign exponent = ready ? 10'(ready_exponents) - 10'({3'b100, ready_zeros}) : 'x;

  logic multiplied_negative, multiplied_nan;
  logic [9:0] multiplied_exponent;
  logic [26:0] multiplied_product;

  synapse_stage #(.Width(39), .Depth((Depth + 1) / 2)) u_multiplied (
      .clk_i, .enable_i(step_i),
      .data_i({ready_negative, ready_nan, ready_special ? 2'b01 : exponent[9:8], exponent[7:0],
               product}),
      .data_o({multiplied_negative, multiplied_nan, multiplied_exponent, multiplied_product})
  );

  synapse_fscale u_scale (
      .negative_i(multiplied_negative), .nan_i(multiplied_nan), .exponent_i(multiplied_exponent),
      .significand_i(multiplied_product), .value_o(product_o)
  );
endmodule
