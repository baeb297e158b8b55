// Turns a division of f32 magnitudes into one of normalized significands. It is 0 unless enabled.
module synapse_div_float (
    input  logic                   enable_i,
    input  logic [30:0]            a_i, b_i,
    output synapse_pkg::division_t division_o
);
  logic a_special, b_special, is_zero, is_infinite;
  logic [23:0] a_significand, b_significand;
  logic [4:0] a_shift, b_shift;
  logic [9:0] exponent;

  synapse_normalize u_a (
      .enable_i, .magnitude_i(a_i), .significand_o(a_significand), .shift_o(a_shift)
  );
  synapse_normalize u_b (
      .enable_i, .magnitude_i(b_i), .significand_o(b_significand), .shift_o(b_shift)
  );

  always_comb begin
    {a_special, b_special, is_zero, is_infinite, exponent} = 'x;
    division_o = '0;
    if (enable_i) begin
      a_special = a_i[30:23] == '1;
      b_special = b_i[30:23] == '1;
      is_zero = !a_significand[23] || b_special;
      is_infinite = a_special || !b_significand[23];
      exponent = 10'({a_i[30:24], a_i[23] || a_i[30:24] == '0}) - 10'(a_shift)
          - 10'({b_i[30:24], b_i[23] || b_i[30:24] == '0}) + 10'(b_shift) + 10'd125;
      division_o.is_float = 1'b1;
      division_o.is_nan = (a_special && a_i[22:0] != '0) || (b_special && b_i[22:0] != '0)
          || (is_zero && is_infinite);
      // An exponent far out of range rounds to zero or to infinity.
      if (is_zero || is_infinite) exponent[9:8] = {is_zero, is_infinite};
      division_o.exponent_top = exponent[9:6];
      division_o.remainder = 32'(a_significand[23:1]);
      division_o.quotient = {a_significand[0], 25'd0, exponent[5:0]};
      division_o.divisor = 32'(b_significand);
    end
  end
endmodule
