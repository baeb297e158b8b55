// Shifts a significand right. Bit 0 is sticky: it remembers whether the shift lost anything.
module synapse_align (
    input  logic [26:0] significand_i,
    input  logic [4:0]  shift_i,
    output logic [26:0] significand_o
);
  logic sticky;

  always_comb begin
    significand_o = significand_i;
    sticky = 1'b0;
    for (int digit = 4; digit >= 0; digit--) begin
      if (shift_i[digit]) begin
        sticky = sticky || (significand_o & 27'((1 << (1 << digit)) - 1)) != '0;
        significand_o = significand_o >> (1 << digit);
      end
    end
    significand_o[0] = significand_o[0] || sticky;
  end
endmodule
