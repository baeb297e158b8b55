// The loop nest of a launch, whose extents grow with the counters outside them.
module synapse_launch_nest (
    input  logic                          clk_i,
    input  logic                          launch_i,
    input  synapse_pkg::named_registers_t registers_i,
    input  logic                          advance_i,
    output synapse_pkg::step_t            code_o
);
  localparam int Levels = synapse_pkg::LoopLevels;
  localparam int Slopes = Levels * (Levels - 1) / 2;

  logic [Slopes*32-1:0] slopes_q;
  logic [Levels*32-1:0] extents_q, extents_d;
  logic moves;

  // Level 0 is outside no other level, so its steps change no extent.
  assign moves = launch_i || (advance_i && code_o > 1);

  synapse_loop_counter #(.Levels(Levels)) u_counter (
      .clk_i, .restart_i(launch_i), .advance_i, .extents_i(extents_q), .code_o
  );

  for (genvar level = 0; level < Levels; level++) begin : gen_extent
    logic [Levels*32-1:0] slopes;
    for (genvar outer = 0; outer < Levels; outer++) begin : gen_slope
      if (outer > level) begin : gen_outer
        assign slopes[outer*32+:32] = slopes_q[(outer*(outer-1)/2+level)*32+:32];
      end else begin : gen_inner
        assign slopes[outer*32+:32] = '0;
      end
    end
    synapse_loop_sums #(.Levels(Levels)) u_sums (
        .clk_i, .enable_i(moves), .code_i(launch_i ? synapse_pkg::StepFirst : code_o),
        .base_i(registers_i[(synapse_pkg::RegLaunchExtent+level)*32+:32]), .strides_i(slopes),
        .value_o(extents_d[level*32+:32])
    );
  end

  always_ff @(posedge clk_i) begin
    if (launch_i) slopes_q <= registers_i[synapse_pkg::RegLaunchSlope*32+:Slopes*32];
    if (moves) extents_q <= extents_d;
  end

  logic unused_registers;
  assign unused_registers = ^registers_i;
endmodule
