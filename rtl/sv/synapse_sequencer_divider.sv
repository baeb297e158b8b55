// A pipelined sequencer's unsigned division, at one bit of the quotient in each cycle.
module synapse_sequencer_divider (
    input  logic        clk_i,
    // The quotient is there 33 cycles after the one in which this is high.
    input  logic        start_i,
    input  logic [31:0] dividend_i, divisor_i,
    output logic [31:0] quotient_o
);
  logic [30:0] remainder_q;
  logic [31:0] partial;
  logic [32:0] difference;

  // The divisor is below 2^31, and so is the remainder.
  assign partial = {remainder_q, quotient_o[31]};
  assign difference = 33'(partial) - 33'(divisor_i);

  always_ff @(posedge clk_i) begin
    if (start_i) {remainder_q, quotient_o} <= 63'(dividend_i);
    else if (difference[32]) {remainder_q, quotient_o} <= {partial[30:0], quotient_o[30:0], 1'b0};
    else {remainder_q, quotient_o} <= {difference[30:0], quotient_o[30:0], 1'b1};
  end

  logic unused_top;
  assign unused_top = difference[31];
endmodule
