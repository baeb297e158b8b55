// The sequencer's arithmetic commands.
module synapse_sequencer_alu (
    input  logic [7:0]  kind_i,
    input  logic [31:0] x_i, y_i,
    output logic        is_arithmetic_o,
    output logic [31:0] value_o
);
  logic less;
  logic [31:0] sign;

  assign less = $signed(x_i) < $signed(y_i);
  assign sign = {32{x_i[31]}};

  always_comb begin
    is_arithmetic_o = 1'b1;
    value_o = '0;
    case (kind_i)
      synapse_pkg::CommandAdd:   value_o = x_i + y_i;
      synapse_pkg::CommandSub:   value_o = x_i - y_i;
      synapse_pkg::CommandMul:   value_o = x_i * y_i;
      // For negative x, floor(x / y) is ~(~x / y).
      synapse_pkg::CommandDiv:   if ($signed(y_i) > 0) value_o = ((x_i ^ sign) / y_i) ^ sign;
      synapse_pkg::CommandMin:   value_o = less ? x_i : y_i;
      synapse_pkg::CommandMax:   value_o = less ? y_i : x_i;
      synapse_pkg::CommandAnd:   value_o = x_i & y_i;
      synapse_pkg::CommandLess:  value_o[0] = less;
      synapse_pkg::CommandEqual: value_o[0] = x_i == y_i;
      default:                   is_arithmetic_o = 1'b0;
    endcase
  end
endmodule
