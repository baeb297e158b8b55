// The tile's integer multiplier: the low half of the product, within one cycle.
module synapse_mul (
    input  logic [31:0] a_i, b_i,
    output logic [31:0] product_o
);
  assign product_o = a_i * b_i;
endmodule
