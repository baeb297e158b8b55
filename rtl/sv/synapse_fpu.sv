// The `fadd` and `fmul` units, one after the other for `fmac`. Any other opcode gives 0.
module synapse_fpu #(
    parameter logic [63:0] Opcodes = '1
) (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i, b_i, c_i,
    output logic [31:0]          value_o
);
  logic is_mac;
  logic [31:0] product, sum;

  assign is_mac = opcode_i == synapse_pkg::OpFmac;
  assign value_o = opcode_i == synapse_pkg::OpFmul ? product : sum;

  if (Opcodes[synapse_pkg::OpFmul]) begin : gen_fmul
    synapse_fmul u_fmul (
        .enable_i(synapse_pkg::FmulOpcodes[opcode_i]), .a_i(is_mac ? c_i : a_i), .b_i,
        .product_o(product)
    );
  end else begin : gen_no_fmul
    logic unused_operands;
    assign unused_operands = ^{is_mac, a_i, b_i, c_i};
    assign product = '0;
  end

  if (Opcodes[synapse_pkg::OpFadd]) begin : gen_fadd
    synapse_fadd u_fadd (
        .enable_i(synapse_pkg::FaddOpcodes[opcode_i]), .a_i,
        .b_i(is_mac ? product : {b_i[31] ^ (opcode_i == synapse_pkg::OpFsub), b_i[30:0]}),
        .sum_o(sum)
    );
  end else begin : gen_no_fadd
    assign sum = '0;
  end
endmodule
