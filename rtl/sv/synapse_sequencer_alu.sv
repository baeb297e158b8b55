// The sequencer's arithmetic commands. In a pipelined sequencer, `mul` and `div` take more cycles.
module synapse_sequencer_alu (
    input  logic        clk_i,
    input  logic        valid_i,
    input  logic [7:0]  kind_i,
    input  logic [31:0] x_i, y_i,
    output logic        is_arithmetic_o,
    output logic        done_o,
    output logic [31:0] value_o
);
  logic less;
  logic [31:0] sign, product, quotient;

  assign less = $signed(x_i) < $signed(y_i);
  assign sign = {32{x_i[31]}};

  if (synapse_pkg::SequencerDepth > 0) begin : gen_slow
    logic [5:0] waited_q;
    assign done_o = kind_i == synapse_pkg::CommandDiv ? waited_q == 6'd33
        : kind_i != synapse_pkg::CommandMul || waited_q[0];
    always_ff @(posedge clk_i) begin
      waited_q <= valid_i && !done_o ? waited_q + 6'd1 : '0;
      product  <= x_i * y_i;
    end
    synapse_sequencer_divider u_divider (
        .clk_i, .start_i(waited_q == '0), .dividend_i(x_i ^ sign), .divisor_i(y_i),
        .quotient_o(quotient)
    );
  end else begin : gen_quick
    logic unused_timing;
    assign unused_timing = clk_i ^ valid_i;
    assign {done_o, product, quotient} = {1'b1, x_i * y_i, (x_i ^ sign) / y_i};
  end

  always_comb begin
    is_arithmetic_o = 1'b1;
    value_o = '0;
    case (kind_i)
      synapse_pkg::CommandAdd:   value_o = x_i + y_i;
      synapse_pkg::CommandSub:   value_o = x_i - y_i;
      synapse_pkg::CommandMul:   value_o = product;
      // For negative x, floor(x / y) is ~(~x / y).
      synapse_pkg::CommandDiv:   if ($signed(y_i) > 0) value_o = quotient ^ sign;
      synapse_pkg::CommandMin:   value_o = less ? x_i : y_i;
      synapse_pkg::CommandMax:   value_o = less ? y_i : x_i;
      synapse_pkg::CommandAnd:   value_o = x_i & y_i;
      synapse_pkg::CommandLess:  value_o[0] = less;
      synapse_pkg::CommandEqual: value_o[0] = x_i == y_i;
      default:                   is_arithmetic_o = 1'b0;
    endcase
  end
endmodule
