// The i32 or f32 that has the value of an element. A NaN keeps its bits.
module synapse_widen (
    input  synapse_pkg::element_t element_i,
    input  logic [31:0]           bits_i,
    output logic [31:0]           word_o
);
  logic [7:0] exponent;
  logic [9:0] fraction;

  always_comb begin
    {exponent, fraction} = {8'(bits_i[14:10]) + 8'd112, bits_i[9:0]};
    if (bits_i[14:10] == '1) exponent = '1;
    // A subnormal f16 is a normal f32.
    if (element_i == synapse_pkg::ElementF16 && bits_i[14:10] == '0) begin
      exponent = '0;
      for (int top = 0; top < 10; top++) begin
        if (bits_i[top]) {exponent, fraction} = {8'(103 + top), bits_i[9:0] << (10 - top)};
      end
    end
    case (element_i)
      synapse_pkg::ElementI8:   word_o = {{24{bits_i[7]}}, bits_i[7:0]};
      synapse_pkg::ElementU8:   word_o = {24'd0, bits_i[7:0]};
      synapse_pkg::ElementI16:  word_o = {{16{bits_i[15]}}, bits_i[15:0]};
      synapse_pkg::ElementU16:  word_o = {16'd0, bits_i[15:0]};
      synapse_pkg::ElementBf16: word_o = {bits_i[15:0], 16'd0};
      synapse_pkg::ElementF16:  word_o = {bits_i[15], exponent, fraction, 13'd0};
      default:                  word_o = bits_i;
    endcase
  end
endmodule
