// Rounds significand * 2^(exponent - 127 - 47) to the nearest f32 magnitude, ties to even.
// The exponent is signed.
module synapse_fround (
    input  logic        enable_i,
    input  logic [47:0] significand_i,
    input  logic [9:0]  exponent_i,
    output logic [30:0] magnitude_o
);
  logic [47:0] normal, aligned;
  logic [9:0] exponent, shift;
  logic subnormal, sticky, round_up;

  synapse_normalize #(.Width(48)) u_normalize (
      .enable_i, .significand_i, .exponent_i, .significand_o(normal), .exponent_o(exponent)
  );

  always_comb begin
    subnormal = 1'b0;
    shift = '0;
    aligned = '0;
    sticky = 1'b0;
    round_up = 1'b0;
    magnitude_o = '0;
    if (enable_i && normal[47]) begin
      subnormal = $signed(exponent) < 10'sd1;
      shift = subnormal ? 10'd1 - exponent : 10'd0;
      aligned = normal >> shift;
      sticky = aligned[22:0] != '0 || aligned << shift != normal;
      round_up = aligned[23] && (sticky || aligned[24]);
      // The hidden bit adds one to the exponent, and so does a carry out of the rounding.
      magnitude_o = {subnormal ? 8'd0 : exponent[7:0] - 8'd1, 23'd0}
          + 31'(aligned[47:24]) + 31'(round_up);
      if ($signed(exponent) > 10'sd254) magnitude_o = synapse_pkg::FloatInfinity;
    end
  end
endmodule
