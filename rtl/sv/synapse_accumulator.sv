// What a store writes to a bank that is read within the cycle: its word, or that plus the cell.
module synapse_accumulator (
    input  logic                enable_i,
    input  synapse_pkg::store_t store_i,
    input  logic [31:0]         cell_i,
    input  logic [31:0]         data_i,
    output logic [31:0]         data_o
);
  logic [31:0] float_sum;

  synapse_fadd #(.Depth(0)) u_fadd (
      .clk_i(1'b0), .step_i(1'b0), .enable_i(enable_i && store_i.is_float), .a_i(cell_i),
      .b_i(data_i), .sum_o(float_sum)
  );

  assign data_o = !store_i.adds ? data_i : store_i.is_float ? float_sum : cell_i + data_i;

  logic unused_store;
  assign unused_store = store_i.reads ^ store_i.writes;
endmodule
