// A `synapse_stage` that can be emptied, for the bits that say whether other stages hold anything.
module synapse_clearable_stage #(
    parameter int Width = 1,
    parameter int Depth = 1
) (
    input  logic             clk_i,
    input  logic             clear_i,
    input  logic             enable_i,
    input  logic [Width-1:0] data_i,
    output logic [Width-1:0] data_o
);
  if (Depth > 0) begin : gen_registers
    logic [Depth*Width-1:0] data_q, data_d;
    assign {data_o, data_d} = {data_q, data_i};
    always_ff @(posedge clk_i) begin
      if (clear_i) data_q <= '0;
      else if (enable_i) data_q <= data_d;
    end
  end else begin : gen_wire
    logic unused_timing;
    assign unused_timing = clk_i ^ clear_i ^ enable_i;
    assign data_o = data_i;
  end
endmodule
