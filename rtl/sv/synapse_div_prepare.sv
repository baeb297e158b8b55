// Turns an integer or f32 division into one of magnitudes, whose remainder starts below the divisor.
module synapse_div_prepare #(
    parameter bit HasFloat = 1'b1
) (
    input  logic                   enable_i,
    input  synapse_pkg::opcode_t   opcode_i,
    input  synapse_pkg::word_t     a_i, b_i,
    output synapse_pkg::division_t division_o
);
  logic is_float, is_signed, a_negative, b_negative, is_zero, is_infinite;
  logic [31:0] a, b;
  logic [23:0] a_significand, b_significand;
  logic [9:0] a_exponent, b_exponent;

  assign a = a_i.value;
  assign b = b_i.value;
  assign is_float = HasFloat && opcode_i == synapse_pkg::OpFdiv;

  synapse_normalize u_normalize_a (
      .enable_i(is_float), .significand_i({a[30:23] != '0, a[22:0]}),
      .exponent_i(a[30:23] == '0 ? 10'd1 : 10'(a[30:23])),
      .significand_o(a_significand), .exponent_o(a_exponent)
  );
  synapse_normalize u_normalize_b (
      .enable_i(is_float), .significand_i({b[30:23] != '0, b[22:0]}),
      .exponent_i(b[30:23] == '0 ? 10'd1 : 10'(b[30:23])),
      .significand_o(b_significand), .exponent_o(b_exponent)
  );

  always_comb begin
    {is_signed, a_negative, b_negative, is_zero, is_infinite} = '0;
    division_o = '0;
    if (is_float) begin
      is_zero = a[30:0] == '0 || b[30:0] == synapse_pkg::FloatInfinity;
      is_infinite = a[30:0] == synapse_pkg::FloatInfinity || b[30:0] == '0;
      division_o.predicate = a_i.predicate && b_i.predicate;
      division_o.is_float = 1'b1;
      division_o.is_nan = a[30:0] > synapse_pkg::FloatInfinity
          || b[30:0] > synapse_pkg::FloatInfinity || (is_zero && is_infinite);
      division_o.negative = a[31] ^ b[31];
      // An exponent far out of range rounds to infinity.
      division_o.exponent = is_infinite ? 10'd384 : a_exponent - b_exponent + 10'd127;
      division_o.remainder = is_zero ? '0 : 32'(a_significand);
      division_o.divisor = 32'({b_significand, 1'b0});
    end else if (enable_i) begin
      is_signed = opcode_i == synapse_pkg::OpDiv || opcode_i == synapse_pkg::OpRem;
      a_negative = is_signed && a[31];
      b_negative = is_signed && b[31];
      division_o.predicate = a_i.predicate && b_i.predicate;
      if (opcode_i == synapse_pkg::OpRem || opcode_i == synapse_pkg::OpUrem) begin
        division_o.wants_remainder = 1'b1;
        division_o.negative = a_negative;
      end else begin
        division_o.negative = a_negative != b_negative && b != '0;
      end
      division_o.quotient = a_negative ? -a : a;
      division_o.divisor = b_negative ? -b : b;
    end
  end
endmodule
