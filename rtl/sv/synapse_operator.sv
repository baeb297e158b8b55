// One call in the expression of a composed operation. It has `Inside` registers in its unit, and
// `Behind` more after it. The value is undefined unless enabled.
module synapse_operator #(
    parameter int Opcode = 0,
    parameter int Inside = 0,
    parameter int Behind = 0
) (
    input  logic        clk_i,
    input  logic        step_i,
    input  logic        enable_i,
    input  logic [31:0] a_i, b_i, c_i,
    output logic [31:0] value_o
);
  localparam logic [5:0] Code = 6'(Opcode);

  logic [31:0] value;

  if (synapse_pkg::MulOpcodes[Code]) begin : gen_mul
    logic [31:0] a, b;
    synapse_stage #(.Width(64), .Depth(Inside)) u_factors (
        .clk_i, .enable_i(step_i), .data_i({a_i, b_i}), .data_o({a, b})
    );
    synapse_mul u_mul (.a_i(a), .b_i(b), .product_o(value));
  end else if (synapse_pkg::FmulOpcodes[Code]) begin : gen_fmul
    synapse_fmul #(.Depth(Inside)) u_fmul (
        .clk_i, .step_i, .enable_i, .a_i, .b_i, .product_o(value)
    );
  end else if (synapse_pkg::FaddOpcodes[Code]) begin : gen_fadd
    synapse_fadd #(.Depth(Inside)) u_fadd (
        .clk_i, .step_i, .enable_i, .a_i,
        .b_i({b_i[31] ^ (Code == synapse_pkg::OpFsub), b_i[30:0]}), .sum_o(value)
    );
  end else if (synapse_pkg::TypeConvOpcodes[Code]) begin : gen_convert
    synapse_convert #(.Depth(Inside)) u_convert (
        .clk_i, .step_i, .opcode_i(Code), .a_i, .value_o(value)
    );
  end else if (synapse_pkg::CmpOpcodes[Code]) begin : gen_compare
    synapse_compare u_compare (.opcode_i(Code), .a_i, .b_i, .value_o(value));
  end else if (Code == synapse_pkg::OpSelect) begin : gen_select
    assign value = c_i != '0 ? a_i : b_i;
  end else begin : gen_alu
    synapse_alu u_alu (.opcode_i(Code), .a_i, .b_i, .value_o(value));
  end

  synapse_stage #(.Width(32), .Depth(Behind)) u_behind (
      .clk_i, .enable_i(step_i), .data_i(value), .data_o(value_o)
  );

  logic unused_inputs;
  assign unused_inputs = ^{enable_i, b_i, c_i};
endmodule
