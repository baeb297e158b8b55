// What a store writes: its word, or the sum of its word and the cell.
module synapse_accumulator (
    input  logic                enable_i,
    input  synapse_pkg::store_t store_i,
    input  logic [31:0]         cell_i,
    input  logic [31:0]         data_i,
    output logic [31:0]         data_o
);
  logic [31:0] float_sum;

  synapse_fadd u_fadd (
      .enable_i(enable_i && store_i.adds_float), .a_i(cell_i), .b_i(data_i), .sum_o(float_sum)
  );

  assign data_o = store_i.adds_float ? float_sum : store_i.adds_int ? cell_i + data_i : data_i;

  logic unused_store;
  assign unused_store = store_i.reads ^ store_i.writes;
endmodule
