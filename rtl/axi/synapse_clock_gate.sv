// The design's only clock gate. Replace this module with your library's cell.
//
// An edge must pass if `enable_i` was set in the cycle that it ends, and any other edge may. So a
// wire will do, as on an FPGA. Define SYNAPSE_GATE_CLOCKS for a model of the cell.
module synapse_clock_gate (
    input  logic clk_i,
    input  logic enable_i,
    output logic clk_o
);
`ifdef SYNAPSE_GATE_CLOCKS
  logic enable_q;
  always_latch begin
    if (!clk_i) enable_q = enable_i;
  end
  assign clk_o = clk_i && enable_q;
`else
  logic unused_enable;
  assign unused_enable = enable_i;
  assign clk_o = clk_i;
`endif
endmodule
