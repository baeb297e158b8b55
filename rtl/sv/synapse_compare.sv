// The `cmp` unit: comparisons, minimum and maximum of integers and f32. Any other opcode gives 0.
module synapse_compare (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i, b_i,
    output logic [31:0]          value_o
);
  localparam logic [31:0] Nan = {1'b0, synapse_pkg::FloatNan};

  logic a_nan, b_nan, unordered, equal, below;
  logic [31:0] least, greatest;

  always_comb begin
    {a_nan, b_nan, unordered, equal, below} = '0;
    least = '0;
    greatest = '0;
    value_o = '0;
    if (synapse_pkg::CmpOpcodes[opcode_i]) begin
      a_nan = a_i[30:0] > synapse_pkg::FloatInfinity;
      b_nan = b_i[30:0] > synapse_pkg::FloatInfinity;
      unordered = a_nan || b_nan;
      equal = !unordered && (a_i == b_i || (a_i[30:0] | b_i[30:0]) == '0);
      // In this order of the bit patterns, -0 is below +0.
      below = a_i[31] || b_i[31] ? a_i > b_i : a_i < b_i;
      least = a_nan ? b_i : b_nan || below ? a_i : b_i;
      greatest = b_nan ? a_i : a_nan || below ? b_i : a_i;
      case (opcode_i)
        synapse_pkg::OpMin:     value_o = $signed(a_i) < $signed(b_i) ? a_i : b_i;
        synapse_pkg::OpMax:     value_o = $signed(a_i) < $signed(b_i) ? b_i : a_i;
        synapse_pkg::OpUmin:    value_o = a_i < b_i ? a_i : b_i;
        synapse_pkg::OpUmax:    value_o = a_i < b_i ? b_i : a_i;
        synapse_pkg::OpEq:      value_o[0] = a_i == b_i;
        synapse_pkg::OpNe:      value_o[0] = a_i != b_i;
        synapse_pkg::OpLt:      value_o[0] = $signed(a_i) < $signed(b_i);
        synapse_pkg::OpLe:      value_o[0] = $signed(a_i) <= $signed(b_i);
        synapse_pkg::OpUlt:     value_o[0] = a_i < b_i;
        synapse_pkg::OpUle:     value_o[0] = a_i <= b_i;
        synapse_pkg::OpFmin:    value_o = unordered ? Nan : least;
        synapse_pkg::OpFmax:    value_o = unordered ? Nan : greatest;
        synapse_pkg::OpFminnum: value_o = a_nan && b_nan ? Nan : least;
        synapse_pkg::OpFmaxnum: value_o = a_nan && b_nan ? Nan : greatest;
        synapse_pkg::OpFeq:     value_o[0] = equal;
        synapse_pkg::OpFne:     value_o[0] = !equal;
        synapse_pkg::OpFlt:     value_o[0] = !unordered && below && !equal;
        synapse_pkg::OpFle:     value_o[0] = !unordered && (below || equal);
        default:                value_o[0] = unordered;
      endcase
    end
  end
endmodule
