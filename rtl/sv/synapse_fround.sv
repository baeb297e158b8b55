// Rounds to the nearest f32, ties to even, unless the result is infinite or NaN.
module synapse_fround (
    input  logic        negative_i,
    input  logic        infinite_i,
    input  logic        nan_i,
    // It counts only if the hidden bit is set.
    input  logic [7:0]  exponent_i,
    // The hidden bit, the fraction, the bit below it, and whether any lower bit is set.
    input  logic [25:0] significand_i,
    output logic [31:0] value_o
);
  logic rounds_up;
  logic [30:0] truncated, rounded;

  assign rounds_up = significand_i[1] && (significand_i[2] || significand_i[0]);
  assign truncated = {significand_i[25] ? exponent_i : 8'd0, significand_i[24:2]};

  // A carry out of the fraction raises the exponent, as far as infinity.
  always_comb begin
    rounded = truncated + 31'(rounds_up);
    value_o = {negative_i, rounded};
    if (infinite_i || nan_i) value_o = {negative_i && !nan_i, 8'hff, nan_i, 22'd0};
  end
endmodule
