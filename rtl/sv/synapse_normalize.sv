// Shifts a significand left until its top bit is set, and lowers the exponent to match.
module synapse_normalize #(
    parameter int Width = 24
) (
    input  logic             enable_i,
    input  logic [Width-1:0] significand_i,
    input  logic [9:0]       exponent_i,
    output logic [Width-1:0] significand_o,
    output logic [9:0]       exponent_o
);
  always_comb begin
    significand_o = '0;
    exponent_o = '0;
    if (enable_i) begin
      significand_o = significand_i;
      exponent_o = exponent_i;
      for (int power = $clog2(Width) - 1; power >= 0; power--) begin
        if (significand_o >> (Width - (1 << power)) == '0) begin
          significand_o = significand_o << (1 << power);
          exponent_o = exponent_o - 10'(1 << power);
        end
      end
    end
  end
endmodule
