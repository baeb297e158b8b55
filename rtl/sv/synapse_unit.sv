// A tile's functional unit: it starts one operation in each step. Bit n of `Opcodes` says that it
// has opcode n, and only the hardware for those is built.
//
// The multipliers and the converter join their values to the operation's word in the result line.
// The adders behind the multipliers take that word and their addends `LateSteps` steps after issue.
module synapse_unit #(
    parameter logic [63:0] Opcodes = '1,
    parameter int LineSteps = 0,
    parameter int Delayed = 1,
    parameter logic [64*6-1:0] Delays = '0,
    parameter logic [64*6-1:0] SourceDelays = '0
) (
    input  logic                                     clk_i,
    input  logic                                     busy_i,
    // Copies of one signal, as it drives so many registers.
    input  logic                                     step_i, side_step_i, divider_step_i,
    input  synapse_pkg::opcode_t                     opcode_i,
    input  synapse_pkg::word_t                       a_i, b_i, c_i,
    input  synapse_pkg::word_t                       late_a_i, late_b_i,
    output synapse_pkg::word_t                       computed_o,
    output logic                                     is_result_o,
    output synapse_pkg::word_t                       quotient_o,
    output logic [Delayed*synapse_pkg::WordBits-1:0] delayed_o
);
  localparam logic [63:0] OneStepOpcodes = Opcodes & synapse_pkg::OneStepOpcodes;
  localparam logic [63:0] LateA = synapse_pkg::FaddOpcodes | synapse_pkg::MacOpcodes;
  localparam logic [63:0] LateB = synapse_pkg::FaddOpcodes & ~synapse_pkg::FmulOpcodes;

  synapse_pkg::opcode_t opcode, late_opcode;
  synapse_pkg::word_t issued, divided, multiplied, summed;
  logic [31:0] a, b, c, factor, integer_value, compared;
  logic [31:0] product, float_product, converted, float_sum, dot, second_sum, scaled;
  logic [synapse_pkg::Composed*32-1:0] composed;

  assign opcode = Opcodes[opcode_i] ? opcode_i : synapse_pkg::OpNop;
  assign a = a_i.value;
  assign b = b_i.value;
  assign c = c_i.value;
  assign factor = synapse_pkg::OpcodesWithC[opcode_i] ? c : a;

  synapse_alu #(.Opcodes(Opcodes)) u_alu (.opcode_i, .a_i(a), .b_i(b), .value_o(integer_value));

  if (Opcodes[synapse_pkg::OpEq]) begin : gen_compare
    synapse_compare u_compare (.opcode_i, .a_i(a), .b_i(b), .value_o(compared));
  end else begin : gen_no_compare
    assign compared = '0;
  end

  always_comb begin
    issued = '0;
    if (opcode == synapse_pkg::OpSelect) begin
      issued = c != '0 ? a_i : b_i;
      if (!c_i.predicate) issued.predicate = 1'b0;
    end
    if (opcode == synapse_pkg::OpGrant) issued = {a_i.predicate && b_i.predicate && b != '0, a};
    if (opcode == synapse_pkg::OpPhi) issued = a_i.predicate ? a_i : b_i;
    if (OneStepOpcodes[opcode] && !synapse_pkg::ChoosingOpcodes[opcode]) begin
      issued.predicate = (a_i.predicate || LateA[opcode])
          && (b_i.predicate || LateB[opcode] || !synapse_pkg::OpcodesWithB[opcode])
          && (c_i.predicate || !synapse_pkg::OpcodesWithC[opcode]);
    end
    issued.value = issued.value | integer_value | compared;
  end

  if (Opcodes[synapse_pkg::OpMul]) begin : gen_mul
    logic [31:0] left, right;
    synapse_stage #(.Width(64), .Depth(synapse_pkg::MulDepth)) u_factors (
        .clk_i, .enable_i(step_i), .data_i({factor, b}), .data_o({left, right})
    );
    synapse_mul u_mul (.a_i(left), .b_i(right), .product_o(product));
    if (Opcodes[synapse_pkg::OpDot4]) begin : gen_dot
      logic b_is_signed, c_is_signed;
      synapse_stage #(.Width(2), .Depth(synapse_pkg::MulDepth)) u_signs (
          .clk_i, .enable_i(step_i),
          .data_i({opcode_i == synapse_pkg::OpDot4 || opcode_i == synapse_pkg::OpDot4su,
                   opcode_i == synapse_pkg::OpDot4 || opcode_i == synapse_pkg::OpDot4us}),
          .data_o({b_is_signed, c_is_signed})
      );
      synapse_dot #(.Depth(synapse_pkg::DotDepth - synapse_pkg::MulDepth)) u_dot (
          .clk_i, .step_i(side_step_i), .b_i(right), .c_i(left), .b_is_signed_i(b_is_signed),
          .c_is_signed_i(c_is_signed), .sum_o(dot)
      );
    end else begin : gen_no_dot
      assign dot = '0;
    end
  end else begin : gen_no_mul
    assign {product, dot} = '0;
  end

  if (Opcodes[synapse_pkg::OpFmul]) begin : gen_fmul
    logic [31:0] kept;
    assign kept =
        {16'hffff, {16{!Opcodes[synapse_pkg::OpDot2bf] || opcode_i != synapse_pkg::OpDot2bf}}};
    synapse_fmul #(.Depth(synapse_pkg::FmulDepth)) u_fmul (
        .clk_i, .step_i, .enable_i(synapse_pkg::FmulOpcodes[opcode_i]), .a_i(factor & kept),
        .b_i(b & kept), .product_o(float_product)
    );
  end else begin : gen_no_fmul
    assign float_product = '0;
  end

  if (Opcodes[synapse_pkg::OpIntToFloat]) begin : gen_convert
    synapse_convert #(.Depth(synapse_pkg::ConvertDepth)) u_convert (
        .clk_i, .step_i, .opcode_i, .a_i(a), .value_o(converted)
    );
  end else begin : gen_no_convert
    assign converted = '0;
  end

  if (Opcodes[synapse_pkg::OpDiv] || Opcodes[synapse_pkg::OpFdiv]) begin : gen_divider
    synapse_divider #(.HasFloat(Opcodes[synapse_pkg::OpFdiv])) u_divider (
        .clk_i, .busy_i, .step_i(divider_step_i), .opcode_i(opcode), .a_i, .b_i,
        .quotient_o(divided)
    );
  end else begin : gen_no_divider
    assign divided = '0;
  end

  always_comb begin
    summed = multiplied;
    if (Opcodes[synapse_pkg::OpMac] && synapse_pkg::MacOpcodes[late_opcode]) begin
      summed.value = multiplied.value + late_a_i.value;
    end
    if (LateA[late_opcode] && !late_a_i.predicate) summed.predicate = 1'b0;
    if (LateB[late_opcode] && !late_b_i.predicate) summed.predicate = 1'b0;
  end

  if (Opcodes[synapse_pkg::OpFadd]) begin : gen_fadd
    synapse_fadd #(.Depth(synapse_pkg::FaddDepth)) u_fadd (
        .clk_i, .step_i, .enable_i(synapse_pkg::FaddOpcodes[late_opcode]), .a_i(late_a_i.value),
        .b_i(synapse_pkg::FmulOpcodes[late_opcode] ? multiplied.value
             : {late_b_i.value[31] ^ (late_opcode == synapse_pkg::OpFsub), late_b_i.value[30:0]}),
        .sum_o(float_sum)
    );
  end else begin : gen_no_fadd
    assign float_sum = '0;
  end

  if (Opcodes[synapse_pkg::OpDot2bf]) begin : gen_second_sum
    synapse_second_sum #(
        .FirstSteps(synapse_pkg::LateSteps + synapse_pkg::FaddDepth),
        .Depth(synapse_pkg::SecondSumDepth)
    ) u_second_sum (
        .clk_i, .step_i(side_step_i), .enable_i(opcode_i == synapse_pkg::OpDot2bf), .b_i(b[15:0]),
        .c_i(c[15:0]), .first_sum_i(float_sum), .sum_o(second_sum)
    );
  end else begin : gen_no_second_sum
    assign second_sum = '0;
  end

  if (Opcodes[synapse_pkg::OpScale]) begin : gen_scale
    synapse_scale #(.Depth(synapse_pkg::ScaleDepth)) u_scale (
        .clk_i, .step_i(side_step_i), .a_i(a), .b_i(b), .how_i(c[7:0]), .value_o(scaled)
    );
  end else begin : gen_no_scale
    assign scaled = '0;
  end

  synapse_composed #(.Opcodes(Opcodes)) u_composed (
      .clk_i, .step_i(side_step_i), .opcode_i, .a_i(a), .b_i(b), .c_i(c), .values_o(composed)
  );

  synapse_result_line #(
      .Opcodes(Opcodes), .Steps(LineSteps), .Sources(Delayed), .Delays(Delays),
      .SourceDelays(SourceDelays)
  ) u_line (
      .clk_i, .busy_i, .step_i, .opcode_i(opcode), .issued_i(issued), .product_i(product),
      .float_product_i(float_product), .converted_i(converted), .divided_i(divided),
      .dot_i(dot), .scaled_i(scaled), .composed_i(composed), .second_sum_i(second_sum),
      .late_opcode_o(late_opcode), .multiplied_o(multiplied), .summed_i(summed),
      .float_sum_i(float_sum), .computed_o, .is_result_o, .quotient_o, .delayed_o
  );

  // A tile may lack the units that read these.
  logic unused_operands;
  assign unused_operands = ^{factor, late_b_i, divider_step_i};
endmodule
