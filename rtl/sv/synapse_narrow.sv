// A word as an element, in every part of a word. It drops the bits that do not fit: it does not
// round, and an f32 beyond the range of f16 becomes infinite.
module synapse_narrow (
    input  synapse_pkg::element_t element_i,
    input  logic [31:0]           word_i,
    output logic [31:0]           parts_o
);
  logic [7:0] exponent;
  logic [14:0] half;

  assign exponent = word_i[30:23];

  always_comb begin
    if (exponent > 8'd142) half = {5'h1f, exponent == '1 ? word_i[22:13] : 10'd0};
    else if (exponent > 8'd112) half = {5'(exponent - 8'd112), word_i[22:13]};
    else if (exponent > 8'd102) half = 15'({1'b1, word_i[22:14]}) >> 4'(8'd112 - exponent);
    else half = '0;
    case (element_i)
      synapse_pkg::ElementI8, synapse_pkg::ElementU8:   parts_o = {4{word_i[7:0]}};
      synapse_pkg::ElementI16, synapse_pkg::ElementU16: parts_o = {2{word_i[15:0]}};
      synapse_pkg::ElementBf16:                         parts_o = {2{word_i[31:16]}};
      synapse_pkg::ElementF16:                          parts_o = {2{word_i[31], half}};
      default:                                          parts_o = word_i;
    endcase
  end
endmodule
