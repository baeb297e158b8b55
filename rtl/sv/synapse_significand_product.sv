// Multiplies a significand by 1.fraction, and keeps 26 bits and a sticky bit. The product is
// undefined unless enabled.
module synapse_significand_product (
    input  logic        enable_i,
    input  logic [23:0] significand_i,
    input  logic [22:0] fraction_i,
    output logic [26:0] product_o
);
  // 13 rows, and two more from each of the 11 adders that take three.
  logic [35*48-1:0] rows;
  logic [47:0] x, y, z, product;
  logic [24:0] multiplier, multiple;
  logic [2:0] digit;
  logic negative, was_negative;

  always_comb begin
    {x, y, z, product, multiplier, multiple, digit, negative, was_negative} = 'x;
    rows = 'x;
    product_o = 'x;
    if (enable_i) begin
      // Booth's recoding halves the rows: each digit stands for -2, -1, 0, 1 or 2.
      multiplier = {1'b1, fraction_i, 1'b0};
      was_negative = 1'b0;
      for (int row = 0; row < 12; row++) begin
        digit = multiplier[2*row+:3];
        negative = digit[2];
        multiple = ({25{digit[1] != digit[0]}} & {1'b0, significand_i}
            | {25{digit == 3'b011 || digit == 3'b100}} & {significand_i, 1'b0}) ^ {25{negative}};
        // The three bits on top add up to the sign extensions of all rows. The bit below completes
        // the negation of the row before.
        rows[48*row+:48] = 48'(50'({row == 0 ? {!negative, negative, negative} : {2'b01, !negative},
                                    multiple, 1'b0, was_negative}) << 2 * row >> 2);
        was_negative = negative;
      end
      rows[48*12+:48] = {significand_i, 1'b0, was_negative, 22'd0};
      for (int adder = 0; adder < 11; adder++) begin
        {z, y, x} = rows[3*48*adder+:3*48];
        rows[48*(13+2*adder)+:2*48] = {(x & y | (x ^ y) & z) << 1, x ^ y ^ z};
      end
      product = rows[48*33+:48] + rows[48*34+:48];
      product_o = {product[47:22], product[21:0] != '0};
    end
  end
endmodule
