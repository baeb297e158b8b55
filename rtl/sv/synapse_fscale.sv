// The nearest f32 to a product or quotient of normalized significands, whose leading one is in one
// of two places: significand * 2^(exponent - 126 - 25). The exponent is signed, and bit 0 sticky.
module synapse_fscale (
    input  logic        negative_i,
    input  logic        nan_i,
    input  logic [9:0]  exponent_i,
    input  logic [26:0] significand_i,
    output logic [31:0] value_o
);
  logic subnormal, unused_top;
  logic [4:0] shift;
  logic [8:0] exponent;
  logic [25:0] aligned;

  assign subnormal = exponent_i[9];
  assign shift = !subnormal ? 5'(significand_i[26])
      : exponent_i[8:5] == '1 && exponent_i[4:0] != '0 ? -exponent_i[4:0] : '1;
  assign exponent = subnormal ? 9'd1 : exponent_i[8:0] + (significand_i[26] ? 9'd2 : 9'd1);

  synapse_align u_align (.significand_i, .shift_i(shift), .significand_o({unused_top, aligned}));

  synapse_fround u_round (
      .negative_i, .nan_i, .exponent_i(exponent[7:0]), .significand_i(aligned), .value_o,
      .infinite_i(!subnormal && (exponent_i[8] || exponent >= 9'd255))
  );
endmodule
