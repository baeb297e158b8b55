// The `type_conv` unit: between 32-bit integers and f32. Any other opcode gives 0.
module synapse_convert (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i,
    output logic [31:0]          value_o
);
  // The exponent of 2^31.
  localparam logic [7:0] TopExponent = 8'd158;

  logic to_float, negative;
  logic [30:0] magnitude;
  logic [31:0] whole;

  assign to_float = opcode_i == synapse_pkg::OpIntToFloat || opcode_i == synapse_pkg::OpUintToFloat;
  assign negative = a_i[31] && opcode_i == synapse_pkg::OpIntToFloat;

  synapse_fround u_round (
      .enable_i(to_float), .significand_i({negative ? -a_i : a_i, 16'd0}),
      .exponent_i(10'(TopExponent)), .magnitude_o(magnitude)
  );

  always_comb begin
    whole = '0;
    value_o = '0;
    if (to_float) begin
      value_o = {negative, magnitude};
    end else if (synapse_pkg::TypeConvOpcodes[opcode_i]
                 && a_i[30:0] <= synapse_pkg::FloatInfinity) begin
      whole = a_i[30:23] > TopExponent ? '1 : {1'b1, a_i[22:0], 8'd0} >> (TopExponent - a_i[30:23]);
      if (opcode_i == synapse_pkg::OpFloatToUint) value_o = a_i[31] ? '0 : whole;
      else if (whole[31]) value_o = {a_i[31], {31{!a_i[31]}}};
      else value_o = a_i[31] ? -whole : whole;
    end
  end
endmodule
