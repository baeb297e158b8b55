// f32 multiplication, within one cycle. The product is 0 unless enabled.
module synapse_fmul (
    input  logic        enable_i,
    input  logic [31:0] a_i, b_i,
    output logic [31:0] product_o
);
  logic [47:0] significand;
  logic [9:0] exponent;
  logic [30:0] magnitude;

  always_comb begin
    significand = '0;
    exponent = '0;
    if (enable_i) begin
      significand = 48'({a_i[30:23] != '0, a_i[22:0]}) * 48'({b_i[30:23] != '0, b_i[22:0]});
      exponent = (a_i[30:23] == '0 ? 10'd1 : 10'(a_i[30:23]))
          + (b_i[30:23] == '0 ? 10'd1 : 10'(b_i[30:23])) - 10'd126;
    end
  end

  synapse_fround u_round (
      .enable_i, .significand_i(significand), .exponent_i(exponent), .magnitude_o(magnitude)
  );

  always_comb begin
    if (!enable_i) begin
      product_o = '0;
    end else if (a_i[30:23] != '1 && b_i[30:23] != '1) begin
      product_o = {a_i[31] ^ b_i[31], magnitude};
    end else if (a_i[30:0] > synapse_pkg::FloatInfinity || b_i[30:0] > synapse_pkg::FloatInfinity
                 || significand == '0) begin
      product_o = {1'b0, synapse_pkg::FloatNan};
    end else begin
      product_o = {a_i[31] ^ b_i[31], synapse_pkg::FloatInfinity};
    end
  end
endmodule
