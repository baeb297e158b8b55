// The element that the strobes mark in a word, in the low bits. The bits above it mean nothing.
module synapse_pick (
    input  logic [31:0] word_i,
    input  logic [2:0]  strobes_i,
    output logic [31:0] element_o
);
  assign element_o[31:16] = word_i[31:16];
  assign element_o[15:8] = strobes_i[0] ? word_i[15:8] : word_i[31:24];
  assign element_o[7:0] = strobes_i[0] ? word_i[7:0] : strobes_i[1] ? word_i[15:8]
      : strobes_i[2] ? word_i[23:16] : word_i[31:24];
endmodule
