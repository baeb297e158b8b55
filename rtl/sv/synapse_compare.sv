// The `cmp` unit: comparisons, minimum and maximum of integers and f32. Any other opcode gives 0.
module synapse_compare (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i, b_i,
    output logic [31:0]          value_o
);
  logic is_float, is_unsigned, is_min, is_max, skips_nan;
  logic a_nan, b_nan, unordered, same, zeros, equal, below, takes_a, takes_b, gives_nan, holds;
  logic [5:0] outcomes;

  always_comb begin
    {is_float, is_unsigned, is_min, is_max, skips_nan} = 'x;
    {a_nan, b_nan, unordered, same, zeros, equal, below, outcomes} = 'x;
    {takes_a, takes_b, gives_nan, holds} = '0;
    if (synapse_pkg::CmpOpcodes[opcode_i]) begin
      is_float = opcode_i >= synapse_pkg::OpFmin;
      is_unsigned = opcode_i == synapse_pkg::OpUmin || opcode_i == synapse_pkg::OpUmax
          || opcode_i == synapse_pkg::OpUlt || opcode_i == synapse_pkg::OpUle;
      is_min = opcode_i == synapse_pkg::OpMin || opcode_i == synapse_pkg::OpUmin
          || opcode_i == synapse_pkg::OpFmin || opcode_i == synapse_pkg::OpFminnum;
      is_max = opcode_i == synapse_pkg::OpMax || opcode_i == synapse_pkg::OpUmax
          || opcode_i == synapse_pkg::OpFmax || opcode_i == synapse_pkg::OpFmaxnum;
      skips_nan = opcode_i == synapse_pkg::OpFminnum || opcode_i == synapse_pkg::OpFmaxnum;

      a_nan = is_float && a_i[30:23] == '1 && a_i[22:0] != '0;
      b_nan = is_float && b_i[30:23] == '1 && b_i[22:0] != '0;
      unordered = a_nan || b_nan;
      same = a_i == b_i;
      zeros = is_float && a_i[30:0] == '0 && b_i[30:0] == '0;
      equal = !unordered && (same || zeros);
      gives_nan = skips_nan ? a_nan && b_nan : unordered && (is_min || is_max);

      // One comparator serves all types. Its answer comes last, so both outcomes are made ready.
      for (int less = 0; less < 2; less++) begin
        // Here -0 is below +0, and a negative f32 below itself.
        below = a_i[31] != b_i[31] ? a_i[31] != is_unsigned : less[0] != (is_float && a_i[31]);
        takes_a = unordered ? skips_nan && !a_nan : below ? is_min : is_max;
        takes_b = unordered ? skips_nan && !b_nan : below ? is_max : is_min;
        case (opcode_i)
          synapse_pkg::OpEq, synapse_pkg::OpFeq: holds = equal;
          synapse_pkg::OpNe, synapse_pkg::OpFne: holds = !equal;
          synapse_pkg::OpLt, synapse_pkg::OpUlt, synapse_pkg::OpFlt:
            holds = below && !unordered && !equal;
          synapse_pkg::OpLe, synapse_pkg::OpUle, synapse_pkg::OpFle:
            holds = (below && !unordered) || equal;
          default: holds = opcode_i == synapse_pkg::OpFunordered && unordered;
        endcase
        outcomes[3*less+:3] = {takes_a, takes_b, holds};
      end
      {takes_a, takes_b, holds} = a_i[30:0] < b_i[30:0] ? outcomes[5:3] : outcomes[2:0];
    end
    value_o = {32{takes_a}} & a_i | {32{takes_b}} & b_i | 32'(holds)
        | {1'b0, {31{gives_nan}} & synapse_pkg::FloatNan};
  end
endmodule
