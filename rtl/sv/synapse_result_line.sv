// Carries each operation's word until its latency is over, and then shows it on the source of that
// latency. A step issues one operation, so one line of `Steps` registers holds them all. A unit's
// value joins the word as many steps after issue as the unit is deep.
//
// `Delays` has the steps for each opcode, and 0 for one that needs no line: it takes one step, or
// is a division that is done when it leaves the divider. `SourceDelays` has them for each source.
module synapse_result_line #(
    parameter logic [63:0] Opcodes = '1,
    parameter int Steps = 0,
    parameter int Sources = 1,
    parameter logic [64*6-1:0] Delays = '0,
    parameter logic [64*6-1:0] SourceDelays = '0
) (
    input  logic                                     clk_i,
    input  logic                                     busy_i,
    input  logic                                     step_i,
    input  synapse_pkg::opcode_t                     opcode_i,
    input  synapse_pkg::word_t                       issued_i,
    input  logic [31:0]                              product_i, float_product_i, converted_i,
    input  logic [31:0]                              dot_i, scaled_i,
    input  logic [synapse_pkg::Composed*32-1:0]      composed_i,
    input  synapse_pkg::word_t                       divided_i,
    // The operation of `LateSteps` steps ago, and its word before and after the integer adder.
    output synapse_pkg::opcode_t                     late_opcode_o,
    output synapse_pkg::word_t                       multiplied_o,
    input  synapse_pkg::word_t                       summed_i,
    input  logic [31:0]                              float_sum_i, second_sum_i,
    // The word of this step's operation, which is its result if that has a latency of 1.
    output synapse_pkg::word_t                       computed_o,
    output logic                                     is_result_o,
    output synapse_pkg::word_t                       quotient_o,
    output logic [Sources*synapse_pkg::WordBits-1:0] delayed_o
);
  localparam int W = synapse_pkg::WordBits;
  localparam int DividerSteps = synapse_pkg::DivideLatency - 1;
  localparam int Late = synapse_pkg::LateSteps;
  localparam int FirstSum = Late + synapse_pkg::FaddDepth;
  localparam logic [63:0] DotOpcodes = Opcodes & synapse_pkg::DotI8Opcodes;

  for (genvar age = 0; age <= Steps; age++) begin : gen_age
    synapse_pkg::opcode_t opcode;
    logic [5:0] delay;
    logic [W-1:0] held, joined, word;
    logic is_due;
    if (age == 0) begin : gen_issue
      assign {opcode, held, is_due} = {opcode_i, issued_i, delay == '0};
    end else begin : gen_register
      always_ff @(posedge clk_i) begin
        if (!busy_i) {opcode, is_due} <= '0;
        else if (step_i) {opcode, is_due} <=
            {gen_age[age-1].opcode, 32'(gen_age[age-1].delay) == age};
        if (step_i) held <= gen_age[age-1].word;
      end
    end
    assign delay = Delays[32'(opcode)*6+:6];

    always_comb begin
      joined = held;
      if (age == synapse_pkg::MulDepth && synapse_pkg::MulOpcodes[opcode]) joined[31:0] = product_i;
      if (age == synapse_pkg::DotDepth && DotOpcodes[opcode]) joined[31:0] = dot_i;
      if (age == synapse_pkg::FmulDepth && synapse_pkg::FmulOpcodes[opcode]) begin
        joined[31:0] = float_product_i;
      end
      if (age == synapse_pkg::ConvertDepth && synapse_pkg::TypeConvOpcodes[opcode]) begin
        joined[31:0] = converted_i;
      end
      if (Opcodes[synapse_pkg::OpScale] && age == synapse_pkg::ScaleDepth
          && opcode == synapse_pkg::OpScale) begin
        joined[31:0] = scaled_i;
      end
      for (int i = 0; i < synapse_pkg::Composed; i++) begin
        if (Opcodes[synapse_pkg::ComposedOpcodes[i*6+:6]]
            && age == 32'(synapse_pkg::ComposedSteps[i*6+:6])
            && opcode == synapse_pkg::ComposedOpcodes[i*6+:6]) begin
          joined[31:0] = composed_i[i*32+:32];
        end
      end
      if (age == DividerSteps) joined = joined | divided_i;
    end

    always_comb begin
      word = age == Late ? summed_i : joined;
      if (age == FirstSum && synapse_pkg::FaddOpcodes[opcode]) word[31:0] = float_sum_i;
      if (Opcodes[synapse_pkg::OpDot2bf] && age == FirstSum + synapse_pkg::SecondSumDepth
          && opcode == synapse_pkg::OpDot2bf) begin
        word[31:0] = second_sum_i;
      end
    end

    logic unused_end;
    assign unused_end = ^{word, is_due, delay};
  end

  // Where no operation takes one step, synthesis drops the path from the unit to the crossbar.
  logic [63:0] is_quick;
  for (genvar code = 0; code < 64; code++) begin : gen_code
    assign is_quick[code] =
        Opcodes[code] && synapse_pkg::OneStepOpcodes[code] && Delays[code*6+:6] == '0;
  end
  assign {computed_o, is_result_o} = {gen_age[0].word, is_quick != '0 && gen_age[0].is_due};

  if (Late <= Steps) begin : gen_late
    assign late_opcode_o = gen_age[Late].opcode;
    assign multiplied_o  = gen_age[Late].joined;
  end else begin : gen_never_late
    assign {late_opcode_o, multiplied_o} = '0;
  end

  if (DividerSteps <= Steps) begin : gen_shared_quotient
    assign quotient_o = gen_age[DividerSteps].is_due ? gen_age[DividerSteps].held
        : gen_age[DividerSteps].delay == '0 ? divided_i : '0;
  end else begin : gen_own_quotient
    assign quotient_o = divided_i;
  end

  for (genvar source = 0; source < Sources; source++) begin : gen_source
    localparam int Age = 32'(SourceDelays[source*6+:6]);
    if (Age >= 1 && Age <= Steps) begin : gen_reached
      assign delayed_o[source*W+:W] = gen_age[Age].is_due ? gen_age[Age].held : '0;
    end else begin : gen_unreached
      assign delayed_o[source*W+:W] = '0;
    end
  end

  logic unused_timing;
  assign unused_timing = ^{clk_i, busy_i, step_i, dot_i, scaled_i, composed_i, second_sum_i};
endmodule
