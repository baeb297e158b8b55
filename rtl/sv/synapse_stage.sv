// `Depth` pipeline registers in a row, which move while enabled. Depth 0 is a wire.
module synapse_stage #(
    parameter int Width = 1,
    parameter int Depth = 1
) (
    input  logic             clk_i,
    input  logic             enable_i,
    input  logic [Width-1:0] data_i,
    output logic [Width-1:0] data_o
);
  if (Depth > 0) begin : gen_registers
    logic [Depth*Width-1:0] data_q, data_d;
    assign {data_o, data_d} = {data_q, data_i};
    always_ff @(posedge clk_i) begin
      if (enable_i) data_q <= data_d;
    end
  end else begin : gen_wire
    logic unused_timing;
    assign unused_timing = clk_i ^ enable_i;
    assign data_o = data_i;
  end
endmodule
