// Finds the next `Bits` bits of a quotient by restoring division, and holds them for one step.
module synapse_div_stage #(
    parameter int Bits = 1
) (
    input  logic                   clk_i,
    input  logic                   busy_i,
    input  logic                   step_i,
    input  logic                   valid_i,
    input  synapse_pkg::division_t division_i,
    output logic                   valid_o,
    output synapse_pkg::division_t division_o
);
  logic [32:0] partial;
  logic [31:0] quotient;

  always_comb begin
    partial = '0;
    quotient = '0;
    if (valid_i) begin
      partial = 33'(division_i.remainder);
      quotient = division_i.quotient;
      for (int i = 0; i < Bits; i++) begin
        partial = {partial[31:0], quotient[31]};
        quotient = {quotient[30:0], partial >= 33'(division_i.divisor)};
        if (quotient[0]) partial = partial - 33'(division_i.divisor);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!busy_i) valid_o <= 1'b0;
    else if (step_i) valid_o <= valid_i;
    if (step_i && valid_i) begin
      division_o <= division_i;
      division_o.remainder <= partial[31:0];
      division_o.quotient <= quotient;
    end
  end
endmodule
