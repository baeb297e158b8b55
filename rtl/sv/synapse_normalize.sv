// Shifts the significand of an f32 magnitude left until its top bit is set, and says how far.
// It shifts only if enabled.
module synapse_normalize (
    input  logic        enable_i,
    input  logic [30:0] magnitude_i,
    output logic [23:0] significand_o,
    output logic [4:0]  shift_o
);
  logic [23:0] significand;

  assign significand = {magnitude_i[30:23] != '0, magnitude_i[22:0]};

  synapse_leading_zeros #(.Width(24)) u_zeros (
      .enable_i, .value_i(significand), .count_o(shift_o)
  );

  // The count's high digits are known first.
  always_comb begin
    significand_o = significand;
    for (int digit = 4; digit >= 0; digit--) begin
      if (shift_o[digit]) significand_o = significand_o << (1 << digit);
    end
  end
endmodule
