// A tile's functional unit: one operation in each step. Bit n of `Opcodes` says that it has opcode
// n, and only the hardware for those is built.
module synapse_unit #(
    parameter logic [63:0] Opcodes = '1
) (
    input  logic                 clk_i,
    input  logic                 busy_i,
    input  logic                 step_i,
    input  synapse_pkg::opcode_t opcode_i,
    input  synapse_pkg::word_t   a_i, b_i, c_i,
    output synapse_pkg::word_t   result_o,
    output synapse_pkg::word_t   quotient_o
);
  localparam logic [63:0] OneStepOpcodes = Opcodes & synapse_pkg::OneStepOpcodes;

  synapse_pkg::opcode_t opcode;
  logic [31:0] a, b, c, integer_value, float_value, compared, converted;

  assign opcode = Opcodes[opcode_i] ? opcode_i : synapse_pkg::OpNop;
  assign a = a_i.value;
  assign b = b_i.value;
  assign c = c_i.value;

  synapse_alu #(.Opcodes(Opcodes)) u_alu (
      .opcode_i(opcode), .a_i(a), .b_i(b), .c_i(c), .value_o(integer_value)
  );
  synapse_fpu #(.Opcodes(Opcodes)) u_fpu (
      .opcode_i(opcode), .a_i(a), .b_i(b), .c_i(c), .value_o(float_value)
  );

  if (Opcodes[synapse_pkg::OpEq]) begin : gen_compare
    synapse_compare u_compare (.opcode_i(opcode), .a_i(a), .b_i(b), .value_o(compared));
  end else begin : gen_no_compare
    assign compared = '0;
  end

  if (Opcodes[synapse_pkg::OpIntToFloat]) begin : gen_convert
    synapse_convert u_convert (.opcode_i(opcode), .a_i(a), .value_o(converted));
  end else begin : gen_no_convert
    assign converted = '0;
  end

  if (Opcodes[synapse_pkg::OpDiv] || Opcodes[synapse_pkg::OpFdiv]) begin : gen_divider
    synapse_divider #(.HasFloat(Opcodes[synapse_pkg::OpFdiv])) u_divider (
        .clk_i, .busy_i, .step_i, .opcode_i(opcode), .a_i, .b_i, .quotient_o
    );
  end else begin : gen_no_divider
    logic unused_timing;
    assign unused_timing = ^{clk_i, busy_i, step_i};
    assign quotient_o = '0;
  end

  always_comb begin
    result_o = '0;
    if (opcode == synapse_pkg::OpSelect) begin
      result_o = c != '0 ? a_i : b_i;
      if (!c_i.predicate) result_o.predicate = 1'b0;
    end else if (opcode == synapse_pkg::OpGrant) begin
      result_o = {a_i.predicate && b_i.predicate && b != '0, a};
    end else if (opcode == synapse_pkg::OpPhi) begin
      result_o = a_i.predicate ? a_i : b_i;
    end else if (OneStepOpcodes[opcode]) begin
      result_o.value = integer_value | float_value | compared | converted;
      result_o.predicate = a_i.predicate
          && (b_i.predicate || !synapse_pkg::OpcodesWithB[opcode])
          && (c_i.predicate || !synapse_pkg::OpcodesWithC[opcode]);
    end
  end
endmodule
