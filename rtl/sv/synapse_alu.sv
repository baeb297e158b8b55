// The `add`, `logic` and `shift` units, and `mov`. Any other opcode gives 0.
module synapse_alu #(
    parameter logic [63:0] Opcodes = '1
) (
    input  synapse_pkg::opcode_t opcode_i,
    input  logic [31:0]          a_i, b_i,
    output logic [31:0]          value_o
);
  localparam bit HasAdd = Opcodes[synapse_pkg::OpAdd];
  localparam bit HasLogic = Opcodes[synapse_pkg::OpAnd];
  localparam bit HasShift = Opcodes[synapse_pkg::OpShl];

  logic moves, adds, subtracts, is_and, is_or, is_xor, left, right, fill, unused_carry_in;
  logic [31:0] sum, bitwise, shifted, rotated, kept;
  logic [4:0] turn;

  assign moves = opcode_i == synapse_pkg::OpMov;
  assign subtracts = opcode_i == synapse_pkg::OpSub;
  assign adds = HasAdd && (opcode_i == synapse_pkg::OpAdd || subtracts);
  assign is_and = HasLogic && opcode_i == synapse_pkg::OpAnd;
  assign is_or = HasLogic && opcode_i == synapse_pkg::OpOr;
  assign is_xor = HasLogic && opcode_i == synapse_pkg::OpXor;
  assign left = HasShift && opcode_i == synapse_pkg::OpShl;
  assign right = HasShift && (opcode_i == synapse_pkg::OpLshr || opcode_i == synapse_pkg::OpAshr);
  assign fill = HasShift && opcode_i == synapse_pkg::OpAshr && a_i[31];

  assign {sum, unused_carry_in} = {a_i, subtracts} + {b_i ^ {32{subtracts}}, subtracts};
  assign bitwise = {32{moves || is_and || is_or}} & (a_i & b_i)
      | {32{moves || is_or || is_xor}} & (a_i & ~b_i) | {32{is_or || is_xor}} & (~a_i & b_i);

  // One rotator serves all shifts, and a mask drops the bits that came around.
  always_comb begin
    turn = {5{left}} & -b_i[4:0] | {5{right}} & b_i[4:0];
    rotated = a_i;
    for (int digit = 0; digit < 5; digit++) begin
      if (turn[digit]) rotated = rotated >> (1 << digit) | rotated << (32 - (1 << digit));
    end
    kept = {32{left}} << b_i[4:0] | {32{right}} >> b_i[4:0];
    shifted = rotated & kept | {32{fill}} & ~kept;
  end

  assign value_o = {32{adds}} & sum | (bitwise | shifted);
endmodule
