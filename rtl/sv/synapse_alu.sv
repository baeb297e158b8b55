// The `add`, `mul`, `logic` and `shift` units. Any other opcode gives 0.
module synapse_alu #(
    parameter logic [63:0] Opcodes = '1
) (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i, b_i, c_i,
    output logic [31:0]          value_o
);
  localparam bit HasAdd = Opcodes[synapse_pkg::OpAdd];
  localparam bit HasLogic = Opcodes[synapse_pkg::OpAnd];
  localparam bit HasShift = Opcodes[synapse_pkg::OpShl];

  logic [31:0] product;

  if (Opcodes[synapse_pkg::OpMul]) begin : gen_mul
    synapse_mul u_mul (
        .a_i(opcode_i == synapse_pkg::OpMac ? c_i : a_i), .b_i, .product_o(product)
    );
  end else begin : gen_no_mul
    logic unused_c;
    assign unused_c = ^c_i;
    assign product = '0;
  end

  always_comb begin
    value_o = '0;
    if (opcode_i == synapse_pkg::OpMov) value_o = a_i;
    if (opcode_i == synapse_pkg::OpMul) value_o = product;
    if (HasAdd) begin
      case (opcode_i)
        synapse_pkg::OpMac: value_o = a_i + product;
        synapse_pkg::OpAdd: value_o = a_i + b_i;
        synapse_pkg::OpSub: value_o = a_i - b_i;
        default: ;
      endcase
    end
    if (HasLogic) begin
      case (opcode_i)
        synapse_pkg::OpAnd: value_o = a_i & b_i;
        synapse_pkg::OpOr: value_o = a_i | b_i;
        synapse_pkg::OpXor: value_o = a_i ^ b_i;
        default: ;
      endcase
    end
    if (HasShift) begin
      case (opcode_i)
        synapse_pkg::OpShl: value_o = a_i << b_i[4:0];
        synapse_pkg::OpLshr: value_o = a_i >> b_i[4:0];
        synapse_pkg::OpAshr: value_o = $signed(a_i) >>> b_i[4:0];
        default: ;
      endcase
    end
  end
endmodule
