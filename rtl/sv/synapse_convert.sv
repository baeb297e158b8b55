// The `type_conv` unit: between 32-bit integers and f32, in `Depth` steps, from 0 to 2. The value
// is undefined for any other opcode.
module synapse_convert #(
    parameter int Depth = 0
) (
    input  logic                 clk_i,
    input  logic                 step_i,
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i,
    output logic [31:0]          value_o
);
  // The exponents of 1 and of 2^31.
  localparam logic [7:0] UnitExponent = 8'd127, TopExponent = 8'd158;

  logic to_float, is_signed, negative, vanishes, saturates;
  logic [31:0] operand;

  assign to_float = opcode_i == synapse_pkg::OpIntToFloat || opcode_i == synapse_pkg::OpUintToFloat;
  assign is_signed = opcode_i == synapse_pkg::OpIntToFloat || opcode_i == synapse_pkg::OpFloatToInt;
  assign negative = is_signed && a_i[31];
  assign vanishes = a_i[30:23] < UnitExponent || (a_i[30:23] == '1 && a_i[22:0] != '0)
      || (a_i[31] && !is_signed);
  assign saturates = a_i[30:23] > TopExponent || (is_signed && a_i[30:23] == TopExponent);

  synapse_negate u_magnitude (.enable_i(negative && to_float), .value_i(a_i), .value_o(operand));

  logic converts, held_to_float, held_signed, held_negative, held_vanishes, held_saturates;
  logic [31:0] held;

  synapse_stage #(.Width(38), .Depth(Depth / 2)) u_held (
      .clk_i, .enable_i(step_i),
      .data_i({synapse_pkg::TypeConvOpcodes[opcode_i], to_float, is_signed, negative, vanishes,
               saturates, operand}),
      .data_o({converts, held_to_float, held_signed, held_negative, held_vanishes, held_saturates,
               held})
  );

  // One shifter serves both ways: a significand goes through it mirrored, and so to the right.
  logic [4:0] zeros;
  logic [31:0] significand, mirrored, shifted, whole, truncated;
  logic increments;

  synapse_leading_zeros u_zeros (.enable_i(held_to_float), .value_i(held), .count_o(zeros));

  always_comb begin
    {significand, mirrored, shifted, whole, truncated, increments} = 'x;
    if (converts) begin
      significand = {1'b1, held[22:0], 8'd0};
      for (int i = 0; i < 32; i++) mirrored[i] = significand[31-i];
      shifted = (held_to_float ? held : mirrored)
          << (held_to_float ? zeros : TopExponent[4:0] - held[27:23]);
      for (int i = 0; i < 32; i++) whole[i] = shifted[31-i];
      if (held_to_float) begin
        truncated = {held_negative, shifted[31] ? TopExponent - 8'(zeros) : 8'd0, shifted[30:8]};
        increments = shifted[7] && (shifted[8] || shifted[6:0] != '0);
      end else begin
        truncated = held_saturates ? {!held_signed, 31'h7fffffff} : whole;
        truncated = held_vanishes ? '0 : truncated ^ {32{held_negative}};
        increments = held_negative && !held_vanishes && !held_saturates;
      end
    end
  end

  // The increment rounds an f32, or completes the negation of an integer.
  logic last_increments;
  logic [31:0] last_truncated;

  synapse_stage #(.Width(33), .Depth((Depth + 1) / 2)) u_last (
      .clk_i, .enable_i(step_i), .data_i({increments, truncated}),
      .data_o({last_increments, last_truncated})
  );

  assign value_o = last_truncated + 32'(last_increments);
endmodule
