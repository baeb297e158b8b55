// Negates a word if enabled, by inverting every bit above its lowest one.
module synapse_negate (
    input  logic        enable_i,
    input  logic [31:0] value_i,
    output logic [31:0] value_o
);
  logic [30:0] seen;

  // Brent and Kung's prefix tree, which has fewer gates than an adder's.
  always_comb begin
    seen = value_i[30:0];
    if (enable_i) begin
      for (int span = 1; span < 16; span = span * 2) begin
        for (int i = 2 * span - 1; i < 31; i = i + 2 * span) seen[i] = seen[i] || seen[i-span];
      end
      for (int span = 8; span > 0; span = span / 2) begin
        for (int i = 3 * span - 1; i < 31; i = i + 2 * span) seen[i] = seen[i] || seen[i-span];
      end
    end
    value_o = value_i ^ {seen & {31{enable_i}}, 1'b0};
  end
endmodule
